import type { Resources } from '../cluster/quantity.js';
import { minBy, unique } from '../common/collections.js';
import { amountOf } from '../diagnosis/amounts.js';
import type { ScaleUpForecast } from '../forecast/forecast.js';
import { phrase, type Phrase, type Value } from '../i18n/phrase.js';
import type { Pool } from '../simulation/pools/pool.js';
import { roomToGrow, sharedRoomOf } from '../simulation/pools/room.js';

const NAMES = {
  karpenter: 'Karpenter',
  'cluster-autoscaler': 'cluster-autoscaler',
  autopilot: 'GKE Autopilot',
  fargate: 'Fargate',
};

const growerOf = ({ grower = 'unseen' }: Pool): Value =>
  grower === 'unseen' ? phrase('forecast.scale-up.unseen') : { plain: NAMES[grower] };

const amount = (resource: string, value: bigint): Value =>
  resource === 'nodes' ? phrase('forecast.scale-up.nodes', { count: Number(value) }) : amountOf(resource, value);

/** The verdict on a change that waits for new nodes, and why it is not a plain yes. */
export function scaleUpVerdict(
  { pools, why, mayNotBeNeeded, failures = [], full }: ScaleUpForecast,
  isSoleDoubt = true,
): Phrase[] {
  const nodes = pools.map(({ pool: { name: pool, grower, nodes: present }, count }) => {
    if (pool) return phrase(count > 0 ? 'new-nodes.pool' : 'forecast.scale-up.uncounted', { count, pool });
    const isCopy = count > 0 && grower !== 'autopilot';
    return isCopy
      ? phrase('new-nodes.like', { count, like: present[0]!.name })
      : phrase('forecast.scale-up.made-to-fit');
  });
  const isOneGrower = unique(pools.map(({ pool }) => pool.grower)).length === 1;
  const values = { nodes, grower: isOneGrower ? growerOf(pools[0]!.pool) : phrase('forecast.scale-up.unseen') };
  const doubts = failures.length === 0 && why ? [phrase(`forecast.scale-up.why.${why}`)] : failures;
  const needed = [phrase('forecast.scale-up.needed', values), ...doubts];
  if (full)
    return [
      ...(isSoleDoubt ? [phrase('forecast.verdict.unsure')] : []),
      limitSentence(full.pool, full.pod.spec.requests),
      ...needed,
    ];
  if (!isSoleDoubt) return needed;
  return doubts.length > 0
    ? [phrase('forecast.scale-up.maybe', values), ...doubts]
    : [phrase(`forecast.scale-up.${mayNotBeNeeded ? 'if-needed' : 'sure'}`, values)];
}

/** Names the limit that pods with these requests reach first. */
export function limitSentence({ name: pool = '', limits }: Pool, requests: Resources): Phrase {
  const { resource, limit, used } = minBy(limits, (one) => [
    Number(one.limit - one.used) / Number(requests.get(one.resource) ?? Number(one.resource === 'nodes')) || 0,
  ])!;
  return phrase('forecast.scale-up.pool-limit', { pool, limit: amount(resource, limit), used: amount(resource, used) });
}

export function roomSentence(source: Pool): Phrase {
  const room = [...roomToGrow(source)];
  const values = { pool: source.name ?? '', grower: growerOf(source), room: room.map((one) => amount(...one)) };
  if (!source.name) return phrase('capacity.grow.made-to-fit', values);
  if (source.nodePool?.skipped) return phrase(`capacity.grow.${source.nodePool.skipped.fault.why}`, values);
  if (room.some(([resource, left]) => left === 0n && !resource.includes('/')))
    return phrase('capacity.grow.none', values);
  const shared = sharedRoomOf(source);
  if (shared) return phrase('capacity.grow.maybe-shared', { ...values, least: amount('nodes', BigInt(shared)) });
  return phrase(`capacity.grow.${room.length > 0 ? 'limited' : 'unlimited'}`, values);
}
