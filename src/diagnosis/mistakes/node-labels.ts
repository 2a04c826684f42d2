import type { Cluster } from '../../cluster/cluster.js';
import { getOrCreate, unique } from '../../common/collections.js';
import { nearest } from './near-miss.js';

export interface Label {
  key: string;
  value: string;
}

/** Answers questions about the labels that nodes have, visiting the nodes once per question. */
export class NodeLabels {
  private readonly values = new Map<string, string[]>();
  private readonly corrections = new Map<string, Label | undefined>();

  constructor(private readonly cluster: Cluster) {}

  valuesOf(key: string): string[] {
    return getOrCreate(this.values, key, () =>
      unique([...this.cluster.nodes.values()].flatMap(({ labels }) => labels.get(key) ?? [])).sort(),
    );
  }

  /** The label on some node that this one, which no node has, looks like a typo of. */
  correctionOf({ key, value }: Label): Label | undefined {
    return getOrCreate(this.corrections, `${key}=${value}`, () => {
      const knownKey = this.valuesOf(key).length > 0 ? key : nearest(key, this.allKeys());
      if (knownKey === undefined) return undefined;
      const values = this.valuesOf(knownKey);
      if (knownKey !== key)
        return { key: knownKey, value: values.includes(value) ? value : (nearest(value, values) ?? value) };
      const knownValue = values.includes(value) ? undefined : nearest(value, values);
      return knownValue === undefined ? undefined : { key, value: knownValue };
    });
  }

  private allKeys(): Set<string> {
    const keys = new Set<string>();
    for (const { labels } of this.cluster.nodes.values()) for (const key of labels.keys()) keys.add(key);
    return keys;
  }
}
