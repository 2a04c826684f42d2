import type { Cluster } from '../cluster/cluster.js';
import { formatTaint, isWindows, type Node, type Taint } from '../cluster/model/node.js';
import type { Subject } from '../cluster/model/workload.js';
import { poolNameOf, zoneOf } from '../cluster/pools.js';
import { podsAmong } from '../cluster/rollouts.js';
import { BudgetIndex } from '../cluster/subject-index.js';
import { siblingsIn, subjectsOf } from '../cluster/subjects.js';
import { isOnePerNode } from '../cluster/workload-traits.js';
import { groupBy, minBy, sortBy, type NonEmpty } from '../common/collections.js';
import { mapEach, type Work } from '../common/work.js';
import { isTolerated } from '../scheduler/tolerations.js';
import { poolVerdictOf } from '../simulation/pools/answer.js';
import type { PoolVerdict, Pool } from '../simulation/pools/pool.js';
import { poolOf, poolsOf } from '../simulation/pools/pools.js';
import { limitPassedBy } from '../simulation/pools/room.js';
import { Baseline } from './baseline.js';
import { forecastDrain } from './drain.js';
import type { Failures } from './failing-pools.js';
import { growsForCertain, isStuck, unplacedIn, type ForecastOutcome, type WorkloadForecast } from './forecast.js';
import { freeGpusOn, gpuHoldersOn, gpusOf, type FreeGpus } from './free-gpus.js';
import { freeRoomIn, isUsable, reservationOf, takesPod, workersOf, type FreeOn } from './free-room.js';
import { withoutNodes } from './stranded.js';

/** The fullest. Each costs a forecast, and more would not fit a message. */
const MOST_GROUPS = 10;

export interface ResourceTotal {
  resource: string;
  requested: bigint;
  allocatable: bigint;
}

/** The nodes of one pool in one zone that run one system, and are reserved by the same taints or by none. */
export interface Group {
  pool?: string;
  zone?: string;
  isWindows: boolean;
  taints: Taint[];
  nodes: NonEmpty<Node>;
}

export interface PodSize {
  cpu: bigint;
  memory: bigint;
}

export interface GroupCapacity extends Group {
  /** The workloads that its taints have let in. */
  users: Subject[];
  /** Cordoned, unhealthy or not ready. They count in nothing else here. */
  unavailable: number;
  gauges: ResourceTotal[];
  /** What is free on the node with the most CPU left. None if no node takes another pod. */
  largest?: PodSize;
  largestByMemory?: PodSize;
  gpus: FreeGpus[];
  gpuHolders: { workload: Subject; count: number }[];
  /** What would become of the pods of its fullest node. */
  loss?: { node: string; outcome: ForecastOutcome; stuck: Subject[]; isReplaced: boolean; isAtLimit?: boolean };
}

export interface Capacity {
  groups: GroupCapacity[];
  /** Those that grow by themselves, also if they have no node. */
  pools: Pool[];
  failures: Failures;
  /** In all groups, also those that are left out. */
  gpus: FreeGpus[];
  /** How many emptier groups are left out. */
  more: number;
  /** Some pods cannot be seen, so there is less room than it seems. */
  isPartial: boolean;
}

export function groupsOf(nodes: readonly Node[]): Group[] {
  const groups = groupBy(nodes, (node) =>
    [poolNameOf(node), zoneOf(node), isWindows(node), ...reservationOf(node).map(formatTaint)].join(),
  );
  return Array.from(groups.values(), (some) => ({
    pool: poolNameOf(some[0]),
    zone: zoneOf(some[0]),
    isWindows: isWindows(some[0]),
    taints: reservationOf(some[0]),
    nodes: some,
  }));
}

