import type { Cluster } from '../../cluster/cluster.js';
import { HOSTNAME } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Requirement } from '../../cluster/model/selectors.js';
import type { ClusterEvent } from '../../cluster/model/workload.js';
import { isKarpenterNode, managedPool } from '../../cluster/pools.js';
import { isGpu } from '../../cluster/quantity.js';
import { isOnePerNode } from '../../cluster/workload-traits.js';
import { unique } from '../../common/collections.js';
import { suits } from '../../simulation/pools/answer.js';
import type { PoolVerdict } from '../../simulation/pools/pool.js';
import { isOnlyFargate, poolsOf } from '../../simulation/pools/pools.js';
import { leadingBlocker } from '../candidates/candidates.js';
import { isTiedToOneNode } from '../candidates/scope.js';
import type { Finding, Placement, StageFindings } from '../diagnosis.js';
import { labelTypos } from '../evidence/blockers.js';
import { partialPodOf } from '../partial-pod.js';
import { isFromKarpenter, schedulerMessage } from '../unscheduled/cross-check.js';
import type { Facts } from '../unscheduled/findings.js';
import { clusterAutoscalerSaid } from './cluster-autoscaler.js';
import { karpenterStated } from './karpenter-message.js';
import {
  karpenterDeclined,
  karpenterLaunching,
  karpenterNominated,
  LATE_AFTER_MS,
  noNodePoolFor,
} from './karpenter.js';
import { isForFargate, isKeptForAddOns, isLargeEnough, meantPool, poolsNamedBy, scaleUpOf } from './meant-pool.js';
import type { ScaleUp } from './scale-up.js';

const REASONS = new Set(['TriggeredScaleUp', 'NotTriggerScaleUp', 'FailedScaleUp', 'Nominated']);

const isAutoscalersWarning = (event: ClusterEvent): boolean =>
  event.reason === 'FailedScheduling'
    ? isFromKarpenter(event)
    : event.isWarning && /^(karpenter|cluster-autoscaler)$/.test(event.source);

/** The last thing that an autoscaler said about a pod. Events come newest first. */
export const lastAutoscalerEvent = (events: readonly ClusterEvent[]): ClusterEvent | undefined =>
  events.find((event) => REASONS.has(event.reason) || isAutoscalersWarning(event));

const lacksFargateProfile = (pod: Pod, cluster: Cluster): boolean =>
  isOnlyFargate(cluster) && !pod.isImagined && !isForFargate(pod);

/** Fargate's scheduler writes a warning only when it refuses the pod. Neither a wait nor a profile brings a GPU. */
function fargateSaid(pod: Pod, { events }: Cluster): ScaleUp {
  const refusal = schedulerMessage(pod, events.aboutPod(pod));
  const said = { controller: 'fargate' as const, messages: refusal ? [refusal] : [] };
  const [resource, wanted] = [...pod.spec.requests].find(([name, amount]) => isGpu(name) && amount > 0n) ?? [];
  if (resource && wanted) return { ...said, state: 'too-small', size: { resource, wanted, most: 0n } };
  if (!isForFargate(pod)) return { ...said, messages: [], state: 'no-profile' };
  return { ...said, state: refusal ? 'unknown' : 'expected' };
}

/** What the pools say, with no event to go by. */
function modelled(meant: PoolVerdict | undefined, pod: Pod, cluster: Cluster, now: number): ScaleUp | undefined {
  const isOfFargate = isForFargate(pod) || (!meant && lacksFargateProfile(pod, cluster));
  if (!meant && !isOfFargate) return noNodePoolFor(pod, cluster);
  const scaleUp = isOfFargate ? fargateSaid(pod, cluster) : scaleUpOf(meant!);
  if (!scaleUp || !['expected', 'unsure', 'limit'].includes(scaleUp.state)) return scaleUp;
  // A forecast counts the nodes for its own pods.
  if (pod.isImagined) return scaleUp.state === 'limit' ? scaleUp : undefined;
  const launching = meant && karpenterLaunching(meant, pod, cluster, now);
  const waitedMs = now - (pod.createdAt || now);
  const isOverdue = scaleUp.state === 'expected' && !scaleUp.isAsked && waitedMs > LATE_AFTER_MS;
  return launching ?? (isOverdue ? { ...scaleUp, state: 'idle', waitedMs } : scaleUp);
}

const selectsPool = (pod: Pod): boolean => poolsNamedBy(pod).length > 0;

