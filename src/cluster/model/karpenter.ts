import type { Resources } from '../quantity.js';
import type { Taint } from './node.js';
import type { Manager } from './pod.js';
import type { Requirement } from './selectors.js';

export interface NodePool {
  name: string;
  limits: Resources;
  /** The same, as they are written. */
  writtenLimits: Record<string, string>;
  manager?: Manager;
  /** The capacity of its nodes, launching ones included, which is what the limits apply to. */
  used: Resources;
  /** What its nodes may be labelled with. */
  requirements: readonly Requirement[];
  taints: readonly Taint[];
  /** Why Karpenter passes it over, which it does without an event. */
  skipped?: { fault: PoolFault; message?: string };
}

export type PoolFault =
  | { why: 'pool-not-ready' | 'pool-static' | 'pool-deleting' }
  | { why: 'class-not-ready' | 'class-missing'; nodeClass: { kind: string; name: string } };

export type Stage = 'launch' | 'register' | 'initialize';

export interface NodeClaim {
  name: string;
  createdAt: number;
  /** The first stage that it has not passed, in its condition's words. None once the node is ready. */
  pending?: { stage: Stage; reason: string; message: string };
}