function gaugesOf(nodes: readonly Node[], { pods }: Cluster): ResourceTotal[] {
  return ['cpu', 'memory', ...gpusOf(nodes)]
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

const isForReplacement = (answer: PoolVerdict): boolean =>
  answer.verdict !== 'no' || answer.obstacles.every(({ why }) => why === 'limit');

/** A node that fails asks no disruption budget, and takes back no pod that tolerates a cordon. */
function* lossOf(
  node: Node,
  baseline: Baseline,
  pools: readonly Pool[],
  failures: Failures,
): Work<GroupCapacity['loss']> {
  const drain = { nodes: [{ ...node, allocatable: new Map() }], isOutcomeOnly: true };
  const { outcome, workloads, scaleUp } = yield* forecastDrain(drain, baseline.cluster, baseline);
  const pool = poolOf(node, pools);
  const isSure = scaleUp !== undefined && !scaleUp.why && scaleUp.pools.every((one) => !failures.has(one.pool.name));
  // A lost node no longer counts against a limit, so even a full pool replaces it.
  const waitsForNode = (workload: WorkloadForecast): boolean =>
    isSure ||
    (pool !== undefined &&
      !failures.has(pool.name) &&
      workload.troubles.every(({ kind }) => kind === 'unplaced') &&
      unplacedIn([workload]).every((pod) => isForReplacement(poolVerdictOf(pool, pod, baseline.cluster))));
  const stuck = workloads.filter((one) => isStuck(one) && !waitsForNode(one)).map(({ subject }) => subject);
  const isReplaced = stuck.length === 0 && workloads.some(isStuck);
  return {
    node: node.name,
    outcome: isReplaced ? 'unsure' : outcome,
    stuck,
    isReplaced,
    isAtLimit: !isSure && pool && Boolean(limitPassedBy(node, pool)),
  };
}

function* capacityOfGroup(
  group: Group,
  baseline: Baseline,
  freeOn: FreeOn,
  pools: readonly Pool[],
  failures: Failures,
): Work<GroupCapacity> {
  const { cluster } = baseline;
  const { nodes, taints } = group;
  const usable = nodes.filter(isUsable);
  const fullest = minBy(usable, (node) => [-fullness([node], cluster), node.name]);
  const sizes = usable
    .filter((node) => takesPod(node, freeOn))
    .map((node) => ({ cpu: freeOn(node, 'cpu'), memory: freeOn(node, 'memory') }));
  yield;
  const admitted = podsAmong(
    (taints.length > 0 ? nodes : []).map(({ name }) => cluster.pods.on(name).pods),
    ({ owner, spec }) => !isOnePerNode(owner) && taints.every((taint) => isTolerated(spec.tolerations, taint)),
  );
  return {
    ...group,
    users: subjectsOf(
      cluster,
      siblingsIn(admitted).map(([pod]) => pod),
    ),
    unavailable: nodes.length - usable.length,
    gauges: gaugesOf(usable, cluster),
    largest: minBy(sizes, ({ cpu, memory }) => [-cpu, -memory]),
    largestByMemory: minBy(sizes, ({ cpu, memory }) => [-memory, -cpu]),
    gpus: freeGpusOn(usable, cluster, freeOn),
    gpuHolders: gpuHoldersOn(usable, cluster),
    loss: fullest && (yield* lossOf(fullest, baseline, pools, failures)),
  };
}

/** How full each group of these nodes is. The fullest come first, and those with no usable node last. */
export function* capacityOf(
  cluster: Cluster,
  among = workersOf(cluster),
  failures: Failures = new Map(),
): Work<Capacity> {
  const unsorted = groupsOf(among);
  yield;
  const groups = sortBy(unsorted, ({ pool = '', zone = '', nodes }) => {
    const usable = nodes.filter(isUsable);
    return [usable.length === 0, -fullness(usable, cluster), pool, zone, nodes[0].name];
  });
  yield;
  const baseline = new Baseline({ ...cluster, disruptionBudgets: new BudgetIndex() });
  // The pods of a Linux node that is lost could not start on Windows.
  const windows = [...cluster.nodes.values()].filter(isWindows).map(({ name }) => name);
  const ofLinux =
    windows.length > 0 ? new Baseline((yield* withoutNodes(baseline.cluster, windows)).cluster) : baseline;
  const freeOn = yield* freeRoomIn(cluster);
  const pools = poolsOf(cluster).filter(growsForCertain);
  const asked = new Set(among);
  const isWhole = workersOf(cluster).every((node) => asked.has(node));
  return {
    groups: yield* mapEach(groups.slice(0, MOST_GROUPS), (group) =>
      capacityOfGroup(group, group.isWindows ? baseline : ofLinux, freeOn, pools, failures),
    ),
    failures,
    pools: pools.filter(({ nodes }) => isWhole || nodes.some((node) => asked.has(node))),
    gpus: freeGpusOn(among.filter(isUsable), cluster, freeOn),
    more: Math.max(0, groups.length - MOST_GROUPS),
    isPartial: cluster.hidden.has('Pod'),
  };
}
