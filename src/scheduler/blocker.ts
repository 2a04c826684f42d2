import { formatTaint, type Taint } from '../cluster/model/node.js';
import type { HostPort, Pod, PodTerm, SpreadConstraint } from '../cluster/model/pod.js';
import { formatSelector, type Requirement } from '../cluster/model/selectors.js';
import type { Claim, Volume } from '../cluster/model/storage.js';
import { unique } from '../common/collections.js';
import type { DeviceProblem } from './devices/problem.js';
import type { Filter } from './filter.js';
import { dynamicResources } from './filters/dynamic-resources.js';
import { interPodAffinity } from './filters/inter-pod-affinity.js';
import { nodeAffinity } from './filters/node-affinity.js';
import { nodePorts } from './filters/node-ports.js';
import { nodeResourcesFit } from './filters/node-resources-fit.js';
import { nodeUnschedulable } from './filters/node-unschedulable.js';
import { nodeVolumeLimits } from './filters/node-volume-limits.js';
import { podTopologySpread } from './filters/pod-topology-spread.js';
import { taintToleration } from './filters/taint-toleration.js';
import { volumeBinding } from './filters/volume-binding.js';
import { volumeRestrictions } from './filters/volume-restrictions.js';
import { volumeZone } from './filters/volume-zone.js';

export interface Skew {
  domain: string;
  matching: number;
  /** The count in the emptiest domain, or zero while there are fewer domains than `minDomains`. */
  fewest: number;
  emptiest?: string;
}

/** One reason why a pod cannot go on a node, with its evidence. */
export type Blocker =
  | { cause: 'cordoned' }
  | { cause: 'taint'; taint: Taint }
  | { cause: 'node-unhealthy'; taint: Taint }
  | { cause: 'node-selector'; source: 'nodeSelector' | 'nodeAffinity'; unmet: readonly Requirement[] }
  | { cause: 'host-port'; port: HostPort; holder: Pod }
  | { cause: 'too-many-pods'; running: number; allowed: number }
  | { cause: 'insufficient-resource'; resource: string; requested: bigint; used: bigint; allocatable: bigint }
  | { cause: 'volume-in-use'; volume: string; holder: Pod }
  | { cause: 'volume-limit'; driver: string; attached: number; wanted: number; limit: number; isDriverMissing?: true }
  | { cause: 'pvc-missing'; claimName: string; why: 'absent' | 'deleting' | 'not-created' | 'not-owned' }
  | {
      cause: 'pvc-unbound';
      claim: Claim;
      why: 'immediate' | 'lost' | 'no-volume' | 'topology' | 'capacity' | 'other-node';
    }
  | { cause: 'volume-node-affinity'; claim: Claim; volume: Volume; unmet: readonly Requirement[] }
  | { cause: 'volume-zone'; claim: Claim; volume: Volume; unmet: readonly Requirement[] }
  /** Without `skew`, the node lacks the topology label. */
  | { cause: 'topology-spread'; constraint: SpreadConstraint; skew?: Skew }
  | { cause: 'pod-affinity'; term: PodTerm }
  /** `holder` is the one of `holders` that is least likely to leave. */
  | { cause: 'pod-anti-affinity'; term: PodTerm; holder: Pod; holders: readonly Pod[]; rule: 'own' | 'theirs' }
  | ({ cause: 'resource-claim' } & DeviceProblem);

export type BlockerOf<Cause extends Blocker['cause']> = Extract<Blocker, { cause: Cause }>;

/** Under kube-scheduler's names and in its order. */
export const FILTERS = {
  NodeUnschedulable: nodeUnschedulable,
  TaintToleration: taintToleration,
  NodeAffinity: nodeAffinity,
  NodePorts: nodePorts,
  NodeResourcesFit: nodeResourcesFit,
  VolumeRestrictions: volumeRestrictions,
  NodeVolumeLimits: nodeVolumeLimits,
  VolumeBinding: volumeBinding,
  VolumeZone: volumeZone,
  PodTopologySpread: podTopologySpread,
  InterPodAffinity: interPodAffinity,
  DynamicResources: dynamicResources,
} satisfies Record<string, Filter>;

const FILTER_OF: Record<Blocker['cause'], keyof typeof FILTERS> = {
  cordoned: 'NodeUnschedulable',
  taint: 'TaintToleration',
  'node-unhealthy': 'TaintToleration',
  'node-selector': 'NodeAffinity',
  'host-port': 'NodePorts',
  'too-many-pods': 'NodeResourcesFit',
  'insufficient-resource': 'NodeResourcesFit',
  'volume-in-use': 'VolumeRestrictions',
  'volume-limit': 'NodeVolumeLimits',
  'pvc-missing': 'VolumeBinding',
  'pvc-unbound': 'VolumeBinding',
  'volume-node-affinity': 'VolumeBinding',
  'volume-zone': 'VolumeZone',
  'topology-spread': 'PodTopologySpread',
  'pod-affinity': 'InterPodAffinity',
  'pod-anti-affinity': 'InterPodAffinity',
  'resource-claim': 'DynamicResources',
};

/** Taken from the blockers, so that a new one does not compile until a filter that runs is named for it. */
export const ALL_FILTERS: readonly Filter[] = unique(Object.values(FILTER_OF)).map((name) => FILTERS[name]);

/** What a blocker is about, without the figures and pods that vary from node to node. */
function topicOf(blocker: Blocker): string {
  switch (blocker.cause) {
    case 'cordoned':
    case 'too-many-pods':
      return '';
    case 'taint':
    case 'node-unhealthy':
      return formatTaint(blocker.taint);
    case 'node-selector':
      return formatSelector(blocker.unmet);
    case 'host-port':
      return `${blocker.port.port}/${blocker.port.protocol}`;
    case 'insufficient-resource':
      return blocker.resource;
    case 'volume-in-use':
      return blocker.volume;
    case 'volume-limit':
      return blocker.isDriverMissing ? `${blocker.driver} missing` : blocker.driver;
    case 'pvc-missing':
      return blocker.claimName;
    case 'resource-claim':
      return `${blocker.claimName} ${blocker.why}`;
    case 'pvc-unbound':
      return `${blocker.claim.name} ${blocker.why}`;
    case 'volume-node-affinity':
    case 'volume-zone':
      return blocker.volume.name;
    case 'topology-spread':
      return `${blocker.constraint.topologyKey} ${blocker.skew ? 'skew' : 'label'}`;
    case 'pod-affinity':
    case 'pod-anti-affinity':
      return `${blocker.term.topologyKey} ${formatSelector(blocker.term.selector)}`;
  }
}

export const blockerKey = (blocker: Blocker): string => `${blocker.cause} ${topicOf(blocker)}`;
