import type { Stage } from '../../cluster/model/karpenter.js';
import type { Taint } from '../../cluster/model/node.js';

export type CloudProblem = 'quota' | 'capacity' | 'addresses' | 'other';

/** What an autoscaler is doing for a pod, or why it cannot. */
export type ScaleUp = {
  controller: 'karpenter' | 'cluster-autoscaler';
  /** The NodePool or node group, where it is known. */
  pool?: string;
  /** The controller's own words, the most telling first. */
  messages: string[];
} & (
  | { state: 'coming'; since: number; claim?: string }
  | { state: 'late'; waitedMs: number; claim?: string; stage?: Stage }
  | { state: 'limit'; usage?: { resource: string; used: bigint; limit: bigint }; isClusterWide?: boolean }
  | { state: 'cloud'; problem: CloudProblem; place?: string; isBackingOff?: boolean }
  | { state: 'pool-not-ready' }
  | { state: 'tainted'; taint: Taint }
  | { state: 'no-match'; keys: string[] }
  | { state: 'too-small' }
  | { state: 'declined' }
);

/** A quota first: the clouds report one under the same reasons as a shortage. */
export function cloudProblemIn(message: string): CloudProblem {
  if (/quota|LimitExceeded|CountExceeded/i.test(message)) return 'quota';
  if (/FreeAddresses|IP.space.exhausted|SubnetIsFull/i.test(message)) return 'addresses';
  return /capacity|out.?of.?resource|RESOURCE_POOL_EXHAUSTED|stock.?out|AllocationFailed|SkuNotAvailable/i.test(message)
    ? 'capacity'
    : 'other';
}
