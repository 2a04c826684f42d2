import { markerFinder } from '../../cluster/maintenance.js';
import { HOSTNAME, isDown, type Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { isFargate } from '../../cluster/reservations.js';
import { areSiblings } from '../../cluster/subjects.js';
import { isOnePerNode } from '../../cluster/workload-traits.js';
import { uniqueByValue } from '../../common/collections.js';
import type { BlockedNode } from '../../diagnosis/candidates/candidates.js';
import { isAboutWholePod } from '../../diagnosis/candidates/requirements.js';
import { isTiedToOneNode } from '../../diagnosis/candidates/scope.js';
import type { DeviceFault } from '../../diagnosis/evidence/devices.js';
import { heldDrainOf, type HeldDrain } from '../../diagnosis/evidence/drain.js';
import { closedDomainNode } from '../../diagnosis/evidence/spread.js';
import type { LeavingPod } from '../../diagnosis/rollouts/leaving-pod.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { lacksNetworkPlugin } from '../../kube-messages/start-up-problem.js';
import type { Blocker, BlockerOf } from '../../scheduler/blocker.js';
import { neverAllowsEviction } from '../../simulation/budgets.js';
import { newNodeNoun } from '../capacity/new-node.js';
import { advisedBlockers, advisedNodes, type PlanContext } from '../context.js';
import { describeNode, describePod, kubectl } from '../kubectl.js';
import { suggest, type Proposal } from '../remedy.js';
import { adviceOnDeviceClaim } from './devices.js';
import { adviceOnShortages, roomOnOwnNode } from './resources.js';
import { unblockRollout } from './rollout.js';
import { adviceOnMissingClaim } from './storage.js';
import { adviceOnTaints } from './taints.js';
import { editing, honorTaints, preferPods, softenSpread } from './template-edits.js';
import { adviceOnUnmet } from './unmet.js';

/** Placed replicas keep the required rule and repel their successors, so the rollout may need to be unblocked. */
const softenAntiAffinity = (context: PlanContext): Proposal =>
  editing('loosen', phrase('advice.prefer-anti-affinity'), preferPods('podAntiAffinity'), context);

function antiAffinityAdvice({ term, holder }: BlockerOf<'pod-anti-affinity'>, context: PlanContext): Proposal[] {
  const { pod, placement, cluster } = context;
  // Where the rule is about nodes, the advice to add one is with the other advice on room.
  const needsDomain = areSiblings(cluster, pod, holder) && term.topologyKey !== HOSTNAME && !isTiedToOneNode(placement);
  const says =
    placement.scope.kind === 'zone' && term.topologyKey.endsWith('/zone')
      ? phrase('advice.volume-to-free-zone')
      : phrase('advice.domain-per-replica', { key: term.topologyKey });
  return [...(needsDomain ? [suggest('make-room', says)] : []), softenAntiAffinity(context)];
}

function adviceOnSpread(blocker: BlockerOf<'topology-spread'>, context: PlanContext): Proposal[] {
  const { topologyKey } = blocker.constraint;
  const soften = editing('loosen', phrase('advice.soften-spread'), softenSpread(topologyKey), context);
  if (!closedDomainNode(blocker, context.placement.candidates)) return [soften];
  const honour = editing('correct', phrase('advice.honor-taints'), honorTaints(topologyKey), context);
  return [{ ...honour, proof: 'required' }, soften];
}

function hostPortSentence({ holder }: BlockerOf<'host-port'>, pod: Pod): Phrase {
  // k3s runs one of these on every node for each Service of the type LoadBalancer.
  if (isOnePerNode(pod.owner) && pod.name.startsWith('svclb-')) return phrase('advice.host-port.service-lb');
  return phrase(isOnePerNode(holder.owner) ? 'advice.host-port.daemon-set' : 'advice.host-port');
}

function adviceOnDeviceFault({ node }: DeviceFault): Proposal {
  const says = phrase(isDown(node) ? 'advice.repair-node' : 'advice.check-device-plugin', { node: node.name });
  return suggest('repair-node', says, describeNode(node.name));
}

/** What would let a drain go on, and what gets the pod running meanwhile. */
function adviceOnHeldDrain({ budget }: HeldDrain, node: Node, { cluster, placement, pod }: PlanContext): Proposal {
  const ofBudget = neverAllowsEviction(budget, cluster) ? 'budget-too-strict' : 'pods-missing';
  const says = [
    ...(isTiedToOneNode(placement) ? [] : [phrase('advice.drain.add-node', { nodes: newNodeNoun(node, placement) })]),
    phrase(`advice.drain.${ofBudget}`, { budget }),
    phrase('advice.drain.if-given-up', { node: node.name }),
  ];
  // A command cannot hide a name from a channel that may not see it.
  const command =
    budget.namespace === pod.namespace ? kubectl(budget, 'describe', 'poddisruptionbudget', budget.name) : undefined;
  return { kind: 'finish-drain', parts: [{ says, command }] };
}

function adviceOn(blocker: Blocker, candidate: BlockedNode, context: PlanContext): Proposal[] {
  const { node, blockers } = candidate;
  const describe = describeNode(node.name);

  const drain = blocker.cause === 'cordoned' && heldDrainOf(node, context.cluster);
  switch (blocker.cause) {
    case 'cordoned':
    case 'taint':
      // An unhealthy node must be repaired first, and the controllers then remove their taints.
      if (blockers.some(({ cause }) => cause === 'node-unhealthy')) return [];
      if (drain) return [adviceOnHeldDrain(drain, node, context)];
      if (node.deleting || markerFinder(context.cluster)(node))
        return [suggest('wait', phrase('advice.node-leaving', { node: node.name }))];
      if (node.badConditions.length > 0)
        return [suggest('repair-node', phrase('advice.repair-first', { node: node.name }), describe)];
      if (blocker.cause === 'taint' && isFargate(blocker.taint))
        return [suggest('ordinary-node', phrase('advice.fargate'))];
      if (blocker.cause === 'taint') return adviceOnTaints(candidate, context);
      return [suggest('uncordon', phrase('next.cordoned'), describe)];
    case 'node-unhealthy':
      if (lacksNetworkPlugin(node.notReadyMessage))
        return [
          suggest('repair-node', phrase('advice.start-up.no-network-plugin'), kubectl({}, 'get', 'daemonsets', '-A')),
        ];
      return [suggest('repair-node', phrase('advice.repair-node', { node: node.name }), describe)];
    case 'insufficient-resource':
      return adviceOnShortages(candidate, context);
    case 'too-many-pods':
      return [...roomOnOwnNode(candidate, context), suggest('loosen', phrase('advice.too-many-pods'))];
    case 'pvc-missing':
      return adviceOnMissingClaim(blocker, context);
    case 'resource-claim':
      return [adviceOnDeviceClaim(blocker, context.pod)];
    case 'topology-spread':
      return adviceOnSpread(blocker, context);
    case 'host-port':
      return [suggest('free-port', hostPortSentence(blocker, context.pod))];
    case 'pod-affinity':
      return [
        suggest('make-room', phrase('advice.start-companion')),
        editing('loosen', phrase('advice.prefer-affinity'), preferPods('podAffinity'), context),
      ];
    case 'pod-anti-affinity':
      return blocker.rule === 'own'
        ? antiAffinityAdvice(blocker, context)
        : [suggest('make-room', phrase('advice.their-rule'))];
    case 'volume-limit': {
      const { driver, isDriverMissing } = blocker;
      return isDriverMissing
        ? [suggest('repair-node', phrase('advice.csi-driver-missing', { driver }), kubectl({}, 'describe', 'csinodes'))]
        : [suggest('make-room', phrase('advice.volume-limit'))];
    }
    // A candidate has none of the first three, and a claim has its own advice.
    case 'node-selector':
    case 'volume-node-affinity':
    case 'volume-zone':
    case 'pvc-unbound':
      return [];
    default:
      return [suggest('make-room', phrase(`advice.${blocker.cause}`))];
  }
}

function adviceOnLeavingPod({ kind, holder }: LeavingPod, context: PlanContext): Proposal {
  if (kind === 'rollout') return unblockRollout(context, 'required');
  // A command cannot hide a name from a channel that may not see it.
  const command = holder.namespace === context.pod.namespace ? describePod(holder) : undefined;
  return suggest('wait', phrase('advice.wait-for-holder', { holder }), command);
}

const adviceAt = (candidate: BlockedNode, context: PlanContext, blockers = candidate.blockers): Proposal[] =>
  advisedBlockers(blockers).flatMap((blocker) => adviceOn(blocker, candidate, context));

function proposalsForNearest(context: PlanContext): Proposal[] {
  const { candidates, leavingPod } = context.placement;
  const { nodes, unmet } = candidates;
  if (unmet)
    return [
      ...(unmet.cause === 'resource-claim' ? adviceOn(unmet, nodes[0], context) : adviceOnUnmet(unmet, context)),
      ...adviceAt(nodes[0], context, nodes[0].blockers.filter(isAboutWholePod)),
    ];
  const [nearest] = advisedNodes(context);
  return [
    ...(leavingPod ? [adviceOnLeavingPod(leavingPod, context)] : []),
    ...(nearest ? adviceAt(nearest, context) : []),
  ];
}

/** What the workload's owner can do about the nearest candidate's blockers. */
export function adviceOnNearestNode(context: PlanContext): Proposal[] {
  const { deviceFault } = context.placement;
  const proposals = [...(deviceFault ? [adviceOnDeviceFault(deviceFault)] : []), ...proposalsForNearest(context)];
  // Two blockers can call for the same advice, as the cordon and the taint of a leaving node do.
  return uniqueByValue(proposals, ({ parts }) => parts.map(({ says }) => says)).map((proposal) =>
    // Beside an autoscaler's trouble, a change that places no pod would only distract.
    context.diagnosis.scaleUp?.leads && !proposal.isNeededFirst ? { ...proposal, proof: 'required' } : proposal,
  );
}

/** What else would work, on candidates that have other blockers. It is never worth stopping the running pods for. */
export const adviceOnFurtherNodes = (context: PlanContext): Proposal[] =>
  advisedNodes(context)
    .slice(1)
    .flatMap((candidate) => adviceAt(candidate, context))
    .filter(({ kind, change }) => change ?? kind === 'make-room')
    .map((proposal) => ({ ...proposal, isFallback: true }));
