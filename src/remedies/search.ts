import type { Change } from '../cluster/change.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { subjectKey } from '../cluster/model/workload.js';
import { formatSteps, nodeChange, type Step } from '../cluster/node-change.js';
import { isControlPlane } from '../cluster/reservations.js';
import { siblingsIn, subjectOf } from '../cluster/subjects.js';
import { groupBy, sortBy, uniqueBy } from '../common/collections.js';
import { ranked, type Ranking } from '../common/ranking.js';
import { NODES_BETWEEN_PAUSES, pausingMap, type Work } from '../common/work.js';
import { constraintsKey } from '../scheduler/constraints-key.js';
import { copiesThatFit } from '../simulation/fit.js';
import { Snapshot } from '../simulation/snapshot.js';
import type { PlanContext } from './context.js';
import { riskOf, type Hazard } from './hazards.js';
import type { Objection } from './objections.js';
import { play } from './play.js';
import { kindOfSteps, positionOf } from './ranking.js';
import type { Fix, Outcome } from './remedy.js';
import { queueOf } from './stage.js';

const MOST_GROUPS_FILTERED = 200;
/**
 * Preparing the filters for one kind of pod goes over every node. Past this many nodes in all, further kinds get only
 * the cheap filters. That can count too many as admitted, which errs towards more approval.
 */
const MOST_NODES_VISITED = 100_000;

/** The other waiting workloads that a change opens its node to. An approver must know of those that find no room as well. */
function* admittedBy(change: Change, context: PlanContext): Work<Outcome['admits']> {
  const { cluster, origin, replicas } = context;
  const node = cluster.nodes.get(change.target.name)!;
  const [before, changed] = [new Snapshot(cluster), new Snapshot(cluster).apply(change)];
  const own = new Set(replicas.map(({ uid }) => uid));
  const rivals = queueOf(cluster, context).filter(({ uid }) => !uid || !own.has(uid));
  const keys = new Map(yield* pausingMap(rivals, (pod) => [pod, constraintsKey(pod, cluster)] as const));
  const groups = [...groupBy(rivals, (pod) => keys.get(pod)).values()];
  const exact = Math.min(MOST_GROUPS_FILTERED, MOST_NODES_VISITED / cluster.nodes.size);
  const isAdmitted = yield* pausingMap(groups.entries(), ([at, [other]]) =>
    at < exact
      ? changed.fits(other, node) && !before.fits(other, node)
      : changed.mayFit(other, node) && !before.mayFit(other, node),
  );
  const admitted = groups.filter((_group, at) => isAdmitted[at]).flatMap(siblingsIn);
  const subjects = admitted.map(([other]) => subjectOf(cluster, other));
  return uniqueBy(subjects, subjectKey).filter((subject) => subjectKey(subject) !== subjectKey(origin.subject));
}

const MOST_FIXES = 3;
const MOST_COMPARED = 5;
const MOST_FAILURES = 200;
/** A proposal that fails only when it is played counts as many failures, as it costs far more. */
const failedPlayIn = ({ nodes }: Cluster): number => Math.max(10, nodes.size / 50);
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
type Proven = Counted & { outcome: Outcome };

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

/** Thousands of nodes may each have a proposal, so only the most promising are simulated, within one budget of failures. */
export class FixSearch {
  /** The nodes on which a proposal did not get the pod a place, and why. */
  readonly unhelped = new Map<string, Objection>();
  private failures = 0;

  constructor(
    private readonly context: PlanContext,
    private readonly proposals: readonly NodeProposal[],
  ) {}

  /** Best first, each with different steps. */
  *fixes(): Work<Fix[]> {
    // An approval may be of any fix for its node, and not only of the best.
    const [mostCompared, mostKept] = this.context.onlyNode ? [MOST_CHOICES, MOST_CHOICES] : [MOST_COMPARED, MOST_FIXES];
    const winners: (Proven & { group: Counted[] })[] = [];
    for (const group of yield* this.groups()) {
      const best = yield* this.bestOf(group);
      if (best) winners.push({ ...best, group });
      if (winners.length === mostCompared) break;
    }
    const fixes: Fix[] = [];
    for (const { outcome, group, ...proposal } of ranked(winners, BEST_FIRST).slice(0, mostKept)) {
      const saysWhereDataIs = proposal.hazards.some(({ kind }) => kind === 'volume-label');
      const fix = yield* this.toFix(proposal, outcome);
      fixes.push({ ...fix, choices: saysWhereDataIs ? yield* this.choicesAmong(group) : undefined });
    }
    return fixes;
  }

