import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Invocation, Word } from '../command.js';

/** These stand for values that only the cloud knows. */
const CLUSTER = { placeholder: 'YOUR_CLUSTER' };
const LOCATION = { placeholder: 'YOUR_LOCATION' };
const MINIMUM = { placeholder: 'YOUR_MINIMUM' };
const RESOURCE_GROUP = { placeholder: 'YOUR_RESOURCE_GROUP' };
const REGION = 'topology.kubernetes.io/region';

export interface Resizing {
  pool: string;
  /** One of its nodes. */
  node: Node;
  /** What is to be set: how many nodes the pool has, or how many an autoscaler may give it. */
  setting: 'size' | 'maximum';
  /** GKE counts this and the minimum for each zone. */
  count: number;
  minimum?: number;
}

const flag = (name: string, value: string | undefined): Word[] => (value ? [name, value] : []);

function eks({ pool, node: { labels, providerId = '' }, setting, count }: Resizing, { nodes }: Cluster): Invocation {
  const region = labels.get(REGION) ?? /^aws:\/\/\/([a-z-]+-\d+)/.exec(providerId)?.[1];
  const name = [...nodes.values()].map((one) => one.labels.get('alpha.eksctl.io/cluster-name')).find(Boolean);
  const which = [...flag('--region', region), '--cluster-name', name ?? CLUSTER, '--nodegroup-name', pool];
  const config = `${setting === 'size' ? 'desiredSize' : 'maxSize'}=${count}`;
  return { program: 'aws', args: ['eks', 'update-nodegroup-config', ...which, '--scaling-config', config] };
}

/** A node is named `gke-CLUSTER-POOL-HASH-ID`. GKE cuts long names short there, so only a short one is surely whole. */
function gkeClusterOf({ name }: Node, pool: string): Word {
  const both = /^gke-(.{1,29})-[\da-f]{8}-\w{4}$/.exec(name)?.[1];
  const cluster = both?.endsWith(`-${pool}`) && both.slice(0, -pool.length - 1);
  return cluster && cluster.length < 15 ? cluster : CLUSTER;
}

/** The location is the control plane's zone or region, and the nodes' zones do not show which. */
function gke({ pool, node, setting, count, minimum }: Resizing): Invocation {
  const cluster = gkeClusterOf(node, pool);
  const where = [...flag('--project', /^gce:\/\/([^/]+)/.exec(node.providerId ?? '')?.[1]), '--location', LOCATION];
  const limits = ['--enable-autoscaling', '--min-nodes', minimum?.toString() ?? MINIMUM, '--max-nodes', String(count)];
  const action =
    setting === 'size'
      ? ['clusters', 'resize', cluster, ...where, '--node-pool', pool, '--num-nodes', String(count)]
      : ['node-pools', 'update', pool, '--cluster', cluster, ...where, ...limits];
  return { program: 'gcloud', args: ['container', ...action] };
}

/** The nodes' own resource group is `MC_GROUP_CLUSTER_REGION` by default. With more underscores it has two readings. */
function aks({ pool, node: { labels, providerId = '' }, setting, count, minimum }: Resizing): Invocation {
  const [, subscription, ofMachine] = /\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)/i.exec(providerId) ?? [];
  const [, group = RESOURCE_GROUP, cluster = CLUSTER] =
    [labels.get('kubernetes.azure.com/cluster'), ofMachine]
      .map((name) => /^MC_([^_]+)_([^_]+)_([^_]+)$/i.exec(name ?? ''))
      .find((parts) => parts && parts[3] === labels.get(REGION)) ?? [];
  const which = ['--resource-group', group, '--cluster-name', cluster, '--name', pool];
  const limits = ['--min-count', minimum?.toString() ?? MINIMUM, '--max-count', String(count)];
  const action =
    setting === 'size'
      ? ['scale', ...which, '--node-count', String(count)]
      : ['update', ...which, '--update-cluster-autoscaler', ...limits];
  return { program: 'az', args: ['aks', 'nodepool', ...action, ...flag('--subscription', subscription)] };
}

/** The command that resizes a pool depends on who owns the pool. */
export const RESIZE_COMMANDS = new Map([
  ['EKS', eks],
  ['GKE', gke],
  ['AKS', aks],
]);
