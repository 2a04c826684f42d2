import { sees, type Cluster } from '../cluster/cluster.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import type { Claim } from '../cluster/model/storage.js';
import { podSubject } from '../cluster/subjects.js';
import { getOrCreate, isNonEmpty, unique, type NonEmpty } from '../common/collections.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import type { Cause } from '../kube-messages/wordings.js';
import { claimsOf, waitsForPod } from '../scheduler/claims.js';
import { runFilters, type Verdict } from '../scheduler/verdicts.js';
import { autoscalerWord } from './autoscaler.js';
import { blindSpots, type BlindSpots } from './blind-spots.js';
import { findCandidates, groupNodes, leadingBlocker } from './candidates.js';
import { crossCheck, type CrossCheck } from './cross-check.js';
import type { ExpectedWait, Explanation, Finding, Placement } from './diagnosis.js';
import { notesOnBlockers } from './evidence/blockers.js';
import { claimEvidence } from './evidence/claims.js';
import { deviceFaultFor } from './evidence/devices.js';
import { highlightsOf } from './evidence/highlights.js';
import { gaugesFor } from './evidence/resources.js';
import { partialPodOf } from './partial-pod.js';
import { reportedFindings } from './reported.js';
import { isPin } from './requirements.js';
import { handoverFor } from './rollout.js';
import { scopeOf } from './scope.js';
import { explainsShortage, slipNote, slipsIn } from './unit-slips.js';

const BATCH_SCHEDULERS = /^(volcano|yunikorn|kai-scheduler|runai-scheduler)$/;
const MOST_CLAIMS = 2;
/** Unpend does not model the device allocator, so it only reports where each claim stands. */
function resourceClaimFindings(cluster: Cluster, { namespace, trouble }: Pod): Finding[] {
  return (trouble?.resourceClaims ?? []).flatMap(({ alias, name }): Finding[] => {
    const claim = name ? cluster.resourceClaims.get(keyOf({ namespace, name })) : undefined;
    if (claim?.allocated) return [];
    const isMissing = !name || (!claim && sees(cluster, 'ResourceClaim', namespace));
    return [
      {
        kind: 'resource-claim',
        cause: 'resource-claim',
        name: name ?? alias,
        state: isMissing ? 'missing' : 'unallocated',
      },
    ];
  });
}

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
  const claims = resourceClaimFindings(cluster, pod);
  if (gates.length > 0) return [{ kind: 'gated', cause: 'scheduling-gate', gates }, ...blockers];
  if (blind.unseen.includes('Node')) return [...reportedFindings(check.clauses, partialPodOf(pod)), ...claims];
  if (cluster.nodes.size === 0) return [{ kind: 'no-nodes', cause: 'no-nodes' }];
  // With part of the cluster out of sight, the scheduler knows better.
  const trusted = blind.unseen.some((kind) => kind !== 'Event')
    ? reportedFindings(check.unexplained, partialPodOf(pod))
    : [];
  if (!fitting) {
    const unknown = reportedFindings(check.unexplained.filter(({ cause }) => cause === 'unknown' || cause === 'quota'));
    return [...trusted, ...blockers, ...claims, ...unknown];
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
  const explained = [...provisioning, ...claims, ...trusted, ...queued];
  if (explained.length > 0) return explained;
  if (pod.trouble?.nominatedNode === node) return [{ kind: 'starting', cause: 'unknown', node }];
  if (check.message) return [{ kind: 'disagreement', cause: 'unknown', node }];
  return [{ kind: 'unanswered', cause: 'no-scheduler', scheduler: pod.spec.schedulerName, node }];
}

function expectedWaitOf(pod: Pod, check: CrossCheck, nodeComing: boolean | undefined): ExpectedWait | undefined {
  if (pod.spec.source.gates.length > 0) return 'gate';
  if (nodeComing !== undefined) return nodeComing ? 'autoscaler' : undefined;
  if (pod.trouble?.nominatedNode) return 'preemption';
  const isQueued =
    check.clauses.some(({ variant }) => variant === 'queue') || /pod ?group|\bgang\b/i.test(check.message ?? '');
  return isQueued || BATCH_SCHEDULERS.test(pod.spec.schedulerName) ? 'queue' : undefined;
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

/** Why a pod has no node. */
export function explainUnscheduled(pod: Pod, cluster: Cluster): Explanation {
  const events = cluster.events.about(podSubject(pod), pod.uid);
  const verdicts = runFilters(pod, cluster);
  const check = crossCheck(pod, events, verdicts);
  const blind = blindSpots(cluster, pod);
  const autoscaler = autoscalerWord(events);
  const nominatedNode = pod.trouble?.nominatedNode;
  const fits = verdicts.filter(({ blockers }) => blockers.length === 0);
  const fitting = fits.find(({ node }) => node.name === nominatedNode) ?? fits[0];

  const onlyFiltersDecide = pod.spec.source.gates.length === 0 && !nominatedNode && !pod.trouble?.resourceClaims.length;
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
  const findings: NonEmpty<Finding> = isNonEmpty(found) ? found : [{ kind: 'no-evidence', cause: 'unknown' }];
  const nearest = placement?.candidates.nodes[0].node ?? fitting?.node;
  const storage = unboundClaims(findings, placement).map((claim) => claimEvidence(cluster, claim, nearest));

  const highlights: Phrase[] = placement && findings[0].kind === 'blocker' ? highlightsOf(pod, placement, cluster) : [];
  if (findings[0].cause === 'pvc-unbound') highlights.push(...(storage[0]?.notes.slice(0, 1) ?? []));
  if (nominatedNode && placement) highlights.push(phrase('note.preemption', { node: nominatedNode }));
  if (autoscaler) highlights.push(phrase(autoscaler.nodeComing ? 'note.node-coming' : 'note.no-node-coming'));

  const notes = placement ? notesOnBlockers(pod, placement.candidates, cluster) : [];
  if (placement && !check.agrees && !blind.hidesFilterInput)
    notes.unshift(
      phrase(check.message ? 'note.disagreement' : 'note.custom-scheduler', { scheduler: pod.spec.schedulerName }),
    );
  notes.push(
    ...storage.flatMap((evidence) => evidence.notes),
    ...slipsIn(pod.spec.source, cluster).map(slipNote),
    ...blind.notes,
  );

  const quotes = storage.flatMap((evidence) => evidence.quotes);
  if (placement && nearest?.notReadyMessage) quotes.push({ speaker: 'kubelet', text: nearest.notReadyMessage });
  if (autoscaler) quotes.push({ speaker: 'autoscaler', text: autoscaler.message });
  if (check.message) quotes.push({ speaker: 'scheduler', text: check.message });

  const claimNeeds = storage.map(({ need }) => need);
  return {
    findings,
    verdicts,
    placement,
    highlights,
    notes,
    quotes,
    claimNeeds,
    expectedWait: expectedWaitOf(pod, check, autoscaler?.nodeComing),
  };
}
