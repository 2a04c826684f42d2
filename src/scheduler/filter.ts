import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Blocker } from './blocker.js';

/** A pod imagined on a node: one that preemption has nominated there, or one that a simulation has placed. */
export interface AssumedPod {
  pod: Pod;
  node: Node;
  nominated?: boolean;
}

export type Check = (node: Node, assumedPods: readonly AssumedPod[]) => readonly Blocker[];

/** Works out once what does not depend on the node. `undefined` means that the filter has no bearing on this pod. */
export type Filter = (pod: Pod, cluster: Cluster) => Check | undefined;

export const assumedPodsOn = (node: Node, assumedPods: readonly AssumedPod[]): Pod[] =>
  assumedPods.filter((assumed) => assumed.node.name === node.name).map(({ pod }) => pod);

export const podsOn = (cluster: Cluster, node: Node, assumedPods: readonly AssumedPod[]): Pod[] => [
  ...cluster.pods.on(node.name).pods,
  ...assumedPodsOn(node, assumedPods),
];
