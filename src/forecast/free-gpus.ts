import type { Cluster } from '../cluster/cluster.js';
import type { Device } from '../cluster/model/devices.js';
import type { Node } from '../cluster/model/node.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { isGpu } from '../cluster/quantity.js';
import { subjectOf } from '../cluster/subjects.js';
import { groupBy, sortBy, sumBy, unique, weaklyMemoized } from '../common/collections.js';
import { countersLeft, hasCountersFor } from '../scheduler/devices/partitions.js';
import { takesPod, type FreeOn } from './free-room.js';

export interface FreeGpus {
  resource: string;
  free: number;
  total: number;
  /** The most that one pod can get. */
  most: number;
  /** Pods get them through ResourceClaims, and `resource` is their driver. */
  isClaimed?: boolean;
}

/** Nodes of one type share their figures as an object. */
const gpusIn = weaklyMemoized((allocatable: Node['allocatable']) =>
  [...allocatable.keys()].filter((name) => isGpu(name) && allocatable.get(name)),
);

export const gpusOf = (nodes: readonly Node[]): string[] =>
  unique(nodes.flatMap(({ allocatable }) => gpusIn(allocatable)));

/** A driver may list a GPU again for each way to divide it or to pass it through. */
const isWholeGpu = ({ driver, attributes }: Device): boolean =>
  isGpu(driver) && !/mig|partition|vf/i.test(attributes.get(`${driver}/type`) as string);

/** The GPUs that drivers publish for ResourceClaims, by driver. */
export function claimedGpusOn(
  nodes: readonly Node[],
  { resourceSlices, resourceClaims }: Cluster,
  freeOn?: FreeOn,
): FreeGpus[] {
  const isTaken = ({ id }: Device): boolean => resourceClaims.holders.has(id);
  const gpus = (resourceSlices.size > 0 ? nodes : []).flatMap((node) => {
    const { devices, slices } = resourceSlices.on(node);
    const left = countersLeft(slices, isTaken);
    const isFree = (one: Device): boolean => !isTaken(one) && one.taints.length === 0 && hasCountersFor(one, left);
    return devices.filter(isWholeGpu).map((device) => ({ ...device, node, isFree: isFree(device) }));
  });
  return Array.from(
    groupBy(gpus, ({ driver }) => driver),
    ([resource, all]) => {
      const free = all.filter(({ isFree }) => isFree);
      const countOf = (some: typeof gpus): number => new Set(some.map(({ id }) => id)).size;
      const inReach = free.filter(({ node }) => !freeOn || takesPod(node, freeOn));
      const most = Math.max(0, ...Array.from(groupBy(inReach, ({ node }) => node).values(), countOf));
      return { resource, free: countOf(free), total: countOf(all), most, isClaimed: true };
    },
  );
}

export function freeGpusOn(nodes: readonly Node[], cluster: Cluster, freeOn: FreeOn): FreeGpus[] {
  const counted = gpusOf(nodes).map((resource) => {
    const sumOf = (amountOn: FreeOn): number => sumBy(nodes, (node) => Number(amountOn(node, resource)));
    const most = Math.max(0, ...nodes.map((node) => (takesPod(node, freeOn) ? Number(freeOn(node, resource)) : 0)));
    return { resource, free: sumOf(freeOn), total: sumOf(({ allocatable }) => allocatable.get(resource) ?? 0n), most };
  });
  return [...counted, ...claimedGpusOn(nodes, cluster, freeOn)];
}

export function gpuHoldersOn(nodes: readonly Node[], cluster: Cluster): { workload: Subject; count: number }[] {
  const held = nodes
    .filter(({ allocatable }) => [...allocatable.keys()].some(isGpu))
    .flatMap(({ name }) => [...cluster.pods.on(name).pods])
    .flatMap((pod) =>
      [...pod.spec.requests].flatMap(([resource, amount]) =>
        isGpu(resource) && amount > 0n ? { workload: subjectOf(cluster, pod), count: Number(amount) } : [],
      ),
    );
  const holders = Array.from(groupBy(held, ({ workload }) => subjectKey(workload)).values(), (shares) => ({
    workload: shares[0].workload,
    count: sumBy(shares, ({ count }) => count),
  }));
  return sortBy(holders, ({ count, workload }) => [-count, workload.name]);
}
