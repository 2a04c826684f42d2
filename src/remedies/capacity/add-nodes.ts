import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Subject } from '../../cluster/model/workload.js';
import { isAutopilotNode, managedPool, poolNameOf, zoneOf, type ManagedPool } from '../../cluster/pools.js';
import { groupBy, unique } from '../../common/collections.js';
import type { Room } from '../../forecast/forecast.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { nodeCountOf, type Addition } from '../../simulation/node-plan.js';
import { scalingGroupsOf } from '../../simulation/pools/scaling-groups.js';
import { placeholdersIn, script, type Invocation } from '../command.js';
import type { Advice, NewNodes } from '../remedy.js';
import { RESIZE_COMMANDS, type Resizing } from './cloud-commands.js';

export const newNodesOf = (additions: readonly Addition[]): NewNodes[] =>
  additions.map(({ template: { like, pool, zone }, count }) => ({ like: like.name, count, pool, zone }));

/** Such as "1 node to `general` in `eu-west-1b`". */
export const newNodesPhrase = ({ like, count, pool, zone }: NewNodes): Phrase =>
  phrase(`new-nodes.${pool ? 'pool' : 'like'}${zone ? '-in-zone' : ''}`, {
    count,
    like,
    pool: pool ?? '',
    zone: zone ?? '',
  });

export const othersSentences = (workloads: readonly Subject[]): Phrase[] =>
  workloads.length > 0 ? [phrase('advice.add-nodes.others', { workloads, count: workloads.length })] : [];

interface Growth {
  pool: ManagedPool;
  node: Node;
  zones: number;
  /** How many nodes it is to have: in each zone on GKE, and elsewhere in all. */
  count: number;
  /** How many more nodes that allows in all. */
  allows: number;
  /** cluster-autoscaler's, counted in the same way, where its status shows them. */
  limits?: { minimum: number; maximum: number };
}

/** What the plan asks of each managed pool. Autopilot's pools cannot be changed, and Fargate has none. */
function growthsOf(additions: readonly Addition[], cluster: Cluster): Growth[] {
  const pools = Array.from(groupBy(cluster.nodes.values(), poolNameOf), ([name, nodes]) => ({ name, nodes }));
  const scaling = scalingGroupsOf(cluster, pools);
  return pools.flatMap((members) => {
    const own = additions.filter(({ template }) => template.pool === members.name);
    const node = own[0]?.template.like;
    const pool = node && managedPool(node);
    if (!pool || isAutopilotNode(node)) return [];
    const groups = scaling?.byPool.get(members) ?? [];
    const byZone = groupBy(members.nodes, zoneOf);
    const isByZone = pool.owner === 'GKE';
    const ofGroups = (key: 'size' | 'min' | 'max'): number =>
      groups.reduce((all, group) => (isByZone ? Math.max(all, group[key]) : all + group[key]), 0);
    const grown = Array.from(
      byZone,
      ([zone, { length }]) => length + nodeCountOf(own.filter(({ template }) => template.zone === zone)),
    );
    const count = isByZone ? Math.max(...grown) : Math.max(members.nodes.length, ofGroups('size')) + nodeCountOf(own);
    const allows = count * (isByZone ? byZone.size : 1) - members.nodes.length;
    const limits = groups.length > 0 ? { minimum: ofGroups('min'), maximum: ofGroups('max') } : undefined;
    return { pool, node, zones: byZone.size, count, allows, limits };
  });
}

const isOverMaximum = ({ count, limits }: Growth): boolean => count > (limits?.maximum ?? Infinity);

/** Whether cluster-autoscaler's status shows that it may not add these nodes. */
export const exceedsMaximum = (additions: readonly Addition[], cluster: Cluster): boolean =>
  growthsOf(additions, cluster).some(isOverMaximum);

/** How to grow one pool, with a command where its cloud has one. */
function resizing(growth: Growth, setting: Resizing['setting'], cluster: Cluster): Advice & { command?: Invocation } {
  const { pool, node, zones, count, allows, limits } = growth;
  const resize = { pool: pool.name, node, setting, count, minimum: limits?.minimum };
  const command = RESIZE_COMMANDS.get(pool.owner)?.(resize, cluster);
  const isByZone = pool.owner === 'GKE';
  const values = { pool: pool.name, total: count, count: allows };
  const fromTo = { pool: pool.name, from: limits?.maximum ?? 0, to: count };
  return {
    says: [
      ...(limits ? [phrase(isByZone ? 'advice.add-nodes.from-to-per-zone' : 'advice.add-nodes.from-to', fromTo)] : []),
      ...(command && zones > 1
        ? [phrase(isByZone ? 'advice.add-nodes.per-zone' : 'advice.add-nodes.any-zone', values)]
        : []),
    ],
    caveats: pool.owner === 'EKS' && setting === 'size' ? [phrase('advice.add-nodes.eks-maximum', values)] : [],
    command,
  };
}

/**
 * Which nodes to add, and how. `setting` is absent where an autoscaler is free to add them itself, and its
 * status has the last word. The `remarks` are about the number of nodes, so they follow it.
 */
export function adviceOnNewNodes(
  { additions, others }: Room,
  setting: Resizing['setting'] | undefined,
  cluster: Cluster,
  remarks: readonly Phrase[] = [],
): Advice {
  const addNodes = newNodesOf(additions);
  const growths = growthsOf(additions, cluster);
  const steps = growths.flatMap((growth) => {
    // A command for a pool that is within its maximum would lower it.
    const toSet = growth.limits ? isOverMaximum(growth) && 'maximum' : setting;
    return toSet ? resizing(growth, toSet, cluster) : [];
  });
  const isAtMaximum = growths.some(isOverMaximum) || (setting === 'maximum' && !growths.some(({ limits }) => limits));
  const commands = steps.flatMap(({ command }) => command ?? []);
  const unknown = unique(commands.flatMap(placeholdersIn));
  return {
    says: [
      phrase(isAtMaximum ? 'advice.add-nodes.maximum' : 'advice.add-nodes', {
        nodes: addNodes.map(newNodesPhrase),
      }),
      ...othersSentences(others),
      ...remarks,
      ...steps.flatMap(({ says }) => says),
      ...(unknown.length > 0 ? [phrase('advice.add-nodes.fill-in', { values: unknown })] : []),
    ],
    caveats: steps.flatMap(({ caveats = [] }) => caveats),
    command: script(commands),
    addNodes,
  };
}
