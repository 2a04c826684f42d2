import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { getOrCreate, unique, uniqueBy } from '../common/collections.js';
import type { Work } from '../common/work.js';
import type { NodeTemplate } from '../simulation/node-groups.js';
import type { Addition } from '../simulation/node-plan.js';
import { fullPoolFor, poolVerdictsFor } from '../simulation/pools/answer.js';
import type { PoolVerdict, Pool } from '../simulation/pools/pool.js';
import { poolsOf } from '../simulation/pools/pools.js';
import { zonesHaveRoom } from '../simulation/pools/room.js';
import { BestCase, type OpenPools } from './best-case.js';
import { troublesIn, unplacedIn, type Room, type ScaleUpForecast, type WorkloadForecast } from './forecast.js';
import { roomFor, type Playable } from './growth.js';
import { ordersFor } from './order.js';
import { isWithinLimits, templatesOf } from './pool-limits.js';
import { Run } from './run.js';

export function scaleUpForecastOf(
  answers: readonly PoolVerdict[],
  additions: readonly Addition[],
  why?: ScaleUpForecast['why'],
): ScaleUpForecast {
  const [doubt] = answers.flatMap((answer) => (answer.verdict === 'unknown' ? answer.unknown : []));
  const unknown = doubt?.why === 'size' && doubt.resource.includes('/') ? 'devices' : doubt?.why;
  const addedTo = (pool: Pool): Node[] =>
    additions.flatMap(({ template, count }) =>
      templatesOf(pool, [template]).flatMap(({ node }) => Array<Node>(count).fill(node)),
    );
  const pools = unique(answers.map(({ pool }) => pool)).map((pool) => ({ pool, count: addedTo(pool).length }));
  const hasRoom = pools.every(({ pool }) => zonesHaveRoom(pool, addedTo(pool)));
  return { pools, why: unknown ?? why ?? (hasRoom ? undefined : 'near-limit') };
}

/** Either `scaleUp` lets the change go through, or `workloads` is how far it gets at best. */
export interface GrowthForecast {
  scaleUp?: ScaleUpForecast;
  room?: Room;
  workloads?: WorkloadForecast[];
}

/** What the pools would do by themselves for a change that leaves pods `waiting`. */
export function* growthFor(
  playable: Playable,
  waiting: readonly Pod[],
  pods: number,
  templates: readonly NodeTemplate[],
  mayAdd: (place: { zone?: string }) => boolean,
): Work<GrowthForecast> {
  const { baseline, start } = playable;
  const pools = waiting.length > 0 ? poolsOf(baseline.cluster).filter(({ grower }) => grower) : [];
  const known = new Map<object, PoolVerdict[]>();
  const kindOf = (pod: Pod): object => (pod.claims.length > 0 ? pod : pod.spec);
  const open: OpenPools = (pod) =>
    getOrCreate(known, kindOf(pod), () => poolVerdictsFor(pod, baseline.cluster, pools)).filter(
      ({ verdict }) => verdict !== 'no',
    );
  const byKind: PoolVerdict[][] = [];
  for (const pod of uniqueBy(waiting, kindOf)) yield void byKind.push(open(pod));
  if (byKind.flat().length === 0) return {};
  const meant = byKind.flatMap((answers) => answers.slice(0, 1));
  const offered = unique(meant.flatMap(({ pool }) => templatesOf(pool, templates))).filter(mayAdd);
  const room = yield* roomFor(playable, pods, offered);
  if (room?.isEnough && isWithinLimits(room.additions)) {
    const grown = room.additions.map(({ template }) => template);
    const answers = meant.filter(({ pool }) => templatesOf(pool, grown).length > 0);
    return { room, scaleUp: scaleUpForecastOf(answers, room.additions) };
  }
  let workloads: WorkloadForecast[] | undefined;
  for (const order of ordersFor(pods, baseline.cluster.nodes.size)) {
    const best = new BestCase(start(yield* Run.begin(baseline, order)), open, templates, mayAdd);
    const played = yield* best.play();
    if (troublesIn(played).length === 0) {
      const why = best.why ?? (room?.isEnough ? 'near-limit' : undefined);
      const scaleUp = scaleUpForecastOf(best.used.size > 0 ? [...best.used.values()] : meant, [], why);
      const pool = scaleUp.why === 'empty-group' ? fullPoolFor(waiting[0]!, baseline.cluster, pools) : undefined;
      return { scaleUp: { ...scaleUp, full: pool && { pool, pod: waiting[0]! } } };
    }
    workloads ??= played.map((one) => ({ ...one, limitedBy: best.exhausted.get(unplacedIn([one])[0]!) }));
  }
  return { room: room?.isEnough ? room : undefined, workloads };
}
