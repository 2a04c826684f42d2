import type { ScalingGroup } from '../../cluster/model/autoscaler-status.js';
import type { NodePool } from '../../cluster/model/karpenter.js';
import type { Node, Taint } from '../../cluster/model/node.js';
import type { Requirement } from '../../cluster/model/selectors.js';
import type { NonEmpty } from '../../common/collections.js';

/** `unseen` is an autoscaler that may be there, since a cloud runs its own out of sight. */
export type Grower = 'karpenter' | 'cluster-autoscaler' | 'unseen' | 'autopilot' | 'fargate';

/** It counts whole machines, and the resource `nodes` is their number. */
export interface Limit {
  resource: string;
  limit: bigint;
  used: bigint;
}

export interface Pool {
  name?: string;
  nodes: readonly Node[];
  /** A fixed pool has none. */
  grower?: Grower;
  nodePool?: NodePool;
  /** A node of each type and one of each zone in the cluster, which show a NodePool what its cloud offers. */
  cloud?: { types: readonly Node[]; zones: readonly Node[] };
  groups?: readonly (ScalingGroup & Clues)[];
  limits: readonly Limit[];
}

/** What the cluster shows of a group without nodes. */
export interface Clues {
  taint?: Taint;
  /** A node of each pool that it is no part of. */
  otherPools?: readonly Node[];
}

export type Obstacle =
  | { why: 'labels'; unmet: Requirement[] }
  | { why: 'taint'; taint: Taint }
  | { why: 'volume'; claim: string; unmet: Requirement[] }
  /** `most` is the most that a new node could have left once its DaemonSets run. */
  | { why: 'size'; resource: string; wanted: bigint; most: bigint }
  | { why: 'min-values'; key: string; least: number }
  | { why: 'not-for-new-nodes' }
  | { why: 'skipped' }
  | { why: 'limit'; limit: Limit }
  | { why: 'fixed' };

export type Unknown =
  | { why: 'size'; resource: string }
  | { why: 'labels'; keys: string[] }
  | { why: 'autoscaler-unseen' | 'pool-unseen' | 'empty-group' | 'backoff' | 'devices' | 'near-limit' | 'made-to-fit' };

export type PoolVerdict = { pool: Pool } & (
  { verdict: 'yes' } | { verdict: 'no'; obstacles: NonEmpty<Obstacle> } | { verdict: 'unknown'; unknown: Unknown }
);

/** What one way of making a node for a pod comes to. With neither an obstacle nor an unknown, it works. */
export interface PoolOutcome {
  obstacles: Obstacle[];
  unknown?: Unknown;
}
