import { subjectKey } from '../../cluster/model/workload.js';
import { hashOf } from '../../common/ids.js';
import { findStuck } from '../../diagnosis/stuck.js';
import { catchRefusal, Refusal } from '../../gitops/refusal.js';
import type { JobResult } from '../../queue/job.js';
import { isOpened, type OpenedPullRequest, type PullRequest } from '../../store/pull-request.js';
import type { Bot } from '../bot.js';
import { needlessComment } from './description.js';
import { open } from './open.js';
import { auditState, save } from './record.js';
import { podCountsOf, withSync } from './sync.js';

const DAY_MS = 24 * 60 * 60_000;
const LONGEST_PAUSE_MS = 5 * 60_000;
/** The cache costs the forge nothing, so it is looked at more often. */
const LOOK_AT_CACHE_MS = 20_000;
const FOLLOW_MS = { open: 90 * DAY_MS, merged: 7 * DAY_MS, synced: 60 * 60_000 };

/** A tenth of the time for which nothing has happened. */
const pauseAfter = ({ timings }: Bot, quietMs: number): number =>
  Math.min(LONGEST_PAUSE_MS, Math.max(timings.forgePollMs, quietMs / 10));

const isPollDue = (bot: Bot, { since, polledAt }: OpenedPullRequest, now: number): boolean =>
  now - polledAt >= pauseAfter(bot, polledAt - since);

async function whileOpen(bot: Bot, before: OpenedPullRequest): Promise<OpenedPullRequest> {
  const now = bot.clock.now();
  const { subject, edit } = before.offer;
  const isStuck = findStuck(bot.live.cluster).has(subjectKey(subject));
  const clearSince = isStuck ? undefined : (before.clearSince ?? now);
  const pull = { ...before, clearSince, isNeedless: before.isNeedless && !isStuck };
  // That is as a rule the first sign of a merge.
  const hasCleared = !pull.isNeedless && now - (clearSince ?? now) >= bot.timings.needlessAfterMs;
  if (!isPollDue(bot, pull, now) && !(hasCleared && !pull.hitch)) return pull;

  const forge = bot.git.forges(edit.repository.url);
  const { state, mergeCommit } = await forge.readPullRequest(pull.number);
  const polled = { ...pull, polledAt: now, hitch: undefined };
  if (state !== 'open') return { ...polled, state, mergeCommit, since: now };
  if (!hasCleared) return polled;
  await forge.comment(pull.number, await needlessComment(bot, pull), `needless ${bot.rules.clusterName}`);
  return { ...polled, isNeedless: true };
}

async function afterMerge(bot: Bot, before: OpenedPullRequest): Promise<OpenedPullRequest> {
  const now = bot.clock.now();
  const isDue = !before.syncedAt && isPollDue(bot, before, now);
  const pull = isDue ? { ...(await withSync(bot, before)), polledAt: now, hitch: undefined } : before;
  return pull.syncedAt ? { ...pull, pods: podCountsOf(bot, pull.offer, now - pull.syncedAt) } : pull;
}

function isOver(pull: PullRequest, now: number): boolean {
  if (!isOpened(pull)) return pull.state === 'not-opened';
  const { state, pods, syncedAt, isGivenUp = false } = pull;
  if (!pods || !syncedAt) return state === 'closed' || isGivenUp;
  return (pods.running >= pods.total && pods.stuck === 0) || now - syncedAt > FOLLOW_MS.synced;
}

async function advance(bot: Bot, pull: PullRequest): Promise<PullRequest> {
  const now = bot.clock.now();
  if (pull.state === 'asked') return open(bot, pull);
  if (!isOpened(pull) || pull.state === 'closed' || isOver(pull, now)) return pull;
  if (now - pull.since > FOLLOW_MS[pull.state]) return { ...pull, isGivenUp: true };
  const next = await catchRefusal(pull.state === 'open' ? whileOpen(bot, pull) : afterMerge(bot, pull));
  return next instanceof Refusal
    ? { ...pull, polledAt: now, hitch: { reason: next.reason, detail: next.detail } }
    : next;
}

/** Differs when the threads have something new to show, and once a day, which keeps their records from expiring. */
function newsOf(pull: PullRequest, now: number): string {
  const { isNeedless, syncedAt, pods, isGivenUp } = isOpened(pull) ? pull : ({} as Partial<OpenedPullRequest>);
  const day = Math.floor((now - pull.asked.at) / DAY_MS);
  return hashOf([pull.state, pull.hitch, Boolean(isNeedless), syncedAt, pods, isGivenUp, day]);
}

/** One step in the life of a pull request: it is opened, merged or closed, and synced, and its pods start. */
export async function follow(bot: Bot, id: string, clickId: string): Promise<JobResult> {
  const { store, queues, clock } = bot;
  const before = await store.pullRequests.get(id);
  if (before?.asked.clickId !== clickId) return undefined;
  if (bot.live.staleSince !== undefined) return { laterMs: bot.timings.forgePollMs };
  const pull = await save(bot, await advance(bot, before));

  const now = clock.now();
  const news = newsOf(pull, now);
  // Compared with what was reported, so that a crash after saving still leads to a report.
  if (news !== pull.reported) {
    if (pull.state !== 'asked') await auditState(bot, pull, isOpened(pull) ? pull.since : pull.asked.at + 1);
    const recheck = isOpened(pull) && Boolean(pull.pods?.stuck);
    for (const threadId of pull.threads) await queues.add({ type: 'refresh', threadId, urgent: true, recheck });
    await save(bot, { ...pull, reported: news });
  }
  if (isOver(pull, now)) return undefined;
  if (!isOpened(pull)) return { laterMs: pauseAfter(bot, 3 * (now - pull.asked.at)) };
  return { laterMs: Math.min(LOOK_AT_CACHE_MS, pauseAfter(bot, now - (pull.syncedAt ?? pull.since))) };
}
