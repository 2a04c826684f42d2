import type { Cluster } from '../cluster/cluster.js';
import type { Claim } from '../cluster/model/storage.js';
import { zoneOf } from '../cluster/pools.js';
import { mostUnavailable } from '../cluster/rollouts.js';
import { isOnePerNode, rollsByReplicaSet } from '../cluster/workload-traits.js';
import { groupBy, memoized, unique } from '../common/collections.js';
import { phrase } from '../i18n/phrase.js';
import { classOf, findClaim, volumeOf } from '../scheduler/claims.js';
import { podDoubts } from './doubts.js';
import type { Doubt } from './forecast.js';
import { asksForInjection } from '../simulation/injected.js';
import type { Update } from './updates.js';

/**
 * Lets the scheduler bind new claims that would in fact be bound before it sees the pod. That is the best case, since
 * the volume is then where the pod fits. Changes `cluster.storageClasses`.
 */
export function bindWithPods(claims: readonly Claim[], cluster: Cluster): Doubt[] {
  const early = claims.filter((claim) => !claim.volumeName && classOf(cluster, claim)?.waitsForPod === false);
  const classless = claims.filter(({ volumeName, className }) => !volumeName && !className);
  const isAnywhere = unique([...cluster.nodes.values()].map(zoneOf)).length <= 1;
  const byClass = groupBy(cluster.volumes.values(), ({ className }) => className || '');
  const dependsOnPlace = memoized(
    (className: string) => byClass.get(className)?.some(({ nodeAffinity }) => nodeAffinity) ?? !isAnywhere,
  );
  const doubtful = [...early, ...classless].filter(({ className }) => dependsOnPlace(className ?? ''));
  for (const claim of [...early, ...classless]) {
    const found = classOf(cluster, claim) ?? { name: '', isDefault: false };
    cluster.storageClasses.set(found.name, { ...found, waitsForPod: true });
  }
  const names = unique(doubtful.map(({ name }) => name));
  return names.length > 0 ? [{ says: phrase('forecast.doubt.immediate', { claims: names }), about: 'fits' }] : [];
}

/** A pod that is given another node than the one that has its disk is scheduled, and never starts. */
function sharedDiskDoubts({ workload, model, pods, isCurrent }: Update, cluster: Cluster): Doubt[] {
  const overlaps =
    rollsByReplicaSet(workload) && !pods.every(isCurrent) && mostUnavailable(workload) < workload.desired;
  const claim = workload.template!.claimNames.find((name) => {
    const found = findClaim(cluster, model, name);
    const volume = found && volumeOf(cluster, found);
    const isOnOneNode = volume?.nodeAffinity?.every(({ labels }) =>
      labels.some(({ key }) => /hostname$|node$/.test(key)),
    );
    return found?.accessModes.join() === 'ReadWriteOnce' && !isOnOneNode && (!volume || volume.csi || volume.disk);
  });
  const isShared = claim && cluster.nodes.size > 1 && (overlaps || workload.desired > 1);
  return isShared ? [{ says: phrase('forecast.doubt.shared-disk', { workload, claim }), about: 'fits' }] : [];
}

/** `wasAdmitted`: the API server has shown what its pods become. */
export function updateDoubts(update: Update, wasAdmitted: boolean, cluster: Cluster): Doubt[] {
  const { workload, model, pods, learned } = update;
  const about = 'fits' as const;
  const isInjected = asksForInjection(cluster.namespaces.get(workload.namespace)?.labels, model.labels);
  const isBlind = isInjected && !wasAdmitted && learned.length + pods.length === 0;
  return [
    ...(workload.desired > 0 || isOnePerNode(workload) ? podDoubts(model, workload) : []),
    ...sharedDiskDoubts(update, cluster),
    ...(isBlind ? [{ says: phrase('forecast.doubt.injection', { workload }), about }] : []),
    ...(workload.queued?.localQueue ? [{ says: phrase('forecast.doubt.queue', { workload }), about }] : []),
  ];
}
