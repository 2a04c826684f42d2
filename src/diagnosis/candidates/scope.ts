import type { Cluster } from '../../cluster/cluster.js';
import { HOSTNAME, type Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatSelector, type NodeTerm, type Requirement } from '../../cluster/model/selectors.js';
import type { ManagedPool } from '../../cluster/pools.js';
import { isControlPlane } from '../../cluster/reservations.js';
import { isGpu } from '../../cluster/quantity.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Blocker } from '../../scheduler/blocker.js';
import { claimsOf, volumeOf } from '../../scheduler/claims.js';
import { classServing } from '../../scheduler/devices/pod-claims.js';
import type { Candidates } from './candidates.js';
import { isDevice, isSelector, isVolumePlace, lacksFreeVolume } from './requirements.js';

/** What a person would call the candidates. */
export type Scope = (
  | { kind: 'pinned' | 'data' | 'volume' | 'companion' | 'claimed' | 'workers' | 'all' }
  | { kind: 'zone'; zones: string[] }
  | { kind: 'device'; resource: string }
  | { kind: 'labels'; labels: readonly Requirement[] }
) & {
  /** Not every node of that description is a candidate. */
  isNarrower: boolean;
};

const MOST_LABELS = 2;

/** The node that requirements allow alone, by its name or its hostname label. */
export const namedNode = (requirements: readonly Requirement[]): string | undefined =>
  requirements.find(
    ({ key, operator, values }) =>
      (key === 'metadata.name' || key === HOSTNAME) && operator === 'In' && values.length === 1,
  )?.values[0];

export const zonesIn = (requirements: readonly Requirement[]): string[] =>
  requirements.find(({ key, operator }) => key.endsWith('/zone') && operator === 'In')?.values.slice() ?? [];

const onlyTerm = (terms: readonly NodeTerm[] = []): Requirement[] =>
  terms.length === 1 ? [...terms[0]!.fields, ...terms[0]!.labels] : [];

function volumeRequirements(pod: Pod, cluster: Cluster): Requirement[] {
  return claimsOf(cluster, pod).flatMap((claim) => {
    const volume = claim.bound ? volumeOf(cluster, claim) : undefined;
    const zones = [...(volume?.labels ?? [])].filter(([key]) => key.endsWith('.kubernetes.io/zone'));
    return [
      ...onlyTerm(volume?.nodeAffinity),
      ...zones.map(([key, value]) => ({ key, operator: 'In', values: value.split('__') })),
    ];
  });
}

const isClaim = ({ cause }: Blocker): boolean => cause === 'resource-claim';
const lacksCompanion = ({ cause }: Blocker): boolean => cause === 'pod-affinity';
const lacksVolume = (blocker: Blocker): boolean => isVolumePlace(blocker) || lacksFreeVolume(blocker);

/** Names the candidates after the pod's requirement that says most about them. */
export function scopeOf(pod: Pod, { nodes, others }: Pick<Candidates, 'nodes' | 'others'>, cluster: Cluster): Scope {
  const reasons = others.map(({ blockers }) => blockers[0]!);
  const otherThan = (test: (blocker: Blocker) => boolean): boolean => !reasons.every(test);
  const selected = [...pod.spec.nodeSelector, ...onlyTerm(pod.spec.nodeAffinity)];
  const ofVolumes = volumeRequirements(pod, cluster);
  const zones = zonesIn(ofVolumes);
  const device = [...pod.spec.requests.keys()].find(isDevice);
  // Nearly every chart asks for Linux.
  const labels = selected.filter(({ key, values }) => !(key.endsWith('kubernetes.io/os') && values[0] === 'linux'));

  if (nodes.length === 1 && namedNode(selected)) return { kind: 'pinned', isNarrower: false };
  const isLocal =
    namedNode(ofVolumes) !== undefined || (ofVolumes.length > 0 && zones.length === 0 && !otherThan(isVolumePlace));
  if (nodes.length === 1 && isLocal) return { kind: 'data', isNarrower: false };
  if (reasons.some(lacksCompanion)) return { kind: 'companion', isNarrower: otherThan(lacksCompanion) };
  if (zones.length > 0) return { kind: 'zone', zones, isNarrower: otherThan(isVolumePlace) };
  if (reasons.some(lacksVolume)) return { kind: 'volume', isNarrower: otherThan(lacksVolume) };
  if (device && !classServing(device, cluster)) {
    const hasIt = ({ allocatable, failedDevices }: Node): boolean =>
      Boolean(allocatable.get(device)) || failedDevices.includes(device);
    return { kind: 'device', resource: device, isNarrower: others.some(({ node }) => hasIt(node)) };
  }
  if (reasons.some(isClaim)) return { kind: 'claimed', isNarrower: otherThan(isClaim) };
  if (labels.length > 0 && labels.length <= MOST_LABELS)
    return { kind: 'labels', labels, isNarrower: otherThan(isSelector) };
  const areWorkers =
    others.length > 0 &&
    others.every(({ node }) => isControlPlane(node)) &&
    !nodes.some(({ node }) => isControlPlane(node));
  return areWorkers ? { kind: 'workers', isNarrower: false } : { kind: 'all', isNarrower: others.length > 0 };
}

/** Whether the pod can use only one node, so that a new one would not help. */
export const isTiedToOneNode = ({ scope: { kind }, candidates }: { scope: Scope; candidates: Candidates }): boolean =>
  candidates.nodes.length === 1 && ['pinned', 'data', 'volume', 'companion'].includes(kind);

/** "GPU nodes", "node in us-east-1c" and the like. */
export function scopeNoun(scope: Scope, count: number): Phrase {
  if (scope.isNarrower) return phrase('nodes.eligible', { nodes: scopeNoun({ ...scope, isNarrower: false }, count) });
  switch (scope.kind) {
    case 'zone':
      return phrase('nodes.zone', { count, zones: scope.zones });
    case 'device':
      return isGpu(scope.resource)
        ? phrase('nodes.gpu', { count })
        : phrase('nodes.device', { count, resource: scope.resource });
    case 'labels':
      return phrase('nodes.labels', { count, labels: formatSelector(scope.labels) });
    case 'pinned':
    case 'data':
      return phrase('nodes.all', { count });
    default:
      return phrase(`nodes.${scope.kind}`, { count });
  }
}

export const poolName = ({ name, owner, noun }: ManagedPool): Phrase =>
  phrase(`pool.${noun ?? 'resource'}`, { owner: { plain: owner }, name });
