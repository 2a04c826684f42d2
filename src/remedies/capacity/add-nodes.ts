import type { Cluster } from '../../cluster/cluster.js';
import { managedPool, zoneOf } from '../../cluster/pools.js';
import { groupBy, unique, type NonEmpty } from '../../common/collections.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Addition } from '../../simulation/node-plan.js';
import { placeholdersIn, script, type Invocation } from '../command.js';
import type { Advice, NewNodes } from '../remedy.js';
import { cloudCommand, type Resizing } from './cloud-commands.js';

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

/** How to grow one pool, where its cloud has a command for that. */
function resizing(
  additions: NonEmpty<Addition>,
  setting: Resizing['setting'],
  cluster: Cluster,
): (Advice & { command: Invocation }) | undefined {
  const { like } = additions[0].template;
  const pool = managedPool(like);
  if (!pool) return undefined;
  const members = [...cluster.nodes.values()].filter((node) => managedPool(node)?.name === pool.name);
  const byZone = groupBy(members, zoneOf);
  const added = additions.reduce((sum, { count }) => sum + count, 0);
  const grown = additions.map(({ template, count }) => (byZone.get(template.zone)?.length ?? 0) + count);
  const perZone = Math.max(...grown, ...Array.from(byZone.values(), ({ length }) => length));
  const total = members.length + added;
  const command = cloudCommand(pool.owner, { pool: pool.name, node: like, setting, total, perZone });
  if (!command) return undefined;
  const values = { pool: pool.name, total, perZone, count: perZone * byZone.size - members.length };
  const ofZones = phrase(pool.owner === 'GKE' ? 'advice.add-nodes.per-zone' : 'advice.add-nodes.any-zone', values);
  return {
    says: byZone.size > 1 ? [ofZones] : [],
    caveats: pool.owner === 'EKS' && setting === 'size' ? [phrase('advice.add-nodes.eks-maximum', values)] : [],
    command,
  };
}

/**
 * Which nodes to add, and how. `setting` is absent where an autoscaler is free to add them itself.
 * The `remarks` are about the number of nodes, so they follow it.
 */
export function adviceOnNewNodes(
  additions: readonly Addition[],
  setting: Resizing['setting'] | undefined,
  cluster: Cluster,
  remarks: readonly Phrase[] = [],
): Advice {
  const addNodes = newNodesOf(additions);
  const pools = setting ? [...groupBy(additions, ({ template }) => template.pool).values()] : [];
  const steps = pools.flatMap((ofPool) => resizing(ofPool, setting!, cluster) ?? []);
  const commands = steps.map(({ command }) => command);
  const unknown = unique(commands.flatMap(placeholdersIn));
  return {
    says: [
      phrase(setting === 'maximum' ? 'advice.add-nodes.maximum' : 'advice.add-nodes', {
        nodes: addNodes.map(newNodesPhrase),
      }),
      ...remarks,
      ...steps.flatMap(({ says }) => says),
      ...(unknown.length > 0 ? [phrase('advice.add-nodes.fill-in', { values: unknown })] : []),
    ],
    caveats: steps.flatMap(({ caveats = [] }) => caveats),
    command: script(commands),
    addNodes,
  };
}
