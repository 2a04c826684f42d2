import { LRUCache } from 'lru-cache';
import type { Cluster } from '../cluster/cluster.js';
import type { DisruptionBudget } from '../cluster/model/admission.js';
import { isDown } from '../cluster/model/node.js';
import { DEFAULT_SCHEDULER, keyOf, type Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { podsAmong, podsByOwnerIn } from '../cluster/rollouts.js';
import { subjectOf } from '../cluster/subjects.js';
import { groupBy, memoized, sortBy } from '../common/collections.js';
import { neededBy } from '../simulation/budgets.js';
import { QuotaLedger } from '../simulation/quota.js';
import { Order } from './order.js';

/** Whether the filters decide where it goes. */
const isForOurScheduler = ({ spec }: Pod): boolean =>
  spec.schedulerName === DEFAULT_SCHEDULER && spec.source.gates.length === 0;

/** Trying a refused pod again means looking at every node, so only this many looks are spent on it. */
const MOST_NODES_RETRIED = 20_000;

export type BackOff = (pod: Pod, order: Order) => boolean;

/** The cluster that every run of a forecast starts from. It keeps the counts that are costly and the same for all runs. */
export class Baseline {
  readonly quota: QuotaLedger;
  /** The pods that wait already, and will take room that comes free, the oldest first. */
  readonly rivals: Pod[];
  /** The youngest of them. Room may have come free since the scheduler refused them, and it has yet to try again. */
  readonly retried: ReadonlySet<Pod>;
  /** They are shuffled. Names often go by zone, so a pod that needs the last zone would otherwise try every other node. */
  readonly nodeNames: readonly string[];
  /** A drain asks about many workloads, and a namespace may hold a hundred thousand pods. */
  private readonly ownedIn = memoized((namespace: string) =>
    groupBy(podsByOwnerIn(this.cluster, namespace), ([pod]) => pod!.owner && subjectKey(subjectOf(this.cluster, pod!))),
  );
  readonly neededBy = memoized((budget: DisruptionBudget) => neededBy(budget, this.cluster));
  private readonly closed = new LRUCache<string, Set<string>>({ max: 16, memoMethod: () => new Set() });
  /** Every run takes these pods round all the nodes, so the many pods of a drain must not push them out. */
  private readonly closedToRetried = memoized((_key: string) => new Set<string>());

  /** The pods that are shutting down keep their room to the end. */
  readonly holdsTerminating: boolean;
  /** Whether an order keeps a rival in the scheduler's back-off until all else has come to rest. */
  readonly isBackingOff: BackOff;

  constructor(
    readonly cluster: Cluster,
    {
      rivals,
      holdsTerminating = false,
      isBackingOff = () => false,
    }: { rivals?: Pod[]; holdsTerminating?: boolean; isBackingOff?: BackOff } = {},
  ) {
    this.holdsTerminating = holdsTerminating;
    this.isBackingOff = isBackingOff;
    this.quota = new QuotaLedger(cluster);
    this.nodeNames = new Order(0).mixed(cluster.nodes.keys());
    const waiting = (): Pod[] => [...cluster.pods.pending].filter((pod) => !pod.nodeName && isForOurScheduler(pod));
    this.rivals = rivals ?? sortBy(waiting(), ({ createdAt }) => [createdAt]);
    this.retried = new Set(rivals ? [] : this.rivals.slice(-Math.ceil(MOST_NODES_RETRIED / cluster.nodes.size)));
  }

  /** The nodes that some run has found closed to pods of this `constraintsKey` before anything had changed on them. */
  closedTo(pod: Pod, key: string): Set<string> {
    return this.retried.has(pod) ? this.closedToRetried(key) : this.closed.memo(key);
  }

  podsOf(subject: Subject): Pod[] {
    if (subject.kind === 'Pod' && !subject.isParentPod) return [this.cluster.pods.get(keyOf(subject)) ?? []].flat();
    return podsAmong(this.ownedIn(subject.namespace).get(subjectKey(subject)) ?? [], ({ deleting }) => !deleting);
  }

  /** The pods that are shutting down and will finish, which none does without its kubelet. */
  terminating(): Pod[] {
    const { nodes, pods } = this.cluster;
    return [...pods.terminating].flatMap(([name, some]) =>
      nodes.has(name) && !isDown(nodes.get(name)!) ? [...some] : [],
    );
  }
}
