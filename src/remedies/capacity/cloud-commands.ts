import type { Node } from '../../cluster/model/node.js';
import { shellWord } from '../kubectl.js';

/** Marks a value that only the cloud knows. */
export const UNKNOWN_VALUE = /\bYOUR_[A-Z_]+/g;

export interface Resizing {
  pool: string;
  /** One of its nodes. */
  node: Node;
  /** What is to be set: how many nodes the pool has, or how many an autoscaler may give it. */
  setting: 'size' | 'maximum';
  total: number;
  /** The most that any one zone is to have. */
  perZone: number;
}

function eks({ pool, node: { labels }, setting, total }: Resizing): string[] {
  const region = labels.get('topology.kubernetes.io/region');
  const which = [
    '--cluster-name',
    labels.get('alpha.eksctl.io/cluster-name') ?? 'YOUR_CLUSTER',
    '--nodegroup-name',
    pool,
  ];
  const config = `${setting === 'size' ? 'desiredSize' : 'maxSize'}=${total}`;
  return [
    'aws',
    'eks',
    'update-nodegroup-config',
    ...(region ? ['--region', region] : []),
    ...which,
    '--scaling-config',
    config,
  ];
}

/** GKE counts both settings for each zone. */
function gke({ pool, setting, perZone }: Resizing): string[] {
  const which = ['YOUR_CLUSTER', '--location', 'YOUR_LOCATION', '--node-pool', pool];
  const limits = ['--enable-autoscaling', '--min-nodes', 'YOUR_MINIMUM', '--max-nodes', String(perZone)];
  return setting === 'size'
    ? ['gcloud', 'container', 'clusters', 'resize', ...which, '--num-nodes', String(perZone)]
    : ['gcloud', 'container', 'clusters', 'update', ...which, ...limits];
}

function aks({ pool, setting, total }: Resizing): string[] {
  const which = ['--resource-group', 'YOUR_RESOURCE_GROUP', '--cluster-name', 'YOUR_CLUSTER', '--name', pool];
  const limits = ['--update-cluster-autoscaler', '--min-count', 'YOUR_MINIMUM', '--max-count', String(total)];
  return setting === 'size'
    ? ['az', 'aks', 'nodepool', 'scale', ...which, '--node-count', String(total)]
    : ['az', 'aks', 'nodepool', 'update', ...which, ...limits];
}

const BY_CLOUD = new Map([
  ['EKS', eks],
  ['GKE', gke],
  ['AKS', aks],
]);

export const cloudCommand = (cloud: string, resizing: Resizing): string | undefined =>
  BY_CLOUD.get(cloud)?.(resizing).map(shellWord).join(' ');
