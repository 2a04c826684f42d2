import type { Taint } from '../cluster/model/node.js';
import type { Label } from '../cluster/model/selectors.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { unique } from '../common/collections.js';

export type Risk = 'low' | 'high';

/** Why a fix is high risk. */
export type Hazard =
  | { kind: 'reserved'; taint: Taint }
  /** The taint is not a known reservation. `behind` are other workloads that were let in by its key. */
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
  | { kind: 'outage' }
  /** Letting only this workload in is high risk, so letting everyone in is no safer. */
  | { kind: 'wider-than-toleration' };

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

export const riskOf = (hazards: readonly Hazard[], restarts = 0): Risk =>
  hazards.length + restarts > 0 ? 'high' : 'low';
