import type { Bot } from '../bot.js';
import type { Transition } from './next-thread.js';

/** For what drifts without changing any blocker, such as a cordon's age or how much room is left. */
const LOOK_AGAIN_MS = 5 * 60_000;
const LONGEST_RETRY_MS = 10 * 60_000;

/** Only time changes an offer's expiry, a snooze's end and a proof's age, so the sweep is told when they come. */
export async function scheduleNextLook(
  { store, clock, timings }: Bot,
  { thread, isCurrent }: Transition,
  offersDueAt: readonly number[],
): Promise<void> {
  const { id, offerGroups, snooze, phase } = thread;
  const now = clock.now();
  const isRetryDue = offerGroups.some(({ key, withdrawn }) => key === '' && !withdrawn);
  const isEndingDue =
    thread.listed?.some(({ resolvedAt }) => resolvedAt) || (phase === 'resolved' && thread.isEndingDue);
  const times = [
    snooze?.until ?? 0,
    ...offersDueAt,
    now + (isRetryDue ? 60_000 : LOOK_AGAIN_MS),
    isEndingDue || (phase === 'stuck' && !isCurrent) ? now + timings.unsettledLookMs : 0,
  ];
  await store.nextLooks.set(id, { at: Math.min(...times.filter((time) => time > now)), isEndingDue });
}

/** A channel may be archived for a minute or for good, so the longer it has failed, the longer the pause. */
export async function scheduleRetry({ store, clock, timings }: Bot, threadId: string): Promise<void> {
  if (!(await store.incidents.get(threadId))) return;
  const now = clock.now();
  const failingSince = (await store.nextLooks.get(threadId))?.failingSince ?? now;
  const pauseMs = Math.min(LONGEST_RETRY_MS, Math.max(timings.threadRetryMs, (now - failingSince) / 2));
  await store.nextLooks.set(threadId, { at: now + pauseMs, failingSince });
}
