import { sees, type Cluster, type Kind } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { claimsOf, volumeOf } from '../../scheduler/claims.js';

/** The kinds that bear on this pod. */
function kindsThatMatter(cluster: Cluster, pod: Pod): Kind[] {
  const claims = claimsOf(cluster, pod);
  const hasClaims = pod.claims.length > 0;
  const hasUnbound = claims.length < pod.claims.length || claims.some(({ bound }) => !bound);
  const unscheduled = !pod.nodeName;
  const claimsDevices = Boolean(pod.trouble?.resourceClaims.length);
  const matters: Partial<Record<Kind, boolean>> = {
    Node: unscheduled,
    Pod: unscheduled,
    PersistentVolumeClaim: hasClaims,
    PersistentVolume: hasClaims && unscheduled,
    StorageClass: hasUnbound,
    CSINode: unscheduled && claims.some((claim) => volumeOf(cluster, claim)?.csi),
    Namespace:
      unscheduled &&
      [...pod.spec.podAffinity, ...pod.spec.podAntiAffinity].some((term) => term.namespaceSelector?.length),
    ResourceClaim: claimsDevices,
    ResourceSlice: claimsDevices && unscheduled,
    DeviceClass: claimsDevices && unscheduled,
    Event: !unscheduled || hasUnbound,
  };
  return (Object.keys(matters) as Kind[]).filter((kind) => matters[kind]);
}

export interface BlindSpots {
  unseen: Kind[];
  /** Whether a simulation would lack something that a filter reads. */
  hidesFilterInput: boolean;
  notes: Phrase[];
}

export function blindSpots(cluster: Cluster, pod: Pod): BlindSpots {
  const kinds = kindsThatMatter(cluster, pod);
  const unseen = kinds.filter((kind) => !sees(cluster, kind, kind === 'Pod' ? undefined : pod.namespace));
  const others = unseen.filter((kind) => kind !== 'Pod');
  const empty = kinds.filter((kind) => cluster.assumedEmpty.has(kind));
  const podNamespaces = [...(cluster.hidden.get('Pod') ?? [])].sort();
  return {
    unseen,
    hidesFilterInput: others.some((kind) => kind !== 'Event'),
    notes: [
      ...(others.length > 0 ? [phrase('note.unseen', { kinds: others })] : []),
      ...(unseen.includes('Pod') && !unseen.includes('Node')
        ? [phrase('note.unseen-pods', { namespaces: podNamespaces })]
        : []),
      ...(empty.length > 0 ? [phrase('note.assumed-empty', { kinds: empty })] : []),
    ],
  };
}
