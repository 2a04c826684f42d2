import { editOf } from '../../cluster/change.js';
import { stepsOf } from '../../cluster/node-change.js';
import { isControlPlane, reservesAgainst } from '../../cluster/reservations.js';
import type { Work } from '../../common/work.js';
import { NodeLabels } from '../../diagnosis/mistakes/node-labels.js';
import type { PlanContext } from '../context.js';
import type { Hazard } from '../hazards.js';
import { hazardFinder } from '../node-hazards.js';
import { objectionFinders } from '../objections.js';
import type { Fix } from '../remedy.js';
import { FixSearch, type NodeProposal } from '../search.js';
import { isNodeSetting, nodeProposer } from './nodes.js';

/** Once a plan has tried this many alternatives, each further node gets only its first workable proposal. */
const MOST_ALTERNATIVES = 60;

/** A right value is never overwritten with its own misspelling. */
const spoilsALabel = (hazards: readonly Hazard[]): boolean =>
  ['typo', 'relabel'].every((kind) => hazards.some((hazard) => hazard.kind === kind));

/** Finds steps for every node, and drops those that something objects to. */
function* unopposedSteps(context: PlanContext): Work<NodeProposal[]> {
  const {
    replicas: [pod],
    verdicts,
    cluster,
    onlyNode,
    objections,
  } = context;
  const labels = new NodeLabels(cluster);
  const proposer = nodeProposer(context, labels);
  const objectionFinder = objectionFinders(context, labels);
  const hazardsOf = hazardFinder({ ...context, pod, labels, volumeKeys: proposer.volumeKeys });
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
  return proposals;
}

/** Whether the fix opens a node that is kept for a purpose to every pod. */
function opensReservedNode({ change }: Fix, { replicas: [pod], cluster }: PlanContext): boolean {
  const node = cluster.nodes.get(change.target.name)!;
  return stepsOf(change).some((step) => step.action === 'remove-taint' && reservesAgainst(pod, step, node, cluster));
}

/** Changes to one node's cordon, taints and labels. The search has simulated each already. */
export function* nodeFixes(context: PlanContext): Work<Fix[]> {
  const { placement, diagnosis, verdicts, objections } = context;
  if (!placement.isModelled || diagnosis.superseded) return [];
  const search = new FixSearch(context, yield* unopposedSteps(context));
  const fixes = yield* search.fixes();
  for (const node of search.unhelped) objections.set(node, { kind: 'would-not-help' });
  const hasWorkers = verdicts.some(({ node }) => !isControlPlane(node));
  return fixes.map((fix) => ({
    ...fix,
    supersedes: editOf(fix.change, 'unschedulable') ? ['uncordon'] : [],
    isLastResort: hasWorkers && opensReservedNode(fix, context),
  }));
}