/** An autoscaler that turns a pod down speaks only of its own pools, and the pod may be meant for another. */
function isOfOtherPools(event: ClusterEvent, meant: PoolVerdict | undefined, pod: Pod, cluster: Cluster): boolean {
  if (!meant || !suits(meant)) return false;
  const { grower } = meant.pool;
  if (event.reason === 'NotTriggerScaleUp') return (!grower || grower === 'karpenter') && isLargeEnough(meant);
  if (event.reason !== 'FailedScheduling' || grower === 'karpenter') return false;
  if (selectsPool(pod)) return true;
  if (!isLargeEnough(meant)) return false;
  // With the NodePools out of sight, only the message shows whether one of them would have the pod.
  return (
    cluster.nodePools.size > 0 || /^(no-match|tainted)$/.test(karpenterStated(event.message, partialPodOf(pod)).state)
  );
}

/** The pools' answer, unless an event shows more: a node on its way, or a refusal that they could not foresee. */
function lastWord(pod: Pod, meant: PoolVerdict | undefined, cluster: Cluster, now: number): ScaleUp | undefined {
  const all = cluster.events.aboutPod(pod);
  // An autoscaler that has tried to bring the pod a node has a pool for it, and a later refusal takes that promise back.
  const hasTried = all.some(({ reason }) => reason === 'TriggeredScaleUp' || reason === 'Nominated');
  const events = hasTried ? all : all.filter((event) => !isOfOtherPools(event, meant, pod, cluster));
  const newest = lastAutoscalerEvent(events);
  const nominations = events.filter(({ reason }) => reason === 'Nominated');
  if (newest?.reason === 'Nominated') return karpenterNominated(nominations, cluster, now);
  const status = cluster.events.aboutAutoscalerStatus()[0]?.about;
  const ofPools = isOnePerNode(pod.owner) ? undefined : modelled(meant, pod, cluster, now);
  if (!newest) return ofPools && { ...ofPools, status };

  const said = isFromKarpenter(newest)
    ? karpenterDeclined(newest, nominations, meant, pod, cluster)
    : clusterAutoscalerSaid(newest, events, cluster, now);
  // Autopilot makes a new pool where those that it has are full or too small.
  if (ofPools?.controller === 'autopilot' && /^(too-small|limit)$/.test(said.state))
    return { ...ofPools, messages: said.messages };
  if (ofPools?.controller !== said.controller) return { ...said, status };
  const isRefusal = newest.reason === 'NotTriggerScaleUp' || newest.reason === 'FailedScheduling';
  const isProved = /^(no-match|tainted|too-small|limit|pool-not-ready)$/.test(ofPools.state);
  // cluster-autoscaler's reasons name no group, and its status shows that the full one is another.
  const isOfOtherGroup = said.state === 'limit' && !said.isClusterWide && meant?.pool.groups !== undefined;
  const hasCloudsWords = ofPools.state === 'cloud' && (said.state !== 'cloud' || said.problem === 'other');
  // People know a group by its pool's name.
  const isOfMeant = meant?.pool.groups?.some(({ name }) => name.split('/').at(-1) === said.pool);
  return hasCloudsWords || (isRefusal && (isProved || isOfOtherGroup))
    ? { ...ofPools, status, messages: [...ofPools.messages, ...said.messages] }
    : { ...said, status, pool: isOfMeant ? ofPools.pool : (said.pool ?? ofPools.pool) };
}

/** The pools answer for a pod alone, so they cannot say that a new node would satisfy its rules about other pods. */
const hasRuleInTheWay = ({ candidates: { nodes, others } }: Placement): boolean =>
  [...nodes, ...others].some(({ blockers }) =>
    blockers.some(
      (blocker) =>
        /^(pod-affinity|topology-spread|resource-claim)$/.test(blocker.cause) ||
        (blocker.cause === 'pod-anti-affinity' && blocker.term.topologyKey !== HOSTNAME),
    ),
  );

