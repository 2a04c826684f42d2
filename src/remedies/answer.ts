import { editOf } from '../cluster/change.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { isControlPlane } from '../cluster/reservations.js';
import { isSuperseded } from '../cluster/rollouts.js';
import { managerOf, originOf, workloadOf } from '../cluster/subjects.js';
import { uniqueBy, type NonEmpty } from '../common/collections.js';
import { BUDGETS, within, type Work } from '../common/work.js';
import type { Candidates } from '../diagnosis/candidates/candidates.js';
import type { Diagnosis, Placement } from '../diagnosis/diagnosis.js';
import { preemptionNotes } from '../diagnosis/evidence/preempted.js';
import { spreadDomains } from '../diagnosis/evidence/spread.js';
import { badRevisionOf, type BadRevision } from '../diagnosis/rollouts/revision.js';
import { currentPods } from '../diagnosis/rollouts/superseded.js';
import { coversAll } from '../diagnosis/scale-up/arrival.js';
import type { Stuck } from '../diagnosis/stuck.js';
import { phrase } from '../i18n/phrase.js';
import { quotaRemedies } from './capacity/limits.js';
import { adviceOnArrival, withRoomCounted } from './capacity/room.js';
import type { PlanContext, PlanOptions, WorkloadContext } from './context.js';
import { adviceOnBlockers } from './families/blockers.js';
import { adviceOnFinding } from './families/findings.js';
import { newNodeNoun } from './families/resources.js';
import { adviceOnCorrected, adviceOnSuperseded, rollBack } from './families/rollout.js';
import { adviceOnScaleUp } from './families/scale-up.js';
import { adviceOnClaim } from './families/storage.js';
import { noSaferThanNarrower, opensReservedNode, planNodeFixes, prove, type NodePlan } from './pipeline.js';
import { rankRemedies } from './ranking.js';
import { suggest, type Advice, type Explanation, type Proposal, type Remedy } from './remedy.js';

const MOST_WITHHELD = 2;

type Plan = Pick<Explanation, 'remedies' | 'withheld'>;

/** Beside a fix, only what is nearer than it needs an excuse. */
function withheldFrom({ nodes }: Candidates, { fixes, objections }: NodePlan): Explanation['withheld'] {
  const fixed = nodes.findIndex(({ node }) => fixes.some((fix) => fix.change.target.name === node.name));
  const withheld = (fixed < 0 ? nodes : nodes.slice(0, fixed)).flatMap(({ node: { name } }) => {
    const objection = objections.get(name);
    return objection ? [{ node: name, objection }] : [];
  });
  return uniqueBy(withheld, ({ objection }) => objection.kind).slice(0, MOST_WITHHELD);
}

/** A pool may span zones, and a node in the wrong one would not help. */
function withPlace(proposal: Proposal, placement: Placement | undefined): Proposal {
  const isBoundToDomain = placement?.scope.kind === 'zone' || (placement && spreadDomains(placement.candidates));
  if (proposal.kind !== 'scale-up' || !placement || !isBoundToDomain) return proposal;
  const [first, ...rest] = proposal.parts as NonEmpty<Advice>;
  const where = phrase('advice.node-must-be', { nodes: newNodeNoun(placement.candidates.nodes[0].node, placement) });
  return { ...proposal, parts: [{ ...first, says: [...first.says, where] }, ...rest] };
}

/** For what is no node's doing: a pod that cannot be created, is held, or has a node and cannot start. */
function* firstProposals(diagnosis: Diagnosis, context: WorkloadContext): Work<Proposal[]> {
  const { pod, scaleUp, arrival, placement, claimNeeds = [] } = diagnosis;
  const ofAutoscaler = pod && scaleUp?.leads ? adviceOnScaleUp(scaleUp, pod, context.cluster) : undefined;
  if (ofAutoscaler?.kind === 'wait') return [ofAutoscaler];
  const onClaims = claimNeeds.map((need) => adviceOnClaim(need, context));
  if (ofAutoscaler) return [withPlace(ofAutoscaler, placement), ...onClaims];
  if (arrival && coversAll(arrival)) return [...(yield* adviceOnArrival(arrival, context)), ...onClaims];
  return [...adviceOnFinding(diagnosis, context), ...onClaims];
}

function contextOf(
  { pod, placement }: Diagnosis,
  stuck: Stuck,
  cluster: Cluster,
  options: PlanOptions,
): WorkloadContext {
  const { subject, createFailure } = stuck;
  const waitsAlike = (other: Pod): boolean =>
    Boolean(pod?.nodeName) || (!other.nodeName && other.spec.source.gates.length === 0);
  return {
    ...options,
    cluster,
    origin: pod
      ? originOf(cluster, pod)
      : { subject, manager: managerOf(cluster, subject, createFailure?.workload), isUnseen: false },
    replicas: pod
      ? [pod, ...currentPods(stuck, cluster).filter((other) => other.name !== pod.name && waitsAlike(other))]
      : [],
    isModelled: placement?.isModelled ?? Boolean(pod?.nodeName),
  };
}

