// Builders for clusters with pools, owners and disks.
import { claim, node, pod, volume, workload } from './objects.js';

export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';
export const GPU = 'nvidia.com/gpu';

export const master = (name = 'master') =>
  node(name, {
    labels: { 'node-role.kubernetes.io/control-plane': '' },
    taints: ['node-role.kubernetes.io/control-plane'],
  });

export const gpuNode = (name: string, gpus = '4', more = {}) =>
  node(name, { taints: [GPU], allocatable: { [GPU]: gpus }, ...more });

export const down = (name: string, more = {}) =>
  node(name, {
    taints: ['node.kubernetes.io/unreachable'],
    conditions: [{ type: 'Ready', status: 'Unknown' }],
    ...more,
  });

export const running = (name: string, nodeName: string, spec = {}) =>
  pod(name, { nodeName, status: { phase: 'Running' }, ...spec });

/** Leaves 200m of a node's CPU. */
export const filler = (nodeName: string) => running(`filler-${nodeName}`, nodeName, { requests: { cpu: '3800m' } });

export const ownedBy = (kind: string, name: string, apiVersion = 'apps/v1') => ({
  ownerReferences: [{ apiVersion, kind, name, controller: true }],
});

export const disk = (name: string, needs: string) => [
  claim(name, { volumeName: `pv-${name}`, status: { phase: 'Bound' } }),
  volume(`pv-${name}`, { needs }),
];

/** A pod of the Deployment `app`, with its ReplicaSet. */
export function replica(version: string, name: string, { metadata, ...spec }: any = {}) {
  const replicaSet = workload('ReplicaSet', `app-${version}`);
  Object.assign(replicaSet.metadata, ownedBy('Deployment', 'app'));
  return [
    replicaSet,
    pod(`app-${version}-${name}`, {
      labels: { app: 'app' },
      metadata: { ...ownedBy('ReplicaSet', `app-${version}`), ...metadata },
      ...spec,
    }),
  ];
}

/** The workload `app` with one Pending pod. `metadata` is the workload's. */
export function app(spec = {}, metadata = {}, kind = 'Deployment') {
  const owner = workload(kind, 'app', spec);
  Object.assign(owner.metadata, metadata);
  return [
    owner,
    ...(kind === 'Deployment'
      ? replica('new', '1', spec)
      : [pod('app-0', { metadata: ownedBy(kind, 'app'), ...spec })]),
  ];
}
