import { sees, type Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { ClaimUse, Pod } from '../../cluster/model/pod.js';
import { matches, matchesAnyTerm, unmetInClosestTerm } from '../../cluster/model/selectors.js';
import type { Claim, Volume } from '../../cluster/model/storage.js';
import { sortBy, uniqueBy } from '../../common/collections.js';
import type { Blocker, BlockerOf } from '../blocker.js';
import { claimsOf, classOf, findClaim, volumeOf, waitsForPod } from '../claims.js';
import type { Filter } from '../filter.js';
import { reachableFrom, suitableVolumes } from '../static-volumes.js';

/** What stops a claim whatever the node. The scheduler gives up here; we go on to find what waits behind it. */
export function claimProblem(
  cluster: Cluster,
  pod: Pod,
  { name, ephemeral }: ClaimUse,
): BlockerOf<'pvc-missing' | 'pvc-unbound'> | undefined {
  const missing = { cause: 'pvc-missing', claimName: name } as const;
  const claim = findClaim(cluster, pod, name);
  if (!claim && !sees(cluster, 'PersistentVolumeClaim', pod.namespace)) return undefined;
  if (!claim) return { ...missing, why: ephemeral ? 'not-created' : 'absent' };
  if (claim.deleting) return { ...missing, why: 'deleting' };
  if (ephemeral && claim.ownerUid !== pod.uid) return { ...missing, why: 'not-owned' };
  const volumeGone = claim.bound && !volumeOf(cluster, claim) && sees(cluster, 'PersistentVolume');
  if (claim.lost || volumeGone) return { cause: 'pvc-unbound', claim, why: 'lost' };
  const mayWait =
    waitsForPod(cluster, claim) || (claim.className && !claim.volumeName && !sees(cluster, 'StorageClass'));
  return claim.bound || mayWait ? undefined : { cause: 'pvc-unbound', claim, why: 'immediate' };
}

function provisioningProblem(cluster: Cluster, claim: Claim, node: Node): BlockerOf<'pvc-unbound'>['why'] | undefined {
  const storageClass = classOf(cluster, claim);
  if (claim.selectedNode && claim.selectedNode !== node.name) return 'other-node';
  if (!storageClass?.provisioner) return sees(cluster, 'PersistentVolume') ? 'no-volume' : undefined;
  if (!matchesAnyTerm(storageClass.allowedTopologies, node)) return 'topology';
  if (!cluster.csiDrivers.get(storageClass.provisioner)?.tracksCapacity || cluster.hidden.has('CSIStorageCapacity'))
    return undefined;
  for (const { className, largestVolume = -1n, nodes } of cluster.storageCapacities.values()) {
    if (className === storageClass.name && largestVolume >= claim.size && matches(nodes, node.labels)) return undefined;
  }
  return 'capacity';
}

/**
 * Returns what finds, on a node, a volume for each of the pod's claims that wait for it. Smallest claim first, each
 * takes the smallest free volume that suits it. One that gets none must be provisioned.
 */
export function volumeMatcher(pod: Pod, cluster: Cluster): (node: Node) => Map<Claim, Volume | undefined> {
  const waiting = sortBy(claimsOf(cluster, pod), ({ size }) => [size])
    .filter((claim) => waitsForPod(cluster, claim))
    .map((claim) => ({ claim, reachable: reachableFrom(claim.selectedNode ? [] : suitableVolumes(cluster, claim)) }));
  return (node) => {
    const matched = new Map<Claim, Volume | undefined>();
    for (const { claim, reachable } of waiting)
      matched.set(
        claim,
        reachable(node).find((free) => ![...matched.values()].includes(free)),
      );
    return matched;
  };
}

export const volumeBinding: Filter = (pod, cluster) => {
  if (pod.claims.length === 0) return undefined;
  const problems = uniqueBy(pod.claims, ({ name }) => name).flatMap((use) => claimProblem(cluster, pod, use) ?? []);
  const claims = claimsOf(cluster, pod);
  const matchOn = volumeMatcher(pod, cluster);

  return (node) => {
    const blockers: Blocker[] = [...problems];
    for (const claim of claims) {
      const volume = claim.bound ? volumeOf(cluster, claim) : undefined;
      if (!volume?.nodeAffinity || matchesAnyTerm(volume.nodeAffinity, node)) continue;
      const unmet = unmetInClosestTerm(volume.nodeAffinity, node);
      blockers.push({ cause: 'volume-node-affinity', claim, volume, unmet });
    }
    for (const [claim, volume] of matchOn(node)) {
      const why = !volume && provisioningProblem(cluster, claim, node);
      if (why) blockers.push({ cause: 'pvc-unbound', claim, why });
    }
    return blockers;
  };
};
