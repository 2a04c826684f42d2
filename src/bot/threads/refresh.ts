import { newId } from '../../common/ids.js';
import { limitsOf } from '../../config/rules.js';
import type { Outcome } from '../../queue/job.js';
import { fixesAmong, type Answer } from '../../remedies/remedy.js';
import { shownRemedies } from '../../report/remedies.js';
import { lastingError } from '../../slack/api.js';
import type { Incident } from '../../store/incident.js';
import type { OfferSlot, Thread } from '../../store/thread.js';
import { slotsFor } from '../approvals/offers.js';
import type { Bot } from '../bot.js';
import { nextThread, withIncident, type Transition } from './next-thread.js';
import { observeThread } from './observe.js';
import { publishHead, publishReplies, type Priority } from './publish.js';

export interface Refresh {
  priority: Priority;
  /** Show the present diagnosis even if its cause is new, and renew offers that are spent. */
  recheck?: boolean;
  /** The incident of a question, which is not stored until its first message is posted. */
  opening?: Incident;
  /** What a person has set, such as the language. */
  change?: Partial<Thread>;
  onFirstPost?: () => void;
}

function threadFor(incident: Incident): Thread {
  const { id, kind, channel, language, mention, members, onlyPod, since, workloads, pods } = incident;
  const blank = { phase: 'stuck' as const, slots: [], notices: [], posts: {} };
  const counts = { workloads, waiting: pods, wanted: pods };
  return { id, kind, channel, language, mention, members, onlyPod, since, counts, ...blank };
}

async function withdrawnSlots({ store }: Bot, { id: threadId, slots }: Thread): Promise<OfferSlot[]> {
  const decided = new Set(
    (await store.decisionsIn(threadId)).filter(({ state }) => state !== 'open').map(({ id }) => id),
  );
  return slots.map((slot) => (slot.offers.some(({ id }) => decided.has(id)) ? slot : { ...slot, withdrawn: true }));
}

async function nextSlots(bot: Bot, thread: Thread, answer: Answer | undefined, recheck: boolean): Promise<OfferSlot[]> {
  if (!answer?.subject || !answer.pod || bot.live.staleSince !== undefined) return withdrawnSlots(bot, thread);
  const fixes = fixesAmong(shownRemedies(answer, limitsOf(bot.rules, thread.channel)));
  const slots = await slotsFor(bot, thread, answer.subject, answer.pod, fixes, recheck);
  return slots.map((slot) => ({ ...slot, withdrawn: undefined }));
}

/** The thread as it should be, and the diagnosis that it then shows, unless it keeps an earlier one. */
function advance(
  bot: Bot,
  before: Thread,
  incident: Incident | undefined,
  recheck: boolean,
): Transition & { answer?: Answer } {
  const { staleSince } = bot.live;
  // A stale cache can still answer a question, with a warning, but must not resolve anything.
  if (staleSince !== undefined && before.posts['head']) return { thread: { ...before, staleSince }, isCurrent: false };
  const { answer, ...seen } = observeThread(bot, withIncident(before, incident));
  const { thread, isCurrent } = nextThread(before, { ...seen, incident, recheck, now: Date.now(), newId });
  return { thread: { ...thread, staleSince }, isCurrent, answer: isCurrent ? answer?.() : undefined };
}

/** Returns how long to wait for any edit that is still due. */
async function update(
  bot: Bot,
  before: Thread,
  incident: Incident | undefined,
  { priority, recheck = false, opening, onFirstPost }: Refresh,
): Promise<number> {
  const { store, log } = bot;
  const isNew = !before.posts['head'];
  await bot.eventLoop.nextTurn();
  const { thread, isCurrent, answer } = advance(bot, before, incident, recheck);
  if (isNew && !isCurrent) return 0;

  const headWaitMs = await publishHead(bot, thread, priority);
  if (isNew) {
    onFirstPost?.();
    log.info(
      { incident: thread.id, kind: thread.kind, channel: thread.channel, cause: answer?.findings[0].cause },
      'Thread opened',
    );
  }
  if (opening && incident === opening)
    await store.incidents.set(opening.id, { ...opening, causes: { [thread.causeKey ?? '']: Date.now() } });

  thread.slots = await nextSlots(bot, thread, answer, recheck);
  await store.threads.set(thread.id, thread);
  return Math.max(headWaitMs, await publishReplies(bot, thread, priority));
}

/** The one path by which a thread is opened, edited, resolved and reopened. Running it again changes nothing. */
export function refreshThread(bot: Bot, id: string, refresh: Refresh): Promise<Outcome> {
  const { store, queues } = bot;
  return store.locked(`thread:${id}`, async () => {
    const [incident = refresh.opening, stored] = await Promise.all([store.incidents.get(id), store.threads.get(id)]);
    const thread = stored ?? (incident && threadFor(incident));
    if (!thread) return undefined;
    const caughtUp = async (): Promise<void> => incident && store.shown.set(id, incident.revision);
    const waitMs = await update(bot, { ...thread, ...refresh.change }, incident, refresh).catch(
      async (error: unknown) => {
        // A channel that refuses the bot is tried again with the next revision, not on every sweep.
        if (lastingError(error) && !refresh.opening) await caughtUp();
        throw error;
      },
    );
    if (waitMs === 0) return caughtUp();
    return refresh.priority === 'background' ? { laterMs: waitMs } : queues.add({ type: 'refresh', threadId: id });
  });
}
