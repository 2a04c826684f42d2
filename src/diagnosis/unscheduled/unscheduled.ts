import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Claim } from '../../cluster/model/storage.js';
import { podSubject } from '../../cluster/subjects.js';
import { getOrCreate, isNonEmpty, unique, type NonEmpty } from '../../common/collections.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Cause } from '../../kube-messages/wordings.js';
import { claimsOf, waitsForPod } from '../../scheduler/claims.js';
import { runFilters, type Verdict } from '../../scheduler/verdicts.js';
import { findCandidates, groupNodes, leadingBlocker } from '../candidates/candidates.js';
import { isPin, isUnpredictable } from '../candidates/requirements.js';
import { scopeOf } from '../candidates/scope.js';
import type { StageFindings, Finding, Placement } from '../diagnosis.js';
import { notesOnBlockers } from '../evidence/blockers.js';
import { claimEvidence } from '../evidence/claims.js';
import { deviceClaimHighlights } from '../evidence/device-claims.js';
import { deviceFaultFor } from '../evidence/devices.js';
import { highlightsOf } from '../evidence/highlights.js';
import { gaugesFor } from '../evidence/resources.js';
import { explainsShortage, slipNote, slipsIn } from '../mistakes/unit-slips.js';
import { partialPodOf } from '../partial-pod.js';
import { gangHold } from '../queues/gangs.js';
import { holdFinding, type Hold } from '../queues/hold.js';
import { kueueHoldOnPod } from '../queues/kueue.js';
import { reportedFindings } from '../reported.js';
import { handoverFor } from '../rollouts/handover.js';
import { coversAll, type Arrival } from '../scale-up/arrival.js';
import { findScaleUp } from '../scale-up/find.js';
import { scaleUpNotes } from '../scale-up/notes.js';
import { blindSpots, type BlindSpots } from './blind-spots.js';
import { crossCheck, type CrossCheck } from './cross-check.js';
import { expectedWaitOf, isPreempting } from './expected-wait.js';
import { newerClusterNotes } from './newer-cluster.js';

const MOST_CLAIMS = 2;

interface Evidence {
  pod: Pod;
  cluster: Cluster;
  check: CrossCheck;
  blind: BlindSpots;
  /** A node that passes every filter. */
  fitting?: Verdict;
  blockers: Finding[];
}

function findingsOf({ pod, cluster, check, blind, fitting, blockers }: Evidence): Finding[] {
  const { gates } = pod.spec.source;
  if (gates.length > 0) return [{ kind: 'gated', cause: 'scheduling-gate', gates }, ...blockers];
  if (blind.unseen.includes('Node')) return reportedFindings(check.clauses, partialPodOf(pod));
  if (cluster.nodes.size === 0) return [{ kind: 'no-nodes', cause: 'no-nodes' }];
  // With part of the cluster out of sight, the scheduler knows better.
  const trusted = blind.unseen.some((kind) => kind !== 'Event')
    ? reportedFindings(check.unexplained, partialPodOf(pod))
    : [];
  if (!fitting) {
    const unknown = reportedFindings(check.unexplained.filter(({ cause }) => cause === 'unknown' || cause === 'quota'));
    return [...trusted, ...blockers, ...unknown];
  }

  const node = fitting.node.name;
  // The scheduler has chosen a node and waits, without a word, for the volume.
  const provisioning = claimsOf(cluster, pod)
    .filter(
      (claim) =>
        waitsForPod(cluster, claim) &&
        (claim.selectedNode || check.clauses.some(({ cause }) => cause === 'pvc-unbound')),
    )
    .map((claim): Finding => ({ kind: 'provisioning', cause: 'pvc-unbound', claim }));
  const queued = reportedFindings(
    check.unexplained.filter(({ cause }) => cause === 'quota' || cause === 'resource-claim'),
  );
  const explained = [...provisioning, ...trusted, ...queued];
  if (explained.length > 0) return explained;
  if (pod.trouble?.nominatedNode === node) return [{ kind: 'starting', cause: 'unknown', node }];
  if (check.message) return [{ kind: 'disagreement', cause: 'unknown', node }];
  return [{ kind: 'unanswered', cause: 'no-scheduler', scheduler: pod.spec.schedulerName, node }];
}

/** A queue or gang that holds the pod is the cause, and accounts for its gate and for what its scheduler says. */
function withHold(hold: Hold | undefined, found: Finding[]): NonEmpty<Finding> {
  if (hold) return [holdFinding(hold), ...found.filter(({ kind }) => kind === 'blocker')];
  return isNonEmpty(found) ? found : [{ kind: 'no-evidence', cause: 'unknown' }];
}

