import { withNode, type Cluster } from '../../cluster/cluster.js';
import type { Node, Taint } from '../../cluster/model/node.js';
import { taintOwner } from '../../cluster/owned-keys.js';
import { managedPool } from '../../cluster/pools.js';
import { isControlPlane, isKnownReservation, meansMaintenance, siblingBehind } from '../../cluster/reservations.js';
import type { BlockedNode } from '../../diagnosis/candidates.js';
import { scopeNoun } from '../../diagnosis/scope.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { PlanContext } from '../context.js';
import { taintHazards } from '../fixes/hazards.js';
import { objectionToNode } from '../fixes/objections.js';
import { afterSteps } from '../fixes/step.js';
import { tolerationFix } from '../fixes/workload-fixes.js';
import { kubectl } from '../kubectl.js';
import { suggest, type Suggestion } from '../remedy.js';
import { tolerate } from './edits.js';
import { replicasPlaced } from './simulate-change.js';
import { suggestChange } from './suggest-change.js';

/** The cluster as it would be with a node uncordoned, if that may be done. */
function withUncordoned(node: Node, cluster: Cluster): Cluster | undefined {
  return node.cordon && !objectionToNode(node)
    ? withNode(cluster, afterSteps(node, [{ action: 'uncordon', node: node.name }]))
    : undefined;
}

/** A pod that names these nodes, or needs their hardware or data, was plainly meant for them. */
const isMeantFor = (
  node: Node,
  taints: readonly Taint[],
  { replicas: [pod], placement, cluster }: PlanContext,
): boolean =>
  !['all', 'workers', 'zone'].includes(placement.scope.kind) ||
  taints.every((taint) => siblingBehind(pod, taint, node, cluster));

function tolerationAdvice(node: Node, taints: readonly Taint[], context: PlanContext): Suggestion {
  const {
    replicas: [pod],
    cluster,
    policy,
  } = context;
  const edit = tolerate(taints);
  const { parts, schedules } = suggestChange('toleration', phrase('advice.tolerate'), edit, context);
  const hazards = taints.flatMap((taint) => taintHazards(taint, node, { pod, cluster, policy }));
  const uncordoned = schedules === 0 ? withUncordoned(node, cluster) : undefined;
  const onceUncordoned = uncordoned && replicasPlaced(edit, { ...context, cluster: uncordoned });

  const warnings: Phrase[] = [];
  const behind = hazards.flatMap((hazard) => (hazard.kind === 'unexplained-taint' ? hazard.behind : []));
  const isMeant = isMeantFor(node, taints, context);
  if (behind.length > 0) warnings.push(phrase('advice.ask-those-behind', { workloads: behind }));
  else if (hazards.length > 0 && !isMeant && !isControlPlane(node)) warnings.push(phrase('advice.ask-about-taint'));
  if (onceUncordoned) warnings.push(phrase('advice.uncordon-too', { node: node.name }));

  const advice = parts[0]!;
  return {
    kind: 'toleration',
    parts: [
      {
        ...advice,
        says: advice.says.toSpliced(1, 0, ...warnings),
        caveats: [phrase('advice.shortcuts')],
        revealsTaints: true,
      },
    ],
    schedules: onceUncordoned || schedules,
    risk: hazards.length > 0 ? 'high' : 'low',
    fix: schedules ? tolerationFix(taints, context) : undefined,
  };
}

/** The pod did not ask for the reserved nodes, which are only all that is left. In a managed pool another is soon added. */
function ordinaryNodeAdvice({ node, reservedBy }: BlockedNode, context: PlanContext): Suggestion[] {
  const { candidates, scope } = context.placement;
  if (!reservedBy || isControlPlane(node) || isMeantFor(node, [reservedBy], context)) return [];
  const isUsual = managedPool(node) !== undefined || candidates.others.some((other) => !other.reservedBy);
  const nodes = scopeNoun({ ...scope, isNarrower: false }, 1);
  const isFirst = isUsual && isKnownReservation(reservedBy);
  return [suggest(isFirst ? 'ordinary-node' : 'make-room', phrase('advice.ordinary-node', { nodes }))];
}

/** Only ever called for a candidate, so never for a node that is reserved against the pod while others are open. */
export function adviceOnTaints(candidate: BlockedNode, context: PlanContext): Suggestion[] {
  const { node, blockers } = candidate;
  const describeNode = kubectl({}, 'describe', 'node', node.name);
  const taints = blockers.flatMap((blocker) => (blocker.cause === 'taint' ? blocker.taint : []));
  if (taints.some(({ key }) => taintOwner(key)))
    return [suggest('check-agent', phrase('advice.owned-taint'), describeNode)];
  if (taints.some((taint) => meansMaintenance(taint) && !context.policy.isLowRiskKey(taint.key)))
    return [suggest('make-room', phrase('advice.under-maintenance', { node: node.name }))];
  return [...ordinaryNodeAdvice(candidate, context), tolerationAdvice(node, taints, context)];
}
