import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Diagnosis } from './diagnosis.js';
import { explainNotCreated } from './not-created.js';
import { explainHold } from './queues/hold.js';
import { explainAsItIsNow } from './rollouts/superseded.js';
import { explainScheduled } from './start-up/scheduled.js';
import type { Stuck } from './stuck.js';

/** Explains one pod of a stuck workload or, given none, why its pods cannot be created. It plans no remedy. */
export function diagnose(cluster: Cluster, stuck: Stuck, pod: Pod | undefined, now: number): Diagnosis {
  const { subject, createFailure } = stuck;
  if (pod?.nodeName) return { subject, pod, ...explainScheduled(pod, pod.nodeName, cluster) };
  if (pod) return { subject, ...explainAsItIsNow(stuck, pod, cluster, now) };
  if (!createFailure) throw new Error(`Nothing of ${subject.name} is waiting`);
  const { hold } = createFailure;
  return { subject, ...(hold ? explainHold(hold) : explainNotCreated(subject, createFailure, cluster)) };
}
