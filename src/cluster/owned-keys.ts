import { anyPattern } from '../common/patterns.js';
import { CORDON_TAINT, type Node } from './model/node.js';

function lookup<Name extends string>(table: Record<Name, string[]>): (key: string) => Name | undefined {
  const tests = Object.entries<string[]>(table).map(([name, patterns]) => ({
    name: name as Name,
    test: anyPattern(patterns),
  }));
  return (key) => tests.find(({ test }) => test(key))?.name;
}

const CONDITION_TAINTS = [
  'not-ready',
  'unreachable',
  'memory-pressure',
  'disk-pressure',
  'pid-pressure',
  'network-unavailable',
].map((condition) => `node.kubernetes.io/${condition}`);

export const isConditionTaint = (key: string): boolean => CONDITION_TAINTS.includes(key);

/** Taints that a controller sets and clears. Removing one hides a problem, and it comes back. */
export const OWNED_TAINTS = {
  'node-controller': [...CONDITION_TAINTS, CORDON_TAINT.key],
  fencing: ['node.kubernetes.io/out-of-service'],
  cloud: [
    'node.cloudprovider.kubernetes.io/uninitialized',
    'node.cluster.x-k8s.io/uninitialized',
    'NodeWithImpairedVolumes',
  ],
  termination: [
    'node.cloudprovider.kubernetes.io/shutdown',
    'cloud.google.com/impending-node-termination',
    'aws-node-termination-handler/*',
  ],
  'scale-down': [
    'ToBeDeletedByClusterAutoscaler',
    'karpenter.sh/disrupted',
    'karpenter.sh/disruption',
    'cloud.google.com/gke-quick-remove',
  ],
  autoscaler: [
    'DeletionCandidateOfClusterAutoscaler',
    'karpenter.sh/unregistered',
    ...['ignore', 'startup', 'status'].map((kind) => `${kind}-taint.cluster-autoscaler.kubernetes.io/*`),
  ],
  agent: [
    'readiness.k8s.io/*',
    'node.cilium.io/agent-not-ready',
    'ebs.csi.aws.com/agent-not-ready',
    'efs.csi.aws.com/agent-not-ready',
  ],
};

/** Labels that state a fact about the machine, or that another system maintains. */
export const OWNED_LABELS = {
  topology: [
    'topology.kubernetes.io/*',
    'failure-domain.beta.kubernetes.io/*',
    'topology.k8s.aws/*',
    'topology.gke.io/*',
    'topology.*.csi.*/*',
    'topology.csi.*/*',
  ],
  machine: [
    'kubernetes.io/*',
    'beta.kubernetes.io/*',
    'node.kubernetes.io/*',
    'kubelet.kubernetes.io/*',
    '*.kubelet.kubernetes.io/*',
  ],
  hardware: ['feature.node.kubernetes.io/*', '*.node.kubernetes.io/*', 'nvidia.com/*', 'amd.com/*', 'accelerator'],
  pool: [
    'eks.amazonaws.com/*',
    'karpenter.sh/*',
    'karpenter.k8s.aws/*',
    'cloud.google.com/*',
    '*.gke.io/*',
    'kubernetes.azure.com/*',
    'agentpool',
    'storageprofile',
    'storagetier',
  ],
  trust: [
    'node-restriction.kubernetes.io/*',
    '*.node-restriction.kubernetes.io/*',
    'node-role.kubernetes.io/control-plane',
    'node-role.kubernetes.io/master',
  ],
};

export type TaintOwner = keyof typeof OWNED_TAINTS;
export type LabelOwner = keyof typeof OWNED_LABELS;

export const taintOwner = lookup(OWNED_TAINTS);
export const labelOwner = lookup(OWNED_LABELS);

const CONTROL_PLANE_KEYS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

export const isControlPlaneKey = (key: string): boolean => CONTROL_PLANE_KEYS.includes(key);

export const isControlPlane = ({ labels, taints }: Node): boolean =>
  CONTROL_PLANE_KEYS.some((key) => labels.has(key)) || taints.some(({ key }) => isControlPlaneKey(key));

const isReservingKey = anyPattern([
  'node-role.kubernetes.io/*',
  'CriticalAddonsOnly',
  'dedicated',
  'gpu',
  'nvidia.com/*',
  'amd.com/*',
  'aws.amazon.com/neuron',
  'google.com/tpu',
  'kubernetes.io/arch',
  'eks.amazonaws.com/compute-type',
  'kubernetes.azure.com/scalesetpriority',
  'cloud.google.com/gke-spot',
  'cloud.google.com/gke-preemptible',
]);

/** A taint by which someone keeps a node for a purpose. AKS spells its GPU reservation `sku=gpu`. */
export const reservesNode = ({ key, value }: { key: string; value?: string }): boolean =>
  isReservingKey(key) || (key === 'sku' && value === 'gpu');

const POOL_LABELS = {
  'karpenter.sh/nodepool': 'Karpenter NodePool',
  'eks.amazonaws.com/nodegroup': 'EKS node group',
  'cloud.google.com/gke-nodepool': 'GKE node pool',
  'kubernetes.azure.com/agentpool': 'AKS node pool',
  agentpool: 'AKS node pool',
  'alibabacloud.com/nodepool-id': 'ACK node pool',
  'doks.digitalocean.com/node-pool': 'DOKS node pool',
  'kops.k8s.io/instancegroup': 'kOps InstanceGroup',
};

/** The pool that will one day replace this node, and with it any hand edit. */
export function managedPool({ labels, annotations }: Node): { kind: string; name: string } | undefined {
  for (const [key, kind] of Object.entries(POOL_LABELS)) {
    const name = labels.get(key);
    if (name) return { kind, name };
  }
  const name = annotations.get('cluster.x-k8s.io/owner-name');
  return name
    ? { kind: `Cluster API ${annotations.get('cluster.x-k8s.io/owner-kind') ?? 'MachineSet'}`, name }
    : undefined;
}
