import type { Taint } from '../cluster/model/node.js';
import { sortBy } from '../common/collections.js';
import type { Fields } from './fields.js';
import { isOfRunningPod, statesAReason, type PastedMessage } from './messages.js';
import type { Section } from './sections.js';
import { joinSurroundings, type Surroundings } from './surroundings.js';

export const MOST_PODS_KEPT = 200;
export const MOST_MESSAGES = 20;
const MOST_WITH_SURROUNDINGS = 10;

/** All that is kept of one pod in a paste. It is queued, and stored in Redis. */
export interface PastedPod extends Fields {
  name?: string;
  namespace?: string;
  row?: Section['row'];
  /** The latest first. */
  messages: PastedMessage[];
  /** The taints of the nodes that the same paste describes. */
  taints: Taint[];
  surroundings?: Surroundings;
}

export const HAS_STARTED =
  /^(Running|Completed|Succeeded|Terminating|CrashLoopBackOff|Error|Evicted|OOMKilled|OutOf\w+)$/;

export function isWaiting(pod: PastedPod): boolean {
  const { phase, row, containers = [], messages } = pod;
  if (phase) return phase === 'Pending';
  if (row && HAS_STARTED.test(row.status)) return false;
  const [latest] = messages;
  return (
    /^(Pending|ContainerCreating|PodInitializing|Init:|CreateContainer)/.test(row?.status ?? pod.waitsAs ?? '') ||
    (row !== undefined && row.ready === undefined) ||
    containers.some(
      ({ init, awaitsProbe, state, reason = '' }) =>
        init && ((awaitsProbe ?? state === 'running') || /BackOff|Error/.test(reason)),
    ) ||
    pod.isUnanswered ||
    (statesAReason(pod) ? !eventsShowStart(pod) : /^(Scheduled|Pulling)$/.test(latest?.reason ?? ''))
  );
}

/** Where only events tell, the pod runs once the latest says that a container started, and no other's pull is failing. */
export const eventsShowStart = ({ messages: [latest, ...earlier] }: PastedPod): boolean =>
  latest !== undefined &&
  (latest.reason === 'Started' || isOfRunningPod(latest)) &&
  !earlier.some(
    ({ reason, ageMs }) =>
      /^(Failed|BackOff)$/.test(reason ?? '') && ageMs === latest.ageMs && latest.reason === 'Started',
  );

/** Those with a stated reason come first. */
export const waitingAmong = (pods: readonly PastedPod[]): PastedPod[] =>
  sortBy(pods.filter(isWaiting), (pod) => [!statesAReason(pod)]);

export const workloadNameOf = ({ name = '' }: PastedPod): string => name.replace(/-[a-z\d]+$/, '');

/** Only the first few get them, since each pod is stored with its own copy. */
export function withSurroundings(pods: readonly PastedPod[], more: Surroundings | undefined): PastedPod[] {
  const given = new Set(more ? waitingAmong(pods).slice(0, MOST_WITH_SURROUNDINGS) : []);
  return pods.map((pod) => (given.has(pod) ? { ...pod, surroundings: joinSurroundings(pod.surroundings, more) } : pod));
}
