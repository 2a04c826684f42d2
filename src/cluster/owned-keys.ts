import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import type ownedKeys from '#owned-keys.json';
import { anyPattern } from '../common/patterns.js';

/** In the chart, whose admission policy protects the same keys. */
const OWNED = createRequire(import.meta.url)('#owned-keys.json') as typeof ownedKeys;

function lookup<Name extends string>(table: Record<Name, string[]>): (key: string) => Name | undefined {
  const tests = Object.entries<string[]>(table).map(([name, patterns]) => ({
    name: name as Name,
    test: anyPattern(patterns),
  }));
  // The same few keys are asked about for each of thousands of nodes.
  const matching = new LRUCache<string, typeof tests>({
    max: 1000,
    memoMethod: (key) => tests.filter(({ test }) => test(key)),
  });
  return (key) => matching.memo(key)[0]?.name;
}

export type TaintOwner = keyof typeof OWNED.taints;
export type LabelOwner = keyof typeof OWNED.labels;

/** For a taint that a controller sets and clears. Removing one hides a problem, and it comes back. */
export const taintOwner = lookup(OWNED.taints);

/** For a label that states a fact about the machine, or that another system maintains. */
export const labelOwner = lookup(OWNED.labels);

export const isConditionTaint = (key: string): boolean => OWNED.taints.condition.includes(key);
