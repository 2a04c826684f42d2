import type { Work } from '../../common/work.js';
import { coversAll, type Arrival } from '../../diagnosis/scale-up/arrival.js';
import { phrase } from '../../i18n/phrase.js';
import { planNodes, templatesFor } from '../../simulation/node-plan.js';
import { Snapshot } from '../../simulation/snapshot.js';
import { growPools, podsAlongWith } from '../capacity/grow-pools.js';
import type { PlanContext, WorkloadContext } from '../context.js';
import { suggest, type Proposal } from '../remedy.js';
import { adviceOnClaims } from './storage.js';

const waitFor = ({ nodes, dueAt }: Arrival): Proposal =>
  suggest('wait', phrase('advice.arrival', { count: nodes.length, due: { time: dueAt } }));

/** For a workload that the starting nodes will take. Waiting is no remedy if they leave others in its message behind. */
export function* waitForStartingNodes(context: WorkloadContext): Work<Proposal[]> {
  const { arrival, pod } = context.diagnosis;
  if (!arrival || !coversAll(arrival)) return [];
  const { cluster, starting } = arrival;
  const others = pod?.nodeName ? [] : podsAlongWith({ ...context, cluster });
  const leftBehind = yield* new Snapshot(cluster).leftOver(others, starting);
  return leftBehind.length > 0 ? [] : [{ ...waitFor(arrival), isFinal: true }, ...adviceOnClaims(context)];
}

/** The nodes to add for the other workloads of a message, where the starting ones are enough only for this one. */
export function* nodesForThoseLeftBehind(present: PlanContext): Work<Proposal[]> {
  const { arrival } = present.diagnosis;
  if (!arrival || !coversAll(arrival)) return [];
  const context = { ...present, cluster: arrival.cluster };
  const others = podsAlongWith(context);
  const plan = yield* planNodes(others, context.cluster, yield* templatesFor(others, context.cluster));
  const proposal = (plan && growPools(plan, others.length, context)) ?? waitFor(arrival);
  return [{ ...proposal, isFinal: true }];
}
