import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { areSiblings } from '../cluster/subjects.js';
import type { Blocker } from '../scheduler/blocker.js';
import type { BlockedNode, Candidates } from './candidates.js';

/** A pod of the same workload from before the last change to its template, and not yet told to stop. */
export const isPredecessor = (cluster: Cluster, other: Pod, pod: Pod): boolean =>
  pod.owner?.kind === 'ReplicaSet' &&
  other.owner?.name !== pod.owner.name &&
  !other.deleting &&
  areSiblings(cluster, other, pod);

export const willLeave = (cluster: Cluster, other: Pod, pod: Pod): boolean =>
  other.deleting || isPredecessor(cluster, other, pod);

/** The pods on the node whose leaving would clear a blocker, among those that `mayLeave` picks. */
export function holdersOf(blocker: Blocker, node: Node, cluster: Cluster, mayLeave: (pod: Pod) => boolean): Pod[] {
  if ('holder' in blocker) return [blocker.holder].filter(mayLeave);
  if (blocker.cause !== 'insufficient-resource' && blocker.cause !== 'too-many-pods') return [];
  const pods = [...cluster.pods.on(node.name).pods].filter(mayLeave);
  if (blocker.cause === 'too-many-pods') return blocker.running - pods.length < blocker.allowed ? pods : [];
  const { resource, requested, used, allocatable } = blocker;
  const holders = pods.filter(({ spec }) => spec.requests.has(resource));
  const freed = holders.reduce((sum, { spec }) => sum + spec.requests.get(resource)!, 0n);
  return requested <= allocatable - used + freed ? holders : [];
}

/** A pod whose leaving, with its like, would clear all of a node's blockers. */
export function soleHolder(
  { node, blockers }: BlockedNode,
  cluster: Cluster,
  mayLeave: (pod: Pod) => boolean,
): Pod | undefined {
  const holders = blockers.map((blocker) => holdersOf(blocker, node, cluster, mayLeave)[0]);
  return holders.every(Boolean) ? holders[0] : undefined;
}

/** Beyond these, looking at every pod of every full node would cost more than it finds. */
const MOST_NODES_SEARCHED = 200;

/** What is in the pod's way only for now: a pod that is terminating, or the version that a rollout has yet to stop. */
export type Handover = { kind: 'terminating' | 'rollout'; holder: Pod };

export function handoverFor(
  pod: Pod,
  { nodes, unmet }: Pick<Candidates, 'nodes' | 'unmet'>,
  cluster: Cluster,
): Handover | undefined {
  const find = (kind: Handover['kind'], mayLeave: (other: Pod) => boolean): Handover | undefined => {
    for (const candidate of nodes.slice(0, MOST_NODES_SEARCHED)) {
      const holder = soleHolder(candidate, cluster, mayLeave);
      if (holder) return { kind, holder };
    }
    return undefined;
  };
  if (unmet) return undefined;
  return (
    find('terminating', ({ deleting }) => deleting) ?? find('rollout', (other) => isPredecessor(cluster, other, pod))
  );
}

/** What the version that still runs requests of a resource, if the new one has at least doubled it. */
export function requestBeforeRollout(pod: Pod, resource: string, cluster: Cluster): bigint | undefined {
  if (pod.owner?.kind !== 'ReplicaSet') return undefined;
  for (const [other] of cluster.pods.cohorts.get(pod.namespace)?.values() ?? []) {
    if (!other || other.phase !== 'Running' || !isPredecessor(cluster, other, pod)) continue;
    const before = other.spec.requests.get(resource);
    if (before && before * 2n <= pod.spec.requests.get(resource)!) return before;
  }
  return undefined;
}
