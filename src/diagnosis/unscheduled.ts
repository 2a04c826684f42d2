import { sees, type Cluster } from '../cluster/cluster.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import { podSubject } from '../cluster/subjects.js';
import { isNonEmpty, uniqueBy, type NonEmpty } from '../common/collections.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { adviceOnBlockers } from '../remedies/advice/blockers.js';
import { adviceOnFinding } from '../remedies/advice/findings.js';
import { planFixes, type Plan, type PlanOptions } from '../remedies/fixes/plan.js';
import { claimsOf, waitsForPod } from '../scheduler/claims.js';
import { runFilters, type Verdict } from '../scheduler/verdicts.js';
import { autoscalerWord } from './autoscaler.js';
import { blindSpots, type BlindSpots } from './blind-spots.js';
import { blockerFindings, groupNodes, inTellingOrder, rankNodes, type Ranked } from './closest.js';
import { crossCheck, type CrossCheck } from './cross-check.js';
import type { ExpectedWait, Explanation, Finding, Quote } from './diagnosis.js';
import { notesOnBlockers } from './evidence/blockers.js';
import { claimEvidence } from './evidence/claims.js';
import { gaugesFor, unitSlips } from './evidence/resources.js';
import { partialPodOf } from './partial-pod.js';
import { reportedFindings } from './reported.js';

const BATCH_SCHEDULERS = /^(volcano|yunikorn|kai-scheduler|runai-scheduler)$/;
const MOST_WITHHELD = 2;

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

function withheldFrom(ranked: readonly Ranked[], { fixes, objections }: Plan): Explanation['withheld'] {
  // Beside a fix, only what is closer than it needs an excuse.
  const fixed = ranked.findIndex(({ node }) => fixes.some((fix) => fix.node === node.name));
  const withheld = (fixed < 0 ? ranked : ranked.slice(0, fixed)).flatMap(({ node: { name } }) => {
    const objection = objections.get(name);
    return objection ? [{ node: name, objection }] : [];
  });
  return uniqueBy(withheld, ({ objection }) => objection.kind).slice(0, MOST_WITHHELD);
}

/** Why a pod has no node. `replicas` are the waiting pods of its workload, itself first. */
export function explainUnscheduled(replicas: NonEmpty<Pod>, cluster: Cluster, options: PlanOptions): Explanation {
  const [pod] = replicas;
  const events = cluster.events.about(podSubject(pod), pod.uid);
  const verdicts = runFilters(pod, cluster);
  const check = crossCheck(pod, events, verdicts);
  const blind = blindSpots(cluster, pod);
  const autoscaler = autoscalerWord(events);
  const nominatedNode = pod.trouble?.nominatedNode;
  const fits = verdicts.filter(({ blockers }) => blockers.length === 0);
  const fitting = fits.find(({ node }) => node.name === nominatedNode) ?? fits[0];

  const onlyFiltersDecide = pod.spec.source.gates.length === 0 && !nominatedNode && !pod.trouble?.resourceClaims.length;
  const mayFix = !fitting && onlyFiltersDecide && check.agrees && !blind.hidesFilterInput;
  const plan: Plan = mayFix ? planFixes(replicas, verdicts, cluster, options) : { fixes: [], objections: new Map() };
  const ranked = fitting ? [] : rankNodes(pod, verdicts, plan);
  const groups = groupNodes(ranked);
  const found = findingsOf({ pod, cluster, check, blind, fitting, blockers: blockerFindings(ranked, groups, plan) });
  const findings: NonEmpty<Finding> = isNonEmpty(found) ? found : [{ kind: 'no-evidence', cause: 'unknown' }];

  const [closest] = ranked;
  const obstacles = closest
    ? inTellingOrder(
        closest.obstacles,
        plan.fixes.some(({ node }) => node === closest.node.name),
      )
    : [];
  const unbound = [...obstacles, ...findings].flatMap((one) =>
    one.cause === 'pvc-unbound' && 'claim' in one ? [one.claim] : [],
  );
  const storage = [...new Set(unbound)]
    .slice(0, 2)
    .map((claim) => claimEvidence(cluster, claim, closest?.node ?? fitting?.node));

  const remarks: (Phrase | false | undefined | '')[] = [
    autoscaler && phrase(autoscaler.nodeComing ? 'note.node-coming' : 'note.no-node-coming'),
    nominatedNode && !fitting && phrase('note.preemption', { node: nominatedNode }),
    !fitting &&
      !check.agrees &&
      !blind.hidesFilterInput &&
      phrase(check.message ? 'note.disagreement' : 'note.custom-scheduler', { scheduler: pod.spec.schedulerName }),
  ];
  const quotes: (Quote | undefined | '')[] = [
    check.message && { speaker: 'scheduler', text: check.message },
    autoscaler && { speaker: 'autoscaler', text: autoscaler.message },
  ];
  return {
    findings,
    verdicts,
    groups,
    gauges: gaugesFor(obstacles, ranked),
    notes: [
      ...remarks.filter((note) => typeof note === 'object'),
      ...notesOnBlockers(obstacles, pod, ranked, cluster),
      ...storage.flatMap(({ notes }) => notes),
      ...unitSlips(pod, cluster),
      ...blind.notes,
    ],
    quotes: [...quotes.filter((quote) => typeof quote === 'object'), ...storage.flatMap((evidence) => evidence.quotes)],
    fixes: plan.fixes,
    withheld: withheldFrom(ranked, plan),
    advice: [
      ...adviceOnFinding(findings[0], pod, cluster),
      ...(nominatedNode ? [] : adviceOnBlockers(obstacles, pod, ranked, cluster)),
      ...storage.flatMap(({ advice }) => advice),
    ],
    expectedWait: expectedWaitOf(pod, check, autoscaler?.nodeComing),
  };
}