function placementOf(pod: Pod, verdicts: NonEmpty<Verdict>, cluster: Cluster, isModelled: boolean): Placement {
  const candidates = findCandidates(pod, verdicts, cluster);
  return {
    candidates,
    scope: scopeOf(pod, candidates, cluster),
    handover: handoverFor(pod, candidates, cluster),
    slip: slipsIn(pod.spec.source, cluster).find((slip) => explainsShortage(slip, leadingBlocker(candidates))),
    deviceFault: deviceFaultFor(leadingBlocker(candidates), candidates),
    groups: groupNodes(candidates.nodes),
    otherGroups: groupNodes(candidates.others),
    gauges: gaugesFor(candidates.nodes),
    isModelled,
  };
}

/** One finding per cause: the leading one, then from the nearest candidate outwards, then those of the other nodes. */
function blockerFindings({ candidates }: Placement): Finding[] {
  const { nodes, others } = candidates;
  const firsts = new Map<Cause, Finding>();
  const lead = { node: nodes[0].node, blockers: [leadingBlocker(candidates)] };
  // A DaemonSet's pod was never meant for the other nodes, so their mismatch is no cause.
  for (const { node, blockers } of [lead, ...nodes, ...others.filter((one) => !one.blockers.some(isPin))])
    for (const blocker of blockers)
      getOrCreate(firsts, blocker.cause, (): Finding => ({ kind: 'blocker', cause: blocker.cause, blocker, node }));
  return [...firsts.values()];
}

/** The claims that wait for a volume, in the order of the findings. */
function unboundClaims(findings: readonly Finding[], placement: Placement | undefined): Claim[] {
  const blockers = placement?.candidates.nodes[0].blockers ?? [];
  return unique(
    [...blockers, ...findings].flatMap((one) => (one.cause === 'pvc-unbound' && 'claim' in one ? one.claim : [])),
  ).slice(0, MOST_CLAIMS);
}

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
  const found = findingsOf({
    pod,
    cluster,
    check,
    blind,
    fitting,
    blockers: placement ? blockerFindings(placement) : [],
  });
  const findings = withHold(hold, found);
  // A pod that has been nominated, or that a node fits, needs no new one.
  const scaleUp =
    nominatedNode || fitting || hold || coversAll(arrival)
      ? undefined
      : findScaleUp(pod, { first: findings[0], placement }, cluster, now);
  const nearest = placement?.candidates.nodes[0].node ?? fitting?.node;
  const storage = unboundClaims(findings, placement).map((claim) => claimEvidence(cluster, claim, nearest));

  const highlights: Phrase[] = placement && findings[0].kind === 'blocker' ? highlightsOf(pod, placement, cluster) : [];
  if (placement && findings[0].kind === 'blocker')
    highlights.push(...deviceClaimHighlights(pod, placement.candidates, verdicts, cluster));
  const ofClaim = findings[0].cause === 'pvc-unbound' ? storage[0] : undefined;
  if (ofClaim && ofClaim.need.kind !== 'failure') highlights.push(...ofClaim.notes.slice(0, 1));
  if (nominatedNode && placement && isPreempting(pod, cluster))
    highlights.push(phrase('note.preemption', { node: nominatedNode }));

  const notes = placement ? notesOnBlockers(pod, placement.candidates, cluster) : [];
  if (placement && !hold && !check.agrees && !blind.hidesFilterInput)
    notes.unshift(
      phrase(check.message ? 'note.disagreement' : 'note.custom-scheduler', { scheduler: pod.spec.schedulerName }),
    );
  notes.push(
    ...storage.flatMap((evidence) => evidence.notes),
    ...slipsIn(pod.spec.source, cluster).map(slipNote),
    ...(scaleUp ? scaleUpNotes(scaleUp, cluster) : []),
    ...blind.notes,
    ...newerClusterNotes(findings, check.agrees, cluster),
  );

  const quotes = storage.flatMap((evidence) => evidence.quotes);
  const notReady = (present.nodes.get(arrival?.nodes[0] ?? '') ?? nearest)?.notReadyMessage;
  if (placement && notReady) quotes.push({ speaker: 'kubelet', text: notReady });
  // Only the first quote is shown without Details, so it is that of whoever has taken the matter over.
  const ofAutoscaler = (scaleUp?.messages ?? []).map((text) => ({ speaker: 'autoscaler' as const, text }));
  quotes.splice(scaleUp?.leads ? 0 : quotes.length, 0, ...ofAutoscaler);
  if (hold?.message) quotes.unshift({ speaker: 'controller', text: hold.message });
  if (check.message) quotes.push({ speaker: 'scheduler', text: check.message });

  const claimNeeds = storage.map(({ need }) => need);
  return {
    findings,
    verdicts,
    placement,
    scaleUp,
    arrival,
    presentVerdicts: arrival && presentVerdicts,
    lead: ofClaim?.lead,
    highlights,
    notes,
    quotes,
    claimNeeds,
    expectedWait: coversAll(arrival) ? 'autoscaler' : expectedWaitOf(pod, cluster, check, hold, scaleUp),
  };
}
