import { subjectKey } from '../cluster/model/workload.js';
import { groupBy, minBy, uniqueBy } from '../common/collections.js';
import { mapEach, type Work } from '../common/work.js';
import { Order } from '../forecast/order.js';
import { Run } from '../forecast/run.js';
import type { WorkloadContext } from './context.js';
import type { Outcome, Share } from './remedy.js';
import { refusedBeside, Rehearsal } from './rehearsal.js';
import { needsAnyOrder, stageFor, type RemedyStep } from './stage.js';

/** A plan plays several remedies, so each gets fewer orders than a forecast. A long rollout evens out its own luck. */
function ordersForRemedy(pods: number, nodes: number, queue: Order['queue']): Order[] {
  const count = pods > 500 ? 1 : Math.min(8, Math.max(2, Math.floor(4_000 / (pods * nodes))));
  return Array.from({ length: count }, (_none, number) => new Order(number, queue));
}

const worstShare = (shares: readonly Share[]): Share => minBy(shares, ({ placed, schedules }) => [placed, schedules])!;

/**
 * Plays a remedy through: each step is taken in turn, controllers make and stop pods, and every waiting pod competes in
 * the scheduler's order. Where the result depends on the scheduler's choice of node or on timing, it is the worst.
 */
export function* play(steps: readonly RemedyStep[], context: WorkloadContext): Work<Outcome> {
  const { cluster, workload, replicas } = context;
  const stage = yield* stageFor(steps, context);
  const queue = needsAnyOrder(steps, context) ? 'any' : 'by-age';
  const orders = ordersForRemedy(Math.max(1, workload?.desired ?? 0, replicas.length), cluster.nodes.size, queue);
  const refused = refusedBeside(context);
  const outcomes = yield* mapEach(orders, function* (order) {
    return yield* new Rehearsal(stage, yield* Run.begin(stage.baseline, order), context).outcome(refused);
  });
  const all = <Field extends 'takers' | 'strands' | 'dips' | 'alongWith'>(field: Field): Outcome[Field][number][] =>
    outcomes.flatMap<Outcome[Field][number]>((outcome) => outcome[field]);
  const dips = groupBy(all('dips'), ({ subject }) => subjectKey(subject));
  const others = groupBy(all('alongWith'), ({ subject }) => subjectKey(subject));
  const serving = outcomes.flatMap(({ leastServing }) => leastServing ?? []);
  return {
    ...outcomes[0]!,
    ...worstShare(outcomes),
    alongWith: Array.from(others.values(), (shares) => ({ ...shares[0], ...worstShare(shares) })),
    takers: uniqueBy(all('takers'), subjectKey),
    contested: outcomes.some(({ contested }) => contested),
    unsureScheduler: context.unsureScheduler,
    strands: uniqueBy(all('strands'), subjectKey),
    dips: Array.from(dips.values(), (alike) => minBy(alike, ({ to }) => [to])!),
    leastServing: serving.length > 0 ? Math.min(...serving) : undefined,
    restarts: Math.max(...outcomes.map(({ restarts }) => restarts)),
    blocked: minBy(
      outcomes.flatMap(({ blocked }) => (blocked ? [blocked] : [])),
      ({ length }) => [-length],
    ),
  };
}
