import { sees } from '../../cluster/cluster.js';
import { formatTaint, type Taint } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Workload } from '../../cluster/model/workload.js';
import { podsBehind, reservesAgainst } from '../../cluster/reservations.js';
import {
  isBelowPartition,
  isOutdated,
  keepsStuckPods,
  mostUnavailable,
  podsOf,
  restartedByChange,
  unavailableToProceed,
  type RolloutKind,
} from '../../cluster/rollouts.js';
import { areSiblings, originOf, siblingsIn, subjectOf, workloadOf } from '../../cluster/subjects.js';
import { isNonEmpty, uniqueBy, type NonEmpty } from '../../common/collections.js';
import { isPredecessor, soleHolder } from '../../diagnosis/rollout.js';
import { tolerate, type Edit } from '../advice/edits.js';
import { placedAfter } from '../advice/simulate-change.js';
import type { PlanContext } from '../context.js';
import { changedFields } from './changed-fields.js';
import { hazardKeys, type Hazard, type WorkloadChange, type WorkloadFix } from './fix.js';

export type WorkloadContext = Pick<PlanContext, 'replicas' | 'cluster' | 'policy'>;

/** The workload and its waiting pods of the present template, if a button may change it and that would take effect. */
function changeable({
  replicas,
  cluster,
  policy,
}: WorkloadContext): { workload: Workload; current: NonEmpty<Pod> } | undefined {
  const { subject, manager } = originOf(cluster, replicas[0]);
  const workload = workloadOf(cluster, subject);
  if (!policy.allowsWorkloadsIn(subject.namespace) || manager || !workload?.rollout || workload.rollout.isPaused)
    return undefined;
  // A workload that cannot be watched may have gained a manager.
  if (!sees(cluster, workload.kind as RolloutKind, subject.namespace)) return undefined;
  const current = replicas.filter((pod) => !isOutdated(cluster, pod, workload) && !isBelowPartition(workload, pod));
  return isNonEmpty(current) ? { workload, current } : undefined;
}

const rated = ({ namespace, kind, name }: Workload, fix: Omit<WorkloadFix, 'subject' | 'risk'>): WorkloadFix => ({
  subject: { namespace, kind, name },
  risk: fix.hazards.length > 0 || fix.restarts > 0 ? 'high' : 'low',
  ...fix,
});

/** An edit of the template as a fix, if the pods that are then made get a node. */
export function templateFix(
  action: WorkloadChange['action'],
  edit: Edit,
  context: WorkloadContext,
  hazards: Hazard[] = [],
): WorkloadFix | undefined {
  const { replicas, cluster } = context;
  const found = changeable(context);
  if (!found) return undefined;
  const { workload, current } = found;
  const { source } = workload.template!.spec;
  const { source: edited } = edit(source);
  const fields = edited.affinity === source.affinity ? changedFields(source, edited) : undefined;
  if (!fields) return undefined;
  const replaced = replicas.filter((pod) => !isBelowPartition(workload, pod));
  const successors = replaced.map((pod) => (current.includes(pod) ? pod : { ...pod, spec: current[0].spec }));
  const schedules = placedAfter(edit, successors, [...cluster.nodes.values()], cluster);
  if (schedules === 0) return undefined;
  const restarts = restartedByChange(cluster, workload).length;
  const stopsAll = restarts > 0 && workload.rollout?.strategy === 'Recreate';
  return rated(workload, {
    workloadChange: { action, ...fields },
    hazards: stopsAll ? [...hazards, { kind: 'outage' }] : hazards,
    schedules,
    restarts,
    toDelete: keepsStuckPods(workload) ? replaced.map(({ name }) => name).sort() : [],
  });
}

/** A toleration opens every node that has the taint, so all of them are looked at. */
function tolerationHazards(taint: Taint, { replicas: [pod], cluster, policy }: WorkloadContext): Hazard[] {
  const nodes = [...cluster.nodes.values()].filter(({ taints }) =>
    taints.some((other) => formatTaint(other) === formatTaint(taint)),
  );
  const behind = nodes
    .flatMap((node) => podsBehind(taint, node, cluster))
    .filter((other) => !areSiblings(cluster, pod, other));
  const hazards: Hazard[] = [];
  // Even for a low-risk key, which would let a namespace's approvers into someone else's nodes.
  if (nodes.some((node) => reservesAgainst(pod, taint, node, cluster)))
    hazards.push({
      kind: 'tolerates-reserved',
      behind: siblingsIn(behind).map(([other]) => subjectOf(cluster, other)),
    });
  else if (!policy.isLowRiskKey(taint.key)) hazards.push({ kind: 'tolerates-unexplained' });
  if (pod.owner?.kind === 'DaemonSet' && nodes.length > 1) hazards.push({ kind: 'starts-elsewhere' });
  return hazards;
}

export function tolerationFix(taints: readonly Taint[], context: WorkloadContext): WorkloadFix | undefined {
  const { policy } = context;
  if (!changeable(context) || taints.some(({ key }) => !policy.allowsKey(key) || policy.protectsKey(key)))
    return undefined;
  const hazards = uniqueBy(
    taints.flatMap((taint) => tolerationHazards(taint, context)),
    (hazard) => hazardKeys([hazard]).join(),
  );
  return templateFix('add-toleration', tolerate(taints), context, hazards);
}

/** The controller picks which old pod stops, so the leaving of any one must make room on its node. */
export function rolloutFix(context: PlanContext): WorkloadFix | undefined {
  const { cluster, placement } = context;
  const found = changeable(context);
  if (!found || found.workload.rollout?.strategy !== 'RollingUpdate' || !placement.isModelled) return undefined;
  const { workload, current } = found;
  const old = podsOf(cluster, workload).filter((other) => other.nodeName && isPredecessor(cluster, other, current[0]));
  const candidates = new Map(placement.candidates.nodes.map((candidate) => [candidate.node.name, candidate]));
  const makesRoom = (leaving: Pod): boolean => {
    const candidate = candidates.get(leaving.nodeName!);
    return candidate !== undefined && soleHolder(candidate, cluster, (other) => other === leaving) !== undefined;
  };
  const rollingUpdate = { maxSurge: 0, maxUnavailable: unavailableToProceed(cluster, workload) };
  if (old.length === 0 || !old.every(makesRoom) || rollingUpdate.maxUnavailable <= mostUnavailable(workload))
    return undefined;
  const path = ['spec', 'strategy', 'rollingUpdate'];
  return rated(workload, {
    workloadChange: {
      action: 'unblock-rollout',
      apply: [{ path, value: rollingUpdate }],
      undo: [{ path, value: workload.rollout?.rollingUpdate ?? null }],
    },
    hazards: restartedByChange(cluster, workload).length === 1 ? [{ kind: 'outage' }] : [],
    schedules: Math.min(current.length, old.length),
    restarts: old.length,
    toDelete: [],
  });
}
