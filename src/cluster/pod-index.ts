import { CopyOnWriteMap, SetMap } from '../common/collections.js';
import type { Node } from './model/node.js';
import { isPending, type Pod, type PodSpec, type PodTerm } from './model/pod.js';
import type { Labels } from './model/selectors.js';
import type { Resources } from './quantity.js';

export interface NodeLoad {
  readonly pods: ReadonlySet<Pod>;
  readonly requested: Resources;
}

const IDLE: NodeLoad = { pods: new Set(), requested: new Map() };

/** A terminating pod still holds its place; a finished one does not. */
export const holdsNode = (pod: Pod): pod is Pod & { nodeName: string } =>
  pod.nodeName !== undefined && pod.phase !== 'Succeeded' && pod.phase !== 'Failed';

/** Adds the label keys that a spec's affinity and spread rules read. */
export function addSelectedKeys(keys: Set<string>, { podAffinity, podAntiAffinity, spread }: PodSpec): Set<string> {
  for (const rules of [podAffinity, podAntiAffinity, spread])
    for (const { selector = [] } of rules) for (const { key } of selector) keys.add(key);
  for (const { matchLabelKeys } of spread) for (const key of matchLabelKeys) keys.add(key);
  return keys;
}

/** Pods by `namespace/name`, with the indexes that keep a diagnosis from visiting every pod. */
export class PodIndex extends Map<string, Pod> {
  readonly pending = new Set<Pod>();
  readonly nominated = new SetMap<string, Pod>();
  /** Placed pods by their anti-affinity terms, which replicas share. */
  readonly repelling = new SetMap<readonly PodTerm[], Pod>();
  /** Placed pods by namespace and label set, so that a selector is tested once per workload. */
  readonly cohorts = new CopyOnWriteMap<string, SetMap<Labels, Pod>>(
    (cohorts) => cohorts?.forkInto(new SetMap()) ?? new SetMap(),
  );
  /** The label keys that any pod's affinity or spread rule has read. They are few, so none is ever forgotten. */
  readonly selectedLabelKeys = new Set<string>();
  private readonly loads = new CopyOnWriteMap<string, { pods: Set<Pod>; requested: Map<string, bigint> }>((load) => ({
    pods: new Set(load?.pods),
    requested: new Map(load?.requested),
  }));

  on(nodeName: string): NodeLoad {
    return this.loads.get(nodeName) ?? IDLE;
  }

  /** What no pod on the node has requested. It is negative if the node has shrunk. */
  freeOn({ name, allocatable }: Node, resource: string): bigint {
    return (allocatable.get(resource) ?? 0n) - (this.on(name).requested.get(resource) ?? 0n);
  }

  /** An index that starts out the same, and changes without touching this one. Its cost does not grow with the placed pods. */
  fork(): PodIndex {
    const fork = new ForkedPodIndex(this);
    for (const pod of this.pending) fork.pending.add(pod);
    for (const key of this.selectedLabelKeys) fork.selectedLabelKeys.add(key);
    this.nominated.forkInto(fork.nominated);
    this.repelling.forkInto(fork.repelling);
    this.cohorts.forkInto(fork.cohorts);
    this.loads.forkInto(fork.loads);
    return fork;
  }

  override set(key: string, pod: Pod): this {
    const old = this.get(key);
    if (old) this.unindex(old);
    if (isPending(pod)) this.pending.add(pod);
    addSelectedKeys(this.selectedLabelKeys, pod.spec);
    if (holdsNode(pod)) {
      this.addLoad(pod, 1n).add(pod);
      this.cohorts.writable(pod.namespace).add(pod.labels, pod);
      if (pod.spec.podAntiAffinity.length > 0) this.repelling.add(pod.spec.podAntiAffinity, pod);
    } else if (pod.phase === 'Pending' && pod.trouble?.nominatedNode) {
      this.nominated.add(pod.trouble.nominatedNode, pod);
    }
    return this.store(key, pod);
  }

  override delete(key: string): boolean {
    const old = this.get(key);
    if (old) this.unindex(old);
    return super.delete(key);
  }

  protected store(key: string, pod: Pod): this {
    return super.set(key, pod);
  }

  private unindex(pod: Pod): void {
    this.pending.delete(pod);
    if (pod.trouble?.nominatedNode) this.nominated.remove(pod.trouble.nominatedNode, pod);
    if (!holdsNode(pod)) return;
    const neighbours = this.addLoad(pod, -1n);
    neighbours.delete(pod);
    if (neighbours.size === 0) this.loads.delete(pod.nodeName);
    const cohorts = this.cohorts.writable(pod.namespace);
    cohorts.remove(pod.labels, pod);
    if (cohorts.size === 0) this.cohorts.delete(pod.namespace);
    this.repelling.remove(pod.spec.podAntiAffinity, pod);
  }

  private addLoad(pod: Pod & { nodeName: string }, sign: bigint): Set<Pod> {
    const { pods, requested } = this.loads.writable(pod.nodeName);
    for (const [resource, amount] of pod.spec.requests)
      requested.set(resource, (requested.get(resource) ?? 0n) + sign * amount);
    return pods;
  }
}

/** Holds only what differs from the index that it began with. It is read by `get` and `values`. */
class ForkedPodIndex extends PodIndex {
  private readonly base: PodIndex;
  /** Nothing for a pod that was deleted. */
  private readonly changed: Map<string, Pod | undefined>;

  constructor(parent: PodIndex) {
    super();
    const isFork = parent instanceof ForkedPodIndex;
    this.base = isFork ? parent.base : parent;
    this.changed = new Map(isFork ? parent.changed : []);
  }

  override get(key: string): Pod | undefined {
    return this.changed.has(key) ? this.changed.get(key) : this.base.get(key);
  }

  override *values(): MapIterator<Pod> {
    for (const [key, pod] of this.base) if (!this.changed.has(key)) yield pod;
    for (const pod of this.changed.values()) if (pod) yield pod;
  }

  override delete(key: string): boolean {
    const had = this.get(key) !== undefined;
    super.delete(key);
    this.changed.set(key, undefined);
    return had;
  }

  protected override store(key: string, pod: Pod): this {
    this.changed.set(key, pod);
    return this;
  }
}
