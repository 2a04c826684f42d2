import type { Cluster } from '../../cluster/cluster.js';
import { keyOf, waitingSince, type Pod } from '../../cluster/model/pod.js';
import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { workloadTraits } from '../../cluster/workload-traits.js';
import { hasError, type Stuck } from '../../diagnosis/stuck.js';

/** How long a failure is remembered with no pod waiting. A CronJob's next run may be a day away. */
const gapAllowedMs = (subject: Subject): number =>
  workloadTraits(subject).sizedBy === 'schedule' ? 25 * 60 * 60_000 : 60_000;

/** The scheduler or the kubelet has said no, so the pod is not merely on its way. */
const isFailing = (pod: Pod): boolean =>
  pod.nodeName ? hasError(pod) : pod.trouble?.scheduled?.reason === 'Unschedulable';

interface Wait {
  subject: Subject;
  /** The oldest failing pod when the workload was last seen. */
  pod: Pod;
  seenAt: number;
  /** How long its predecessors waited at the same stage, before they were replaced. */
  earlierMs: number;
}

/** Adds up the waits of pods that replace one another without ever getting further, as a CronJob's can. */
export class WorkloadClock {
  private readonly waits = new Map<string, Wait>();

  observe(allStuck: ReadonlyMap<string, Stuck>, cluster: Cluster, now: number): void {
    for (const [key, { subject, pod, seenAt }] of this.waits) {
      const current = cluster.pods.get(keyOf(pod));
      const hasGotFurther =
        current?.uid === pod.uid && (current.nodeName !== pod.nodeName || /^(Running|Succeeded)$/.test(current.phase));
      if (hasGotFurther || now - seenAt > gapAllowedMs(subject)) this.waits.delete(key);
    }
    for (const [key, { subject, pods }] of allStuck) {
      const pod = subject.kind === 'Pod' && !subject.isParentPod ? undefined : pods.find(isFailing);
      if (pod) this.waits.set(key, { subject, pod, seenAt: now, earlierMs: earlierWait(this.waits.get(key), pod) });
    }
  }

  /** When a pod's wait would have begun, had it done its predecessors' waiting too. */
  since(subject: Subject, pod: Pod): number {
    const wait = this.waits.get(subjectKey(subject));
    return waitingSince(pod) - (wait?.pod.uid === pod.uid && isFailing(pod) ? wait.earlierMs : 0);
  }
}

function earlierWait(last: Wait | undefined, pod: Pod): number {
  if (!last || Boolean(last.pod.nodeName) !== Boolean(pod.nodeName)) return 0;
  if (last.pod.uid === pod.uid) return last.earlierMs;
  // Time for which both waited counts once.
  return last.earlierMs + Math.max(0, Math.min(last.seenAt, waitingSince(pod)) - waitingSince(last.pod));
}