/** Whether something nearer to hand than a new node accounts for the wait by itself. */
function isExplainedWithout(scaleUp: ScaleUp, placement: Placement, { pod, cluster }: Facts): boolean {
  const { candidates, scope, wrongUnit, leavingPod, deviceFault } = placement;
  const blocker = leadingBlocker(candidates);
  if (wrongUnit || placement.contradiction || leavingPod || deviceFault || isTiedToOneNode(placement)) return true;
  if (/^(cordoned$|pvc-)/.test(blocker.cause)) return true;
  if ('unmet' in blocker && labelTypos(blocker.unmet, cluster).length > 0) return true;
  if (/^(expected|idle|unsure)$/.test(scaleUp.state))
    return hasRuleInTheWay(placement) || blocker.cause === 'node-unhealthy' || !placement.isModelled;
  // The pod's own nodes are there, and it only lacks their toleration.
  if (blocker.cause === 'taint' && (scope.kind === 'device' || scope.kind === 'labels'))
    return scaleUp.state !== 'no-match' || !isKeptForAddOns(blocker.taint, pod);
  // cluster-autoscaler reports a full group without trying the pod on it, so that says little if no node suits the pod.
  const isVague =
    ['declined', 'unknown', 'unhealthy'].includes(scaleUp.state) ||
    (scaleUp.state === 'limit' && scaleUp.controller !== 'karpenter');
  return isVague && (candidates.unmet !== undefined || scaleUp.state === 'declined');
}

function leads(scaleUp: ScaleUp, first: Finding, facts: Facts): boolean {
  if (first.kind === 'no-nodes' || (scaleUp.controller === 'fargate' && first.kind !== 'gated')) return true;
  if (first.kind !== 'blocker') return false;
  return scaleUp.state === 'coming' || !isExplainedWithout(scaleUp, facts.placement!, facts);
}

/** cluster-autoscaler counts the groups that are full and names none. If the pod's nodes are of one, it is among them. */
function fullGroup({ state, controller }: ScaleUp, placement: Placement | undefined): string | undefined {
  if (state !== 'limit' || controller !== 'cluster-autoscaler' || !placement || placement.candidates.unmet)
    return undefined;
  const [group, ...others] = unique(placement.candidates.nodes.map(({ node }) => managedPool(node)?.name));
  return others.length === 0 ? group : undefined;
}

/** The nodes that the pod asks for are there, and are not Karpenter's, so it is no news that no NodePool makes them. */
function asksForOtherNodes(pod: Pod, placement: Placement | undefined): boolean {
  if (!placement || placement.candidates.unmet) return false;
  const [{ node, reservedBy }] = placement.candidates.nodes;
  return !isKarpenterNode(node) && (!reservedBy || selectsPool(pod));
}

/** The lists by which a NodePool narrows how its machines are bought, and of which kind they are. */
const narrowingOf = ({ pool = '' }: ScaleUp, { nodePools }: Cluster): Requirement[] | undefined =>
  nodePools
    .get(pool)
    ?.requirements.filter(
      ({ key, operator }) => operator === 'In' && /\/(capacity-type|(instance|sku)-(type|name|family))$/.test(key),
    );

/** What an autoscaler has made of a pod that no node takes. `first` is the cause as the nodes alone would give it. */
export function findScaleUp(facts: Facts, first: Finding, now: number): StageFindings['scaleUp'] {
  const { pod, cluster, placement } = facts;
  const pools = poolsOf(cluster);
  // Which pool the pod is meant for is dear to find, and matters only to an autoscaler that is seen or has spoken.
  const isSeen = pools.some(({ grower }) => grower && grower !== 'unseen');
  const hasSpoken = lastAutoscalerEvent(cluster.events.aboutPod(pod)) !== undefined;
  const scaleUp = lastWord(pod, isSeen || hasSpoken ? meantPool(pod, cluster, pools) : undefined, cluster, now);
  if (!scaleUp || (scaleUp.state === 'no-match' && asksForOtherNodes(pod, placement))) return undefined;
  const isLeading = leads(scaleUp, first, facts);
  // A request that looks like a slip may be meant, and then it matters that no new node would hold it either.
  const isRuledOut = placement?.wrongUnit && scaleUp.state === 'too-small';
  // What a pool could do is no news beside a nearer cause, and no reason to keep quiet.
  if (!isLeading && !isRuledOut && (scaleUp.messages.length === 0 || scaleUp.state === 'expected')) return undefined;
  // The slip is told as it was typed. The pod's total, with its sidecars, would be a second figure for it.
  if (isRuledOut && !isLeading) return { ...scaleUp, size: undefined, leads: false };
  if (scaleUp.state === 'cloud' && scaleUp.problem === 'capacity')
    return { ...scaleUp, narrowedTo: narrowingOf(scaleUp, cluster), leads: isLeading };
  return { ...scaleUp, pool: scaleUp.pool ?? fullGroup(scaleUp, placement), leads: isLeading };
}
