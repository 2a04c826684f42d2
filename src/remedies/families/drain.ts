import type { Node } from '../../cluster/model/node.js';
import { isTiedToOneNode } from '../../diagnosis/candidates/scope.js';
import type { HeldDrain } from '../../diagnosis/evidence/drain.js';
import { phrase } from '../../i18n/phrase.js';
import { neverAllowsEviction } from '../../simulation/budgets.js';
import { newNodeNoun } from '../capacity/new-node.js';
import type { PlanContext } from '../context.js';
import { kubectl } from '../kubectl.js';
import type { Proposal } from '../remedy.js';

/** What would let a drain go on, and what gets the pod running meanwhile. */
export function adviceOnHeldDrain(
  { budget }: HeldDrain,
  node: Node,
  { cluster, placement, replicas: [pod] }: PlanContext,
): Proposal {
  const says = [
    ...(isTiedToOneNode(placement) ? [] : [phrase('advice.drain.add-node', { nodes: newNodeNoun(node, placement) })]),
    phrase(neverAllowsEviction(budget, cluster) ? 'advice.drain.budget-too-strict' : 'advice.drain.pods-missing', {
      budget,
    }),
    phrase('advice.drain.if-given-up', { node: node.name }),
  ];
  // A command cannot hide a name from a channel that may not see it.
  const command =
    budget.namespace === pod.namespace ? kubectl(budget, 'describe', 'poddisruptionbudget', budget.name) : undefined;
  return { kind: 'finish-drain', parts: [{ says, command }] };
}
