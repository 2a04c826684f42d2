import type { Work } from '../../common/work.js';
import type { Incident } from '../../store/incident.js';
import type { Notice, Phase, Thread } from '../../store/thread.js';
import { withNotices, type Occasion } from './notices.js';

/** What a thread would show of a diagnosis. */
export type Shown = Pick<Thread, 'answers' | 'examinedPod' | 'counts'>;

/** The diagnosis of a thread's first workload that still waits. */
interface CurrentCause {
  causeKey: string;
  /** The pod has a node, and no error has been reported. */
  isStarting: boolean;
  /** It may be only the moment before the scheduler binds the pod. */
  mayPass?: boolean;
  /** It is a step on the way that a remedy takes, as when a new node is starting. */
  isExpected?: boolean;
  /** The workload has been corrected, and the pod has yet to be replaced. */
  isCorrected?: boolean;
  /** Plans the remedies and words them, which is dear, so it is called only if they will be seen. */
  show: () => Work<Shown>;
}

export interface Observation extends Occasion {
  /** Whether any of the thread's workloads still waits. */
  isWaiting: boolean;
  /** A digest has none. */
  cause?: CurrentCause;
  serving?: () => Work<Partial<Thread['counts']>>;
  /** Someone asked to see the present, even if its cause is new. */
  recheck: boolean;
}

export interface Transition {
  thread: Thread;
  /** False if the thread keeps an earlier diagnosis, whose fixes must then not be offered. */
  isCurrent: boolean;
}

/** The thread with the workloads and counts that the sweep last recorded. */
export function withIncident(thread: Thread, incident: Incident | undefined): Thread {
  if (!incident) return thread;
  const { kind, members, mention, since, workloads, pods } = incident;
  const counts = kind === 'question' ? thread.counts : { ...thread.counts, workloads, waiting: pods };
  return { ...thread, members, mention, since, counts };
}

function endingOf({ phase }: Thread, incident: Incident | undefined): Phase {
  if (incident?.expired || phase === 'expired') return 'expired';
  return incident?.merged || phase === 'merged' ? 'merged' : 'resolved';
}

function ended(thread: Thread, { incident, now }: Observation): Thread {
  return {
    ...thread,
    phase: endingOf(thread, incident),
    resolvedAt: thread.resolvedAt ?? incident?.resolvedAt ?? now,
    snooze: thread.snooze?.until ? thread.snooze : undefined,
  };
}

const reopened = (thread: Thread, phase: 'stuck' | 'starting'): Thread => ({ ...thread, phase, resolvedAt: undefined });

/** A cause that the sweep has not confirmed may be a passing state, such as the moment after a fix. */
function isConfirmed({ causeKey }: CurrentCause, thread: Thread, incident: Incident | undefined): boolean {
  if (!thread.answers) return true;
  return incident ? Object.hasOwn(incident.causes, causeKey) : causeKey === thread.causeKey;
}

/** A thread's record as it should be, given what is seen at `now`. */
export function* nextThread(before: Thread, observation: Observation): Work<Transition> {
  const { incident, isWaiting, cause, recheck, now } = observation;
  const wasOver = before.resolvedAt !== undefined;
  const hasSnoozeEnded = (before.snooze?.until ?? Infinity) <= now;
  const thread = { ...withIncident(before, incident), snooze: hasSnoozeEnded ? undefined : before.snooze };

  const isOver = incident ? Boolean(incident.resolvedAt) || (recheck && !isWaiting) : wasOver || !isWaiting;
  if (isOver) return { thread: ended(thread, observation), isCurrent: false };
  if (!isWaiting) return { thread, isCurrent: false };
  // What serves is kept up to date even while the thread keeps an earlier diagnosis.
  const serving = observation.serving && (yield* observation.serving());
  thread.counts = { ...thread.counts, ...serving };

  if (cause?.isCorrected && thread.answers && !recheck && !wasOver) return { thread, isCurrent: false };

  const isNewCause = cause !== undefined && thread.causeKey !== undefined && cause.causeKey !== thread.causeKey;
  if (cause && !isConfirmed(cause, thread, incident)) {
    if (cause.isStarting) return { thread: reopened(thread, 'starting'), isCurrent: false };
    const keepsEarlier = cause.causeKey !== thread.causeKey && (cause.mayPass || (isNewCause && !recheck));
    if (keepsEarlier)
      return { thread: thread.phase === 'starting' ? reopened(thread, 'stuck') : thread, isCurrent: false };
  }

  let change: Notice['kind'] | undefined;
  if (wasOver) change = 'reopened';
  else if (isNewCause && !recheck) change = 'cause-changed';
  else if (hasSnoozeEnded) change = 'reminder';
  if (wasOver || (isNewCause && !cause.mayPass && !cause.isExpected)) thread.heldAt = now;
  const told = cause && { ...(yield* cause.show()), causeKey: cause.causeKey, mayPass: cause.mayPass };
  const shown = reopened({ ...thread, ...told }, 'stuck');
  const counts = { ...shown.counts, ...serving };
  return { thread: withNotices({ ...shown, counts }, before, change, observation), isCurrent: true };
}
