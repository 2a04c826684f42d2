import { CopyOnWriteMap, NestedSetMap, SetMap } from '../common/collections.js';
import { spend } from '../common/work.js';
import type { Node } from './model/node.js';
import { isPending, type Owner, type Pod, type PodSpec, type PodTerm } from './model/pod.js';
import type { Labels } from './model/selectors.js';
import { pinnedNodeOf } from './pod-spec.js';
import type { Resources } from './quantity.js';

export interface NodeLoad {
  readonly pods: ReadonlySet<Pod>;
  readonly requested: Resources;
}

type Load = { pods: Set<Pod>; requested: Map<string, bigint> };

const IDLE: Load = { pods: new Set(), requested: new Map() };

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

/** The owner of every pod that has had these labels, or null if they have differed. */
const soleOwners = new WeakMap<Labels, Owner | null>();

export const hasOneOwner = (labels: Labels): boolean => soleOwners.get(labels) !== null;

const ANY_NAMESPACE = '*';

const repelledNamespaceOf = ({ namespace, spec }: Pod): string =>
  spec.podAntiAffinity.some((term) => term.namespaceSelector || term.namespaces.some((one) => one !== namespace))
    ? ANY_NAMESPACE
    : namespace;

/** Pods by `namespace/name`, with the indexes that keep a diagnosis from visiting every pod. */
export class PodIndex {
  /** All the pods or, in a fork, only those that differ from `base`, with nothing for one that is deleted. */
  private byKey = new Map<string, Pod | undefined>();
  private base?: PodIndex;
  /** The forks that must not see this index change. */
  private readonly holds = new Set<PodIndex>();
  size = 0;
  /** Rises whenever a pod is set or deleted. */
  changes = 0;
  readonly pending = new Set<Pod>();
  readonly nominated = new SetMap<string, Pod>();
  /** A DaemonSet's pods that have yet to be placed, by the node that each is for. */
  readonly pinned = new SetMap<string, Pod>();
  /** Placed pods that are shutting down, by their node. */
  readonly terminating = new SetMap<string, Pod>();
  /** How many placed pods have each priority. */
  private priorities = new Map<number, number>();
  /** Placed pods by the namespace that they repel pods of, and by their anti-affinity terms, which replicas share. */
  private readonly repelling = new NestedSetMap<string, readonly PodTerm[], Pod>();
  /** Placed pods by namespace and label set, so that a selector is tested once per workload. */
  readonly cohorts = new NestedSetMap<string, Labels, Pod>();
  /** The label keys that any pod's affinity or spread rule has read. They are few, so none is ever forgotten. */
  readonly selectedLabelKeys = new Set<string>();
  /** By node. Like `byKey`, a fork has only those that differ from `base`. */
  private readonly loads = new CopyOnWriteMap<string, Load>((load) => ({
    pods: new Set(load?.pods),
    requested: new Map(load?.requested),
  }));

  on(nodeName: string): NodeLoad {
    return this.loads.get(nodeName) ?? this.base?.on(nodeName) ?? IDLE;
  }

  /** What no pod on the node has requested. It is negative if the node has shrunk. */
  freeOn({ name, allocatable }: Node, resource: string): bigint {
    return (allocatable.get(resource) ?? 0n) - (this.on(name).requested.get(resource) ?? 0n);
  }

  /** Of the placed pods. */
  lowestPriority(): number {
    return Math.min(...[...this.priorities].map(([priority, count]) => (count > 0 ? priority : Infinity)));
  }

  get(key: string): Pod | undefined {
    return this.base && !this.byKey.has(key) ? this.base.get(key) : this.byKey.get(key);
  }

  /** The placed pods whose anti-affinity may bear on a pod of this namespace, by their terms. */
  repellingIn(namespace: string): [readonly PodTerm[], ReadonlySet<Pod>][] {
    return [namespace, ANY_NAMESPACE].flatMap((one) => [...(this.repelling.get(one) ?? [])]);
  }

  keys(): string[] {
    const keys: string[] = [];
    this.forEach((_pod, key) => keys.push(key));
    return keys;
  }

  values(isWanted: (pod: Pod) => boolean = Boolean): Pod[] {
    const pods: Pod[] = [];
    this.forEach((pod) => isWanted(pod) && pods.push(pod));
    return pods;
  }

