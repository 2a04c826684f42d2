import type { Change } from './change.js';
import type { Cluster } from './cluster.js';
import type { Node } from './model/node.js';
import { poolNameOf, zoneOf } from './pools.js';

/** The nodes that a runbook is asked to add to one pool in one zone, which has `from` of them now. */
export interface Growth {
  pool: string;
  zone?: string;
  from: number;
  count: number;
}

export const nodesIn = ({ nodes }: Cluster, { pool, zone }: Pick<Growth, 'pool' | 'zone'>): Node[] =>
  [...nodes.values()].filter((node) => poolNameOf(node) === pool && zoneOf(node) === zone);

/** It holds the sizes before and after, so that an approval lapses once a pool has grown or shrunk. */
export const runbookChange = (name: string, growths: readonly Growth[]): Change => ({
  target: { kind: 'Runbook', namespace: '', name },
  edits: growths.map(({ pool, zone = '', from, count }) => ({
    path: ['nodes', pool, zone],
    before: from,
    after: from + count,
  })),
});

export const growthsOf = ({ edits }: Change): Growth[] =>
  edits.map(({ path: [, pool = '', zone], before, after }) => ({
    pool,
    zone: zone || undefined,
    from: Number(before),
    count: Number(after) - Number(before),
  }));

/** The uids of the nodes that the change's pools have now. */
export const poolUids = (cluster: Cluster, change: Change): string[] =>
  growthsOf(change)
    .flatMap((growth) => nodesIn(cluster, growth).map(({ uid }) => uid))
    .sort();
