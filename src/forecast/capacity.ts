import type { Cluster } from '../cluster/cluster.js';
import { isDown, type Node } from '../cluster/model/node.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { poolNameOf, zoneOf } from '../cluster/pools.js';
import { isGpu } from '../cluster/quantity.js';
import { isControlPlane } from '../cluster/reservations.js';
import { subjectOf } from '../cluster/subjects.js';
import { groupBy, minBy, sortBy, unique, type NonEmpty } from '../common/collections.js';
import { mapEach, type Work } from '../common/work.js';
import { Baseline } from './baseline.js';
import { refuseIfBlind } from './doubts.js';
import { forecastDrain } from './drain.js';
import { isStuck, type ForecastOutcome } from './forecast.js';

/** The fullest. Each costs a forecast, and more would not fit a message. */
const MOST_GROUPS = 10;

export interface ResourceTotal {
  resource: string;
  requested: bigint;
  allocatable: bigint;
}

/** One pool in one zone. */
export interface GroupCapacity {
  pool?: string;
  zone?: string;
  nodes: number;
  /** Cordoned or not ready. They count in nothing else here. */
  unavailable: number;
  gauges: ResourceTotal[];
  /** What is free on the node with the most CPU left. None if no node takes another pod. */
  largest?: { cpu: bigint; memory: bigint };
  gpuHolders: { workload: Subject; count: number }[];
  /** What would become of the pods of its fullest node. */
  loss?: { node: string; outcome: ForecastOutcome; stuck: Subject[] };
}

export interface Capacity {
  groups: GroupCapacity[];
  /** How many emptier groups are left out. */
  more: number;
  /** Some pods cannot be seen, so there is less room than it seems. */
  isPartial: boolean;
}

const isUsable = (node: Node): boolean => !node.cordon && !isDown(node);

function gaugesOf(nodes: readonly Node[], { pods }: Cluster): ResourceTotal[] {
  const gpus = nodes.flatMap(({ allocatable }) => [...allocatable.keys()].filter(isGpu));
  return unique(['cpu', 'memory', ...gpus])
    .map((resource) => ({
      resource,
      requested: nodes.reduce((sum, { name }) => sum + (pods.on(name).requested.get(resource) ?? 0n), 0n),
      allocatable: nodes.reduce((sum, { allocatable }) => sum + (allocatable.get(resource) ?? 0n), 0n),
    }))
    .filter(({ allocatable }) => allocatable > 0n);
}

export const shareOf = ({ requested, allocatable }: ResourceTotal): number => Number(requested) / Number(allocatable);

const fullness = (nodes: readonly Node[], cluster: Cluster): number =>
  Math.max(0, ...gaugesOf(nodes, cluster).map(shareOf));

function largestOn(nodes: readonly Node[], { pods }: Cluster): GroupCapacity['largest'] {
  const free = nodes
    .filter(({ name, allocatable }) => pods.on(name).pods.size < (allocatable.get('pods') ?? 0n))
    .map((node) => ({ cpu: pods.freeOn(node, 'cpu'), memory: pods.freeOn(node, 'memory') }))
    .filter(({ cpu, memory }) => cpu > 0n && memory > 0n);
  return minBy(free, ({ cpu, memory }) => [-cpu, -memory]);
}

function gpuHoldersOn(nodes: readonly Node[], cluster: Cluster): GroupCapacity['gpuHolders'] {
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
    count: shares.reduce((sum, { count }) => sum + count, 0),
  }));
  return sortBy(holders, ({ count, workload }) => [-count, workload.name]);
}

/** A node that fails asks no disruption budget, and takes back no pod that tolerates a cordon. */
function* lossOf(node: Node, baseline: Baseline): Work<GroupCapacity['loss']> {
  const drain = { nodes: [{ ...node, allocatable: new Map() }] };
  const { outcome, workloads } = yield* forecastDrain(drain, baseline.cluster, baseline);
  const stuck = workloads.filter(isStuck).map(({ subject }) => subject);
  return { node: node.name, outcome, stuck };
}

function* capacityOfGroup(nodes: NonEmpty<Node>, baseline: Baseline): Work<GroupCapacity> {
  const { cluster } = baseline;
  const usable = nodes.filter(isUsable);
  const fullest = minBy(usable, (node) => [-fullness([node], cluster), node.name]);
  return {
    pool: poolNameOf(nodes[0]),
    zone: zoneOf(nodes[0]),
    nodes: nodes.length,
    unavailable: nodes.length - usable.length,
    gauges: gaugesOf(usable, cluster),
    largest: largestOn(usable, cluster),
    gpuHolders: gpuHoldersOn(usable, cluster),
    loss: fullest && (yield* lossOf(fullest, baseline)),
  };
}

/** How full each pool is in each zone, the fullest first. A control plane that takes no workloads is left out. */
export function* capacityOf(cluster: Cluster): Work<Capacity> {
  refuseIfBlind(cluster);
  const all = [...cluster.nodes.values()];
  const workers = all.filter((node) => !isControlPlane(node) || node.taints.length === 0);
  const groups = groupBy(workers.length > 0 ? workers : all, (node) => `${poolNameOf(node)} ${zoneOf(node)}`);
  const fullestFirst = sortBy(groups, ([key, nodes]) => [-fullness(nodes.filter(isUsable), cluster), key]);
  const shown = fullestFirst.slice(0, MOST_GROUPS);
  const baseline = new Baseline({ ...cluster, disruptionBudgets: new Map() });
  return {
    groups: yield* mapEach(shown, ([, nodes]) => capacityOfGroup(nodes, baseline)),
    more: groups.size - shown.length,
    isPartial: cluster.hidden.has('Pod'),
  };
}
