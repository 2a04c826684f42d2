import type { Node, Taint } from '../cluster/model/node.js';
import type { Toleration } from '../cluster/model/pod.js';
import { isGreater } from '../cluster/model/selectors.js';

export function tolerates({ key, operator, value, effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  if (operator === 'Exists') return true;
  if (operator === 'Gt') return isGreater(taint.value, value);
  if (operator === 'Lt') return isGreater(value, taint.value);
  return String(value ?? '') === (taint.value ?? '');
}

export const isTolerated = (tolerations: readonly Toleration[], taint: Taint): boolean =>
  tolerations.some((toleration) => tolerates(toleration, taint));

/** PreferNoSchedule only lowers a node's score. */
export const untoleratedTaints = (tolerations: readonly Toleration[], node: Pick<Node, 'taints'>): Taint[] =>
  node.taints.filter((taint) => taint.effect !== 'PreferNoSchedule' && !isTolerated(tolerations, taint));
