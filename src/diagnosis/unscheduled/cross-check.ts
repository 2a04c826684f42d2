import { LRUCache } from 'lru-cache';
import type { Cluster } from '../../cluster/cluster.js';
import { DEFAULT_SCHEDULER, type Pod } from '../../cluster/model/pod.js';
import type { ClusterEvent } from '../../cluster/model/workload.js';
import type { Clause } from '../../kube-messages/clauses.js';
import { readStatements, type Statement } from '../../kube-messages/statements.js';
import type { Cause } from '../../kube-messages/wordings.js';
import type { Verdict } from '../../scheduler/verdicts.js';
import { traitsOf } from '../causes.js';

export interface CrossCheck {
  message?: string;
  clauses: Clause[];
  /** What the scheduler says and our filters do not explain. */
  unexplained: Clause[];
  /** Whether our filters can be trusted to predict what this pod's scheduler will do. */
  agrees: boolean;
}

/** Thousands of pods get the very same message, and reading it costs more than diagnosing on a small cluster. */
const readings = new LRUCache<string, Statement[]>({ max: 200, memoMethod: (message) => readStatements(message) });

const familyOf = (cause: Cause): Cause => traitsOf(cause).family ?? cause;

export const isFromKarpenter = ({ source, message }: Pick<ClusterEvent, 'source' | 'message'>): boolean =>
  source.includes('karpenter') || /^(Failed to|Could not) schedule pod,/i.test(message);

/** The condition comes first, because an event is cut off at 1,024 bytes. */
export function schedulerMessage({ trouble }: Pod, events: readonly ClusterEvent[]): string | undefined {
  if (trouble?.scheduled?.reason === 'SchedulingGated') return undefined;
  return (
    trouble?.scheduled?.message ||
    events.find((event) => event.reason === 'FailedScheduling' && !isFromKarpenter(event))?.message
  );
}

export function crossCheck(pod: Pod, events: readonly ClusterEvent[], verdicts: readonly Verdict[]): CrossCheck {
  const message = schedulerMessage(pod, events);
  const isDefault = pod.spec.schedulerName === DEFAULT_SCHEDULER;
  if (!message) return { clauses: [], unexplained: [], agrees: isDefault };

  const statements = readings.memo(message);
  const read = statements.flatMap((statement) => statement.clauses);
  const whole: Clause = { cause: 'unknown', speaker: 'scheduler', text: message };
  const source = isDefault ? undefined : pod.spec.schedulerName;
  const clauses = (read.length > 0 ? read : [whole]).map((clause): Clause =>
    clause.cause === 'unknown' && !clause.variant
      ? { ...clause, error: { words: clause.text.replace(/\.$/, ''), speaker: 'scheduler', source } }
      : clause,
  );
  const isFound = (family: Cause): boolean =>
    verdicts.some(({ blockers }) => blockers.some(({ cause }) => familyOf(cause) === family));
  // The scheduler retries only when a change might help, so its message can describe nodes that have gone.
  const isOutdated = statements.some(({ nodeCount = verdicts.length }) => nodeCount !== verdicts.length);
  const unexplained = clauses.filter(({ cause }) => {
    if (cause === 'unknown' || cause === 'quota') return true;
    // Volcano begins every message with the gang, whatever reason follows.
    if (cause === 'gang') return clauses.every((clause) => clause.cause === 'gang');
    return cause !== 'no-nodes' && !isOutdated && !isFound(familyOf(cause));
  });
  return { message, clauses, unexplained, agrees: unexplained.length === 0 };
}

/** The scheduler's configuration cannot be read. An extender is usually called one, and decides about some device. */
export const mayMeetExtender = ({ spec }: Pod, { workloads }: Cluster): boolean =>
  [...spec.requests.keys()].some((resource) => resource.includes('/')) &&
  [...workloads.Deployment.keys(), ...workloads.DaemonSet.keys()].some((key) => /sche?d.*extender/.test(key));

/** A node that one filter refuses is put to no other rule, so a message that agrees with ours may hide one that we lack. */
export function mayMeetUnknownRules(pod: Pod, cluster: Cluster): boolean {
  const givesUnknownReason = ({ reason, message }: ClusterEvent): boolean =>
    reason === 'FailedScheduling' &&
    readings
      .memo(message)
      .some(({ nodeCount, clauses }) => nodeCount && clauses.some((one) => one.cause === 'unknown' && !one.variant));
  return (
    pod.spec.schedulerName !== DEFAULT_SCHEDULER ||
    mayMeetExtender(pod, cluster) ||
    cluster.events.aboutPod(pod).some(givesUnknownReason)
  );
}
