import { sortBy } from '../../common/collections.js';
import type { Verdict } from '../../scheduler/verdicts.js';
import type { PlanContext } from '../context.js';
import type { Consequences, Fix, Objection } from './fix.js';
import { proposer, type Proposal } from './proposals.js';
import { bestFirst, FixSearch, MOST_COMPARED, type Proven } from './search.js';
import { otherPendingOf, type SimulationInput } from './simulate.js';

const MOST_FIXES = 3;
/** Slack's limit for the options of a menu. */
const MOST_CHOICES = 100;
export interface Plan {
  /** Best first, each with different steps. */
  fixes: Fix[];
  objections: ReadonlyMap<string, Objection>;
}

function simulationInput({ replicas, verdicts, cluster }: PlanContext): SimulationInput {
  const mayOpen = ({ blockers }: Verdict): boolean =>
    blockers.every(({ cause }) => cause === 'topology-spread' || cause === 'pod-affinity');
  return {
    cluster,
    replicas,
    otherPending: otherPendingOf(cluster, replicas),
    spillNodes: verdicts.filter(mayOpen).map(({ node }) => node),
  };
}

/** Every node on which the same steps work, or none if there are too many to choose from. */
function choicesAmong(group: readonly Proposal[], search: FixSearch): Consequences[] {
  if (group.length > MOST_CHOICES) return [];
  return sortBy(group, ({ node }) => [node.name]).flatMap((proposal) => {
    const simulation = search.simulate(proposal);
    return simulation ? { node: proposal.node.name, hazards: proposal.hazards, admits: simulation.admitted() } : [];
  });
}

function toFix(
  { proposal: { node, steps, hazards }, simulation, schedules }: Proven,
  group: readonly Proposal[],
  search: FixSearch,
): Fix {
  const saysWhereDataIs = hazards.some(({ kind }) => kind === 'volume-label');
  return {
    node: node.name,
    steps,
    risk: hazards.length > 0 ? 'high' : 'low',
    hazards,
    schedules,
    admits: simulation.admitted(),
    contested: simulation.isContested(),
    choices: saysWhereDataIs ? choicesAmong(group, search) : undefined,
  };
}

/** Finds fixes on paper for every node, then simulates the most promising until it has the best of each kind. */
export function planFixes(context: PlanContext): Plan {
  const { verdicts, onlyNode } = context;
  const propose = proposer(context);
  const objections = new Map<string, Objection>();
  const proposals: Proposal[] = [];
  for (const verdict of onlyNode ? verdicts.filter(({ node }) => node.name === onlyNode) : verdicts) {
    const found = propose(verdict);
    if (found.objection) objections.set(verdict.node.name, found.objection);
    proposals.push(...found.proposals);
  }
  if (proposals.length === 0) return { fixes: [], objections };

  const search = new FixSearch(simulationInput(context), proposals);
  // An approval may be of any fix for its node, and not only of the best.
  const [mostCompared, mostKept] = onlyNode ? [MOST_CHOICES, MOST_CHOICES] : [MOST_COMPARED, MOST_FIXES];
  const winners: (Proven & { group: Proposal[] })[] = [];
  for (const group of search.groups()) {
    const best = search.bestOf(group);
    if (best) winners.push({ ...best, group });
    if (winners.length === mostCompared) break;
  }
  const fixes = bestFirst(winners)
    .slice(0, mostKept)
    .map((winner) => toFix(winner, winner.group, search));
  for (const node of search.unhelped) objections.set(node, { kind: 'would-not-help' });
  for (const { node } of fixes) objections.delete(node);
  return { fixes, objections };
}
