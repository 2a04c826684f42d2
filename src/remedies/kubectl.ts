import { argumentOf, type Step } from '../cluster/node-change.js';
import type { Invocation, Word } from './command.js';

/** In a command where the reader must choose the node. */
export const ANY_NODE = 'NODE';

export const kubectl = ({ namespace }: { namespace?: string }, ...words: Word[]): Invocation => ({
  program: 'kubectl',
  args: [...(namespace ? ['-n', namespace] : []), ...words],
});

export function commandFor(step: Step, overwrites = false): Invocation {
  switch (step.action) {
    case 'uncordon':
      return kubectl({}, 'uncordon', step.node);
    case 'remove-taint':
      return kubectl({}, 'taint', 'node', step.node, `${argumentOf(step)}-`);
    case 'label-node':
      return kubectl({}, 'label', 'node', step.node, argumentOf(step), ...(overwrites ? ['--overwrite'] : []));
  }
}
