import type { Node } from '../../cluster/model/node.js';
import type { Invocation } from '../command.js';

/** These stand for values that only the cloud knows. */
const CLUSTER = { placeholder: 'YOUR_CLUSTER' };
const LOCATION = { placeholder: 'YOUR_LOCATION' };
const MINIMUM = { placeholder: 'YOUR_MINIMUM' };
const RESOURCE_GROUP = { placeholder: 'YOUR_RESOURCE_GROUP' };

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

export const cloudCommand = (cloud: string, resizing: Resizing): Invocation | undefined =>
  BY_CLOUD.get(cloud)?.(resizing);
