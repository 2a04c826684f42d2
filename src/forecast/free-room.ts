import type { Cluster } from '../cluster/cluster.js';
import { isDown, type Node, type Taint } from '../cluster/model/node.js';
import { taintOwner } from '../cluster/owned-keys.js';
import { isControlPlane, meansMaintenance } from '../cluster/reservations.js';
import { sortBy } from '../common/collections.js';
import type { Work } from '../common/work.js';
import { untoleratedTaints } from '../scheduler/tolerations.js';
import { Baseline } from './baseline.js';
import { Order } from './order.js';
import { Run } from './run.js';

/** What a new pod could still get of a resource on a node. */
export type FreeOn = (node: Node, resource: string) => bigint;

/** Such a taint tells of the node's state, so nobody should be told to tolerate it. */
const isPassing = (taint: Taint): boolean => Boolean(taintOwner(taint.key)) || meansMaintenance(taint);

export const isUsable = (node: Node): boolean =>
  !node.cordon && !isDown(node) && !untoleratedTaints([], node).some(isPassing);

export const takesPod = (node: Node, freeOn: FreeOn): boolean =>
  ['pods', 'cpu', 'memory'].every((resource) => freeOn(node, resource) > 0n);

/** The taints that keep a node for those who tolerate them. */
export const reservationOf = (node: Node): Taint[] =>
  sortBy(untoleratedTaints([], node), ({ key, effect }) => [key, effect]).filter((taint) => !isPassing(taint));

/** A control plane that takes no workloads is left out, unless there is nothing else. */
export function workersOf({ nodes }: Cluster): Node[] {
  const workers = [...nodes.values()].filter((node) => !isControlPlane(node) || reservationOf(node).length === 0);
  return workers.length > 0 ? workers : [...nodes.values()];
}

/** The pods that wait already go first, and room that preemption has promised to one is not free. */
export function* freeRoomIn(cluster: Cluster): Work<FreeOn> {
  const run = yield* Run.begin(new Baseline(cluster), new Order(0));
  yield* run.settle();
  const { pods } = run.snapshot.cluster;
  return (node, resource) => {
    const nominees = [...(pods.nominated.get(node.name) ?? [])];
    const free =
      resource === 'pods'
        ? (node.allocatable.get('pods') ?? 0n) - BigInt(pods.on(node.name).pods.size + nominees.length)
        : nominees.reduce((left, { spec }) => left - (spec.requests.get(resource) ?? 0n), pods.freeOn(node, resource));
    return free > 0n ? free : 0n;
  };
}
