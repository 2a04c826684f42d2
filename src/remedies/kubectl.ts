import { dump } from 'js-yaml';
import { argumentOf, type Step } from '../cluster/node-change.js';

/** In a command where the reader must choose the node. */
export const ANY_NODE = 'NODE';

/** Whatever the cluster's text holds, a POSIX shell reads it as one literal word. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const kubectl = ({ namespace }: { namespace?: string }, ...words: string[]): string =>
  ['kubectl', ...(namespace ? ['-n', namespace] : []), ...words].map(shellWord).join(' ');

/** A here-document, a quoted word, an escaped quote, or else `kubectl` or `helm` where a command begins. */
const TEXT_OR_KUBECTL = /<<'EOF'[^]*|'[^']*'|\\'|(?<=^|[|&] )(?:kubectl|helm) /gm;

/** Aims each of the commands at one cluster. */
export const inContext = (commands: string, context: string | undefined): string =>
  commands.replace(TEXT_OR_KUBECTL, (found) =>
    context && /^\w/.test(found)
      ? `${found}${found === 'helm ' ? '--kube-context' : '--context'} ${shellWord(context)} `
      : found,
  );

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
      return kubectl({}, 'taint', 'node', step.node, `${argumentOf(step)}-`);
    case 'label-node':
      return kubectl({}, 'label', 'node', step.node, argumentOf(step), ...(overwrites ? ['--overwrite'] : []));
  }
}
