import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Requirement } from '../../cluster/model/selectors.js';
import { minBy, unique } from '../../common/collections.js';
import { untoleratedTaints } from '../../scheduler/tolerations.js';
import { daemonsOn, roomOn } from '../node-groups.js';
import { allAccept, canonical, isWellKnown, listedIn, onKey, rangeOf, unmetUnder } from './labels.js';
import {
  BYTES_PER_MIB,
  isGeneral,
  isMachineKey,
  leavesNoMachine,
  machinesOf,
  namedMost,
  nodeFrom,
  onTrait,
  type Machine,
} from './machines.js';
import type { Needs } from './needs.js';
import type { Obstacle, PoolOutcome, Pool } from './pool.js';
import { limitPassedBy } from './room.js';

const GPU = /^(nvidia|amd)\.com\/gpu$/;

/** Karpenter knows these from a machine's type. Others count only if a NodeOverlay, which is not read, adds them. */
const OF_TYPE = /^(cpu|memory|(nvidia|amd)\.com\/gpu|aws\.amazon\.com\/neuron(core)?|habana\.ai\/gaudi)$/;

/** The trait that bounds a resource, and the size of its unit. */
function measureOf(resource: string): [string, bigint] | undefined {
  if (resource === 'cpu') return ['cpu', 1000n];
  if (resource === 'memory') return ['memory', BYTES_PER_MIB];
  return GPU.test(resource) ? ['gpu-count', 1n] : undefined;
}

/** The most of a resource that requirements allow. The system always keeps some CPU and memory for itself. */
function statedMost(resource: string, requirements: readonly Requirement[], pool: Pool): bigint | undefined {
  if (resource.includes('/') && OF_TYPE.test(resource) && isGeneral(requirements)) return 0n;
  const [trait = '', unit = 1n] = measureOf(resource) ?? [];
  const asked = onTrait(trait, requirements);
  const most = Math.min(rangeOf(asked)[1], namedMost(trait, pool, requirements));
  if (GPU.test(resource)) {
    const onGpu = ['count', 'name', 'manufacturer'].flatMap((one) => onTrait(`gpu-${one}`, requirements));
    const isBarred = onGpu.some(({ operator }) => operator === 'DoesNotExist');
    const isOthers = !allAccept(onTrait('gpu-manufacturer', requirements), resource.split('.')[0]);
    if (isBarred || isOthers) return 0n;
    // A NodeOverlay may count a shared GPU as several, so the count is a bound only if the pool's nodes keep to it.
    const counts = pool.nodes.map(({ capacity }) => Number(capacity.get(resource) ?? 0n));
    if (!counts.some(Boolean) || counts.some((count) => count > most)) return undefined;
  }
  return most === Infinity
    ? undefined
    : BigInt(most) * unit - (unit === 1000n ? 1n : unit === BYTES_PER_MIB ? BYTES_PER_MIB : 0n);
}

/** The most that any of these machines has. One that shows no device may only lack its plugin. */
function seenMost(resource: string, machines: readonly Machine[]): bigint | undefined {
  const amounts = machines.map(
    ({ isOwn, allocatable, capacity }) => (isOwn ? allocatable : capacity).get(resource) ?? 0n,
  );
  return OF_TYPE.test(resource) && amounts.every(Boolean) ? minBy(amounts, (amount) => [-amount]) : undefined;
}

