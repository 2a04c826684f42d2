import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { NonEmpty } from '../../common/collections.js';
import type { Verdict } from '../../scheduler/verdicts.js';
import { findCandidates, groupNodes, leadingBlocker } from '../candidates/candidates.js';
import { scopeOf } from '../candidates/scope.js';
import type { Placement } from '../diagnosis.js';
import { deviceFaultFor } from '../evidence/devices.js';
import { gaugesFor } from '../evidence/resources.js';
import { explainsShortage, wrongUnitsIn } from '../mistakes/wrong-units.js';
import { leavingPodFor } from '../rollouts/leaving-pod.js';

/** Sorts the verdicts of a pod that no node takes, and finds what stands behind its leading blocker. */
export function placementOf(pod: Pod, verdicts: NonEmpty<Verdict>, cluster: Cluster, isModelled: boolean): Placement {
  const candidates = findCandidates(pod, verdicts, cluster);
  return {
    candidates,
    scope: scopeOf(pod, candidates, cluster),
    leavingPod: leavingPodFor(pod, candidates, cluster),
    wrongUnit: wrongUnitsIn(pod.spec.source, cluster).find((wrongUnit) =>
      explainsShortage(wrongUnit, leadingBlocker(candidates)),
    ),
    deviceFault: deviceFaultFor(leadingBlocker(candidates), candidates),
    groups: groupNodes(candidates.nodes),
    otherGroups: groupNodes(candidates.others),
    gauges: gaugesFor(candidates.nodes),
    isModelled,
  };
}
