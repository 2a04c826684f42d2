import type { V1Deployment, V1NodeList, V1Pod } from '@kubernetes/client-node';
import { ignoreStatus } from '../cluster/client.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { until } from '../wait.js';
import { type Manifest, node } from './objects.js';

export interface SavedCluster {
  /** Uids by name. */
  nodes: Record<string, string>;
  /** The uids of the cluster itself and of its workloads, by API path. Nothing of 0.1.0 refers to those. */
  uids?: Record<string, string>;
  /** By workload, each of which has one. */
  pods: Record<string, { name: string; uid: string; node?: string }>;
  objects: Manifest[];
}

/** Its uid stands for the cluster's. */
const KUBE_SYSTEM = '/api/v1/namespaces/kube-system';

const pathOf = ({ metadata }: Manifest): string =>
  `/apis/apps/v1/namespaces/${metadata?.namespace}/deployments/${metadata?.name}`;

const uidAt = async (cluster: ControlPlane, path: string): Promise<string> =>
  (await cluster.request<Manifest>('GET', path)).metadata!.uid!;

const appOf = ({ metadata }: V1Pod): string => metadata!.labels!.app!;

/** Waits until the scheduler has answered for the pod of each workload. */
export function settledPods(cluster: ControlPlane, objects: Manifest[]): Promise<V1Pod[]> {
  const workloads = objects.filter(({ kind }) => kind === 'Deployment').map(({ metadata }) => metadata!.name);
  return until(async () => {
    const pods = (await cluster.pods()).filter((pod) => workloads.includes(appOf(pod)));
    return workloads.every((name) => pods.some((pod) => appOf(pod) === name && pod.status?.conditions)) && pods;
  });
}

/** `given` holds what was created. Nodes and workloads have been edited since, so they are read again. */
export async function saveCluster(cluster: ControlPlane, given: Manifest[]): Promise<SavedCluster> {
  const { items } = await cluster.request<V1NodeList>('GET', '/api/v1/nodes');
  const pods = (await settledPods(cluster, given)).map((pod) => {
    return [appOf(pod), { name: pod.metadata!.name!, uid: pod.metadata!.uid!, node: pod.spec?.nodeName }] as const;
  });
  const nodes = items.map(({ metadata, spec }) => {
    // The controllers add their own taints again.
    const taints = spec?.taints?.filter(({ key }) => !key.startsWith('node.kubernetes.io/'));
    return node(metadata!.name!, { unschedulable: spec?.unschedulable, taints }, metadata!.labels);
  });
  const uids: Record<string, string> = { [KUBE_SYSTEM]: await uidAt(cluster, KUBE_SYSTEM) };
  const workloads: Manifest[] = [];
  for (const workload of given.filter(({ kind }) => kind === 'Deployment')) {
    const { metadata, spec } = await cluster.request<V1Deployment>('GET', pathOf(workload));
    uids[pathOf(workload)] = metadata!.uid!;
    workloads.push({ ...workload, spec });
  }
  return {
    uids,
    nodes: Object.fromEntries(items.map(({ metadata }) => [metadata!.name!, metadata!.uid!])),
    pods: Object.fromEntries(pods),
    // Workloads come last, so that the scheduler's first answer is about the whole cluster.
    objects: [...given.filter(({ kind }) => kind !== 'Node' && kind !== 'Deployment'), ...nodes, ...workloads],
  };
}

/** Returns the uids and pod names that the cluster chose this time, by the recorded ones. */
export async function restoreCluster(cluster: ControlPlane, saved: SavedCluster): Promise<Map<string, string>> {
  await cluster.create(saved.objects);
  const renamed = new Map<string, string>();
  for (const [name, uid] of Object.entries(saved.nodes)) renamed.set(uid, (await cluster.node(name)).metadata!.uid!);
  for (const [path, uid] of Object.entries(saved.uids ?? {})) renamed.set(uid, await uidAt(cluster, path));
  for (const pod of await settledPods(cluster, saved.objects)) {
    const { name, namespace, uid } = pod.metadata!;
    const recorded = saved.pods[appOf(pod)]!;
    renamed.set(recorded.name, name!).set(recorded.uid, uid!);
    if (!recorded.node || pod.spec?.nodeName) continue;
    // It got there before its fix was undone.
    const binding = { metadata: { name }, target: { name: recorded.node } };
    await cluster
      .request('POST', `/api/v1/namespaces/${namespace}/pods/${name}/binding`, binding)
      .catch(ignoreStatus(409));
  }
  return renamed;
}
