import { DAY_MS } from '../../common/duration.js';
import { hashOf } from '../../common/ids.js';
import type { JobResult } from '../../queue/job.js';
import { isOpened, type OpenedPullRequest, type PullRequest } from '../../store/pull-request.js';
import type { Bot } from '../bot.js';
import { DELIVERIES } from '../deliveries/table.js';
import { pauseAfter } from './progress.js';
import { auditState, save } from './record.js';

/** The cache costs the forge nothing, so it is looked at more often. */
const LOOK_AT_CACHE_MS = 20_000;
const FOLLOW_MS = { open: 90 * DAY_MS, closed: 7 * DAY_MS, merged: 7 * DAY_MS, synced: 60 * 60_000 };

function isOver(pull: PullRequest, now: number): boolean {
  if (!isOpened(pull)) return pull.state === 'not-opened';
  const { pods, syncedAt, isGivenUp = false } = pull;
  if (!pods || !syncedAt) return isGivenUp;
  return (pods.running >= pods.total && pods.stuck === 0) || now - syncedAt > FOLLOW_MS.synced;
}

async function advance(bot: Bot, pull: PullRequest): Promise<PullRequest> {
  const now = bot.clock.now();
  const delivery = DELIVERIES[pull.offer.delivery];
  if (pull.state === 'asked') return delivery.send(bot, pull);
  if (!isOpened(pull) || isOver(pull, now)) return pull;
  if (now - pull.since > FOLLOW_MS[pull.state]) return { ...pull, isGivenUp: true };
  return delivery.progress(bot, pull);
}

/** This differs when the threads have something new to show, and once a day, which keeps their records from expiring. */
function newsOf(pull: PullRequest, now: number): unknown[] {
  const { isNeedless, syncedAt, pods, isGivenUp } = isOpened(pull) ? pull : ({} as Partial<OpenedPullRequest>);
  const day = Math.floor((now - pull.asked.at) / DAY_MS);
  return [pull.state, pull.lastError, Boolean(isNeedless), syncedAt, pods, isGivenUp, day];
}

/** One step in the life of a pull request: it is opened, merged or closed, and synced, and its pods start. */
export async function follow(bot: Bot, id: string, clickId: string): Promise<JobResult> {
  const { store, clock } = bot;
  const before = await store.pullRequests.get(id);
  if (before?.asked.clickId !== clickId) return undefined;
  if (bot.live.staleSince !== undefined) return { laterMs: bot.timings.forgePollMs };
  const pull = await save(bot, await advance(bot, before));

  const now = clock.now();
  const news = hashOf(newsOf(pull, now));
  if (news !== pull.reported) {
    if (pull.state !== 'asked') await auditState(bot, pull, isOpened(pull) ? pull.since : pull.asked.at + 1);
    const recheck = isOpened(pull) && Boolean(pull.pods?.stuck);
    for (const threadId of pull.threads) await bot.queues.add({ type: 'refresh', threadId, urgent: true, recheck });
    // This is marked last, so that a crash at any point still leads to a report.
    await save(bot, { ...pull, reported: news });
  }
  if (isOver(pull, now)) return undefined;
  if (!isOpened(pull)) return { laterMs: pauseAfter(bot, 3 * (now - pull.asked.at)) };
  return { laterMs: Math.min(LOOK_AT_CACHE_MS, pauseAfter(bot, now - (pull.syncedAt ?? pull.since))) };
}