/** For a pod that no node takes. */
function* remediesForBlocked(diagnosis: Diagnosis, first: Remedy[], context: PlanContext): Work<Plan> {
  const { placement, verdicts } = context;
  const mayFix = placement.isModelled && !diagnosis.superseded;
  const plan: NodePlan = mayFix ? yield* planNodeFixes(context) : { fixes: [], objections: new Map() };
  const leads = diagnosis.scaleUp?.leads;
  const covered = [
    ...(plan.fixes.some(({ change }) => editOf(change, 'unschedulable')) ? ['uncordon'] : []),
    // Adding a node is the very thing that the autoscaler cannot do.
    ...(leads ? [first[0]?.kind, 'make-room', 'matching-node', 'ordinary-node'] : []),
  ];
  const advice = (yield* adviceOnBlockers(context, (proposals) => prove(proposals, context))).filter(
    ({ kind, outcome, isNeededFirst }) =>
      !covered.includes(kind) && !(leads && outcome?.schedules === 0 && !isNeededFirst),
  );
  const isLab = verdicts.every(({ node }) => isControlPlane(node));
  const fixes = plan.fixes.map((fix) => ({
    ...noSaferThanNarrower(fix, advice),
    isLastResort: !isLab && opensReservedNode(fix, context),
  }));
  const counted = yield* withRoomCounted([...first, ...advice], diagnosis, context);
  return {
    remedies: rankRemedies([...counted, ...fixes], isLab),
    withheld: withheldFrom(placement.candidates, plan),
  };
}

const planOf = (remedies: readonly Remedy[]): Plan => ({ remedies, withheld: [] });

function* remediesFor(
  diagnosis: Diagnosis,
  stuck: Stuck,
  revision: BadRevision | undefined,
  context: WorkloadContext,
): Work<Plan> {
  const { pod, placement, verdicts = [], findings, superseded } = diagnosis;
  const workload = workloadOf(context.cluster, stuck.subject);
  if (superseded?.current) {
    const says = phrase('advice.see-current', { pod: superseded.current.name });
    return planOf(yield* prove([suggest('next-step', says)], context));
  }
  // A pod that the workload would make now has a place.
  if (superseded && !superseded.ownVerdicts)
    return planOf(yield* prove([adviceOnCorrected(workload!, stuck)], context));
  const [finding] = findings;
  const isOverQuota = finding.kind === 'not-created' && finding.cause === 'quota';
  const proven = yield* prove(yield* firstProposals(diagnosis, context), context);
  // Before the last, which only says where to look.
  const own = isOverQuota ? proven.toSpliced(-1, 0, ...(yield* quotaRemedies(finding.workload, context))) : proven;
  if (own[0]?.kind === 'wait') return planOf(own);
  const goingBack = revision && !workload?.isDraft ? [rollBack(revision, context)] : [];
  const first = [...own, ...(yield* prove(goingBack, context))];
  // A nominated pod has its place, and a held one may be given other nodes when it is let in.
  if (!pod || !placement || pod.trouble?.nominatedNode || finding.kind === 'held') return planOf(first);
  const plan = yield* remediesForBlocked(diagnosis, first, { ...context, placement, verdicts } as PlanContext);
  if (!superseded) return plan;
  const onOldPod = yield* prove(adviceOnSuperseded(context, pod), context);
  return { ...plan, remedies: [...plan.remedies.slice(0, 2), ...onOldPod] };
}

/** Plans the remedies, and looks into how the problem came about. That is dear, so it is only for an answer that someone will see. */
export function* explanationFor(
  diagnosis: Diagnosis,
  stuck: Stuck,
  cluster: Cluster,
  options: PlanOptions,
): Work<Explanation> {
  const { pod, placement, superseded } = diagnosis;
  const context = contextOf(diagnosis, stuck, cluster, options);
  const revision = badRevisionOf(diagnosis, cluster);
  const older =
    currentPods(stuck, cluster).length < stuck.pods.length && !superseded
      ? stuck.pods.filter((one) => !one.nodeName && isSuperseded(cluster, one))
      : [];
  yield;
  const plan =
    (yield* within(options.budget ?? BUDGETS.terminal, remediesFor(diagnosis, stuck, revision, context))) ??
    planOf(yield* prove([suggest('next-step', phrase('advice.over-budget'))], context));
  return {
    ...diagnosis,
    ...plan,
    highlights: [
      ...diagnosis.highlights,
      ...(revision?.says ? [revision.says] : []),
      ...(pod && placement ? preemptionNotes(pod, cluster) : []),
    ],
    notes: [
      ...diagnosis.notes,
      ...(older.length > 0 ? [phrase('note.older-pods', { pods: older, count: older.length })] : []),
    ],
    advice: [],
  };
}
