import { groupBy, sortBy, type NonEmpty, type SortKey } from '../../common/collections.js';
import type { BlockedNode } from './candidates.js';
import { isDevice, isLargerThanNode, isShortage, type Shortage } from './requirements.js';

/** Sort keys that put first a request that no node could hold, then a device, then what most nodes are short of. */
export const shortageRank = (resource: string, count: number, outgrowsAll = false): SortKey[] => [
  !outgrowsAll,
  !isDevice(resource),
  -count,
];

/** Puts the shortage that matters most first on each node, and a node that has it first of all. `nodes` are nearest first. */
export function rightShortageFirst(nodes: NonEmpty<BlockedNode>): NonEmpty<BlockedNode> {
  const found: Shortage[] = [];
  for (const { blockers } of nodes) for (const blocker of blockers) if (isShortage(blocker)) found.push(blocker);
  const shortages = groupBy(found, ({ resource }) => resource);
  if (shortages.size < 2) return nodes;
  const order = sortBy(shortages, ([resource, all]) => [
    ...shortageRank(resource, all.length, all.length === nodes.length && all.every(isLargerThanNode)),
    !all.some(isLargerThanNode),
    resource,
  ]).map(([resource]) => resource);
  const reordered = nodes.map((one) => {
    const sorted = one.blockers.filter(isShortage);
    if (sorted.length < 2) return one;
    sorted.sort((a, b) => order.indexOf(a.resource) - order.indexOf(b.resource));
    return { ...one, blockers: one.blockers.map((blocker) => (isShortage(blocker) ? sorted.shift()! : blocker)) };
  });
  // Where each node lacks one thing, the odd one out must not speak for them all, however little it lacks.
  const breadthOf = ({ blockers: [only, ...rest] }: BlockedNode): number =>
    only && rest.length === 0 && isShortage(only) && only.requested <= only.allocatable
      ? shortages.get(only.resource)!.length
      : 0;
  const widest = reordered.reduce((best, one) => (breadthOf(best) && breadthOf(one) > breadthOf(best) ? one : best));
  return [widest, ...reordered.filter((one) => one !== widest)];
}
