import { sameTaint } from '../cluster/model/node.js';
import { stepsOf } from '../cluster/node-change.js';
import { reservesAgainst } from '../cluster/reservations.js';
import { mapEach, type Work } from '../common/work.js';
import { NodeLabels } from '../diagnosis/mistakes/node-labels.js';
import type { PlanContext, WorkloadContext } from './context.js';
import { isNodeSetting, nodeProposer } from './families/nodes.js';
import { riskOf, type Hazard } from './hazards.js';
import { instructionsFor } from './instructions.js';
import { hazardFinder } from './node-hazards.js';
import { objectionFinders, type Objection } from './objections.js';
import type { Fix, Proposal, Remedy } from './remedy.js';
import { FixSearch, type NodeProposal } from './search.js';
import { isPatchable, taintsToleratedBy, workloadHazards } from './workload-hazards.js';
import { workloadOutcome } from './workload-outcome.js';

/** In one plan, across all nodes. Past it each node gets its first workable proposal only. */
const MOST_ALTERNATIVES = 60;

/** A right value is never overwritten with its own misspelling. */
const spoilsALabel = (hazards: readonly Hazard[]): boolean =>
  ['typo', 'relabel'].every((kind) => hazards.some((hazard) => hazard.kind === kind));

export interface NodePlan {
  fixes: Fix[];
  objections: Map<string, Objection>;
}

/** Proposes changes for every node, drops those that something objects to, and has the most promising simulated. */
export function* planNodeFixes(context: PlanContext): Work<NodePlan> {
  const {
    replicas: [pod],
    verdicts,
    cluster,
    onlyNode,
  } = context;
  const labels = new NodeLabels(cluster);
  const proposer = nodeProposer(context, labels);
  const objectionFinder = objectionFinders(context, labels);
  const hazardsOf = hazardFinder({ ...context, pod, labels, volumeKeys: proposer.volumeKeys });
  const objections = new Map<string, Objection>();
  const proposals: NodeProposal[] = [];
  let alternatives = 0;
  for (const verdict of verdicts) {
    const { node, blockers } = verdict;
    const mayBeCleared = blockers.some((blocker) => isNodeSetting(blocker) || blocker.cause === 'node-unhealthy');
    if (!mayBeCleared || node.name !== (onlyNode ?? node.name)) continue;
    yield;
    const before = proposals.length;
    let objection = objectionFinder.toNode(verdict);
    for (const steps of objection ? [] : proposer.stepsFor(verdict)) {
      if (proposals.length > before && ++alternatives > MOST_ALTERNATIVES) break;
      const problem = objectionFinder.toSteps(steps, verdict);
      objection ??= problem;
      const hazards = problem || steps.length === 0 ? undefined : hazardsOf(steps, node);
      if (hazards && !spoilsALabel(hazards)) proposals.push({ node, steps, hazards });
    }
    if (objection && proposals.length === before) objections.set(node.name, objection);
  }
  const search = new FixSearch(context, proposals);
  const fixes = yield* search.fixes();
  for (const node of search.unhelped) objections.set(node, { kind: 'would-not-help' });
  for (const { change } of fixes) objections.delete(change.target.name);
  return { fixes, objections };
}

/** Simulates and rates a proposal, and says how to make its change. None if it changes nothing, or fails a proof that it needs. */
function* remediesFrom(proposal: Proposal, context: WorkloadContext): Work<Remedy[]> {
  const { change, parts, proof, otherwise } = proposal;
  if (!change) return [{ ...proposal, hazards: [] }];
  if (change.edits.length === 0) return [];
  const outcome = yield* workloadOutcome(proposal, context);
  if (outcome?.schedules === 0) {
    const instead = otherwise ? yield* remediesFrom({ ...otherwise, proof: 'required' }, context) : [];
    if (instead.length > 0 || proof === 'required') return instead;
  }
  const hazards = workloadHazards(change, outcome, context);
  const patchable = isPatchable(proposal, outcome, context);
  // A restart counts when a click causes it. In the owner's own hands it is an ordinary deploy.
  const risk =
    patchable || proposal.kind === 'toleration' ? riskOf(hazards, patchable ? outcome?.restarts : 0) : undefined;
  const [last, instructions] = [parts.at(-1)!, instructionsFor(change, context)];
  const worded = parts.with(-1, { ...last, ...instructions, says: [...last.says, ...instructions.says] });
  return [
    { ...proposal, parts: worded, outcome, hazards, risk, isPatchable: patchable, manager: context.origin.manager },
  ];
}

export function* prove(proposals: readonly Proposal[], context: WorkloadContext): Work<Remedy[]> {
  return (yield* mapEach(proposals, (proposal) => remediesFrom(proposal, context))).flat();
}

/** Removing a taint lets everyone in, so it is never rated safer than letting only this workload in. */
export function noSaferThanNarrower(fix: Fix, others: readonly Remedy[]): Fix {
  const risky = others.filter(({ risk }) => risk === 'high').flatMap(({ change }) => taintsToleratedBy(change));
  const isWider = stepsOf(fix.change).some(
    (step) => step.action === 'remove-taint' && risky.some((taint) => sameTaint(taint, step)),
  );
  return fix.risk === 'low' && isWider ? { ...fix, hazards: [{ kind: 'wider-than-toleration' }], risk: 'high' } : fix;
}

/** Whether the fix opens a node that is kept for a purpose to every pod. */
export function opensReservedNode({ change }: Fix, { replicas: [pod], cluster }: PlanContext): boolean {
  const node = cluster.nodes.get(change.target.name)!;
  return stepsOf(change).some((step) => step.action === 'remove-taint' && reservesAgainst(pod, step, node, cluster));
}
