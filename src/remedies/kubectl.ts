import { dump } from 'js-yaml';
import { formatTaint } from '../cluster/model/node.js';
import type { Step } from './fixes/step.js';

/** In a command where the reader must choose the node. */
export const ANY_NODE = 'NODE';

/** Whatever the cluster's text holds, a POSIX shell reads it as one literal word. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const kubectl = ({ namespace }: { namespace?: string }, ...words: string[]): string =>
  ['kubectl', ...(namespace ? ['-n', namespace] : []), ...words].map(shellWord).join(' ');

/** Nulls only tell a patch to delete, and have no place in a manifest. */
export const toYaml = (value: unknown): string =>
  dump(value, {
    lineWidth: -1,
    noArrayIndent: true,
    noRefs: true,
    replacer: (_key, item: unknown) => item ?? undefined,
  }).trimEnd();

export function commandFor(step: Step, overwrites = false): string {
  switch (step.action) {
    case 'uncordon':
      return kubectl({}, 'uncordon', step.node);
    case 'remove-taint':
      return kubectl({}, 'taint', 'node', step.node, `${formatTaint(step)}-`);
    case 'label-node':
      return kubectl(
        {},
        'label',
        'node',
        step.node,
        `${step.key}=${step.value}`,
        ...(overwrites ? ['--overwrite'] : []),
      );
  }
}
