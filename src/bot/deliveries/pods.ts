// Which pods a delivery is judged by.
import type { Cluster } from '../../cluster/cluster.js';
import { keyOf, type Pod } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { isOutdated, podsOf } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { sortBy } from '../../common/collections.js';
import type { Fix } from '../../remedies/remedy.js';
import type { SentOffer, Write } from '../../store/offer.js';
import type { Progress } from './delivery.js';

/** A controller needs time to make new pods, and the scheduler backs off for up to ten seconds between attempts. */
export const SCHEDULING_WAIT_MS = 20_000;

const MOST_FOLLOWED_PODS = 2000;

export const withoutNode = (pods: readonly Pod[]): Pod[] => pods.filter(({ nodeName }) => !nodeName);

export const hasStarted = ({ nodeName, phase }: Pod): boolean => Boolean(nodeName) && phase !== 'Pending';

/** The offer's own pods come first in `waiting`. */
export const podsToFollow = ({ outcome }: Fix, waiting: readonly Pod[]): Pick<Write, 'pods' | 'expected'> => ({
  pods: waiting
    .slice(0, MOST_FOLLOWED_PODS)
    .map((pod) => (pod.namespace === waiting[0]!.namespace ? pod.name : keyOf(pod))),
  expected: outcome.schedules,
});

/** A change to the nodes is judged by the very pods that waited when it was sent, of all of its thread's workloads. */
export function podsThatWaited(cluster: Cluster, { subject, write }: SentOffer): Progress {
  const pods = write.pods
    .flatMap((name) => cluster.pods.get(name.includes('/') ? name : keyOf({ ...subject, name })) ?? [])
    .filter(({ deleting, nodeName }) => nodeName || !deleting);
  return { pods, total: pods.length, expected: write.expected };
}

/** A change to a workload, by a patch or through Git, is judged by the pods of its newest template. */
export function currentPodsOf(cluster: Cluster, subject: Subject, wanted?: number): Pick<Progress, 'pods' | 'total'> {
  const workload = workloadOf(cluster, subject);
  const made = podsOf(cluster, subject).filter((pod) => !workload || !isOutdated(cluster, pod, workload));
  const total = wanted ?? (workload?.rollout ? workload.desired : made.length);
  return { pods: sortBy(made, (pod) => [!hasStarted(pod), !pod.nodeName]).slice(0, total), total };
}
