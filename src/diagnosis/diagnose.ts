import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { PlanOptions } from '../remedies/fixes/plan.js';
import type { Diagnosis } from './diagnosis.js';
import { explainNotCreated } from './not-created.js';
import { explainScheduled } from './scheduled.js';
import type { Stuck } from './stuck.js';
import { explainUnscheduled } from './unscheduled.js';

/** Explains one pod of a stuck workload or, given none, why its pods cannot be created. */
export function diagnose(
  cluster: Cluster,
  { subject, pods, createFailure }: Stuck,
  pod: Pod | undefined,
  options: PlanOptions,
): Diagnosis {
  if (pod?.nodeName) return { subject, pod, ...explainScheduled(pod, pod.nodeName, cluster) };
  if (pod) {
    const others = pods.filter((other) => other !== pod && !other.nodeName && other.spec.source.gates.length === 0);
    return { subject, pod, ...explainUnscheduled([pod, ...others], cluster, options) };
  }
  if (!createFailure) throw new Error(`Nothing of ${subject.name} is waiting`);
  return { subject, ...explainNotCreated(subject, createFailure, cluster) };
}
