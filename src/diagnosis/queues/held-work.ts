import type { Cluster } from '../../cluster/cluster.js';
import type { Namespaced, Owner } from '../../cluster/model/pod.js';
import type { Workload } from '../../cluster/model/workload.js';
import type { CreateFailure } from '../stuck.js';
import type { Hold } from './hold.js';
import { holdOnJob, kueueHold } from './kueue.js';
import { volcanoQueueHold } from './volcano.js';

type Request = Namespaced & { createdAt: number };

/** A job of a kind that Unpend does not read, known only as the owner of a request to a queue. */
const jobBehind = ({ namespace, createdAt }: Request, { kind, name }: Owner, pods: number): Workload => ({
  namespace,
  kind,
  name,
  uid: '',
  createdAt,
  desired: pods,
  existing: 0,
});

const held = (workload: Workload, hold: Hold): CreateFailure => ({
  workload,
  hold,
  message: hold.message ?? '',
  since: workload.createdAt,
});

/** The jobs that a queue keeps from making any pod. */
export function* heldWork(cluster: Cluster): Generator<CreateFailure> {
  for (const job of cluster.workloads.Job.values()) {
    const hold = job.queued && holdOnJob(job, job.queued.localQueue, cluster);
    if (hold) yield held({ ...job, desired: job.queued!.pods }, hold);
  }
  for (const work of cluster.queuedWork.values())
    if (work.isWaiting && work.owner?.isCustom)
      yield held(jobBehind(work, work.owner, work.pods), kueueHold(work, cluster));
  for (const group of cluster.podGroups.values())
    if (group.isWaiting && group.owner?.isCustom)
      yield held(jobBehind(group, group.owner, group.minMember), volcanoQueueHold(group, cluster)!);
}
