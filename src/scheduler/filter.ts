import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Blocker } from './blocker.js';

/** A pod imagined on a node: one that preemption has nominated there, or one that a simulation has placed. */
export interface Guest {
  pod: Pod;
  node: Node;
  nominated?: boolean;
}

export type Check = (node: Node, guests: readonly Guest[]) => readonly Blocker[];

/** Works out once what does not depend on the node. `undefined` means that the filter has no bearing on this pod. */
export type Filter = (pod: Pod, cluster: Cluster) => Check | undefined;

export const guestsOn = (node: Node, guests: readonly Guest[]): Pod[] =>
  guests.filter((guest) => guest.node.name === node.name).map(({ pod }) => pod);

export const podsOn = (cluster: Cluster, node: Node, guests: readonly Guest[]): Pod[] => [
  ...cluster.pods.on(node.name).pods,
  ...guestsOn(node, guests),
];
