import { HOSTNAME } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { unique } from '../common/collections.js';
import type { NodeTemplate } from '../simulation/node-groups.js';
import type { Addition } from '../simulation/node-plan.js';
import { INSTANCE_TYPE, listedIn, onKey } from '../simulation/pools/labels.js';
import type { PoolVerdict, Pool } from '../simulation/pools/pool.js';
import { capacityOn, roomToGrow } from '../simulation/pools/room.js';

export const isWithinLimits = (additions: readonly Addition[]): boolean =>
  unique(additions.map(({ template }) => template.source)).every((pool) => {
    const own = additions.filter(({ template }) => template.source === pool);
    return [...roomToGrow(pool)].every(
      ([resource, room]) =>
        own.reduce((sum, { template, count }) => sum + BigInt(count) * capacityOn(template.node, resource), 0n) <= room,
    );
  });

/** The share of the pools' room that these pods take at the very least, were their nodes cut to fit them. */
export function leastShareOf(pools: readonly Pool[], amountOf: (resource: string) => bigint): number {
  const shares = pools[0]!.limits.map(({ resource }) => {
    const room = pools.reduce((sum, pool) => sum + Number(roomToGrow(pool).get(resource) ?? Infinity), 0);
    return Number(amountOf(resource)) / room || 0;
  });
  return Math.max(0, ...shares);
}

/** A machine is seldom more than twice what its pods request, so a limit that is further off is not in the way. */
export const SAFE_SHARE = 0.5;

export const looksAtZones = ({ spec, claims }: Pod): boolean =>
  claims.length > 0 ||
  spec.podAffinity.length > 0 ||
  [...spec.spread, ...spec.podAntiAffinity].some(({ topologyKey }) => topologyKey !== HOSTNAME);

/** Whether the templates of a pool are all the nodes that it could add for the pod. */
export function isCopied(answer: PoolVerdict, pod: Pod, templates: readonly NodeTemplate[]): boolean {
  const { grower, nodePool } = answer.pool;
  if (templates.length === 0 || (answer.verdict === 'unknown' && /made-to-fit|devices/.test(answer.unknown.why)))
    return false;
  if (!nodePool) return grower === 'cluster-autoscaler' || grower === 'unseen';
  const seen = templates.map(({ node }) => node.labels.get(INSTANCE_TYPE));
  const types = listedIn(onKey(INSTANCE_TYPE, nodePool.requirements));
  return answer.verdict === 'yes' && !looksAtZones(pod) && Boolean(types?.every((type) => seen.includes(type)));
}

export const templatesOf = ({ name, grower }: Pool, templates: readonly NodeTemplate[]): NodeTemplate[] =>
  templates.filter(({ source }) => source.name === name && source.grower === grower);
