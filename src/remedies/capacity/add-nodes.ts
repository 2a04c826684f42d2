import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Subject } from '../../cluster/model/workload.js';
import { managedPool, zoneOf } from '../../cluster/pools.js';
import { groupBy, unique, type NonEmpty } from '../../common/collections.js';
import type { Room } from '../../forecast/forecast.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Addition } from '../../simulation/node-plan.js';
import { placeholdersIn, script, type Invocation } from '../command.js';
import type { Advice, NewNodes } from '../remedy.js';

/** These stand for values that only the cloud knows. */
const CLUSTER = { placeholder: 'YOUR_CLUSTER' };
const LOCATION = { placeholder: 'YOUR_LOCATION' };
const MINIMUM = { placeholder: 'YOUR_MINIMUM' };
const RESOURCE_GROUP = { placeholder: 'YOUR_RESOURCE_GROUP' };

interface Resizing {
  pool: string;
  /** One of its nodes. */
  node: Node;
  /** What is to be set: how many nodes the pool has, or how many an autoscaler may give it. */
  setting: 'size' | 'maximum';
  total: number;
  /** The most that any one zone is to have. */
  perZone: number;
}

function eks({ pool, node: { labels }, setting, total }: Resizing): Invocation {
  const region = labels.get('topology.kubernetes.io/region');
  const where = region ? ['--region', region] : [];
  const which = ['--cluster-name', labels.get('alpha.eksctl.io/cluster-name') ?? CLUSTER, '--nodegroup-name', pool];
  const config = `${setting === 'size' ? 'desiredSize' : 'maxSize'}=${total}`;
  return { program: 'aws', args: ['eks', 'update-nodegroup-config', ...where, ...which, '--scaling-config', config] };
}

/** GKE counts both settings for each zone. */
function gke({ pool, setting, perZone }: Resizing): Invocation {
  const which = [CLUSTER, '--location', LOCATION, '--node-pool', pool];
  const resize = ['resize', ...which, '--num-nodes', String(perZone)];
  const update = ['update', ...which, '--enable-autoscaling', '--min-nodes', MINIMUM, '--max-nodes', String(perZone)];
  return { program: 'gcloud', args: ['container', 'clusters', ...(setting === 'size' ? resize : update)] };
}

function aks({ pool, setting, total }: Resizing): Invocation {
  const which = ['--resource-group', RESOURCE_GROUP, '--cluster-name', CLUSTER, '--name', pool];
  const limits = ['--update-cluster-autoscaler', '--min-count', MINIMUM, '--max-count', String(total)];
  const action =
    setting === 'size' ? ['scale', ...which, '--node-count', String(total)] : ['update', ...which, ...limits];
  return { program: 'az', args: ['aks', 'nodepool', ...action] };
}

const BY_CLOUD = new Map([
  ['EKS', eks],
  ['GKE', gke],
  ['AKS', aks],
]);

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
  const command = BY_CLOUD.get(pool.owner)?.({ pool: pool.name, node: like, setting, total, perZone });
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
  { additions, others }: Room,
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
