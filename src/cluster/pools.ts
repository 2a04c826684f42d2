import { weaklyMemoized } from '../common/collections.js';
import type { Node } from './model/node.js';

/** What will one day replace a node, and with it any hand edit. */
export interface ManagedPool {
  name: string;
  /** A cloud's name if there is a `noun`, and otherwise the kind of a resource. */
  owner: string;
  noun?: 'node-pool' | 'node-group';
}

const KARPENTER_POOL = 'karpenter.sh/nodepool';

/** Only GKE Autopilot's nodes have names that begin so. */
export const isAutopilotNode = ({ name }: Node): boolean => name.startsWith('gk3-');

export const isKarpenterNode = ({ labels }: Node): boolean => Boolean(labels.get(KARPENTER_POOL));

const POOL_LABELS: Record<string, Omit<ManagedPool, 'name'>> = {
  [KARPENTER_POOL]: { owner: 'Karpenter NodePool' },
  'eks.amazonaws.com/nodegroup': { owner: 'EKS', noun: 'node-group' },
  'cloud.google.com/gke-nodepool': { owner: 'GKE', noun: 'node-pool' },
  'kubernetes.azure.com/agentpool': { owner: 'AKS', noun: 'node-pool' },
  agentpool: { owner: 'AKS', noun: 'node-pool' },
  'alibabacloud.com/nodepool-id': { owner: 'ACK', noun: 'node-pool' },
  'doks.digitalocean.com/node-pool': { owner: 'DOKS', noun: 'node-pool' },
  'kops.k8s.io/instancegroup': { owner: 'kOps InstanceGroup' },
};

export const managedPool = weaklyMemoized(({ labels, annotations }: Node): ManagedPool | undefined => {
  for (const key in POOL_LABELS) {
    const name = labels.get(key);
    if (name) return { ...POOL_LABELS[key]!, name };
  }
  const name = annotations.get('cluster.x-k8s.io/owner-name');
  return name
    ? { owner: `Cluster API ${annotations.get('cluster.x-k8s.io/owner-kind') ?? 'MachineSet'}`, name }
    : undefined;
});

const POOL_KEY = /(^|\/)((node-?)?pool|node-?group(-name)?)$/;

export const namesManagedPool = (key: string): boolean => Object.hasOwn(POOL_LABELS, key);

/** The keys whose value is the name of a pool. */
export const isPoolKey = (key: string): boolean => namesManagedPool(key) || POOL_KEY.test(key);

/** A provider's pool, or else one that is only a label such as `pool=web`. */
export const poolNameOf = weaklyMemoized((node: Node): string | undefined => {
  const managed = managedPool(node);
  if (managed) return managed.name;
  for (const [key, value] of node.labels) if (POOL_KEY.test(key)) return value;
  return undefined;
});

export const zoneOf = ({ labels }: Node): string | undefined =>
  labels.get('topology.kubernetes.io/zone') ?? labels.get('failure-domain.beta.kubernetes.io/zone');
