import { sameTaint, type Node, type Taint } from '../../cluster/model/node.js';
import { nodeChange } from '../../cluster/node-change.js';
import { taintOwner } from '../../cluster/owned-keys.js';
import { managedPool } from '../../cluster/pools.js';
import { isControlPlane, isKnownReservation, meansMaintenance, siblingBehind } from '../../cluster/reservations.js';
import type { BlockedNode } from '../../diagnosis/candidates/candidates.js';
import { isTiedToOneNode, scopeNoun } from '../../diagnosis/candidates/scope.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { PlanContext } from '../context.js';
import { describeNode } from '../kubectl.js';
import { taintHazards } from '../node-hazards.js';
import { objectionToNode } from '../objections.js';
import { suggest, type Proposal } from '../remedy.js';
import { editing, tolerate } from './template-edits.js';

/** A pod that names these nodes, or needs their hardware or data, was plainly meant for them. */
const isMeantFor = (node: Node, taints: readonly Taint[], { pod, placement, cluster }: PlanContext): boolean =>
  !['all', 'workers', 'zone'].includes(placement.scope.kind) ||
  taints.every((taint) => siblingBehind(pod, taint, node, cluster));

function tolerationAdvice(node: Node, taints: readonly Taint[], context: PlanContext): Proposal {
  const hazards = taints.flatMap((taint) => taintHazards(taint, node, context));
  const behind = hazards.flatMap((hazard) => (hazard.kind === 'unexplained-taint' ? hazard.behind : []));
  const says = [phrase('advice.tolerate')];
  if (behind.length > 0) says.push(phrase('advice.ask-those-behind', { workloads: behind }));
  else if (hazards.length > 0 && !isMeantFor(node, taints, context) && !isControlPlane(node))
    says.push(phrase('advice.ask-about-taint'));
  const { nodes } = context.placement.candidates;
  const isNeededFirst =
    isMeantFor(node, taints, context) &&
    nodes.every((other) => taints.every((taint) => other.node.taints.some((held) => sameTaint(held, taint)))) &&
    nodes.every(({ blockers }) =>
      blockers.some(({ cause }) => cause === 'insufficient-resource' || cause === 'too-many-pods'),
    );
  if (isNeededFirst && !context.revision && !isTiedToOneNode(context.placement))
    says.push(phrase('advice.tolerate-first'));
  const saying = (...sentences: Phrase[]): Proposal => ({
    ...editing('toleration', says[0]!, tolerate(taints), context),
    parts: [{ says: sentences, caveats: [phrase('advice.shortcuts')], revealsTaints: true }],
    isNeededFirst,
  });
  if (!node.cordon || objectionToNode(node, context.cluster)) return saying(...says);
  const given = nodeChange(node, [{ action: 'uncordon', node: node.name }]);
  return {
    ...saying(...says),
    otherwise: { ...saying(...says, phrase('advice.uncordon-too', { node: node.name })), given },
  };
}

/** Advises an ordinary node where only reserved ones are left, and the pod did not ask for those. */
function ordinaryNodeAdvice({ node, reservedBy }: BlockedNode, context: PlanContext): Proposal[] {
  const { candidates, scope } = context.placement;
  if (!reservedBy || isControlPlane(node) || isMeantFor(node, [reservedBy], context)) return [];
  const isUsual = managedPool(node) !== undefined || candidates.others.some((other) => !other.reservedBy);
  const nodes = scopeNoun({ ...scope, isNarrower: false }, 1);
  const isFirst = isUsual && isKnownReservation(reservedBy);
  return [suggest(isFirst ? 'ordinary-node' : 'make-room', phrase('advice.ordinary-node', { nodes }))];
}

/** A node that is reserved against the pod is no candidate while others are open, so it gets no advice here. */
export function adviceOnTaints(candidate: BlockedNode, context: PlanContext): Proposal[] {
  const { node, blockers } = candidate;
  const taints = blockers.flatMap((blocker) => (blocker.cause === 'taint' ? blocker.taint : []));
  if (taints.some(({ key }) => taintOwner(key)))
    return [suggest('check-agent', phrase('advice.owned-taint'), describeNode(node.name))];
  if (taints.some((taint) => meansMaintenance(taint) && !context.policy.isLowRiskKey(taint.key)))
    return [suggest('make-room', phrase('advice.under-maintenance', { node: node.name }))];
  return [...ordinaryNodeAdvice(candidate, context), tolerationAdvice(node, taints, context)];
}
