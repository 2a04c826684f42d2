import { hashOf } from '../../common/ids.js';
import { Translator } from '../../i18n/translator.js';
import { lastingError, ThreadGone, TooSoon } from '../../slack/errors.js';
import { withClusterInNotification, type Message } from '../../slack/views/blocks.js';
import { detailView } from '../../slack/views/detail.js';
import { headView, noticeView } from '../../slack/views/head.js';
import { outcomeView } from '../../slack/views/outcome.js';
import { pullRequestView } from '../../slack/views/pull-request.js';
import { answerIn, type Post, type Thread } from '../../store/thread.js';
import { offersIn } from '../approvals/offers.js';
import type { Bot } from '../bot.js';
import { writtenElsewhere } from '../delivery/elsewhere.js';
import { gitStateOf } from '../pull-requests/offers.js';
import { namedCluster, threadAudience } from './audience.js';

const EDIT_INTERVAL_MS = 10_000;
const CONFIRMATION_WAIT_MS = 3000;
/** Slack tells of a deleted message only by refusing an edit, so an open alert is edited this often, changed or not. */
const CHECK_INTERVAL_MS = 30 * 60_000;

/** `click`: a person is watching this very message. `urgent`: someone waits for the thread. */
export type Priority = 'click' | 'urgent' | 'background';

const translatorOf = (bot: Bot, { language, channel, members, counts, announced }: Thread): Translator =>
  new Translator({
    ...threadAudience(bot, channel, language),
    namespace: (announced ?? counts).workloads === 1 ? members[0]?.subject.namespace : undefined,
  });

/** In its first block, so that a message can be found again if Slack's answer to posting it is lost. */
const markOf = ({ id }: Thread, name: string): string => `unpend-${hashOf([id, name])}`;

const parentOf = ({ parentTs, posts }: Thread, name: string): string | undefined =>
  parentTs ?? (name === 'head' ? undefined : posts['head']?.ts);

/** Takes up a message that was posted but never recorded, so that it gets no twin. Says whether there was one. */
export async function recoverPost({ slack }: Bot, thread: Thread): Promise<boolean> {
  if (!thread.posting) return false;
  const { name, at } = thread.posting;
  const ts = await slack.findPost(thread.channel, parentOf(thread, name), markOf(thread, name), at);
  if (ts) thread.posts[name] = { ts, hash: '', postedAt: at };
  thread.posting = undefined;
  return ts !== undefined;
}

async function post(bot: Bot, thread: Thread, name: string, message: Message, priority: Priority): Promise<void> {
  thread.posting = { name, at: bot.clock.now() };
  await bot.store.threads.set(thread.id, thread);
  const [first, ...rest] = message.blocks;
  const marked = { ...message, blocks: [{ ...first!, block_id: markOf(thread, name) }, ...rest] };
  const ts = await bot.slack
    .post(thread.channel, marked, parentOf(thread, name), priority !== 'background')
    .catch(async (error: unknown) => {
      // Then it is certain that nothing was posted.
      if (error instanceof TooSoon || lastingError(error))
        await bot.store.threads.set(thread.id, { ...thread, posting: undefined });
      throw error;
    });
  thread.posting = undefined;
  thread.posts[name] = { ts, hash: hashOf(message), postedAt: bot.clock.now() };
}

/** Someone has deleted a message. An alert must not be lost with it, so it starts again; other messages stay deleted. */
function forgetDeleted(thread: Thread, name: string): void {
  if (name === 'detail' && thread.phase === 'stuck') delete thread.posts[name];
  if (name !== 'head') return;
  Object.assign(thread, thread.kind === 'question' ? { isDeleted: true } : { posts: {}, notices: [] });
}

