import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { subjectKey } from '../cluster/model/workload.js';
import { hasError, leadPod, type Stuck } from '../diagnosis/stuck.js';
import type { Incident, Member } from '../store/incident.js';

/** The member's workload, if it still waits; for a question about one pod, if that pod does. */
export function waitingOf(
  stuck: ReadonlyMap<string, Stuck>,
  { subject, pod }: Member,
  onlyPod = false,
): Stuck | undefined {
  const found = stuck.get(subjectKey(subject));
  return !onlyPod || found?.pods.some(({ name }) => name === pod) ? found : undefined;
}

/** An alert is about the pod that showed its cause, while that still does; otherwise whichever best stands for the workload. */
export function podOf(
  stuck: Stuck,
  member: Member,
  { kind, onlyPod }: Pick<Incident, 'kind' | 'onlyPod'>,
  cluster: Cluster,
): Pod | undefined {
  if (kind === 'alert' && member.pod === undefined && stuck.createFailure) return undefined;
  const named = onlyPod || kind === 'alert' ? stuck.pods.find(({ name }) => name === member.pod) : undefined;
  const hasMovedOn =
    !onlyPod && named?.nodeName !== undefined && !hasError(named) && stuck.pods.some(({ nodeName }) => !nodeName);
  return named && !hasMovedOn ? named : leadPod(stuck, cluster);
}

export const memberKey = ({ subject }: Member): string => subjectKey(subject);

/** Equal for the runs of one job. Pods, Jobs and Workflows that stand alone are told apart by a number or random suffix. */
export function lineageKey({ subject }: Member): string {
  if (!['Pod', 'Job', 'Workflow'].includes(subject.kind)) return subjectKey(subject);
  const [first, ...rest] = subject.name.split('-');
  const words = rest.filter((part) => !/\d|^[bcdfghj-np-tv-xz]{5}$/.test(part));
  return subjectKey({ ...subject, name: [first, ...words].join('-') });
}
