import { addedBy, editOf, type Change } from '../cluster/change.js';
import { sees } from '../cluster/cluster.js';
import { sameTaint, type Taint } from '../cluster/model/node.js';
import type { Workload } from '../cluster/model/workload.js';
import { isKnownReservation, podsBehind, reservesAgainst } from '../cluster/reservations.js';
import { isBelowPartition, isOutdated, mostUnavailable } from '../cluster/rollouts.js';
import { areSiblings, siblingsIn, subjectOf } from '../cluster/subjects.js';
import { workloadActionOf } from '../cluster/template-change.js';
import { isOnePerNode, type WorkloadKind } from '../cluster/workload-traits.js';
import { uniqueBy } from '../common/collections.js';
import { mapEach, NODES_BETWEEN_PAUSES, pausingMap, type Work } from '../common/work.js';
import type { WorkloadContext } from './context.js';
import { hazardKeys, type Hazard } from './hazards.js';
import type { Outcome, Proposal } from './remedy.js';

/** Whether some waiting pod was made from the template as it is now, and would be replaced by a change to it. */
const hasCurrentReplica = ({ cluster, replicas }: WorkloadContext, workload: Workload): boolean =>
  replicas.some((pod) => !isOutdated(cluster, pod, workload) && !isBelowPartition(workload, pod));

/** The taints that a change newly tolerates. */
export function taintsToleratedBy(change: Change | undefined): Taint[] {
  const edit = editOf(change, 'tolerations');
  return edit ? (addedBy(edit) as Taint[]) : [];
}

/** A toleration opens every node that has the taint, so all of them are looked at. */
function* tolerationHazards(taint: Taint, { replicas, cluster, policy }: WorkloadContext): Work<Hazard[]> {
  const pod = replicas[0]!;
  const nodes = [...cluster.nodes.values()].filter(({ taints }) =>
    taints.some((other) => sameTaint(other, taint) && other.value === taint.value),
  );
  const hazards: Hazard[] = [];
  // Even for a low-risk key, which would let a namespace's approvers into someone else's nodes.
  if (isKnownReservation(taint) || nodes.some((node) => reservesAgainst(pod, taint, node, cluster))) {
    const pods = yield* pausingMap(nodes, (node) => podsBehind(taint, node, cluster), NODES_BETWEEN_PAUSES);
    const behind = siblingsIn(pods.flat()).filter(([other]) => !areSiblings(cluster, pod, other));
    hazards.push({ kind: 'tolerates-reserved', behind: behind.map(([other]) => subjectOf(cluster, other)) });
  } else if (!policy.isLowRiskKey(taint.key)) hazards.push({ kind: 'tolerates-unexplained' });
  if (isOnePerNode(pod.owner) && nodes.length > 1) hazards.push({ kind: 'starts-elsewhere' });
  return hazards;
}

export function* workloadHazards(
  change: Change,
  outcome: Outcome | undefined,
  context: WorkloadContext,
): Work<Hazard[]> {
  const stopsAll = Boolean(outcome?.restarts) && outcome?.leastServing === 0;
  const ofTaints = yield* mapEach(taintsToleratedBy(change), (taint) => tolerationHazards(taint, context));
  return [
    ...uniqueBy(ofTaints.flat(), (hazard) => hazardKeys([hazard]).join()),
    ...(stopsAll ? [{ kind: 'outage' } as const] : []),
  ];
}

/** Whether the bot may make a change to the workload itself, and that would take effect. */
export function isPatchable(
  { kind, change, given }: Proposal,
  outcome: Outcome | undefined,
  context: WorkloadContext,
): boolean {
  const { cluster, policy, workload, origin } = context;
  if (!change || given || !outcome?.schedules || !workload?.rollout || workload.isDraft) return false;
  const action = workloadActionOf(change);
  const { maxUnavailable = Infinity } = (editOf(change, 'rollingUpdate')?.after ?? {}) as { maxUnavailable?: number };
  const conditions = {
    isListed: action !== undefined && action === (kind === 'toleration' ? 'add-toleration' : kind),
    isAllowed: policy.allowsWorkloadsIn(workload.namespace),
    keysAreAllowed: taintsToleratedBy(change).every(({ key }) => policy.allowsKey(key) && !policy.protectsKey(key)),
    // A workload that cannot be watched may have gained a manager.
    isUnmanaged: !origin.manager && sees(cluster, workload.kind as WorkloadKind, workload.namespace),
    takesEffect: !workload.rollout.isPaused && hasCurrentReplica(context, workload),
    isNeeded: maxUnavailable > mostUnavailable(workload),
  };
  return Object.values(conditions).every(Boolean);
}
