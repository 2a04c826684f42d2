import type { Taint } from '../../cluster/model/node.js';
import type { Namespaced } from '../../cluster/model/pod.js';
import type { Volume } from '../../cluster/model/storage.js';
import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import type { LabelOwner, TaintOwner } from '../../cluster/owned-keys.js';
import type { WorkloadEdit } from '../../cluster/workload-edit.js';
import { unique } from '../../common/collections.js';
import type { Label } from '../../diagnosis/node-labels.js';
import type { Step } from './step.js';

export type Risk = 'low' | 'high';

/** Why a fix is high risk. */
export type Hazard =
  | { kind: 'reserved'; taint: Taint }
  /** Not a known reservation. `behind` are other workloads that were let in by its key. */
  | { kind: 'unexplained-taint'; taint: Taint; behind: Subject[] }
  | { kind: 'label-in-use'; label: Label }
  | { kind: 'other-volumes'; label: Label }
  | { kind: 'relabel'; key: string; previous: string }
  | { kind: 'volume-label' }
  | { kind: 'daemon-sets'; starts: Subject[]; stops: Subject[] }
  | { kind: 'daemon-sets-unseen' }
  | { kind: 'typo'; correction: Label }
  /** The pod tolerates the label's key too, so it has nodes of its own, of which none runs now. */
  | { kind: 'own-pool-empty' }
  | { kind: 'no-gpu' }
  | { kind: 'attestation' }
  | { kind: 'under-maintenance' }
  | { kind: 'pool-cordoned' }
  | { kind: 'cordoned-control-plane' }
  | { kind: 'failed-devices' }
  | { kind: 'recent-cordon' }
  | { kind: 'terminating-pods'; count: number }
  | { kind: 'tolerates-reserved'; behind: Subject[] }
  | { kind: 'tolerates-unexplained' }
  /** A DaemonSet that tolerates a taint starts on every node that has it. */
  | { kind: 'starts-elsewhere' }
  /** No pod serves for a while. */
  | { kind: 'outage' };

/** Why steps that might help are not offered. */
export type Objection =
  | { kind: 'unhealthy' }
  | { kind: 'deleting' }
  | { kind: 'maintenance'; marker: string }
  | { kind: 'owned-taint'; taint: Taint; owner: TaintOwner }
  | { kind: 'owned-label'; key: string; owner: LabelOwner }
  | { kind: 'relied-on'; key: string; by: Namespaced | Volume }
  | { kind: 'unverifiable'; key: string }
  | { kind: 'reserved'; taint: Taint }
  | { kind: 'data-elsewhere' }
  | { kind: 'has-own-pool' }
  | { kind: 'windows' }
  | { kind: 'policy'; step: Step }
  | { kind: 'would-not-help' };

/** What an approver must know of a fix on one node. */
export interface Consequences {
  node: string;
  hazards: Hazard[];
  /** Other Pending workloads that fit afterwards. */
  admits: Subject[];
}

export interface Fix extends Consequences {
  steps: Step[];
  risk: Risk;
  /** How many of the stuck replicas fit afterwards. */
  schedules: number;
  /** Not all of the pods that it lets in have room, and the scheduler picks. */
  contested: boolean;
  /** Set when the label says where a volume's data is: every node that could be meant, none preferred. */
  choices?: Consequences[];
}

/** Stored in Redis, so this only ever gains fields. */
export interface WorkloadChange {
  action: 'add-toleration' | 'correct-selector' | 'correct-unit' | 'unblock-rollout';
  apply: WorkloadEdit;
  /** The same fields, as they are before. */
  undo: WorkloadEdit;
}

/** A change to the stuck workload that a button can make. It lets no other workload in. */
export interface WorkloadFix {
  subject: Subject;
  workloadChange: WorkloadChange;
  risk: Risk;
  hazards: Hazard[];
  schedules: number;
  /** How many running pods are replaced. */
  restarts: number;
  /** The stuck pods that its controller will not replace, so that a person must delete them. */
  toDelete: string[];
}

export type AnyFix = Fix | WorkloadFix;

export const isWorkloadFix = (fix: AnyFix): fix is WorkloadFix => 'workloadChange' in fix;

export const opensNodeWider = (steps: readonly Step[]): boolean => steps.some(({ action }) => action !== 'uncordon');

/** One for each thing that an approver is warned of. A count of terminating pods changes by the second, and is left out. */
export function hazardKeys(hazards: readonly Hazard[]): string[] {
  const keysOf = (hazard: Hazard): string[] => {
    const { kind } = hazard;
    if (kind === 'daemon-sets')
      return (['starts', 'stops'] as const).flatMap((change) =>
        hazard[change].map((one) => `${change} ${subjectKey(one)}`),
      );
    if (kind === 'unexplained-taint' || kind === 'tolerates-reserved')
      return [kind, ...hazard.behind.map(({ namespace }) => `behind ${namespace}`)];
    return [kind === 'relabel' ? `${kind} ${hazard.key}=${hazard.previous}` : kind];
  };
  return unique(hazards.flatMap(keysOf)).sort();
}
