import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { formatSteps, nodeChange, type Step } from '../cluster/node-change.js';
import { isControlPlane } from '../cluster/reservations.js';
import { groupBy, sortBy, type NonEmpty } from '../common/collections.js';
import { ranked, type Ranking } from '../common/ranking.js';
import type { Work } from '../common/work.js';
import { copiesThatFit } from '../simulation/fit.js';
import type { PlanContext } from './context.js';
import { riskOf, type Hazard } from './hazards.js';
import { NodeTrial, rivalsOf } from './node-outcome.js';
import { kindOfSteps, positionOf } from './ranking.js';
import type { Fix } from './remedy.js';

const MOST_FIXES = 3;
const MOST_COMPARED = 5;
const MOST_FAILURES = 200;
/** Slack's limit for the options of a menu. */
const MOST_CHOICES = 100;

/** Steps that clear a node's blockers on paper, and that nothing objects to. Only simulation makes a fix of them. */
export interface NodeProposal {
  node: Node;
  steps: Step[];
  hazards: Hazard[];
}

/** A proposal with how many replicas it places or, before its trial, the most that it could. */
type Counted = NodeProposal & { schedules: number };
type Proven = Counted & { trial: NodeTrial };

const BEST_FIRST: Ranking<Counted> = {
  narrowest: ({ steps }) => positionOf(kindOfSteps(steps)),
  harmless: ({ hazards }) => hazards.length > 0,
  onAWorker: ({ node }) => isControlPlane(node),
  mostReplicas: ({ schedules }) => -schedules,
  fewestSteps: ({ steps }) => steps.length,
  alwaysTheSameNode: ({ node }) => node.name,
};

/** A ceiling on the replicas that a node can take, which decides the order of simulations. */
function roomFor(pod: Pod, node: Node, { pods }: Cluster): number {
  const freeSlots = (node.allocatable.get('pods') ?? 0n) - BigInt(pods.on(node.name).pods.size);
  return copiesThatFit(pod, (resource) => (resource === 'pods' ? freeSlots : pods.freeOn(node, resource)));
}

function* toFix({ node, steps, hazards }: NodeProposal, trial: NodeTrial): Work<Fix> {
  const [kind, change, outcome] = [kindOfSteps(steps), nodeChange(node, steps), yield* trial.outcome()];
  return { kind, parts: [], change, outcome, hazards, risk: riskOf(hazards), isPatchable: true };
}

/** Thousands of nodes may each have a proposal, so only the most promising are simulated, within one budget of failures. */
export class FixSearch {
  /** The nodes on which a proposal did not get the pod a place. */
  readonly unhelped = new Set<string>();
  private failures = 0;
  private rivals?: NonEmpty<Pod>[];

  constructor(
    private readonly context: PlanContext,
    private readonly proposals: readonly NodeProposal[],
  ) {}

  /** Best first, each with different steps. */
  *fixes(): Work<Fix[]> {
    // An approval may be of any fix for its node, and not only of the best.
    const [mostCompared, mostKept] = this.context.onlyNode ? [MOST_CHOICES, MOST_CHOICES] : [MOST_COMPARED, MOST_FIXES];
    const winners: (Proven & { group: Counted[] })[] = [];
    for (const group of this.groups()) {
      const best = yield* this.bestOf(group);
      if (best) winners.push({ ...best, group });
      if (winners.length === mostCompared) break;
    }
    const fixes: Fix[] = [];
    for (const { trial, group, ...proposal } of ranked(winners, BEST_FIRST).slice(0, mostKept)) {
      const saysWhereDataIs = proposal.hazards.some(({ kind }) => kind === 'volume-label');
      const fix = yield* toFix(proposal, trial);
      fixes.push({ ...fix, choices: saysWhereDataIs ? yield* this.choicesAmong(group) : undefined });
    }
    return fixes;
  }

  /** Proposals with the same steps on different nodes, the most promising group and node first. */
  private groups(): Counted[][] {
    const { pod, replicas, cluster } = this.context;
    const counted = this.proposals.map((proposal) => ({
      ...proposal,
      schedules: Math.min(replicas.length, roomFor(pod, proposal.node, cluster)),
    }));
    return [...groupBy(ranked(counted, BEST_FIRST), ({ steps }) => formatSteps(steps)).values()];
  }

  /** Nothing if the pod gets no place. */
  private *simulate({ node, steps }: Pick<NodeProposal, 'node' | 'steps'>): Work<NodeTrial | undefined> {
    yield;
    this.rivals ??= yield* rivalsOf(this.context);
    const trial = new NodeTrial(this.context, this.rivals, node, nodeChange(node, steps));
    return (yield* trial.placesPod()) ? trial : undefined;
  }

  private *bestOf(group: readonly Counted[]): Work<Proven | undefined> {
    const proven: Proven[] = [];
    for (const proposal of group) {
      if (this.failures >= MOST_FAILURES || proven.length >= MOST_COMPARED) break;
      const trial = yield* this.simulate(proposal);
      if (!trial) this.unhelped.add(proposal.node.name);
      if (!trial || !(yield* this.isSmallest(proposal))) {
        this.failures++;
        continue;
      }
      const schedules = yield* trial.schedules();
      proven.push({ ...proposal, trial, schedules });
      // No later node in the group has a higher ceiling.
      if (schedules >= proposal.schedules) break;
    }
    return ranked(proven, BEST_FIRST)[0];
  }

  /** Every node on which the same steps work, or none if there are too many to choose from. */
  private *choicesAmong(group: readonly NodeProposal[]): Work<Fix[]> {
    if (group.length > MOST_CHOICES) return [];
    const choices: Fix[] = [];
    for (const proposal of sortBy(group, ({ node }) => [node.name])) {
      const trial = yield* this.simulate(proposal);
      if (trial) choices.push(yield* toFix(proposal, trial));
    }
    return choices;
  }

  private *isSmallest({ node, steps }: NodeProposal): Work<boolean> {
    if (steps.length === 1) return true;
    const shorter = this.proposals.filter((other) => other.node === node && other.steps.length < steps.length);
    const withoutALabel = steps.flatMap(({ action }, at) =>
      action === 'label-node' ? [{ node, steps: steps.toSpliced(at, 1) }] : [],
    );
    for (const smaller of [...shorter, ...withoutALabel]) if (yield* this.simulate(smaller)) return false;
    return true;
  }
}
