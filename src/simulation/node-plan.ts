import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { isGpu } from '../cluster/quantity.js';
import { isOnePerNode } from '../cluster/workload-traits.js';
import { groupBy, minBy, sortBy, unique, uniqueBy, type SortKey } from '../common/collections.js';
import { mapEach, pausingMap, spend, type Work } from '../common/work.js';
import type { Blocker } from '../scheduler/blocker.js';
import { constraintsKey } from '../scheduler/constraints-key.js';
import { selectsNode } from '../scheduler/filters/node-affinity.js';
import { copiesThatFit } from './fit.js';
import { addNodeFrom, nodeGroupsOf, roomOn, type NodeTemplate } from './node-groups.js';
import { passingKey } from './node-search.js';
import { poolsOf } from './pools/pools.js';
import { copyOf, imaginedFor } from './pools/templates.js';
import { Snapshot } from './snapshot.js';

/** The groups that are tried, the largest first. Nodes that have no pool's name can each be a group. */
const MOST_GROUPS = 40;

export interface Addition {
  template: NodeTemplate;
  count: number;
}

interface NodePlan {
  additions: Addition[];
  /** How many of the pods have a node once these are added. */
  schedules: number;
  /** How many do, with those that are ahead of them. */
  placed: number;
}

export const nodeCountOf = (additions: readonly Addition[]): number =>
  additions.reduce((sum, { count }) => sum + count, 0);

/** Sums the counts of each template, and rounds shares of a node up. */
export const byTemplate = (additions: readonly Addition[]): Addition[] =>
  [...groupBy(additions, ({ template }) => template)].map(([template, shares]) => ({
    template,
    count: Math.ceil(nodeCountOf(shares) - 1e-9),
  }));

export { roomOn };

const copiesOn = (template: NodeTemplate, pod: Pod): number => copiesThatFit(pod, (name) => roomOn(template, name));

/** Placing the other pods may clear these. */
const mayPass = (blocker: Blocker | undefined): boolean => !blocker || passingKey(blocker) !== undefined;

const hasUnwantedDevices = ({ node }: NodeTemplate, { spec }: Pod): boolean =>
  [...node.allocatable].some(([resource, amount]) => isGpu(resource) && amount && !spec.requests.has(resource));

const preference = (template: NodeTemplate, alike: readonly Pod[]): SortKey[] => [
  -(template.source.nodePool?.weight ?? 0),
  hasUnwantedDevices(template, alike[0]!),
  template.nodes.length === 0,
  Math.ceil(alike.length / copiesOn(template, alike[0]!)),
  template.node.allocatable.get('cpu') ?? 0n,
  // Between zones, the one with the fewest nodes.
  template.nodes.length,
  template.like.name,
];

/** The scheduler takes the most important pods first, and then the oldest. One that is yet to be made comes last. */
const queuePlaceOf = ({ spec, isImagined, createdAt }: Pod): number[] => [
  -spec.priority,
  isImagined ? Number.MAX_SAFE_INTEGER : createdAt,
];

/** The new nodes that the pods' selectors would take. */
export function* templatesFor(pods: readonly Pod[], cluster: Cluster): Work<NodeTemplate[]> {
  const kinds = uniqueBy(pods, ({ spec }) => spec);
  const pools = poolsOf(cluster);
  const groups = pools.flatMap((source) => nodeGroupsOf(source.nodes).map((group) => ({ source, group })));
  const templates: NodeTemplate[] = [];
  for (const { source, group } of sortBy(groups, (one) => [-one.group.nodes.length])) {
    spend(group.nodes.length);
    const isSelected = kinds.some(({ spec }) => group.nodes.some((node) => selectsNode(spec, node)));
    const template = isSelected && copyOf(group, source, cluster);
    if (template && templates.push(template) === MOST_GROUPS) break;
    yield;
  }
  for (const pod of kinds.slice(0, MOST_GROUPS))
    for (const pool of pools.filter(({ nodePool }) => nodePool)) {
      if (templates.length < 2 * MOST_GROUPS) templates.push(...imaginedFor(pod, pool, templates, cluster));
      yield;
    }
  return templates;
}

/** The least number up to `enough` for which `holds` is true. It looks near `enough` first, since estimates are close. */
function* least(enough: number, holds: (count: number) => Work<boolean>): Work<number> {
  let [low, high] = [0, enough];
  for (let step = 1; low < high; step *= 2) {
    const next = Math.max(high - step, (low + high) >> 1);
    if (yield* holds(next)) high = next;
    else low = next + 1;
  }
  return high;
}

/** Finds new nodes for some waiting pods, such that with one fewer in any group a pod stays behind. */
class NodePlanner {
  /** The best group in each zone for each kind of pod, the best first. */
  private readonly useful: Addition[] = [];
  /** The existing nodes that a pod may yet go to. */
  private readonly open = new Set<Node>();
  private readonly pods: Pod[] = [];
  /** The other pods that would take room on the same nodes first. */
  private readonly ahead: Pod[] = [];
  private orders: Pod[][] = [];

  constructor(private readonly cluster: Cluster) {}

