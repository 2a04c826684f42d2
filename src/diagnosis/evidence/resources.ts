import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatAmount, parseAmount, parseMilli } from '../../cluster/quantity.js';
import { sortBy } from '../../common/collections.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Blocker, BlockerOf } from '../../scheduler/blocker.js';
import type { Ranked } from '../closest.js';
import type { Gauge } from '../diagnosis.js';

type Shortage = BlockerOf<'insufficient-resource'>;

const MOST_GAUGES = 3;
const MOST_HOLDERS = 3;

export const freeOf = ({ allocatable, used }: Pick<Shortage, 'allocatable' | 'used'>): bigint =>
  allocatable > used ? allocatable - used : 0n;

/** The nodes that the pod is meant for and that are short of a resource, closest first. */
function shortNodes(resource: string, ranked: readonly Ranked[]): (Gauge & { onlyThis: boolean })[] {
  const short = [];
  for (const { node, obstacles, meant } of ranked) {
    const shortage = obstacles.find(
      (one): one is Shortage => one.cause === 'insufficient-resource' && one.resource === resource,
    );
    if (!shortage || (!meant && ranked[0]?.meant)) continue;
    const { used, allocatable } = shortage;
    short.push({ node: node.name, resource, used, allocatable, onlyThis: obstacles.length === 1 });
  }
  return short;
}

export const gaugesFor = (obstacles: readonly Blocker[], ranked: readonly Ranked[]): Gauge[] =>
  obstacles
    .filter((blocker) => blocker.cause === 'insufficient-resource')
    .slice(0, 2)
    .flatMap(({ resource }) =>
      shortNodes(resource, ranked)
        .filter(({ allocatable }) => allocatable > 0n)
        .slice(0, MOST_GAUGES),
    );

function largestAllocatable(cluster: Cluster, resource: string): bigint {
  let largest = 0n;
  for (const { allocatable } of cluster.nodes.values()) {
    const amount = allocatable.get(resource) ?? 0n;
    if (amount > largest) largest = amount;
  }
  return largest;
}

export function shortageNotes(
  { resource, requested }: Shortage,
  ranked: readonly Ranked[],
  cluster: Cluster,
): Phrase[] {
  const amount = (figure: bigint): string => formatAmount(resource, figure);
  const largest = largestAllocatable(cluster, resource);
  if (largest === 0n) return [phrase('note.resource-unknown', { resource })];

  const short = shortNodes(resource, ranked);
  const [roomiest] = sortBy(short, (node) => [!node.onlyThis, -freeOf(node)]);
  const totalFree = short.reduce((sum, node) => sum + freeOf(node), 0n);
  const notes: Phrase[] = [];
  if (requested > largest)
    notes.push(
      phrase('note.larger-than-any-node', { resource, requested: amount(requested), largest: amount(largest) }),
    );
  else if (totalFree >= requested)
    notes.push(phrase('note.fragmented', { resource, total: amount(totalFree), count: short.length }));
  if (!roomiest) return notes;
  if (freeOf(roomiest) > 0n)
    notes.push(phrase('note.largest-fit', { resource, free: amount(freeOf(roomiest)), node: roomiest.node }));

  const requestOf = (pod: Pod): bigint => pod.spec.requests.get(resource) ?? 0n;
  const holders = sortBy(cluster.pods.on(roomiest.node).pods, (pod) => [-requestOf(pod), pod.name])
    .filter((pod) => requestOf(pod) > 0n)
    .slice(0, MOST_HOLDERS)
    .map((pod) => phrase('item.holder', { pod, amount: amount(requestOf(pod)) }));
  if (holders.length > 0 && requested <= largest)
    notes.push(phrase('note.holders', { resource, node: roomiest.node, holders }));
  return notes;
}

/** A whole number of CPUs that no node has, and that would be ordinary as millicores. */
export function isCpuSlip(quantity: string | undefined, cluster: Cluster): boolean {
  const millicores = parseAmount('cpu', quantity ?? 0);
  return millicores >= 50_000n && millicores % 10_000n === 0n && millicores > largestAllocatable(cluster, 'cpu');
}

export function unitSlips(pod: Pod, cluster: Cluster): Phrase[] {
  return pod.spec.source.containers.flatMap(({ name: container, requests, memoryLimit }) => {
    const notes: Phrase[] = [];
    if (isCpuSlip(requests['cpu'], cluster)) {
      const cores = String(parseAmount('cpu', requests['cpu']!) / 1000n);
      notes.push(phrase('note.cpu-slip', { container, typed: `cpu: ${cores}`, meant: `${cores}m` }));
    }
    // `1.1Gi` also comes back in thousandths of a byte, but as a huge number.
    const tiny = [requests['memory'], memoryLimit]
      .map(String)
      .find((typed) => /^\d+m$/.test(typed) && parseMilli(typed) < 1_000_000n);
    if (tiny)
      notes.push(phrase('note.memory-slip', { container, typed: `memory: ${tiny}`, meant: tiny.replace('m', 'Mi') }));
    return notes;
  });
}
