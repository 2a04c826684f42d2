import { CORDON_TAINT, formatTaint, sameTaint, type Node, type Taint } from '../../cluster/model/node.js';

/** Printed by `explain -o json` and stored in Redis, so these shapes only ever gain fields. */
export type Step =
  | { action: 'uncordon'; node: string }
  | ({ action: 'remove-taint'; node: string } & Taint)
  | { action: 'label-node'; node: string; key: string; value: string };

export const ACTIONS = ['uncordon', 'remove-taint', 'label-node'] as const satisfies Step['action'][];

/** The node as it will be once the steps are applied and the node controller has caught up. */
export function afterSteps(node: Node, steps: readonly Step[]): Node {
  return steps.reduce((before: Node, step): Node => {
    const without = (taint: Taint): Taint[] => before.taints.filter((held) => !sameTaint(held, taint));
    switch (step.action) {
      case 'uncordon':
        return { ...before, cordon: undefined, taints: without(CORDON_TAINT) };
      case 'remove-taint':
        return { ...before, taints: without(step) };
      case 'label-node':
        return { ...before, labels: new Map(before.labels).set(step.key, step.value) };
    }
  }, node);
}

/** A step without its node, as in the audit log. */
function formatStep(step: Step): string {
  switch (step.action) {
    case 'uncordon':
      return step.action;
    case 'remove-taint':
      return `${step.action} ${formatTaint(step)}`;
    case 'label-node':
      return `${step.action} ${step.key}=${step.value}`;
  }
}

export const formatSteps = (steps: readonly Step[]): string => steps.map(formatStep).join(', ');
