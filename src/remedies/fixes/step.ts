import { CORDON_TAINT, formatTaint, type Node, type Taint } from '../../cluster/model/node.js';
import { editedNode, type NodeEdit } from '../../cluster/node-edit.js';

/** Printed by `explain -o json` and stored in Redis, so these shapes only ever gain fields. */
export type Step =
  | { action: 'uncordon'; node: string }
  | ({ action: 'remove-taint'; node: string } & Taint)
  | { action: 'label-node'; node: string; key: string; value: string };

export const ACTIONS = ['uncordon', 'remove-taint', 'label-node'] as const satisfies Step['action'][];

interface StepDefinition {
  /** All that it changes. The simulation, the patch and the undo are derived from this. */
  edit: Partial<NodeEdit>;
  /** The taint or label, as kubectl writes it. */
  argument?: string;
  /** What follows `kubectl`. */
  command: string[];
}

export function definitionOf(step: Step): StepDefinition {
  switch (step.action) {
    case 'uncordon':
      return { edit: { cordoned: false }, command: ['uncordon', step.node] };
    case 'remove-taint': {
      const { key, value, effect } = step;
      const argument = formatTaint(step);
      return {
        edit: { removeTaints: [{ key, value, effect }] },
        argument,
        command: ['taint', 'node', step.node, `${argument}-`],
      };
    }
    case 'label-node': {
      const { key, value } = step;
      const argument = `${key}=${value}`;
      return { edit: { labels: [{ key, value }] }, argument, command: ['label', 'node', step.node, argument] };
    }
  }
}

export function editOf(steps: readonly Step[]): NodeEdit {
  const edits = steps.map((step) => definitionOf(step).edit);
  return {
    labels: edits.flatMap(({ labels = [] }) => labels),
    addTaints: edits.flatMap(({ addTaints = [] }) => addTaints),
    removeTaints: edits.flatMap(({ removeTaints = [] }) => removeTaints),
    cordoned: edits.find(({ cordoned }) => cordoned !== undefined)?.cordoned,
  };
}

/** The node as it will be once the steps are applied, and the node controller has lifted the taint of a cordon. */
export function afterSteps(node: Node, steps: readonly Step[]): Node {
  const edit = editOf(steps);
  if (edit.cordoned === false) edit.removeTaints.push(CORDON_TAINT);
  return editedNode(node, edit);
}

/** Without their node, as in the audit log. */
export const formatSteps = (steps: readonly Step[]): string =>
  steps.map((step) => [step.action, definitionOf(step).argument].filter(Boolean).join(' ')).join(', ');
