import type { Cluster } from '../../cluster/cluster.js';
import { markerFinder } from '../../cluster/maintenance.js';
import type { DisruptionBudget } from '../../cluster/model/admission.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { isTiedToNode } from '../../cluster/workload-traits.js';
import { minBy } from '../../common/collections.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { budgetCovers } from '../../simulation/preemption.js';

/** A drain that has stopped at a pod which it may not evict. Nothing is terminating then, and this is the only sign. */
export interface HeldDrain {
  budget: DisruptionBudget;
  pod: Pod;
}

/** Whether a drain evicts it, and must ask its budget first. */
const needsBudget = (pod: Pod): boolean => pod.phase === 'Running' && !pod.deleting && !isTiedToNode(pod);

export function heldDrainOf(node: Node, cluster: Cluster): HeldDrain | undefined {
  if (!node.cordon) return undefined;
  const spent = [...cluster.disruptionBudgets.values()].filter(({ allowed }) => allowed === 0);
  if (spent.length === 0) return undefined;
  const held = [...cluster.pods.on(node.name).pods].filter(needsBudget).flatMap((pod): HeldDrain[] => {
    const budget = spent.find((one) => budgetCovers(one, pod));
    return budget ? [{ budget, pod }] : [];
  });
  return minBy(held, ({ pod }) => [pod.namespace, pod.name]);
}

/** Why a closed node is closed, where the cluster shows that. */
export function closureNotes(node: Node, cluster: Cluster): Phrase[] {
  const marker = markerFinder(cluster)(node);
  const drain = heldDrainOf(node, cluster);
  // A marker that is a taint is left to the taint's own sentence, which is hidden from channels that may not see it.
  return [
    ...(marker && !node.taints.some(({ key }) => key === marker)
      ? [phrase('note.node-under-maintenance', { node: node.name, marker })]
      : []),
    ...(drain ? [phrase('note.drain-held', { ...drain })] : []),
  ];
}
