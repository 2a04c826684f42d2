import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { ClusterEvent } from '../../cluster/model/workload.js';
import { managedPool } from '../../cluster/pools.js';
import { isOnePerNode } from '../../cluster/workload-traits.js';
import { unique } from '../../common/collections.js';
import { leadingBlocker } from '../candidates/candidates.js';
import { isTiedToOneNode } from '../candidates/scope.js';
import type { Finding, Placement, StageFindings } from '../diagnosis.js';
import { labelTypos } from '../evidence/blockers.js';
import { isFromKarpenter } from '../unscheduled/cross-check.js';
import type { Facts } from '../unscheduled/findings.js';
import { clusterAutoscalerSaid } from './cluster-autoscaler.js';
import { karpenterDeclined, karpenterNominated, poolsRuleOut } from './karpenter.js';
import type { ScaleUp } from './scale-up.js';

const REASONS = new Set(['TriggeredScaleUp', 'NotTriggerScaleUp', 'FailedScaleUp', 'Nominated']);

const isAutoscalersWarning = (event: ClusterEvent): boolean =>
  event.reason === 'FailedScheduling'
    ? isFromKarpenter(event)
    : event.isWarning && /^(karpenter|cluster-autoscaler)$/.test(event.source);

/** The last thing that an autoscaler said about a pod. Events come newest first. */
export const lastAutoscalerEvent = (events: readonly ClusterEvent[]): ClusterEvent | undefined =>
  events.find((event) => REASONS.has(event.reason) || isAutoscalersWarning(event));

function lastWord(pod: Pod, cluster: Cluster, now: number): ScaleUp | undefined {
  const events = cluster.events.aboutPod(pod);
  const newest = lastAutoscalerEvent(events);
  const nominations = events.filter(({ reason }) => reason === 'Nominated');
  if (!newest) {
    // Karpenter says nothing at all of a pod whose pools it passes over.
    const silent = isOnePerNode(pod.owner) ? undefined : poolsRuleOut(pod, cluster);
    return silent?.state === 'pool-not-ready' ? silent : undefined;
  }
  if (newest.reason === 'Nominated') return karpenterNominated(nominations, cluster, now);
  if (isFromKarpenter(newest)) return karpenterDeclined(newest, nominations, pod, cluster);
  return {
    ...clusterAutoscalerSaid(newest, events, cluster, now),
    status: cluster.events.aboutAutoscalerStatus()[0]?.about,
  };
}

/** Whether something nearer to hand than a new node accounts for the wait by itself. */
function isExplainedWithout(scaleUp: ScaleUp, placement: Placement, cluster: Cluster): boolean {
  const { candidates, scope, wrongUnit, leavingPod, deviceFault } = placement;
  const blocker = leadingBlocker(candidates);
  if (wrongUnit || leavingPod || deviceFault || isTiedToOneNode(placement)) return true;
  if (/^(cordoned$|pvc-)/.test(blocker.cause)) return true;
  if ('unmet' in blocker && labelTypos(blocker.unmet, cluster).length > 0) return true;
  // The pod's own nodes are there, and it only lacks their toleration.
  if (blocker.cause === 'taint' && (scope.kind === 'device' || scope.kind === 'labels')) return true;
  // It reports a full group before it tries the pod on it, and a full group has nodes, of which none suits.
  const isVague =
    ['declined', 'unknown', 'unhealthy'].includes(scaleUp.state) ||
    (scaleUp.state === 'limit' && scaleUp.controller !== 'karpenter');
  return isVague && (candidates.unmet !== undefined || scaleUp.state === 'declined');
}

function leads(scaleUp: ScaleUp, first: Finding, placement: Placement | undefined, cluster: Cluster): boolean {
  if (first.kind === 'no-nodes') return true;
  if (first.kind !== 'blocker') return false;
  return scaleUp.state === 'coming' || !isExplainedWithout(scaleUp, placement!, cluster);
}

/** cluster-autoscaler counts the groups that are full and names none. If the pod's nodes are of one, it is among them. */
function fullGroup({ state, controller }: ScaleUp, placement: Placement | undefined): string | undefined {
  if (state !== 'limit' || controller !== 'cluster-autoscaler' || !placement || placement.candidates.unmet)
    return undefined;
  const [group, ...others] = unique(placement.candidates.nodes.map(({ node }) => managedPool(node)?.name));
  return others.length === 0 ? group : undefined;
}

/** What an autoscaler has made of a pod that no node takes. `first` is the cause as the nodes alone would give it. */
export function findScaleUp({ pod, cluster, placement }: Facts, first: Finding, now: number): StageFindings['scaleUp'] {
  const scaleUp = lastWord(pod, cluster, now);
  if (!scaleUp) return undefined;
  const pool = scaleUp.pool ?? fullGroup(scaleUp, placement);
  return { ...scaleUp, pool, leads: leads(scaleUp, first, placement, cluster) };
}
