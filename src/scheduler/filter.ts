import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Blocker } from './blocker.js';

export interface PlacedPod {
  pod: Pod;
  node: Node;
}

export interface NodeCheck {
  /** `nominees` are the pods that preemption has promised a place on this node. */
  (node: Node, nominees: readonly Pod[]): readonly Blocker[];
  /** For a check that counts pods across nodes: a simulation has put one on a node (1), or taken it off (-1). */
  onMove?: (moved: PlacedPod, step: 1 | -1) => void;
}

/** Works out once what does not depend on the node. `undefined` means that the filter has no bearing on this pod. */
export type Filter = (pod: Pod, cluster: Cluster) => NodeCheck | undefined;

export const following = (onMove: NodeCheck['onMove'], check: NodeCheck): NodeCheck => Object.assign(check, { onMove });

export const allOf = (checks: readonly NodeCheck[]): NodeCheck =>
  checks.length === 1
    ? checks[0]!
    : following(
        (moved, step) => checks.forEach(({ onMove }) => onMove?.(moved, step)),
        (node, nominees) => {
          // This runs for every node, where `flatMap` is several times slower.
          const blockers: Blocker[] = [];
          for (const check of checks) blockers.push(...check(node, nominees));
          return blockers;
        },
      );

export const podsOn = (cluster: Cluster, node: Node, nominees: readonly Pod[]): Pod[] => [
  ...cluster.pods.on(node.name).pods,
  ...nominees,
];
