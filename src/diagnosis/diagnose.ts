import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Diagnosis } from './diagnosis.js';
import { explainNotCreated } from './not-created.js';
import { explainHold } from './queues/hold.js';
import { explainScheduled } from './start-up/scheduled.js';
import type { Stuck } from './stuck.js';
import { explainUnscheduled } from './unscheduled/unscheduled.js';

/** Explains one pod of a stuck workload or, given none, why its pods cannot be created. It plans no remedy. */
export function diagnose(
  cluster: Cluster,
  { subject, createFailure }: Stuck,
  pod: Pod | undefined,
  now: number,
): Diagnosis {
  if (pod)
    return {
      subject,
      pod,
      ...(pod.nodeName ? explainScheduled(pod, pod.nodeName, cluster) : explainUnscheduled(pod, cluster, now)),
    };
  if (!createFailure) throw new Error(`Nothing of ${subject.name} is waiting`);
  const { hold } = createFailure;
  return { subject, ...(hold ? explainHold(hold) : explainNotCreated(subject, createFailure, cluster)) };
}
