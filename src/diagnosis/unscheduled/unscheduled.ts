import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { podSubject } from '../../cluster/subjects.js';
import { isNonEmpty } from '../../common/collections.js';
import { runFilters, type Verdict } from '../../scheduler/verdicts.js';
import { findCandidates } from '../candidates/candidates.js';
import { isUnpredictable } from '../candidates/requirements.js';
import type { StageFindings } from '../diagnosis.js';
import { gangHold } from '../queues/gangs.js';
import { kueueHoldOnPod } from '../queues/kueue.js';
import { coversAll, type Arrival } from '../scale-up/arrival.js';
import { findScaleUp } from '../scale-up/find.js';
import { blindSpots } from './blind-spots.js';
import { crossCheck } from './cross-check.js';
import { expectedWaitOf } from './expected-wait.js';
import { findingsOf } from './findings.js';
import { placementOf } from './placement.js';
import { remarksOn } from './remarks.js';

/** If the starting nodes will do, the cause is why the others do not, unless the pod could never use those. */
function verdictsBeside(arrival: Arrival, pod: Pod, present: Verdict[], cluster: Cluster): Verdict[] {
  if (!coversAll(arrival)) return runFilters(pod, cluster);
  const starting = new Set(arrival.starting.map(({ name }) => name));
  const others = present.filter(({ node }) => !starting.has(node.name));
  return isNonEmpty(others) && !findCandidates(pod, others, cluster).unmet ? others : present;
}

/** Why a pod has no node or, with `arrival`, why it still will have none once the starting nodes are full. */
export function explainUnscheduled(pod: Pod, present: Cluster, now: number, arrival?: Arrival): StageFindings {
  const cluster = arrival && !coversAll(arrival) ? arrival.cluster : present;
  const events = cluster.events.about(podSubject(pod), pod.uid);
  const presentVerdicts = runFilters(pod, present);
  const check = crossCheck(pod, events, presentVerdicts);
  const verdicts = arrival ? verdictsBeside(arrival, pod, presentVerdicts, cluster) : presentVerdicts;
  const blind = blindSpots(cluster, pod);
  const nominatedNode = pod.trouble?.nominatedNode;
  const fits = verdicts.filter(({ blockers }) => blockers.length === 0);
  const fitting = fits.find(({ node }) => node.name === nominatedNode) ?? fits[0];

  const hold = kueueHoldOnPod(pod, cluster) ?? gangHold(pod, check.message ?? '', fitting !== undefined, cluster);

  const onlyFiltersDecide =
    !hold &&
    pod.spec.source.gates.length === 0 &&
    !nominatedNode &&
    !verdicts.some(({ blockers }) => blockers.some(isUnpredictable));
  const isModelled = onlyFiltersDecide && check.agrees && !blind.hidesFilterInput;
  const placement = !fitting && isNonEmpty(verdicts) ? placementOf(pod, verdicts, cluster, isModelled) : undefined;
  const facts = { pod, cluster, verdicts, check, blind, hold, fitting, placement };
  const findings = findingsOf(facts);
  // A pod that has been nominated, or that a node fits, needs no new one.
  const scaleUp =
    nominatedNode || fitting || hold || coversAll(arrival)
      ? undefined
      : findScaleUp(pod, { first: findings[0], placement }, cluster, now);
  const startingNode = present.nodes.get(arrival?.nodes[0] ?? '');
  return {
    findings,
    verdicts,
    placement,
    scaleUp,
    arrival,
    presentVerdicts: arrival && presentVerdicts,
    ...remarksOn({ ...facts, findings, scaleUp, startingNode }),
    expectedWait: coversAll(arrival) ? 'autoscaler' : expectedWaitOf(pod, cluster, check, hold, scaleUp),
  };
}