  /** An index that starts out the same, and changes without touching this one. Its cost does not grow with the placed pods. */
  fork(): PodIndex {
    const fork = new PodIndex();
    // A hold's own entries keep changing, to undo what happens to its base, so they cannot be copied.
    const isCopied = this.base !== undefined && !this.base.holds.has(this);
    fork.base = isCopied ? this.base : this;
    fork.size = this.size;
    fork.byKey = new Map(isCopied ? this.byKey : []);
    for (const pod of this.pending) fork.pending.add(pod);
    for (const key of this.selectedLabelKeys) fork.selectedLabelKeys.add(key);
    this.nominated.forkInto(fork.nominated);
    this.pinned.forkInto(fork.pinned);
    this.terminating.forkInto(fork.terminating);
    fork.priorities = new Map(this.priorities);
    this.repelling.forkInto(fork.repelling);
    this.cohorts.forkInto(fork.cohorts);
    if (isCopied) this.loads.forkInto(fork.loads);
    spend((fork.byKey.size + fork.pending.size + fork.loads.size + fork.cohorts.size) / 8);
    return fork;
  }

  /** A fork that stays as it is, however this index changes, until it is released. */
  hold(): { pods: PodIndex; release: () => void } {
    const pods = this.fork();
    this.holds.add(pods);
    this.loads.share();
    return { pods, release: () => this.holds.delete(pods) };
  }

  set(key: string, pod: Pod): void {
    this.unindex(key);
    if (isPending(pod)) this.pending.add(pod);
    const pin = isPending(pod) && !pod.nodeName && pinnedNodeOf(pod.spec);
    if (pin) this.pinned.add(pin, pod);
    addSelectedKeys(this.selectedLabelKeys, pod.spec);
    if (holdsNode(pod)) {
      this.addLoad(pod, 1n).add(pod);
      this.cohorts.add(pod.namespace, pod.labels, pod);
      const { labels, owner = null } = pod;
      if (soleOwners.get(labels) !== owner) soleOwners.set(labels, soleOwners.has(labels) ? null : owner);
      if (pod.deleting) this.terminating.add(pod.nodeName, pod);
      if (pod.spec.podAntiAffinity.length > 0)
        this.repelling.add(repelledNamespaceOf(pod), pod.spec.podAntiAffinity, pod);
    } else if (pod.phase === 'Pending' && pod.trouble?.nominatedNode) {
      this.nominated.add(pod.trouble.nominatedNode, pod);
    }
    this.byKey.set(key, pod);
    this.size++;
  }

  delete(key: string): void {
    this.unindex(key);
    if (this.base) this.byKey.set(key, undefined);
    else this.byKey.delete(key);
  }

  private forEach(visit: (pod: Pod, key: string) => unknown): void {
    const { base, byKey } = this;
    base?.forEach(byKey.size > 0 ? (pod, key) => byKey.has(key) || visit(pod, key) : visit);
    byKey.forEach((pod, key) => pod && visit(pod, key));
  }

  private unindex(key: string): void {
    const pod = this.get(key);
    this.changes++;
    for (const { byKey } of this.holds) if (!byKey.has(key)) byKey.set(key, pod);
    if (!pod) return;
    this.size--;
    if (this.pending.delete(pod)) this.pinned.remove(pinnedNodeOf(pod.spec) ?? '', pod);
    if (pod.trouble?.nominatedNode) this.nominated.remove(pod.trouble.nominatedNode, pod);
    if (!holdsNode(pod)) return;
    const neighbours = this.addLoad(pod, -1n);
    neighbours.delete(pod);
    if (neighbours.size === 0 && !this.base) this.loads.delete(pod.nodeName);
    this.cohorts.remove(pod.namespace, pod.labels, pod);
    this.terminating.remove(pod.nodeName, pod);
    this.repelling.remove(repelledNamespaceOf(pod), pod.spec.podAntiAffinity, pod);
  }

  private addLoad(pod: Pod & { nodeName: string }, sign: bigint): Set<Pod> {
    const before = this.on(pod.nodeName) as Load;
    for (const { loads } of this.holds) if (!loads.has(pod.nodeName)) loads.set(pod.nodeName, before);
    const { pods, requested } = this.loads.writable(pod.nodeName, before);
    this.priorities.set(pod.spec.priority, (this.priorities.get(pod.spec.priority) ?? 0) + Number(sign));
    for (const [resource, amount] of pod.spec.requests)
      requested.set(resource, (requested.get(resource) ?? 0n) + sign * amount);
    return pods;
  }
}