  *prepare(waiting: readonly Pod[], ahead: readonly Pod[], templates: readonly NodeTemplate[]): Work {
    const { cluster } = this;
    const probe = new Snapshot(cluster);
    const probes = templates.map((template) => ({ template, node: addNodeFrom(template, probe) }));
    for (const ofSpec of groupBy(waiting, ({ spec }) => spec).values()) {
      for (const alike of groupBy(ofSpec, (pod) => constraintsKey(pod, cluster)).values()) {
        yield;
        const blockerOn = probe.blockerFinder(alike[0]);
        const suitable = probes
          .filter(({ template, node }) => copiesOn(template, alike[0]) > 0 && mayPass(blockerOn(node)))
          .map(({ template }) => template);
        const ranked = sortBy(suitable, (template) => preference(template, ofSpec));
        for (const template of uniqueBy(ranked, ({ zone }) => zone))
          this.useful.push({ template, count: alike.length / copiesOn(template, alike[0]) });
        if (suitable.length > 0) this.pods.push(...alike);
        if (suitable.length > 0 && alike[0] === ofSpec[0])
          for (const node of cluster.nodes.values()) if (mayPass(blockerOn(node))) this.open.add(node);
      }
    }
    const wanted = probes.filter(({ template }) => this.useful.some((one) => one.template === template));
    for (const pod of sortBy(ahead, queuePlaceOf)) {
      if (wanted.some(({ node }) => probe.mayFit(pod, node))) this.ahead.push(pod);
      yield;
    }
    // The scheduler takes pods as they come, and small ones first can leave no node with room for a large one.
    const smallFirst = sortBy(this.pods, ({ spec }) => ['cpu', 'memory'].map((name) => spec.requests.get(name) ?? 0n));
    this.orders =
      unique(this.pods.map(({ spec }) => spec)).length > 1 ? [smallFirst, smallFirst.toReversed()] : [smallFirst];
  }

  *plan(): Work<Addition[] | undefined> {
    const estimates = byTemplate(this.useful);
    if (estimates.length === 0) return undefined;
    let plan = yield* this.tried(estimates.slice(0, 1));
    // Each group's estimate is for all of its pods, so an even share of it is tried first.
    const zones = unique(estimates.map(({ template }) => template.zone)).length;
    for (let share = 1 / zones, { placed } = plan; plan.schedules < this.pods.length; share *= 2) {
      const larger = yield* this.tried(
        estimates.map(({ template, count }) => ({ template, count: Math.ceil(count * share) })),
      );
      // The pods ahead may spread out, so that each spoils a node of its own.
      const hasSpare = nodeCountOf(larger.additions) > larger.placed - larger.schedules;
      if (larger.placed <= placed && share > 1 && hasSpare) break;
      placed = Math.max(placed, larger.placed);
      plan = minBy([plan, larger], ({ schedules }) => [-schedules])!;
    }
    const additions = yield* this.shrunk(plan);
    if (additions.length === 0) return undefined;
    // One pool and zone is one command.
    const together = additions.length > 1 && (yield* this.tried([{ ...additions[0]!, count: nodeCountOf(additions) }]));
    return together && together.schedules >= plan.schedules ? yield* this.shrunk(together) : additions;
  }

  /** Takes away every node that it can do without, from the least preferred group first. */
  private *shrunk({ additions: enough, schedules }: NodePlan): Work<Addition[]> {
    let additions = enough;
    for (let at = additions.length - 1; at >= 0; at--) {
      const { template, count } = additions[at]!;
      const withCount = (fewer: number): Addition[] => additions.with(at, { template, count: fewer });
      additions = withCount(yield* least(count, (fewer) => this.places(schedules, withCount(fewer))));
    }
    return additions.filter(({ count }) => count > 0);
  }

  private *places(count: number, additions: Addition[]): Work<boolean> {
    return (yield* this.tried(additions)).schedules >= count;
  }

  private *tried(additions: Addition[]): Work<NodePlan> {
    if (nodeCountOf(additions) + this.open.size === 0) return { additions, schedules: 0, placed: 0 };
    const plans = yield* mapEach(this.orders, (pods) => this.packed(pods, additions));
    return minBy(plans, ({ schedules }) => [schedules])!;
  }

  private *packed(pods: readonly Pod[], additions: Addition[]): Work<NodePlan> {
    const snapshot = new Snapshot(this.cluster);
    const added = yield* putNewNodes(additions, snapshot);
    const ahead = yield* snapshot.placeAll(this.ahead, added);
    const schedules = pods.length - (yield* snapshot.leftOver(pods, [...added, ...this.open])).length;
    return { additions, schedules, placed: schedules + ahead.length };
  }
}

export const putNewNodes = (additions: readonly Addition[], snapshot: Snapshot): Work<Node[]> =>
  pausingMap(
    additions.flatMap(({ template, count }) => Array.from({ length: count }, () => template)),
    (template) => addNodeFrom(template, snapshot),
  );

/** A DaemonSet's pod belongs to its node, and what devices a new node would publish cannot be known. */
export const mayUseNewNode = ({ owner, spec }: Pod): boolean => !isOnePerNode(owner) && !spec.source.claimsDevices;

/**
 * The fewest nodes like those that exist that hold the most of these pods, once those `ahead` have had their turn.
 * Nothing if no number helps. It only packs pods, so it is a proposal for a forecast to play.
 */
export function* planNodes(
  waiting: readonly Pod[],
  ahead: readonly Pod[],
  cluster: Cluster,
  templates: readonly NodeTemplate[],
): Work<Addition[] | undefined> {
  const planner = new NodePlanner(cluster);
  yield* planner.prepare(waiting.filter(mayUseNewNode), ahead.filter(mayUseNewNode), templates);
  return yield* planner.plan();
}
