import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { managedPool } from '../cluster/pools.js';
import { nodesIn } from '../cluster/runbook-change.js';
import { subjectsOf } from '../cluster/subjects.js';
import { memoized, minBy, uniqueBy } from '../common/collections.js';
import type { Work } from '../common/work.js';
import type { NodeTemplate } from '../simulation/node-groups.js';
import { byTemplate, nodeCountOf, planNodes, putNewNodes, type Addition } from '../simulation/node-plan.js';
import type { Baseline } from './baseline.js';
import { troublesIn, unplacedIn, type Room } from './forecast.js';
import { ordersFor, type Order } from './order.js';
import { Run } from './run.js';
import type { RunningChange } from './simulate.js';

/**
 * GKE has one size, or one maximum, for all of a pool's zones, so nodes that are heaped in one zone are paid for in each.
 * This spreads them over the zones as far as the plan then still `holds`.
 */
function* withEvenZones(
  planned: Addition[],
  templates: readonly NodeTemplate[],
  cluster: Cluster,
  holds: (additions: Addition[]) => Work<boolean>,
): Work<Addition[]> {
  let additions = planned;
  for (const { template: first } of uniqueBy(planned, ({ template }) => template.pool)) {
    if (managedPool(first.like)?.owner !== 'GKE') continue;
    const isOwn = ({ pool }: NodeTemplate): boolean => pool === first.pool;
    const sizeOf = memoized(({ pool = '', zone }: NodeTemplate) => nodesIn(cluster, { pool, zone }).length);
    const own = additions.filter(({ template }) => isOwn(template));
    const others = additions.filter(({ template }) => !isOwn(template));
    const zones = uniqueBy(templates.filter(isOwn), ({ zone }) => zone);
    const spread = (total: number): Addition[] => {
      const shares = zones.map((template) => ({ template, count: 0, size: sizeOf(template) }));
      for (let left = total; left > 0; left--) minBy(shares, ({ size, count }) => [size + count])!.count++;
      return [...others, ...shares.flatMap(({ template, count }) => (count > 0 ? { template, count } : []))];
    };
    const largest = Math.max(...own.map(({ template, count }) => sizeOf(template) + count));
    // With more nodes than `high`, some zone would be as large as it is in the plan.
    let low = nodeCountOf(own);
    let high = zones.reduce((sum, zone) => sum + Math.max(0, largest - 1 - sizeOf(zone)), 0);
    for (let total = low; low <= high; total = (low + high) >> 1) {
      if (yield* holds(spread(total))) [additions, high] = [spread(total), total - 1];
      else low = total + 1;
    }
  }
  return additions;
}

/** A rollout shows only its next few pods, so nodes are added in steps. */
const MOST_STEPS = 25;

/** Something that can be played again, from its start. */
export interface Playable<Change extends RunningChange = RunningChange> {
  baseline: Baseline;
  start: (run: Run) => Change;
}

const lowestPriorityOf = (pods: readonly Pod[]): number =>
  minBy(pods, ({ spec }) => [spec.priority])?.spec.priority ?? Infinity;

/** The other pods that still wait, and that the scheduler may take before the last of these. */
function aheadOf(pods: readonly Pod[], run: Run): Pod[] {
  const own = new Set(pods.map(keyOf));
  const others = run.waitingPods().filter((pod) => !own.has(keyOf(pod)));
  const lowest = lowestPriorityOf(pods);
  return others.filter(({ spec }) => spec.priority >= lowest);
}

/** Adds nodes to a run that is stuck, until it is not or no node helps. */
function* growUntilDone(change: RunningChange, templates: readonly NodeTemplate[]): Work<Addition[]> {
  const { run } = change;
  const added: Addition[] = [];
  for (let step = 0; step < MOST_STEPS; step++) {
    const workloads = change.workloads();
    const waiting = unplacedIn(workloads);
    const plan =
      waiting.length > 0 && (yield* planNodes(waiting, aheadOf(waiting, run), run.snapshot.cluster, templates));
    if (!plan) break;
    // Once a rollout moves, its old pods give up room, so one node may be all that it needs.
    const isRolling = troublesIn(workloads).some((trouble) => trouble.kind === 'unplaced' && trouble.oldPods > 0);
    const next = isRolling && step < MOST_STEPS / 2 ? [{ ...plan[0]!, count: 1 }] : plan;
    const nodes = yield* putNewNodes(next, run.snapshot);
    const podsThere = (): number =>
      nodes.reduce((sum, { name }) => sum + run.snapshot.cluster.pods.on(name).pods.size, 0);
    const daemons = podsThere();
    run.putNodes(nodes);
    yield* change.advance();
    if (next === plan && podsThere() === daemons) break;
    added.push(...next);
  }
  return added;
}

/** A pod below the `lowest` priority of the change's own gets only what they leave, so no node is for its sake. */
function othersOn(nodes: readonly Node[], change: RunningChange, lowest: number): Subject[] {
  const { run } = change;
  const names = new Set<string | undefined>(nodes.map(({ name }) => name));
  const own = new Set(change.workloads().map(({ subject }) => subjectKey(subject)));
  const placed = run.baseline.rivals.filter(
    (pod) => pod.spec.priority >= lowest && names.has(run.replicaOf(pod).pod.nodeName),
  );
  return subjectsOf(run.baseline.cluster, placed).filter((subject) => !own.has(subjectKey(subject)));
}

/**
 * Finds the nodes to add beforehand so that a change goes through in several orders, with every waiting pod
 * competing for them. `pods` is how many it makes or moves. Nothing if no number of them helps.
 */
export function* roomFor(
  { baseline, start }: Playable,
  pods: number,
  templates: readonly NodeTemplate[],
): Work<Room | undefined> {
  const orders = (): Order[] => ordersFor(pods, baseline.cluster.nodes.size);
  function* playWith(additions: Addition[], order: Order): Work<{ nodes: Node[]; change: RunningChange }> {
    const run = yield* Run.begin(baseline, order);
    const nodes = yield* putNewNodes(additions, run.snapshot);
    run.putNodes(nodes);
    const change = start(run);
    yield* change.advance();
    return { nodes, change };
  }
  function* holds(additions: Addition[]): Work<boolean> {
    for (const order of orders())
      if (troublesIn((yield* playWith(additions, order)).change.workloads()).length > 0) return false;
    return true;
  }
  let room: Room = { additions: [], isEnough: true, others: [] };
  let lowest = Infinity;
  // Nodes that were added once a run had stopped may fill otherwise when they are there from its start.
  for (let round = 0, hasGrown = templates.length > 0; hasGrown && round < MOST_STEPS; round++) {
    hasGrown = false;
    room = { ...room, isEnough: true, others: [] };
    for (const order of orders()) {
      const { nodes, change } = yield* playWith(room.additions, order);
      lowest = Math.min(lowest, lowestPriorityOf(unplacedIn(change.workloads())));
      const more = yield* growUntilDone(change, templates);
      hasGrown = more.length > 0;
      room = {
        additions: byTemplate([...room.additions, ...more]),
        isEnough: room.isEnough && troublesIn(change.workloads()).length === 0,
        others: uniqueBy([...room.others, ...othersOn(nodes, change, lowest)], subjectKey),
      };
      if (hasGrown) break;
    }
  }
  if (room.isEnough) room.additions = yield* withEvenZones(room.additions, templates, baseline.cluster, holds);
  return room.additions.length > 0 ? room : undefined;
}
