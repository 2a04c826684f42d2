import type { Cluster } from '../cluster/cluster.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import type { Claim, StorageClass, Volume } from '../cluster/model/storage.js';
import { unique } from '../common/collections.js';

export const findClaim = (cluster: Cluster, { namespace }: Pod, name: string): Claim | undefined =>
  cluster.claims.get(keyOf({ namespace, name }));

/** The pod's claims that exist. */
export const claimsOf = (cluster: Cluster, pod: Pod): Claim[] =>
  unique(pod.claims.flatMap(({ name }) => findClaim(cluster, pod, name) ?? []));

export const classOf = (cluster: Cluster, claim: Claim): StorageClass | undefined =>
  cluster.storageClasses.get(claim.className ?? '');

export const volumeOf = (cluster: Cluster, claim: Claim): Volume | undefined =>
  cluster.volumes.get(claim.volumeName ?? '');

/** A WaitForFirstConsumer claim, which the scheduler binds together with the pod. */
export const waitsForPod = (cluster: Cluster, claim: Claim): boolean =>
  !claim.volumeName && (classOf(cluster, claim)?.waitsForPod ?? false);
