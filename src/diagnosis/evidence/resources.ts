import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { formatAmount } from '../../cluster/quantity.js';
import { isFargate } from '../../cluster/reservations.js';
import { subjectOf } from '../../cluster/subjects.js';
import { chunked, groupBy, minBy, sortBy, type NonEmpty } from '../../common/collections.js';
import { phrase, type Phrase, type Value } from '../../i18n/phrase.js';
import { MOST_LISTED } from '../../i18n/translator.js';
import { amountOf, figureOf, resourceName } from '../amounts.js';
import type { BlockedNode } from '../candidates/candidates.js';
import { isDevice, isShortage, type Shortage } from '../candidates/requirements.js';
import type { Gauge } from '../diagnosis.js';
import { noteOf } from '../note.js';

const MOST_GAUGES = 3;
const MOST_HOLDERS = 3;
const MOST_DEVICE_HOLDERS = 50;

export const freeOf = ({ allocatable, used }: Pick<Shortage, 'allocatable' | 'used'>): bigint =>
  allocatable > used ? allocatable - used : 0n;

export function largestAllocatable(cluster: Cluster, resource: string): bigint {
  let largest = 0n;
  for (const { allocatable } of cluster.nodes.values()) {
    const amount = allocatable.get(resource) ?? 0n;
    if (amount > largest) largest = amount;
  }
  return largest;
}

/** The candidates that are short of a resource, nearest first. */
export function shortNodes(resource: string, nodes: readonly BlockedNode[]): (Gauge & { onlyThis: boolean })[] {
  const short = [];
  for (const { node, blockers } of nodes) {
    const shortage = blockers.find((one): one is Shortage => isShortage(one) && one.resource === resource);
    if (!shortage) continue;
    const { used, allocatable } = shortage;
    short.push({ node: node.name, resource, used, allocatable, onlyThis: blockers.length === 1 });
  }
  return short;
}

export const gaugesFor = (nodes: NonEmpty<BlockedNode>): Gauge[] =>
  nodes[0].blockers
    .filter(isShortage)
    .slice(0, 2)
    .flatMap(({ resource }) =>
      shortNodes(resource, nodes)
        .filter(({ allocatable }) => allocatable > 0n)
        .slice(0, MOST_GAUGES),
    );

export function shortageNotes(
  { resource: key, requested }: Shortage,
  nodes: readonly BlockedNode[],
  cluster: Cluster,
): Phrase[] {
  const amount = (figure: bigint): Value => figureOf(key, figure);
  const resource = resourceName(key);
  const largest = largestAllocatable(cluster, key);
  // Fargate runs no device plugin.
  const mayHavePlugin = key.includes('/') && nodes.some(({ node }) => !node.taints.some(isFargate));
  const isUnknown = mayHavePlugin && !nodes.some(({ node }) => node.allocatable.has(key));
  if (largest === 0n) return isUnknown ? [noteOf('guess', 'note.resource-unknown', { resource })] : [];

  const short = shortNodes(key, nodes);
  const roomiest = minBy(short, (node) => [!node.onlyThis, -freeOf(node)]);
  const totalFree = short.reduce((sum, node) => sum + freeOf(node), 0n);
  const notes: Phrase[] = [];
  if (requested > largest)
    notes.push(phrase('note.larger-than-any-node', { requested: amount(requested), largest: amountOf(key, largest) }));
  else if (totalFree >= requested)
    notes.push(phrase('note.fragmented', { resource, total: amount(totalFree), count: short.length }));
  if (!roomiest || roomiest.allocatable < requested) return notes;
  if (freeOf(roomiest) > 0n)
    notes.push(phrase('note.largest-fit', { resource, free: amount(freeOf(roomiest)), node: roomiest.node }));

  if (isDevice(key)) return [...notes, ...deviceHolderNotes(key, nodes, cluster).slice(1)];
  const requestOf = (pod: Pod): bigint => pod.spec.requests.get(key) ?? 0n;
  const holders = sortBy(cluster.pods.on(roomiest.node).pods, (pod) => [-requestOf(pod), pod.name])
    .filter((pod) => requestOf(pod) > 0n)
    .slice(0, MOST_HOLDERS)
    .map((pod) => phrase('item.holder', { pod, amount: amount(requestOf(pod)) }));
  if (holders.length > 0) notes.push(phrase('note.holders', { resource, node: roomiest.node, holders }));
  return notes;
}

/** Says how many of the candidates' devices are idle, for a pod that lacks only a toleration. */
export function idleDevicesNote(resource: string, nodes: readonly BlockedNode[], cluster: Cluster): Phrase {
  let total = 0n;
  let free = 0n;
  for (const { node } of nodes) {
    const allocatable = node.allocatable.get(resource) ?? 0n;
    total += allocatable;
    free += freeOf({ allocatable, used: cluster.pods.on(node.name).requested.get(resource) ?? 0n });
  }
  return phrase(free === total ? 'note.all-gpus-idle' : 'note.idle-gpus', { free: Number(free), count: Number(total) });
}

/** Devices are few and dear, so everyone who holds them on the candidates is named, a few to a sentence. */
export function deviceHolderNotes(resource: string, nodes: readonly BlockedNode[], cluster: Cluster): Phrase[] {
  const pods = nodes.flatMap(({ node }) =>
    [...cluster.pods.on(node.name).pods].filter(({ spec }) => spec.requests.has(resource)),
  );
  const held = Array.from(groupBy(pods, (pod) => subjectKey(subjectOf(cluster, pod))).values(), (alike) => ({
    holder: alike.length === 1 ? alike[0] : subjectOf(cluster, alike[0]),
    amount: alike.reduce((sum, { spec }) => sum + spec.requests.get(resource)!, 0n),
  }));
  const holders = sortBy(held, ({ holder, amount }) => [-amount, holder.name]).map(({ holder, amount }) =>
    phrase('item.holder', { pod: holder, amount: formatAmount(resource, amount) }),
  );
  // The first says how many more there are.
  const notes = holders.length > 0 ? [phrase('note.device-holders', { holders })] : [];
  if (holders.length <= MOST_LISTED + 1) return notes;
  const rest = chunked(holders, MOST_LISTED).slice(1, Math.ceil(MOST_DEVICE_HOLDERS / MOST_LISTED));
  return [...notes, ...rest.map((some) => phrase('note.more-device-holders', { holders: some }))];
}
