import type { V1Node, V1Pod, V1PodSpec } from '@kubernetes/client-node';
import type { ControlPlane } from '../sandbox/cluster/control-plane.js';
import { running } from '../sandbox/cluster/pod-status.js';

export const PODS_PER_NODE = 30;
export const SERVICE_SIZE = 50;
const CONNECTIONS = 16;
export const PODS = '/api/v1/namespaces/default/pods';
export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';

export async function inParallel(count: number, work: (at: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, worker));
}

export const keepApart = (app: string): Partial<V1PodSpec> => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey: HOST }],
    },
  },
});

export const spreadOver = (topologyKey: string, app: string): Partial<V1PodSpec> => ({
  topologySpreadConstraints: [
    { topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: { app } } },
  ],
});

/** Anti-affinity and a zone spread, the two rules that make a filter look at other pods. */
export const demanding = (app: string): Partial<V1PodSpec> => ({ ...keepApart(app), ...spreadOver(ZONE, app) });

export function replica(app: string, name: string, cpu: string, spec: Partial<V1PodSpec>): V1Pod {
  const env = Array.from({ length: 10 }, (_, at) => ({ name: `SETTING_${at}`, value: `${app}-value-${at}` }));
  return {
    metadata: {
      name,
      labels: { app, tier: 'backend', release: 'stable' },
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: app, uid: app, controller: true }],
    },
    spec: {
      containers: [{ name: 'main', image: `registry.example.com/${app}:1`, env, resources: { requests: { cpu } } }],
      ...spec,
    },
  };
}

export const createPod = (plane: ControlPlane, ...pod: Parameters<typeof replica>): Promise<V1Pod> =>
  plane.request('POST', PODS, replica(...pod));

export const deletePod = (plane: ControlPlane, name: string): Promise<unknown> =>
  plane.request('DELETE', `${PODS}/${name}`, { gracePeriodSeconds: 0 });

/** Pod number `at` of a cluster. A later generation is its replacement in a rollout. */
export function servicePod(nodes: number, at: number, generation = 0): V1Pod {
  const service = Math.floor(at / SERVICE_SIZE);
  const app = `service-${service}-${generation}`;
  return replica(app, `pod-${at}-${generation}`, '100m', {
    nodeName: `node-${at % nodes}`,
    ...(service % 20 === 0 && keepApart(app)),
  });
}

export async function runPod(plane: ControlPlane, nodes: number, at: number, generation = 0): Promise<void> {
  const pod = await plane.request<V1Pod>('POST', PODS, servicePod(nodes, at, generation));
  await plane.request('PATCH', `${PODS}/${pod.metadata!.name}/status`, { status: running(pod).status });
}

/** Nodes have 4 CPUs, and are in three zones and ten pools. */
export function workerNode(at: number): V1Node {
  const allocatable = { cpu: '4', memory: '16Gi', pods: '110' };
  return {
    metadata: {
      name: `node-${at}`,
      labels: { [HOST]: `node-${at}`, [ZONE]: `zone-${at % 3}`, pool: `pool-${at % 10}` },
    },
    status: { allocatable, capacity: allocatable, conditions: [{ type: 'Ready', status: 'True' }] },
  };
}

export const createNodes = (plane: ControlPlane, nodes: number): Promise<void> =>
  inParallel(nodes, (at) => plane.request('POST', '/api/v1/nodes', workerNode(at)));

/** Each node has 3 CPUs requested by Running pods. */
export async function loadCluster(plane: ControlPlane, nodes: number): Promise<void> {
  await createNodes(plane, nodes);
  await inParallel(nodes * PODS_PER_NODE, (at) => runPod(plane, nodes, at));
}