async function edit(bot: Bot, thread: Thread, name: string, message: Message, priority: Priority): Promise<void> {
  const earlier = thread.posts[name]!;
  const code = await bot.slack
    .update(thread.channel, earlier.ts, message, priority !== 'background')
    .catch((error: unknown) => {
      const refusal = lastingError(error) ?? '';
      // The rest of the thread still matters.
      if (/^(message_not_found|cant_update_message|edit_window_closed)$/.test(refusal)) return refusal;
      throw error;
    });
  thread.posts[name] = { ...earlier, hash: hashOf(message), editedAt: bot.clock.now() };
  // A deleted message that has replies leaves a placeholder, which is not the bot's to edit.
  if (code === 'message_not_found' || code === 'cant_update_message') forgetDeleted(thread, name);
}

const isDueForCheck = (
  { kind, phase }: Thread,
  name: string,
  { postedAt, editedAt = postedAt }: Post,
  now: number,
): boolean =>
  kind !== 'question' && phase === 'stuck' && /^(head|detail)$/.test(name) && now - editedAt > CHECK_INTERVAL_MS;

/** Posts a message, or edits it if it differs. Returns how long to wait if it is too soon for an edit. */
async function show(bot: Bot, thread: Thread, name: string, view: Message, priority: Priority): Promise<number> {
  const message = withClusterInNotification(view, namedCluster(bot));
  await recoverPost(bot, thread);
  const earlier = thread.posts[name];
  if (
    earlier?.hash === hashOf(message) &&
    !(priority === 'background' && isDueForCheck(thread, name, earlier, bot.clock.now()))
  )
    return 0;
  if (earlier) {
    const isThrottled = name === 'head' ? priority !== 'click' : name === 'detail' && priority === 'background';
    const waitMs = (earlier.editedAt ?? (name === 'head' ? earlier.postedAt : 0)) + EDIT_INTERVAL_MS - bot.clock.now();
    if (isThrottled && waitMs > 0) return waitMs;
    await edit(bot, thread, name, message, priority);
  }
  // What is over is not announced again.
  if (!thread.posts[name] && !(earlier && thread.resolvedAt)) await post(bot, thread, name, message, priority);
  await bot.store.threads.set(thread.id, thread);
  return 0;
}

export const publishHead = (bot: Bot, thread: Thread, priority: Priority): Promise<number> =>
  show(bot, thread, 'head', headView(thread, translatorOf(bot, thread), bot.rules.clusterName), priority);

async function showReplies(bot: Bot, thread: Thread, priority: Priority): Promise<number> {
  const { store } = bot;
  const translator = translatorOf(bot, thread);
  const offers = await offersIn(bot, thread, thread.offerGroups);
  const decisions = await store.decisionsIn(thread.id);
  const { applied: elsewhere, isUnconfirmed } = await writtenElsewhere(bot, [...offers, ...decisions]);
  const git = await gitStateOf(bot, thread);
  const waitMs = await show(
    bot,
    thread,
    'detail',
    detailView(thread, offers, translator, bot.clock.now(), elsewhere, git.offers),
    priority,
  );
  const headline = thread.phase === 'stuck' ? answerIn(thread)?.headline : undefined;
  for (const offer of decisions) {
    const outcome = outcomeView(offer, headline, translator, bot.clock.now(), {
      appliedBy: elsewhere.get(offer.id),
      isShownAbove: offers.some(({ id }) => id === offer.id),
    });
    if (outcome) await show(bot, thread, offer.id, outcome, priority);
  }
  for (const pull of git.pulls)
    await show(bot, thread, pull.asked.clickId, pullRequestView(pull, translator), priority);
  for (const notice of thread.notices) await show(bot, thread, notice.id, noticeView(notice, translator), priority);
  // Nothing else would bring a thread that is over back to say who applied its fix.
  return isUnconfirmed ? Math.max(waitMs, CONFIRMATION_WAIT_MS) : waitMs;
}

/** Makes the replies show what the records say. Returns how long to wait for any edit that is still due. */
export function publishReplies(bot: Bot, thread: Thread, priority: Priority): Promise<number> {
  if (thread.isDeleted) return Promise.resolve(0);
  return showReplies(bot, thread, priority).catch(async (error: unknown) => {
    if (!(error instanceof ThreadGone)) throw error;
    forgetDeleted(thread, 'head');
    await bot.store.threads.set(thread.id, { ...thread, posting: undefined });
    return 1;
  });
}
