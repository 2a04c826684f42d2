import type { Cluster } from '../../cluster/cluster.js';
import { labelOwner } from '../../cluster/owned-keys.js';
import { getOrCreate, memoized, unique } from '../../common/collections.js';
import { nearest } from './near-miss.js';

export interface Label {
  key: string;
  value: string;
}

const POOL_KEY = /pool|group/i;
/** Words of a pool's name that have digits, and yet say what it is for. */
const HARDWARE = /^(a(md|rm|arch)64|x86|[abhv][12]00|a10g?|t4|l4|l40s?)$/;

const RUNTIME = /gvisor|runsc|\bkata(containers)?\b|sysbox|wasm|firecracker|sandbox|runtime/i;
/** Under such a key, `sandbox` is a name like any other. */
const OWNERSHIP_KEY = /(^|\/)(env|environment|stage|team)$/;

/** Whether the label says that a node has a special container runtime. */
export const isRuntimeLabel = ({ key, value }: Label): boolean =>
  !OWNERSHIP_KEY.test(key) && RUNTIME.test(`${key}=${value}`);

/** A pool's name without what tells its generations apart, as in `general-v2`, `general-2025` and `general-blue`. */
const stemOf = (pool: string): string =>
  pool
    .toLowerCase()
    .split(/[-_.]/)
    .map((word, at) => (at === 0 && !HARDWARE.test(word) ? word.replace(/v?\d{1,10}$/, '') : word))
    .filter((word) => HARDWARE.test(word) || !/\d|^(blue|green|new|old|next|legacy|ng|pool|)$/.test(word))
    .join('-');

/** Answers questions about the labels that nodes have, visiting the nodes once per question. */
export class NodeLabels {
  private readonly corrections = new Map<string, Label | undefined>();

  constructor(private readonly cluster: Cluster) {}

  /** One for each node that has the key. */
  private readonly occurrencesOf = memoized((key: string) =>
    [...this.cluster.nodes.values()].flatMap(({ labels }) => labels.get(key) ?? []),
  );

  readonly valuesOf = memoized((key: string) => unique(this.occurrencesOf(key)).sort());

  /** How many nodes have the key. */
  countOf(key: string): number {
    return this.occurrencesOf(key).length;
  }

  /** The pool that seems to have replaced one that no node is in: the only one of the same name but for a version. */
  readonly successorOf = ({ key, value }: Label): Label | undefined => {
    const values = this.valuesOf(key);
    if (values.includes(value) || !(labelOwner(key) === 'pool' || POOL_KEY.test(key))) return undefined;
    const alike = values.filter((other) => stemOf(other) === stemOf(value));
    const extendsName = (long: string, short: string): boolean => stemOf(long).startsWith(`${stemOf(short)}-`);
    const sameStart = values.filter((other) => extendsName(other, value) || extendsName(value, other));
    const [only, ...others] = alike.length > 0 ? alike : sameStart;
    if (only === undefined || stemOf(value) === '' || others.length > 0) return undefined;
    // A pod that asks for a later generation than exists is ahead of the cluster, and not behind it.
    const isOlder = /\d/.test(value) && only.localeCompare(value, 'en', { numeric: true }) < 0;
    return isOlder ? undefined : { key, value: only };
  };

  /** The label on some node that this one, which no node has, looks like a typo of. */
  readonly correctionOf = ({ key, value }: Label): Label | undefined =>
    getOrCreate(this.corrections, `${key}=${value}`, () => {
      const knownKey = this.valuesOf(key).length > 0 ? key : nearest(key, this.allKeys());
      if (knownKey === undefined) return undefined;
      const values = this.valuesOf(knownKey);
      if (knownKey !== key)
        return { key: knownKey, value: values.includes(value) ? value : (nearest(value, values) ?? value) };
      const knownValue = values.includes(value) ? undefined : nearest(value, values);
      return knownValue === undefined ? undefined : { key, value: knownValue };
    });

  private allKeys(): Set<string> {
    const keys = new Set<string>();
    for (const { labels } of this.cluster.nodes.values()) for (const key of labels.keys()) keys.add(key);
    return keys;
  }
}
