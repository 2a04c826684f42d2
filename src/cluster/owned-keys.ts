import { createRequire } from 'node:module';
import type ownedKeys from '#owned-keys.json';
import { anyPattern } from '../common/patterns.js';
import type { Node } from './model/node.js';

/** In the chart, whose admission policy protects the same keys. */
const OWNED = createRequire(import.meta.url)('#owned-keys.json') as typeof ownedKeys;

function lookup<Name extends string>(table: Record<Name, string[]>): (key: string) => Name | undefined {
  const tests = Object.entries<string[]>(table).map(([name, patterns]) => ({
    name: name as Name,
    test: anyPattern(patterns),
  }));
  return (key) => tests.find(({ test }) => test(key))?.name;
}

export type TaintOwner = keyof typeof OWNED.taints;
export type LabelOwner = keyof typeof OWNED.labels;

/** For a taint that a controller sets and clears. Removing one hides a problem, and it comes back. */
export const taintOwner = lookup(OWNED.taints);

/** For a label that states a fact about the machine, or that another system maintains. */
export const labelOwner = lookup(OWNED.labels);

export const isConditionTaint = (key: string): boolean => OWNED.taints.condition.includes(key);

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
