import type { Taint } from '../cluster/model/node.js';
import type { HostPort, Pod, PodTerm, SpreadConstraint } from '../cluster/model/pod.js';
import type { Requirement } from '../cluster/model/selectors.js';
import type { Claim, Volume } from '../cluster/model/storage.js';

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
  | { cause: 'volume-limit'; driver: string; attached: number; wanted: number; limit: number }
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
  | { cause: 'pod-anti-affinity'; term: PodTerm; holder: Pod; rule: 'own' | 'theirs' };

export type BlockerOf<Cause extends Blocker['cause']> = Extract<Blocker, { cause: Cause }>;
