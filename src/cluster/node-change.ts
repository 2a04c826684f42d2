import { isOfNode, type Change, type FieldEdit } from './change.js';
import { CORDON_TAINT, formatTaint, type Node, type Taint } from './model/node.js';
import type { Labels } from './model/selectors.js';

/** An edit of a node as people name it. `explain -o json` and the audit's log line print it, so it only ever gains fields. */
export type Step =
  | { action: 'uncordon'; node: string }
  | ({ action: 'remove-taint'; node: string } & Taint)
  | { action: 'label-node'; node: string; key: string; value: string };

export const ACTIONS = ['uncordon', 'remove-taint', 'label-node'] as const satisfies Step['action'][];

export const taintName = ({ key, effect }: Taint): string => `${key}:${effect}`;

function editFor(step: Step, labels: Labels): FieldEdit {
  switch (step.action) {
    case 'uncordon':
      return { path: ['spec', 'unschedulable'], before: true, after: null };
    case 'remove-taint': {
      const { action: _action, node: _node, ...taint } = step;
      return { path: ['spec', 'taints', taintName(taint)], before: taint, after: null };
    }
    case 'label-node':
      return { path: ['metadata', 'labels', step.key], before: labels.get(step.key) ?? null, after: step.value };
  }
}

export const nodeChange = ({ name, labels }: Pick<Node, 'name' | 'labels'>, steps: readonly Step[]): Change => ({
  target: { kind: 'Node', name },
  edits: steps.map((step) => editFor(step, labels)),
});

/** None for a change to anything but a node. */
export function stepsOf(change: Change | undefined): Step[] {
  if (!change || !isOfNode(change)) return [];
  const node = change.target.name;
  return change.edits.map(({ path: [, field, key = ''], before, after }): Step => {
    if (field === 'labels') return { action: 'label-node', node, key, value: after as string };
    return field === 'taints' ? { action: 'remove-taint', node, ...(before as Taint) } : { action: 'uncordon', node };
  });
}

/** The taint or label, as kubectl writes it. */
export function argumentOf(step: Step): string {
  if (step.action === 'uncordon') return '';
  return step.action === 'label-node' ? `${step.key}=${step.value}` : formatTaint(step);
}

/** Lists the steps without naming their node. */
export const formatSteps = (steps: readonly Step[]): string =>
  steps.map((step) => `${step.action} ${argumentOf(step)}`.trim()).join(', ');

/** An uncordon only restores what was there. A label or a missing taint lets in pods that never could come. */
export const opensNodeWider = (change: Change): boolean => stepsOf(change).some(({ action }) => action !== 'uncordon');

/** The node once the change is made, and the node controller has lifted the taint that mirrors a cordon. */
export function changedNode(node: Node, { edits }: Change): Node {
  const labels = new Map(node.labels);
  let { taints, cordon } = node;
  const without = (name: string): Taint[] => taints.filter((taint) => taintName(taint) !== name);
  for (const { path, after } of edits) {
    const [, field, key = ''] = path;
    if (field === 'taints') taints = [...without(key), ...(after ? [after as Taint] : [])];
    else if (field === 'labels' && after === null) labels.delete(key);
    else if (field === 'labels') labels.set(key, after as string);
    else if (after) cordon ??= {};
    else [cordon, taints] = [undefined, without(taintName(CORDON_TAINT))];
  }
  return { ...node, labels, taints, cordon };
}
