import { editOf } from '../cluster/change.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { isControlPlane } from '../cluster/reservations.js';
import { managerOf, originOf } from '../cluster/subjects.js';
import { uniqueBy } from '../common/collections.js';
import type { Candidates } from '../diagnosis/candidates/candidates.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import { correctedWorkload } from '../diagnosis/rollouts/superseded.js';
import type { Stuck } from '../diagnosis/stuck.js';
import type { PlanContext, PlanOptions, WorkloadContext } from './context.js';
import { adviceOnBlockers } from './families/blockers.js';
import { adviceOnFinding } from './families/findings.js';
import { adviceOnCorrected } from './families/rollout.js';
import { adviceOnScaleUp } from './families/scale-up.js';
import { adviceOnClaim } from './families/storage.js';
import { noSaferThanNarrower, planNodeFixes, remediesFrom, type NodePlan } from './pipeline.js';
import { rankRemedies } from './ranking.js';
import type { Answer, Proposal, Remedy } from './remedy.js';

const MOST_WITHHELD = 2;

/** Beside a fix, only what is nearer than it needs an excuse. */
function withheldFrom({ nodes }: Candidates, { fixes, objections }: NodePlan): Answer['withheld'] {
  const fixed = nodes.findIndex(({ node }) => fixes.some((fix) => fix.change.target.name === node.name));
  const withheld = (fixed < 0 ? nodes : nodes.slice(0, fixed)).flatMap(({ node: { name } }) => {
    const objection = objections.get(name);
    return objection ? [{ node: name, objection }] : [];
  });
  return uniqueBy(withheld, ({ objection }) => objection.kind).slice(0, MOST_WITHHELD);
}

/** For what is no node's doing: a pod that cannot be created, is held, or has a node and cannot start. */
function firstProposals(diagnosis: Diagnosis, context: WorkloadContext): Proposal[] {
  const { pod, scaleUp, claimNeeds = [] } = diagnosis;
  const ofAutoscaler = pod && scaleUp?.leads ? adviceOnScaleUp(scaleUp, pod, context.cluster) : undefined;
  if (ofAutoscaler?.kind === 'wait') return [ofAutoscaler];
  return [
    ...(ofAutoscaler ? [ofAutoscaler] : adviceOnFinding(diagnosis, context)),
    ...claimNeeds.map((need) => adviceOnClaim(need, context.origin)),
  ];
}

function contextOf(
  { pod, placement }: Diagnosis,
  stuck: Stuck,
  cluster: Cluster,
  options: PlanOptions,
): WorkloadContext {
  const { subject, pods, createFailure } = stuck;
  const waitsAlike = (other: Pod): boolean =>
    Boolean(pod?.nodeName) || (!other.nodeName && other.spec.source.gates.length === 0);
  return {
    ...options,
    cluster,
    origin: pod
      ? originOf(cluster, pod)
      : { subject, manager: managerOf(cluster, subject, createFailure?.workload), isUnseen: false },
    replicas: pod ? [pod, ...pods.filter((other) => other !== pod && waitsAlike(other))] : [],
    isModelled: placement?.isModelled ?? Boolean(pod?.nodeName),
  };
}

/** Plans the remedies. That is dear, so it is only for an answer that someone will see. */
export function answerFor(diagnosis: Diagnosis, stuck: Stuck, cluster: Cluster, options: PlanOptions): Answer {
  const { pod, placement, verdicts = [], findings, scaleUp } = diagnosis;
  const ofWorkload = contextOf(diagnosis, stuck, cluster, options);
  const prove = (proposal: Proposal): Remedy[] => remediesFrom(proposal, ofWorkload);
  const answer = (remedies: Remedy[], withheld: Answer['withheld'] = []): Answer => ({
    ...diagnosis,
    remedies,
    withheld,
    advice: [],
  });
  const first = firstProposals(diagnosis, ofWorkload).flatMap(prove);
  // A nominated pod has its place, and a held one may be given other nodes when it is let in.
  if (!pod || !placement || pod.trouble?.nominatedNode || findings[0].kind === 'held' || first[0]?.kind === 'wait')
    return answer(first);
  const corrected = correctedWorkload(stuck, pod, cluster);
  if (corrected) return answer(prove(adviceOnCorrected(corrected, stuck)));

  const context = { ...ofWorkload, placement, verdicts } as PlanContext;
  const plan: NodePlan = placement.isModelled ? planNodeFixes(context) : { fixes: [], objections: new Map() };
  const covered = [
    ...(plan.fixes.some(({ change }) => editOf(change, 'unschedulable')) ? ['uncordon'] : []),
    // Adding a node is the very thing that the autoscaler cannot do.
    ...(scaleUp?.leads ? [first[0]?.kind, 'make-room', 'matching-node', 'ordinary-node'] : []),
  ];
  const advice = adviceOnBlockers(context, prove).filter(
    ({ kind, outcome }) => !covered.includes(kind) && !(scaleUp?.leads && outcome?.schedules === 0),
  );
  const fixes = plan.fixes.map((fix) => noSaferThanNarrower(fix, advice));
  const isLab = verdicts.every(({ node }) => isControlPlane(node));
  return answer(rankRemedies([...first, ...advice, ...fixes], isLab), withheldFrom(placement.candidates, plan));
}
