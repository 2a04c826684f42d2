import type { Pod } from '../cluster/model/pod.js';
import { subjectKey } from '../cluster/model/workload.js';
import { leadPod, type Stuck } from '../diagnosis/stuck.js';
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

/** An alert is about the pod that showed its cause; a question about a workload, about whichever best stands for it. */
export function podOf(
  stuck: Stuck,
  member: Member,
  { kind, onlyPod }: Pick<Incident, 'kind' | 'onlyPod'>,
): Pod | undefined {
  if (kind === 'alert' && member.pod === undefined && stuck.createFailure) return undefined;
  const named = onlyPod || kind === 'alert' ? stuck.pods.find(({ name }) => name === member.pod) : undefined;
  return named ?? leadPod(stuck);
}
