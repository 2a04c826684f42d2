import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Subject, Workload } from '../cluster/model/workload.js';
import { willLeave } from '../cluster/rollouts.js';
import type { Origin } from '../cluster/subjects.js';
import { uniqueBy, type NonEmpty } from '../common/collections.js';
import type { BlockedNode } from '../diagnosis/candidates/candidates.js';
import { onePerCause } from '../diagnosis/causes.js';
import type { Diagnosis, Placement } from '../diagnosis/diagnosis.js';
import type { BadRevision } from '../diagnosis/rollouts/revision.js';
import type { Apart } from '../diagnosis/start-up/apart.js';
import type { Stuck } from '../diagnosis/stuck.js';
import type { Blocker } from '../scheduler/blocker.js';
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
  /** Where the cluster is one that a forecast leaves, this is the cluster as it is now. */
  present?: Cluster;
}

/** What any remedy is planned from. */
export interface WorkloadContext extends PlanOptions {
  cluster: Cluster;
  stuck: Stuck;
  diagnosis: Diagnosis;
  revision?: BadRevision;
  apart?: Apart;
  origin: Omit<Origin, 'template'>;
  /** The origin's subject, if the cache holds it. */
  workload?: Workload;
  /** The workload's waiting pods, the diagnosed one first. None if they cannot be created. */
  replicas: readonly Pod[];
  /** Whether the filters alone decide where they go, so that a simulation proves something. */
  isModelled: boolean;
  /** Their scheduler, if there is a sign that it has further rules. */
  unsureScheduler?: string;
  /** The remedies of the families that were asked before this one. */
  earlier: readonly Remedy[];
  /** The search for node fixes records here why a node gets none. */
  objections: Map<string, Objection>;
}

/** What is known when remedies are planned for a pod that no node takes. */
export interface PlanContext extends WorkloadContext {
  /** The diagnosed pod. */
  pod: Pod;
  replicas: NonEmpty<Pod>;
  placement: Placement;
  verdicts: readonly Verdict[];
}

const MOST_ADVISED = 3;

/** The nearest candidate for each leading cause gets advice, nearest first. None does if a requirement is unmet. */
export function advisedNodes({ placement, cluster, pod }: PlanContext): BlockedNode[] {
  const { candidates, leavingPod } = placement;
  if (candidates.unmet) return [];
  // Once a leaving pod has gone, what it held is free, so a node that only such pods block needs no advice.
  const clearsByItself = ({ blockers }: BlockedNode): boolean =>
    blockers.every((blocker) => 'holder' in blocker && willLeave(cluster, blocker.holder, pod));
  const lasting = leavingPod ? candidates.nodes.filter((node) => !clearsByItself(node)) : candidates.nodes;
  return uniqueBy(lasting, ({ blockers }) => blockers[0]!.cause).slice(0, MOST_ADVISED);
}

/** The blockers of one node that get advice. */
export const advisedBlockers = (blockers: readonly Blocker[]): Blocker[] => onePerCause(blockers, MOST_ADVISED);
