import { weaklyMemoized } from '../common/collections.js';
import { anyPattern } from '../common/patterns.js';
import type { Cluster } from './cluster.js';
import type { Node, Taint } from './model/node.js';
import type { Pod } from './model/pod.js';
import { taintOwner } from './owned-keys.js';
import { managedPool } from './pools.js';
import { areSiblings } from './subjects.js';
import { isOnePerNode } from './workload-traits.js';

const CONTROL_PLANE_KEYS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

export const isControlPlaneKey = (key: string): boolean => CONTROL_PLANE_KEYS.includes(key);

export const isControlPlane = ({ labels, taints }: Node): boolean =>
  CONTROL_PLANE_KEYS.some((key) => labels.has(key)) || taints.some(({ key }) => isControlPlaneKey(key));

export const ADD_ONS_ONLY = 'CriticalAddonsOnly';

const isReservingKey = anyPattern([
  'node-role.kubernetes.io/*',
  ADD_ONS_ONLY,
  'components.gke.io/*',
  'nvidia.com/*',
  'amd.com/*',
  'aws.amazon.com/neuron*',
  'google.com/tpu',
  'kubernetes.azure.com/scalesetpriority',
  'cloud.google.com/gke-spot',
  'cloud.google.com/gke-preemptible',
  'sandbox.gke.io/*',
  'katacontainers.io/*',
  'eks.amazonaws.com/compute-type',
  'virtual-kubelet.io/*',
]);

/** As a key under any prefix, or as a value, as in AKS's `sku=gpu`. */
const RESERVING_WORD = /^(dedicated|gpu|spot|preemptible|os|windows|arch|architecture|arm64|gvisor|kata)$/i;

/** Each such node is made for one pod, so a toleration lets no other pod on. */
export const isFargate = ({ key, value }: { key: string; value?: string }): boolean =>
  key === 'eks.amazonaws.com/compute-type' && value === 'fargate';

/** A taint that is known to keep a node for a purpose. */
export const isKnownReservation = weaklyMemoized(
  ({ key, value = '' }: { key: string; value?: string }): boolean =>
    isReservingKey(key) || RESERVING_WORD.test(key.slice(key.indexOf('/') + 1)) || RESERVING_WORD.test(value),
);

/** The pods on a node that were let in by name. A DaemonSet tolerates whatever it must to run everywhere. */
export const podsBehind = ({ key }: Taint, node: Node, cluster: Cluster): Pod[] =>
  [...cluster.pods.on(node.name).pods].filter(
    ({ owner, spec }) => !isOnePerNode(owner) && spec.tolerations.some((toleration) => toleration.key === key),
  );

/** Its name says that the node is being worked on, which a toleration would outlast. */
export const meansMaintenance = ({ key, value = '' }: Taint): boolean =>
  /maintenance|drain|decommission|quarantine/i.test(`${key} ${value}`);

/** The usual way to dedicate nodes: a taint keeps others out, and a label or pool of the same name draws its users in. */
const isPairedWithLabel = (taint: Taint, node: Node): boolean =>
  taint.value !== undefined &&
  !meansMaintenance(taint) &&
  (node.labels.get(taint.key) === taint.value || managedPool(node)?.name === taint.value);

/** Whether a taint keeps the node for others than the pod's own workload, whose old replicas may still tolerate it. */
export function reservesAgainst(pod: Pod, taint: Taint, node: Node, cluster: Cluster): boolean {
  if (taintOwner(taint.key)) return false;
  if (isKnownReservation(taint)) return true;
  const behind = podsBehind(taint, node, cluster);
  return behind.length > 0 ? behind.some((other) => !areSiblings(cluster, pod, other)) : isPairedWithLabel(taint, node);
}

/** A replica that tolerates the taint, and so shows that the workload belongs on the node. */
export const siblingBehind = (pod: Pod, taint: Taint, node: Node, cluster: Cluster): Pod | undefined =>
  podsBehind(taint, node, cluster).find((other) => areSiblings(cluster, pod, other));
