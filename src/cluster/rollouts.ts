import { groupBy } from '../common/collections.js';
import { spend } from '../common/work.js';
import type { Cluster } from './cluster.js';
import type { Pod } from './model/pod.js';
import type { Subject, Workload } from './model/workload.js';
import { hasOneOwner } from './pod-index.js';
import { areSiblings, belongsTo, standsAlone, subjectOf, workloadOf } from './subjects.js';
import { rollsByReplicaSet, workloadTraits } from './workload-traits.js';

export function revisionOf(cluster: Cluster, { namespace, owner, labels }: Pod): string | undefined {
  const { isRevision, revisionLabel } = workloadTraits(owner);
  if (isRevision) return workloadOf(cluster, { namespace, kind: owner!.kind, name: owner!.name })?.revision;
  return revisionLabel && labels.get(revisionLabel);
}

/** Whether the pod was made from an earlier template than the workload has now. */
export function isOutdated(cluster: Cluster, pod: Pod, { revision }: Workload): boolean {
  const own = revisionOf(cluster, pod);
  return revision !== undefined && own !== undefined && own !== revision;
}

/** The namespace's pods, placed or waiting, in groups that each have one owner or none. It visits few of them. */
export function podsByOwnerIn({ pods }: Cluster, namespace: string): Iterable<Pod>[] {
  const groups: Iterable<Pod>[] = [];
  const divide = (some: Iterable<Pod>): void => groupBy(some, ({ owner }) => owner).forEach((one) => groups.push(one));
  pods.cohorts.get(namespace)?.forEach((cohort, labels) => {
    spend(cohort.size / 16);
    if (hasOneOwner(labels)) groups.push(cohort);
    else divide(cohort);
  });
  divide([...pods.pending].filter((pod) => !pod.nodeName && pod.namespace === namespace));
  return groups;
}

export function podsAmong(groups: readonly Iterable<Pod>[], isWanted: (pod: Pod) => boolean = () => true): Pod[] {
  const pods: Pod[] = [];
  for (const group of groups) for (const pod of group) if (isWanted(pod)) pods.push(pod);
  return pods;
}

export const podsIn = (cluster: Cluster, namespace: string, isWanted?: (pod: Pod) => boolean): Pod[] =>
  podsAmong(podsByOwnerIn(cluster, namespace), isWanted);

/** Its pods, placed or waiting, even those being deleted. */
export function allPodsOf(cluster: Cluster, subject: Subject): Pod[] {
  const belongs = belongsTo(cluster, subject);
  const groups = podsByOwnerIn(cluster, subject.namespace).filter(([pod]) => standsAlone(pod!) || belongs(pod!));
  return podsAmong(groups, belongs);
}

export const podsOf = (cluster: Cluster, subject: Subject): Pod[] =>
  allPodsOf(cluster, subject).filter(({ deleting }) => !deleting);

export const servingCount = (cluster: Cluster, subject: Subject): number =>
  podsOf(cluster, subject).filter(({ isReady }) => isReady).length;

export interface Serving {
  serving: number;
  wanted: number;
}

/** Only a workload that keeps replicas serves. The pods that a rollout adds for a while are not counted. */
export function servingOf(cluster: Cluster, subject: Subject): Serving | undefined {
  const workload = workloadOf(cluster, subject);
  const owner = workload ? undefined : podsOf(cluster, subject)[0]?.owner;
  const wanted = owner ? workloadOf(cluster, { ...subject, ...owner })?.ownerDesired : workload?.desired;
  if (!wanted || workloadTraits(subject).runsToCompletion) return undefined;
  return { serving: Math.min(servingCount(cluster, subject), wanted), wanted };
}

/** A StatefulSet makes the pods below its partition from the old template, even if they are deleted. */
export const isBelowPartition = ({ rollout }: Workload, { name }: Pod): boolean =>
  Number(name.split('-').at(-1)) - (rollout?.firstOrdinal ?? 0) < Number(rollout?.rollingUpdate?.['partition'] ?? 0);

/** Whether a pod that has never been ready stays, however the template changes, until a person deletes it. */
export const keepsStuckPods = ({ rollout }: Workload): boolean =>
  rollout?.strategy === 'OnDelete' || rollout?.isOrdered === true;

/** The running pods that a change to the template replaces. */
function restartedByChange(cluster: Cluster, workload: Workload): Pod[] {
  if (workload.rollout?.strategy === 'OnDelete') return [];
  return podsOf(cluster, workload).filter((pod) => pod.phase === 'Running' && !isBelowPartition(workload, pod));
}

/** A number of pods that is given outright or as a percentage, which is rounded up. */
export const podCountOf = (amount: number | string, total: number): number =>
  typeof amount === 'number' ? amount : Math.ceil((Number.parseInt(amount) * total) / 100);

/** How many pods a Deployment may stop before their replacements are ready. */
export function mostUnavailable({ rollout, desired }: Workload): number {
  if (rollout?.strategy === 'Recreate') return desired;
  if (rollout?.canary?.isRouted) return 0;
  const { maxUnavailable = '25%', maxSurge = '25%' } = rollout?.rollingUpdate ?? {};
  const allowed =
    typeof maxUnavailable === 'number' ? maxUnavailable : Math.floor((Number.parseInt(maxUnavailable) * desired) / 100);
  // With neither allowed, nothing could ever move, so the controller allows one.
  return allowed === 0 && Number.parseInt(String(maxSurge)) === 0 ? 1 : allowed;
}

/** The running pods that are at risk if the template is changed to one whose pods cannot start. */
export const stoppedByBadChange = (cluster: Cluster, workload: Workload): Pod[] =>
  rollsByReplicaSet(workload) && mostUnavailable(workload) === 0 ? [] : restartedByChange(cluster, workload);

/** The `maxUnavailable` with which a Deployment stops one more of its running pods. */
export const unavailableToProceed = (cluster: Cluster, workload: Workload): number =>
  Math.max(1, workload.desired - restartedByChange(cluster, workload).length + 1);

/** A pod of the same Deployment from an earlier template than this one's, and not yet told to stop. */
export function isPredecessor(cluster: Cluster, other: Pod, pod: Pod): boolean {
  if (!workloadTraits(pod.owner).isRevision || other.owner?.name === pod.owner?.name || other.deleting) return false;
  if (!areSiblings(cluster, other, pod)) return false;
  // Where revisions cannot be seen, the pod that waits is taken for the newer.
  const isNewer = Number(revisionOf(cluster, other)) > Number(revisionOf(cluster, pod));
  return !isNewer;
}

export const willLeave = (cluster: Cluster, other: Pod, pod: Pod): boolean =>
  other.deleting || isPredecessor(cluster, other, pod);

/** Whether its workload would now make the pod from another template. One below a StatefulSet's partition keeps the old. */
export function isSuperseded(cluster: Cluster, pod: Pod): boolean {
  const workload = pod.owner && workloadOf(cluster, subjectOf(cluster, pod));
  if (!workload?.template || !workload.rollout || isBelowPartition(workload, pod)) return false;
  return isOutdated(cluster, pod, workload);
}
