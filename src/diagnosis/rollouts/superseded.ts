import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Workload } from '../../cluster/model/workload.js';
import { isBelowPartition, isOutdated } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { Snapshot } from '../../simulation/snapshot.js';
import { successorOf, successorSpec } from '../../simulation/successor.js';
import type { Stuck } from '../stuck.js';

/** The pod's workload, if its template has been corrected since: all that waits is old, and a new pod would fit. */
export function correctedWorkload({ subject, pods }: Stuck, pod: Pod, cluster: Cluster): Workload | undefined {
  const workload = workloadOf(cluster, subject);
  if (!workload?.template || pod.nodeName || isBelowPartition(workload, pod)) return undefined;
  const areAllOld = workload.isUnobserved || pods.every((one) => one.nodeName || isOutdated(cluster, one, workload));
  if (!areAllOld) return undefined;
  return new Snapshot(cluster).place(successorOf(pod, successorSpec(cluster, pod))) ? workload : undefined;
}
