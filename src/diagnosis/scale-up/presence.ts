import type { Cluster } from '../../cluster/cluster.js';
import type { NodePool } from '../../cluster/model/karpenter.js';
import type { Pod } from '../../cluster/model/pod.js';
import { isKarpenterNode } from '../../cluster/pools.js';
import type { Addition } from '../../simulation/node-plan.js';
import { suits } from './node-pools.js';

/** A cloud may run cluster-autoscaler out of sight, and then only its events and its marks on nodes give it away. */
export function showsClusterAutoscaler(cluster: Cluster): boolean {
  const { events, workloads, nodes, pods } = cluster;
  return (
    events.aboutAutoscalerStatus().length > 0 ||
    [...workloads.Deployment.values()].some(
      ({ name, desired }) => desired > 0 && name.includes('cluster-autoscaler'),
    ) ||
    [...nodes.values()].some(({ taints }) => taints.some(({ key }) => key.endsWith('ClusterAutoscaler'))) ||
    [...pods.pending].some((pod) => events.aboutPod(pod).some(({ source }) => source === 'cluster-autoscaler'))
  );
}

/** A Karpenter pool that may make a node for the pod, and is not yet at a limit. */
export const openPoolFor = (pod: Pod, { nodePools }: Cluster): NodePool | undefined =>
  [...nodePools.values()].find(
    (pool) =>
      !pool.skipped &&
      suits(pool, pod) &&
      [...pool.limits].every(
        ([name, limit]) => (pool.used.get(name) ?? 0n) + (pod.spec.requests.get(name) ?? 0n) <= limit,
      ),
  );

/** The autoscaler that would add these nodes by itself, if there is one. */
export function autoscalerOf(
  additions: readonly Addition[],
  cluster: Cluster,
): 'karpenter' | 'cluster-autoscaler' | undefined {
  if (additions.some(({ template }) => isKarpenterNode(template.like))) return 'karpenter';
  return showsClusterAutoscaler(cluster) ? 'cluster-autoscaler' : undefined;
}