  /** Proposals with the same steps on different nodes, the most promising group and node first. */
  private *groups(): Work<Counted[][]> {
    const { pod, replicas, cluster } = this.context;
    const count = ({ node, steps, hazards }: NodeProposal): Counted => ({
      node,
      steps,
      hazards,
      schedules: Math.min(replicas.length, roomFor(pod, node, cluster)),
    });
    const counted = yield* pausingMap(this.proposals, count, NODES_BETWEEN_PAUSES);
    return [...groupBy(ranked(counted, BEST_FIRST), ({ steps }) => formatSteps(steps)).values()];
  }

  private *toFix({ node, steps, hazards }: NodeProposal, played: Outcome): Work<Fix> {
    const [kind, change] = [kindOfSteps(steps), nodeChange(node, steps)];
    const admits = yield* admittedBy(change, this.context);
    const served = new Set(played.takers.map(subjectKey));
    const isShort = played.schedules < played.waiting && served.size > 0;
    const contested = played.contested || isShort || admits.some((other) => !served.has(subjectKey(other)));
    const outcome = { ...played, admits, contested };
    return { kind, parts: [], change, outcome, hazards, risk: riskOf(hazards), isPatchable: true };
  }

  /** Asks only the filters, which is cheap. */
  private *opensNode({ node, steps }: Pick<NodeProposal, 'node' | 'steps'>): Work<boolean> {
    yield;
    return new Snapshot(this.context.cluster).apply(nodeChange(node, steps)).fits(this.context.pod, node);
  }

  /** Nothing if workloads of other messages would take the room, or if the workload's rollout would stop further on. */
  private *played({ node, steps }: NodeProposal): Work<Outcome | undefined> {
    const outcome = yield* play([{ change: nodeChange(node, steps) }], this.context);
    if ([outcome, ...outcome.alongWith].some(({ schedules }) => schedules > 0) && !outcome.blocked) return outcome;
    const { takers, blocked } = outcome;
    const kind = blocked ? 'rollout-halts' : 'would-not-help';
    this.unhelped.set(node.name, takers.length > 0 ? { kind: 'taken', by: takers } : { kind });
    this.failures += failedPlayIn(this.context.cluster);
    return undefined;
  }

  private *bestOf(group: readonly Counted[]): Work<Proven | undefined> {
    const proven: Proven[] = [];
    for (const proposal of group) {
      if (this.failures >= MOST_FAILURES || proven.length >= MOST_COMPARED) break;
      const isOpened = yield* this.opensNode(proposal);
      if (!isOpened) this.unhelped.set(proposal.node.name, { kind: 'would-not-help' });
      const outcome = isOpened && (yield* this.isSmallest(proposal)) && (yield* this.played(proposal));
      if (!outcome) {
        this.failures++;
        continue;
      }
      const { schedules } = outcome;
      proven.push({ ...proposal, outcome, schedules });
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
      const outcome = (yield* this.opensNode(proposal)) && (yield* this.played(proposal));
      if (outcome) choices.push(yield* this.toFix(proposal, outcome));
    }
    return choices;
  }

  private *isSmallest({ node, steps }: NodeProposal): Work<boolean> {
    if (steps.length === 1) return true;
    const shorter = this.proposals.filter((other) => other.node === node && other.steps.length < steps.length);
    const withoutALabel = steps.flatMap(({ action }, at) =>
      action === 'label-node' ? [{ node, steps: steps.toSpliced(at, 1) }] : [],
    );
    for (const smaller of [...shorter, ...withoutALabel]) if (yield* this.opensNode(smaller)) return false;
    return true;
  }
}
