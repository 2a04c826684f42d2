import { limitsOf } from '../../config/rules.js';
import type { Outcome } from '../../queue/job.js';
import { visibleFixes } from '../../report/report.js';
import { lastingError } from '../../slack/api.js';
import type { Incident } from '../../store/incident.js';
import type { Thread } from '../../store/thread.js';
import { slotsFor } from '../approvals/offers.js';
import type { Bot } from '../bot.js';
import { examine } from './next-thread.js';
import { publishHead, publishReplies, type Priority } from './publish.js';

export interface Refresh {
  priority: Priority;
  /** Show the present diagnosis even if its cause is new, and renew offers that are spent. */
  recheck?: boolean;
  /** The incident of a question, which is not stored until its first message is posted. */
  opening?: Incident;
  change?: (thread: Thread) => void;
  onFirstPost?: () => void;
}

function threadFor(incident: Incident): Thread {
  const { id, kind, channel, language, mention, members, onlyPod, since, workloads, pods } = incident;
  const blank = { phase: 'stuck' as const, slots: [], notices: [], posts: {} };
  const counts = { workloads, waiting: pods, wanted: pods };
  return { id, kind, channel, language, mention, members, onlyPod, since, counts, ...blank };
}

async function withdrawOffers({ store }: Bot, thread: Thread): Promise<void> {
  const decided = new Set(
    (await store.decisionsIn(thread.id)).filter(({ state }) => state !== 'open').map(({ id }) => id),
  );
  thread.slots = thread.slots.map((slot) =>
    slot.offers.some(({ id }) => decided.has(id)) ? slot : { ...slot, withdrawn: true },
  );
}

async function update(
  bot: Bot,
  thread: Thread,
  incident: Incident | undefined,
  { priority, recheck = false, opening, onFirstPost }: Refresh,
): Promise<number> {
  const { store, live, rules, log } = bot;
  const isNew = !thread.posts['head'];
  await bot.eventLoop.nextTurn();
  thread.staleSince = live.staleSince;
  // A stale cache can still answer a question, with a warning, but must not resolve anything.
  const diagnosis = isNew || live.staleSince === undefined ? examine(bot, thread, incident, recheck) : undefined;
  if (isNew && (thread.kind === 'digest' ? thread.phase !== 'stuck' : !diagnosis)) return 0;

  const headWaitMs = await publishHead(bot, thread, priority);
  if (isNew) {
    onFirstPost?.();
    log.info(
      { incident: thread.id, kind: thread.kind, channel: thread.channel, cause: diagnosis?.findings[0].cause },
      'Thread opened',
    );
  }
  if (opening && incident === opening)
    await store.incidents.set(opening.id, { ...opening, causes: { [thread.causeKey ?? '']: Date.now() } });

  if (!diagnosis?.subject || !diagnosis.pod || live.staleSince !== undefined) await withdrawOffers(bot, thread);
  else {
    const fixes = visibleFixes(diagnosis, { language: thread.language, ...limitsOf(rules, thread.channel) });
    thread.slots = (await slotsFor(bot, thread, diagnosis.subject, diagnosis.pod, fixes, recheck)).map((slot) => ({
      ...slot,
      withdrawn: undefined,
    }));
  }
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
    refresh.change?.(thread);
    const caughtUp = async (): Promise<void> => incident && store.shown.set(id, incident.revision);
    const waitMs = await update(bot, thread, incident, refresh).catch(async (error: unknown) => {
      // A channel that refuses the bot is tried again with the next revision, not on every sweep.
      if (lastingError(error) && !refresh.opening) await caughtUp();
      throw error;
    });
    if (waitMs === 0) return caughtUp();
    return refresh.priority === 'background' ? { laterMs: waitMs } : queues.add({ type: 'refresh', threadId: id });
  });
}
