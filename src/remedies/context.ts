import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import type { Origin } from '../cluster/subjects.js';
import type { NonEmpty } from '../common/collections.js';
import type { Diagnosis, Placement } from '../diagnosis/diagnosis.js';
import type { BadRevision } from '../diagnosis/rollouts/revision.js';
import type { Stuck } from '../diagnosis/stuck.js';
import type { Verdict } from '../scheduler/verdicts.js';
import type { Objection } from './objections.js';
import type { FixPolicy } from './policy.js';
import type { Remedy } from './remedy.js';

export interface PlanOptions {
  policy: FixPolicy;
  now: number;
  /** The units of work that a plan or a forecast may spend. */
  budget?: number;
  /** Plan no change to any other node, as when an approval is checked again. */
  onlyNode?: string;
  /** The workloads that are told of in the same message, for which new nodes are counted together. */
  alongWith?: readonly Subject[];
}

/** What any remedy is planned from. */
export interface WorkloadContext extends PlanOptions {
  cluster: Cluster;
  stuck: Stuck;
  diagnosis: Diagnosis;
  revision?: BadRevision;
  origin: Omit<Origin, 'template'>;
  /** The workload's waiting pods, the diagnosed one first. None if they cannot be created. */
  replicas: readonly Pod[];
  /** Whether the filters alone decide where they go, so that a simulation proves something. */
  isModelled: boolean;
  /** The remedies of the families that were asked before this one. */
  earlier: readonly Remedy[];
  /** The search for node fixes records here why a node gets none. */
  objections: Map<string, Objection>;
}

/** For a pod that no node takes. */
export interface PlanContext extends WorkloadContext {
  replicas: NonEmpty<Pod>;
  placement: Placement;
  verdicts: readonly Verdict[];
}
