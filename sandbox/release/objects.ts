import type { KubernetesObject, V1NodeSelector, V1NodeSpec, V1PodSpec } from '@kubernetes/client-node';

export type Manifest = KubernetesObject & { spec?: object; status?: object };

interface Options {
  namespace?: string;
  annotations?: Record<string, string>;
}

const HOSTNAME = 'kubernetes.io/hostname';
const ROOM = { cpu: '4', memory: '8Gi', pods: '110' };

export const CORDONED: V1NodeSpec = { unschedulable: true };

export const tainted = (key = 'hold', effect = 'NoSchedule'): V1NodeSpec => ({
  taints: [{ key: `example.com/${key}`, effect }],
});

/** For one team each: a taint that another workload tolerates carries another warning. */
export const reservedFor = (team: string): V1NodeSpec => ({
  taints: [{ key: 'team', value: team, effect: 'NoSchedule' }],
});

export const namespace = (name: string): Manifest => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

export const node = (name: string, spec: V1NodeSpec = {}, labels: Record<string, string> = {}): Manifest => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels: { [HOSTNAME]: name, ...labels } },
  spec,
  status: { capacity: ROOM, allocatable: ROOM, conditions: [{ type: 'Ready', status: 'True' }] },
});

const deployment = (name: string, spec: Partial<V1PodSpec>, options: Options = {}): Manifest => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace: options.namespace ?? 'default' },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name }, annotations: options.annotations },
      spec: { containers: [{ name: 'main', image: 'registry.example.com/app:1' }], ...spec },
    },
  },
});

/** A workload that can only run on the node of its own name, so that no ranking can find another cause. */
export const pinned = (name: string, options?: Options): Manifest =>
  deployment(name, { nodeSelector: { [HOSTNAME]: name } }, options);

export const pinnedTo = (spec: V1NodeSpec, name: string, options?: Options): Manifest[] => [
  node(name, spec),
  pinned(name, options),
];

/** A node, and a workload that wants it by a label with a typo, so that the remedy belongs in Git. */
export const mistyped = (name: string): [Manifest, Manifest] => [
  node(name, {}, { [name]: 'ssd' }),
  deployment(name, { nodeSelector: { [name]: 'sdd' } }),
];

const LARGE = [{ name: 'main', image: 'registry.example.com/app:1', resources: { requests: { cpu: '3' } } }];

/** A bare pod that leaves the node no room for another of its size. */
export const holderOf = (nodeName: string): Manifest => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: `holder-of-${nodeName}`, namespace: 'default', labels: { app: 'holder' } },
  spec: { containers: LARGE, nodeName },
});

/** A pool of one node, and a workload that needs a second. */
export const inFullPool = (name: string): Manifest[] => [
  node(`${name}-0`, {}, { pool: name }),
  holderOf(`${name}-0`),
  deployment(name, { containers: LARGE, nodeSelector: { pool: name } }),
];

const oneOf = (key: string, values: string[]): V1NodeSelector => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }],
});

/** A workload whose volume wants a label that none of `hosts` has, so that a person must pick the node. */
export function withLocalVolume(name: string, hosts: string[]): Manifest[] {
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: name };
  const size = { storage: '1Gi' };
  const nodeAffinity = { required: oneOf(`example.com/${name}`, ['here']) };
  return [
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name },
      spec: { ...common, capacity: size, local: { path: '/mnt/data' }, nodeAffinity },
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name },
      spec: { ...common, resources: { requests: size } },
    },
    ...hosts.map((host) => node(host)),
    deployment(name, {
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: oneOf(HOSTNAME, hosts) } },
    }),
  ];
}
