import type { Cluster } from '../cluster/cluster.js';
import { isControlPlane } from '../cluster/reservations.js';
import { originOf } from '../cluster/subjects.js';
import { uniqueBy } from '../common/collections.js';
import type { Candidates } from '../diagnosis/candidates.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import type { Stuck } from '../diagnosis/stuck.js';
import { correctedWorkload } from '../diagnosis/superseded.js';
import { adviceOnBlockers } from './advice/blockers.js';
import { adviceOnFinding } from './advice/findings.js';
import { adviceOnScaleUp } from './advice/scale-up.js';
import { adviceOnClaim } from './advice/storage.js';
import { adviceOnCorrected } from './advice/workload.js';
import type { PlanContext, PlanOptions } from './context.js';
import { planFixes, type Plan } from './fixes/plan.js';
import { rankRemedies, type Answer, type Remedy } from './remedy.js';

const MOST_WITHHELD = 2;

/** Beside a fix, only what is nearer than it needs an excuse. */
function withheldFrom({ nodes }: Candidates, { fixes, objections }: Plan): Answer['withheld'] {
  const fixed = nodes.findIndex(({ node }) => fixes.some((fix) => fix.node === node.name));
  const withheld = (fixed < 0 ? nodes : nodes.slice(0, fixed)).flatMap(({ node: { name } }) => {
    const objection = objections.get(name);
    return objection ? [{ node: name, objection }] : [];
  });
  return uniqueBy(withheld, ({ objection }) => objection.kind).slice(0, MOST_WITHHELD);
}

/** Plans the remedies. That is dear, so it is only for an answer that someone will see. */
export function answerFor(diagnosis: Diagnosis, stuck: Stuck, cluster: Cluster, options: PlanOptions): Answer {
  const { pod, placement, verdicts = [], claimNeeds = [] } = diagnosis;
  const ofAutoscaler = pod && diagnosis.scaleUp?.leads ? [adviceOnScaleUp(diagnosis.scaleUp, pod, cluster)] : [];
  if (ofAutoscaler[0]?.kind === 'wait') return { ...diagnosis, remedies: ofAutoscaler, withheld: [], advice: [] };
  const first = ofAutoscaler.length > 0 ? ofAutoscaler : adviceOnFinding(diagnosis, stuck, cluster, options.policy);
  const suggestions = [...first, ...claimNeeds.map((need) => adviceOnClaim(need, pod && originOf(cluster, pod)))];
  // A nominated pod has its place, and a held one may be given other nodes when it is let in.
  if (!pod || !placement || pod.trouble?.nominatedNode || diagnosis.findings[0].kind === 'held')
    return { ...diagnosis, remedies: suggestions, withheld: [], advice: [] };

  const corrected = correctedWorkload(stuck, pod, cluster);
  if (corrected) return { ...diagnosis, remedies: [adviceOnCorrected(corrected, stuck)], withheld: [], advice: [] };
  const others = stuck.pods.filter((other) => other !== pod && !other.nodeName && other.spec.source.gates.length === 0);
  const context: PlanContext = { ...options, replicas: [pod, ...others], placement, verdicts, cluster };
  const plan: Plan = placement.isModelled ? planFixes(context) : { fixes: [], objections: new Map() };
  const uncordons = plan.fixes.some(({ steps }) => steps.some(({ action }) => action === 'uncordon'));
  // Adding a node is the very thing that the autoscaler cannot do.
  const covered = [
    ...(uncordons ? ['uncordon'] : []),
    ...ofAutoscaler.flatMap(({ kind }) => [kind, 'make-room', 'matching-node', 'ordinary-node']),
  ];
  const remedies: Remedy[] = [
    ...suggestions,
    ...adviceOnBlockers(context).filter(
      ({ kind, schedules }) => !covered.includes(kind) && !(ofAutoscaler.length > 0 && schedules === 0),
    ),
    ...plan.fixes.map((fix): Remedy => ({ kind: 'fix', fix })),
  ];
  const isLab = verdicts.every(({ node }) => isControlPlane(node));
  return {
    ...diagnosis,
    remedies: rankRemedies(remedies, isLab),
    withheld: withheldFrom(placement.candidates, plan),
    advice: [],
  };
}
