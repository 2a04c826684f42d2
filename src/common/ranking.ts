import { sortBy, type SortKey } from './collections.js';

/** Named rules, the weightiest first. Each gives what to sort by: the lower comes first, and `false` before `true`. */
export type Ranking<T> = Record<string, (item: T) => SortKey>;

/** A later rule decides only between items on which all the earlier ones tie. */
export function ranked<T>(items: Iterable<T>, ranking: Ranking<T>): T[] {
  const rules = Object.values(ranking);
  return sortBy(items, (item) => rules.map((rule) => rule(item)));
}
