import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { isNonEmpty, type NonEmpty } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import { verdictsFor, type Verdict } from '../../scheduler/verdicts.js';
import { findCandidates, groupNodes, leadingBlocker } from '../candidates/candidates.js';
import { isUnpredictable } from '../candidates/requirements.js';
import { scopeOf } from '../candidates/scope.js';
import type { Placement, StageFindings } from '../diagnosis.js';
import { deviceFaultFor } from '../evidence/devices.js';
import { gaugesFor } from '../evidence/resources.js';
import { contradictionIn } from '../mistakes/contradiction.js';
import { explainsShortage, wrongUnitsIn } from '../mistakes/wrong-units.js';
import { gangHold } from '../queues/gangs.js';
import { kueueHoldOnPod } from '../queues/kueue.js';
import { leavingPodFor } from '../rollouts/leaving-pod.js';
import { coversAll, type Arrival } from '../scale-up/arrival.js';
import { findScaleUp } from '../scale-up/find.js';
import { isForFargate } from '../scale-up/meant-pool.js';
import { blindSpots } from './blind-spots.js';
import { crossCheck } from './cross-check.js';
import { expectedWaitOf } from './expected-wait.js';
import { findingsOf } from './findings.js';
import { remarksOn } from './remarks.js';

/** Sorts the verdicts of a pod that no node takes, and finds what stands behind its leading blocker. */
function* placementOf(pod: Pod, verdicts: NonEmpty<Verdict>, cluster: Cluster, isModelled: boolean): Work<Placement> {
  const candidates = yield* findCandidates(pod, verdicts, cluster);
  yield;
  const [groups, otherGroups] = [groupNodes(candidates.nodes), groupNodes(candidates.others)];
  yield;
  const blocker = leadingBlocker(candidates);
  return {
    candidates,
    scope: scopeOf(pod, candidates, cluster),
    leavingPod: leavingPodFor(pod, candidates, cluster),
    wrongUnit: wrongUnitsIn(pod.spec.source, cluster).find((wrongUnit) => explainsShortage(wrongUnit, blocker)),
    deviceFault: deviceFaultFor(blocker, candidates),
    contradiction: contradictionIn(pod, candidates, cluster),
    groups,
    otherGroups,
    gauges: gaugesFor(candidates.nodes),
    isModelled,
  };
}

/** If the starting nodes take every pod, the other nodes are judged, unless none of them meets its requirements. */
function* verdictsBeside(arrival: Arrival, pod: Pod, present: Verdict[], cluster: Cluster): Work<Verdict[]> {
  if (!coversAll(arrival)) return yield* verdictsFor(pod, cluster);
  const starting = new Set(arrival.starting.map(({ name }) => name));
  const others = present.filter(({ node }) => !starting.has(node.name));
  return isNonEmpty(others) && !(yield* findCandidates(pod, others, cluster)).unmet ? others : present;
}

/** Why a pod has no node or, with `arrival`, why it still will have none once the starting nodes are full. */
export function* explainUnscheduled(pod: Pod, present: Cluster, now: number, arrival?: Arrival): Work<StageFindings> {
  const cluster = arrival && !coversAll(arrival) ? arrival.cluster : present;
  const events = cluster.events.aboutPod(pod);
  const presentVerdicts = yield* verdictsFor(pod, present);
  const check = crossCheck(pod, events, presentVerdicts);
  const verdicts = arrival ? yield* verdictsBeside(arrival, pod, presentVerdicts, cluster) : presentVerdicts;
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
  const placement =
    !fitting && isNonEmpty(verdicts) ? yield* placementOf(pod, verdicts, cluster, isModelled) : undefined;
  yield;
  const facts = { pod, cluster, verdicts, check, blind, hold, fitting, placement };
  const findings = findingsOf(facts);
  // A pod that has been nominated, or that a node fits, needs no new one. Fargate gives each pod its own.
  const hasNode = nominatedNode || (fitting && !isForFargate(pod));
  const scaleUp = hasNode || hold || coversAll(arrival) ? undefined : findScaleUp(facts, findings[0], now);
  yield;
  const startingNode = present.nodes.get(arrival?.nodes[0] ?? '');
  return {
    findings,
    verdicts,
    placement,
    scaleUp,
    arrival,
    presentVerdicts: arrival && presentVerdicts,
    ...remarksOn({ ...facts, findings, scaleUp, startingNode }),
    expectedWait: coversAll(arrival) ? 'autoscaler' : expectedWaitOf(facts, scaleUp),
  };
}
