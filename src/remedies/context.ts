import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { NonEmpty } from '../common/collections.js';
import type { Placement } from '../diagnosis/diagnosis.js';
import type { Verdict } from '../scheduler/verdicts.js';
import type { FixPolicy } from './policy.js';

export interface PlanOptions {
  policy: FixPolicy;
  now: number;
  /** Plan for this node alone, as when an approval is checked again. */
  onlyNode?: string;
}

/** All that remedies are planned from, for a pod that no node takes. */
export interface PlanContext extends PlanOptions {
  /** The waiting pods of one workload, the diagnosed one first. */
  replicas: NonEmpty<Pod>;
  placement: Placement;
  verdicts: readonly Verdict[];
  cluster: Cluster;
}