function sizeOutcome(pool: Pool, pod: Pod, asked: Requirement[], cluster: Cluster): PoolOutcome {
  const requests = [...pod.spec.requests];
  const { machines, areAll } = machinesOf(pool, asked);
  // A DaemonSet that selects one of several possible values is not certain to be there.
  const settled = asked.filter(({ key }) => listedIn(onKey(canonical(key), asked))?.length === 1);
  const bare = nodeFrom({ capacity: new Map([['cpu', 0n]]), allocatable: new Map() }, pool, settled);
  const daemons = daemonsOn(bare, bare, cluster);
  const overhead = (resource: string): bigint => -roomOn({ node: bare, daemons }, resource);
  const obstacles = requests.flatMap(([resource, wanted]): Obstacle[] => {
    const bounds = [statedMost(resource, asked, pool), areAll ? seenMost(resource, machines) : undefined];
    const bound = minBy(
      bounds.flatMap((one) => one ?? []),
      (one) => [one],
    );
    const most = bound === undefined ? wanted : bound - overhead(resource);
    return most < wanted ? [{ why: 'size', resource, wanted, most: most > 0n ? most : 0n }] : [];
  });

  const lackOf = (machine: Machine): string | undefined => {
    const plain = requests.find(
      ([name, wanted]) => OF_TYPE.test(name) && wanted > (machine.allocatable.get(name) ?? 0n),
    );
    if (plain) return plain[0];
    const node = nodeFrom(machine, pool, asked);
    const template = { node, daemons: daemonsOn(node, machine.isOwn ? machine.sample! : node, cluster) };
    const isKnown = (name: string): boolean => OF_TYPE.test(name) || (!!machine.isOwn && !name.includes('/'));
    // Every default disk has room for a gibibyte or two.
    const isSlight = (name: string, wanted: bigint): boolean =>
      name === 'ephemeral-storage' && wanted <= 2048n * BYTES_PER_MIB;
    return requests.find(
      ([name, wanted]) => !isSlight(name, wanted) && (!isKnown(name) || wanted > roomOn(template, name)),
    )?.[0];
  };
  if (obstacles.length === 0 && machines.some((one) => !limitPassedBy(one, pool) && !lackOf(one))) return { obstacles };

  const smallest = pool.limits.map(({ resource }): [string, bigint] => {
    const [trait = '', unit = 0n] = measureOf(resource) ?? [];
    // A machine reports less memory than its label says, and limits count what it reports.
    const stated = (BigInt(rangeOf(onTrait(trait, asked))[0]) * unit * (unit === BYTES_PER_MIB ? 9n : 10n)) / 10n;
    const needed = (pod.spec.requests.get(resource) ?? 0n) + overhead(resource) + (unit > 1n ? 1n : 0n);
    return [resource, stated > needed ? stated : needed];
  });
  const fitting = machines.find((one) => !lackOf(one));
  const limit =
    limitPassedBy({ capacity: new Map(smallest) }, pool) ??
    (areAll && fitting ? limitPassedBy(fitting, pool) : undefined);
  if (limit) obstacles.push({ why: 'limit', limit });
  if (fitting) return { obstacles, unknown: { why: 'near-limit' } };
  const largest = minBy(machines, ({ capacity }) => [-(capacity.get('cpu') ?? 0n)]);
  const [first = 'cpu'] = requests.find(([name]) => name.includes('/')) ?? requests[0] ?? [];
  return { obstacles, unknown: { why: 'size', resource: (largest && lackOf(largest)) ?? first } };
}

/** Values that every cloud offers. */
const OFFERED = new Map([
  ['kubernetes.io/os', ['linux']],
  ['karpenter.sh/capacity-type', ['on-demand', 'spot']],
]);

/** The keys that the pool leaves to the cloud, and for which nothing shows that the cloud has what is wanted. */
function unprovenKeys({ nodePool, nodes, cloud }: Pool, asked: readonly Requirement[]): string[] {
  const own = nodePool!.requirements;
  return unique(asked.filter((one) => !own.includes(one)).map(({ key }) => canonical(key))).filter((key) => {
    if (!isWellKnown(key) || isMachineKey(key) || listedIn(onKey(key, own))) return false;
    const shown = (key.startsWith('topology.') ? (cloud?.zones ?? []) : nodes).map(({ labels }) => labels.get(key));
    const wanted = onKey(key, asked);
    return ![undefined, ...(OFFERED.get(key) ?? []), ...shown].some((value) => allAccept(wanted, value));
  });
}

/** What a NodePool makes of one alternative of a pod's needs. */
export function karpenterOutcome(pool: Pool, pod: Pod, needs: Needs, cluster: Cluster): PoolOutcome {
  const { requirements, minValues, skipped } = pool.nodePool!;
  const obstacles: Obstacle[] = [];
  let unmet = unmetUnder(requirements, needs.labels);
  // A family, a size or an architecture may rule out every type that the pool names, though the keys differ.
  if (unmet.length === 0 && leavesNoMachine(pool, [...requirements, ...needs.labels]))
    unmet = needs.labels.filter(({ key }) => isMachineKey(key));
  if (unmet.length > 0) obstacles.push({ why: 'labels', unmet });
  const [taint] = untoleratedTaints(pod.spec.tolerations, pool.nodePool!);
  if (taint) obstacles.push({ why: 'taint', taint });
  const asked = [...requirements, ...needs.labels.filter((one) => !unmet.includes(one))];
  for (const { claim, terms } of needs.volumes) {
    const term = minBy(terms, (one) => [unmetUnder(asked, one).length])!;
    const lacking = unmetUnder(asked, term);
    if (lacking.length > 0) obstacles.push({ why: 'volume', claim, unmet: lacking });
    else asked.push(...term);
  }
  for (const [key, least] of minValues)
    if ((listedIn(onKey(canonical(key), asked))?.length ?? least) < least)
      obstacles.push({ why: 'min-values', key, least });
  if (skipped) obstacles.push({ why: 'skipped' });
  const size = sizeOutcome(pool, pod, asked, cluster);
  const keys = unprovenKeys(pool, asked);
  return {
    obstacles: [...obstacles, ...size.obstacles],
    unknown: keys.length > 0 ? { why: 'labels', keys } : size.unknown,
  };
}
