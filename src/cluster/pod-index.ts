import { getOrCreate, SetMap } from '../common/collections.js';
import { isPending, type Pod, type PodSpec, type PodTerm } from './model/pod.js';
import type { Labels } from './model/selectors.js';
import type { Resources } from './quantity.js';

export interface NodeLoad {
  readonly pods: ReadonlySet<Pod>;
  readonly requested: Resources;
}

const IDLE: NodeLoad = { pods: new Set(), requested: new Map() };

/** A terminating pod still holds its place; a finished one does not. */
const holdsNode = (pod: Pod): pod is Pod & { nodeName: string } =>
  pod.nodeName !== undefined && pod.phase !== 'Succeeded' && pod.phase !== 'Failed';

/** Pods by `namespace/name`, with the indexes that keep a diagnosis from visiting every pod. */
export class PodIndex extends Map<string, Pod> {
  readonly pending = new Set<Pod>();
  readonly nominated = new SetMap<string, Pod>();
  /** Placed pods by their anti-affinity terms, which replicas share. */
  readonly repelling = new SetMap<readonly PodTerm[], Pod>();
  /** Placed pods by namespace and label set, so that a selector is tested once per workload. */
  readonly cohorts = new Map<string, SetMap<Labels, Pod>>();
  /** The label keys that any pod's affinity or spread rule has read. They are few, so none is ever forgotten. */
  readonly selectedLabelKeys = new Set<string>();
  private readonly loads = new Map<string, { pods: Set<Pod>; requested: Map<string, bigint> }>();

  on(nodeName: string): NodeLoad {
    return this.loads.get(nodeName) ?? IDLE;
  }

  override set(key: string, pod: Pod): this {
    const old = this.get(key);
    if (old) this.unindex(old);
    if (isPending(pod)) this.pending.add(pod);
    this.noteSelectedKeys(pod.spec);
    if (holdsNode(pod)) {
      this.addLoad(pod, 1n).add(pod);
      getOrCreate(this.cohorts, pod.namespace, () => new SetMap()).add(pod.labels, pod);
      if (pod.spec.podAntiAffinity.length > 0) this.repelling.add(pod.spec.podAntiAffinity, pod);
    } else if (pod.phase === 'Pending' && pod.trouble?.nominatedNode) {
      this.nominated.add(pod.trouble.nominatedNode, pod);
    }
    return super.set(key, pod);
  }

  override delete(key: string): boolean {
    const old = this.get(key);
    if (old) this.unindex(old);
    return super.delete(key);
  }

  private noteSelectedKeys({ podAffinity, podAntiAffinity, spread }: PodSpec): void {
    for (const rules of [podAffinity, podAntiAffinity, spread])
      for (const { selector = [] } of rules) for (const { key } of selector) this.selectedLabelKeys.add(key);
    for (const { matchLabelKeys } of spread) for (const key of matchLabelKeys) this.selectedLabelKeys.add(key);
  }

  private unindex(pod: Pod): void {
    this.pending.delete(pod);
    if (pod.trouble?.nominatedNode) this.nominated.remove(pod.trouble.nominatedNode, pod);
    if (!holdsNode(pod)) return;
    const neighbours = this.addLoad(pod, -1n);
    neighbours.delete(pod);
    if (neighbours.size === 0) this.loads.delete(pod.nodeName);
    const cohorts = this.cohorts.get(pod.namespace);
    cohorts?.remove(pod.labels, pod);
    if (cohorts?.size === 0) this.cohorts.delete(pod.namespace);
    this.repelling.remove(pod.spec.podAntiAffinity, pod);
  }

  private addLoad(pod: Pod & { nodeName: string }, sign: bigint): Set<Pod> {
    const { pods, requested } = getOrCreate(this.loads, pod.nodeName, () => ({
      pods: new Set<Pod>(),
      requested: new Map<string, bigint>(),
    }));
    for (const [resource, amount] of pod.spec.requests)
      requested.set(resource, (requested.get(resource) ?? 0n) + sign * amount);
    return pods;
  }
}
