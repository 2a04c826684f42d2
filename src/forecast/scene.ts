import type { Cluster } from '../cluster/cluster.js';
import { isDown } from '../cluster/model/node.js';
import { DEFAULT_SCHEDULER, keyOf, type Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { podsIn } from '../cluster/rollouts.js';
import { siblingsIn, subjectOf } from '../cluster/subjects.js';
import { groupBy, memoized } from '../common/collections.js';
import { QuotaLedger } from '../simulation/quota.js';

/** Whether the filters decide where it goes. */
const isForOurScheduler = ({ spec }: Pod): boolean =>
  spec.schedulerName === DEFAULT_SCHEDULER && spec.source.gates.length === 0;

/** The cluster that every run of a forecast starts from, with what is dear to count and the same for all of them. */
export class Scene {
  readonly quota: QuotaLedger;
  /** The pods that wait already, and will take room that comes free. */
  readonly rivals: Pod[];
  /** A drain asks about many workloads, and a namespace may hold a hundred thousand pods. */
  private readonly ownedIn = memoized((namespace: string) => {
    const owned = podsIn(this.cluster, namespace).filter(({ owner, deleting }) => owner && !deleting);
    return groupBy(siblingsIn(owned), ([pod]) => subjectKey(subjectOf(this.cluster, pod)));
  });
  private surveyed?: { lowestPriority: number; terminating: Pod[] };

  constructor(readonly cluster: Cluster) {
    this.quota = new QuotaLedger(cluster);
    this.rivals = [...cluster.pods.pending].filter((pod) => !pod.nodeName && !pod.deleting && isForOurScheduler(pod));
  }

  podsOf(subject: Subject): Pod[] {
    if (subject.kind === 'Pod' && !subject.isParentPod) return [this.cluster.pods.get(keyOf(subject)) ?? []].flat();
    return this.ownedIn(subject.namespace).get(subjectKey(subject))?.flat() ?? [];
  }

  /** Of the pods on nodes. It visits them all, so it is asked for only when a pod finds no place. */
  survey(): { lowestPriority: number; terminating: Pod[] } {
    if (this.surveyed) return this.surveyed;
    const found = { lowestPriority: Infinity, terminating: [] as Pod[] };
    for (const node of this.cluster.nodes.values()) {
      for (const pod of this.cluster.pods.on(node.name).pods) {
        found.lowestPriority = Math.min(found.lowestPriority, pod.spec.priority);
        // Without its kubelet a pod never finishes.
        if (pod.deleting && !isDown(node)) found.terminating.push(pod);
      }
    }
    return (this.surveyed = found);
  }
}
