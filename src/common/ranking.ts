import type { SortKey } from './collections.js';

/** Named rules, the weightiest first. Each gives what to sort by: the lower comes first, and `false` before `true`. */
export type Ranking<T> = Record<string, (item: T) => SortKey>;

/** A later rule decides only between items on which all the earlier ones tie. */
export function ranked<T>(items: Iterable<T>, ranking: Ranking<T>): T[] {
  const all = [...items];
  // Among thousands of nodes most rules tell none apart, and every comparison would have to go through them.
  const deciding = Object.values(ranking)
    .map((rule) => all.map((item) => rule(item)))
    .filter((keys) => keys.some((key) => key !== keys[0]));
  const compare = (a: number, b: number): number => {
    for (const keys of deciding) if (keys[a] !== keys[b]) return keys[a]! < keys[b]! ? -1 : 1;
    return 0;
  };
  return all
    .map((_item, at) => at)
    .sort(compare)
    .map((at) => all[at]!);
}
