import type { Cluster } from '../../cluster/cluster.js';
import type { Label } from '../../cluster/model/selectors.js';
import { labelOwner } from '../../cluster/owned-keys.js';
import { isPoolKey } from '../../cluster/pools.js';
import { getOrCreate, isNonEmpty, memoized, unique } from '../../common/collections.js';
import { canonical, onKey } from '../../simulation/pools/labels.js';
import { nearest } from './near-miss.js';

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

/** Whether a pool's name says that its nodes have hardware which others lack. */
export const namesHardware = (pool: string): boolean =>
  pool
    .toLowerCase()
    .split(/[-_.]/)
    .some((word) => HARDWARE.test(word) || /^(gpu|tpu|arm|win(dows)?)\d*$/.test(word));

/** Answers questions about the labels that nodes have, visiting the nodes once per question. */
export class NodeLabels {
  private readonly corrections = new Map<string, Label | undefined>();

  constructor(private readonly cluster: Cluster) {}

  /** One for each node that has the key. */
  private readonly occurrencesOf = memoized((key: string) =>
    [...this.cluster.nodes.values()].map(({ labels }) => labels.get(key)).filter((value) => value !== undefined),
  );

  readonly valuesOf = memoized((key: string) => unique(this.occurrencesOf(key)).sort());

  /** How many nodes have the key. */
  countOf(key: string): number {
    return this.occurrencesOf(key).length;
  }

  /**
   * The pool that seems to have replaced one that no node is in: the only one of the same name but for a version.
   * Another tool may run it under a key of its own, as after a move from node groups to Karpenter.
   */
  readonly successorOf = ({ key, value }: Label): Label | undefined => {
    if (this.valuesOf(key).includes(value) || !(labelOwner(key) === 'pool' || POOL_KEY.test(key))) return undefined;
    const poolsUnder = (one: string): Label[] => this.valuesOf(one).map((pool) => ({ key: one, value: pool }));
    const isAlike = (pool: Label): boolean => stemOf(pool.value) === stemOf(value);
    const extendsName = (long: string, short: string): boolean => stemOf(long).startsWith(`${stemOf(short)}-`);
    const [only, ...others] =
      [
        poolsUnder(key).filter(isAlike),
        poolsUnder(key).filter((pool) => extendsName(pool.value, value) || extendsName(value, pool.value)),
        isPoolKey(key) ? [...this.allKeys()].filter(isPoolKey).sort().flatMap(poolsUnder).filter(isAlike) : [],
      ].find(isNonEmpty) ?? [];
    if (!only || stemOf(value) === '' || others.some((other) => other.value !== only.value)) return undefined;
    // A pod that asks for a later generation than exists is ahead of the cluster, and not behind it.
    const areNumbered = /\d/.test(value) && /\d/.test(only.value);
    return areNumbered && only.value.localeCompare(value, 'en', { numeric: true }) < 0 ? undefined : only;
  };

  /** The label on some node that this one, which no node has, looks like a typo of. */
  readonly correctionOf = ({ key, value }: Label): Label | undefined =>
    getOrCreate(this.corrections, `${key}=${value}`, () => {
      // A pool may provide a label that none of today's nodes has.
      const offered = [...this.cluster.nodePools.values()].flatMap(({ requirements }) =>
        onKey(canonical(key), requirements),
      );
      if (offered.some(({ operator, values }) => operator === 'In' && values.includes(value))) return undefined;
      if (isPoolKey(key) && this.hasGroupNamed(value)) return undefined;
      const knownKey = this.countOf(key) + offered.length > 0 ? key : nearest(key, this.allKeys());
      if (knownKey === undefined) return undefined;
      const values = this.valuesOf(knownKey);
      if (knownKey !== key)
        return { key: knownKey, value: values.includes(value) ? value : (nearest(value, values) ?? value) };
      const knownValue = values.includes(value) ? undefined : nearest(value, values);
      return knownValue === undefined ? undefined : { key, value: knownValue };
    });

  private hasGroupNamed(pool: string): boolean {
    const groups = [...this.cluster.autoscalerStatuses.values()].flatMap((status) => status.groups ?? []);
    return groups.some(({ name }) => `-${name}-`.includes(`-${pool}-`));
  }

  private allKeys(): Set<string> {
    const keys = new Set<string>();
    for (const { labels } of this.cluster.nodes.values()) for (const key of labels.keys()) keys.add(key);
    return keys;
  }
}
