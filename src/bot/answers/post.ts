import { hashOf } from '../../common/ids.js';
import { lastingError, ThreadGone, TooSoon } from '../../slack/errors.js';
import type { Message } from '../../slack/views/blocks.js';
import { isThread, threadLock, type Post, type PostedAnswer } from '../../store/posted-answer.js';
import type { Thread } from '../../store/thread.js';
import type { Bot } from '../bot.js';

/** Slack tells of a deleted message only by refusing an edit, so an open alert is edited this often, changed or not. */
const CHECK_INTERVAL_MS = 30 * 60_000;

/** `click`: a person is watching this very message. `urgent`: someone waits for the thread. */
export type Priority = 'click' | 'urgent' | 'background';

/** An answer in someone else's thread has no head. */
export interface Views {
  head?: Message;
  replies: Message[];
}

/** An answer that is being shown. Its record is changed in place, and saved after each message. */
interface Showing {
  bot: Bot;
  posted: PostedAnswer;
  priority: Priority;
}

/** In its first block, so that a message can be found again if Slack's answer to posting it is lost. */
const markOf = ({ id }: PostedAnswer, name: string): string => `unpend-${hashOf([id, name])}`;

const parentOf = ({ parentTs, posts }: PostedAnswer, name: string): string | undefined =>
  parentTs ?? (name === 'head' ? undefined : posts['head']?.ts);

/** Takes up a message that was posted but never recorded, so that it gets no twin. Says whether there was one. */
export async function recoverPost({ slack }: Bot, posted: PostedAnswer): Promise<boolean> {
  if (!posted.posting) return false;
  const { name, at } = posted.posting;
  const ts = await slack.findPost(posted.channel, parentOf(posted, name), markOf(posted, name), at);
  if (ts) posted.posts[name] = { ts, hash: '', postedAt: at };
  posted.posting = undefined;
  return ts !== undefined;
}

async function post({ bot, posted, priority }: Showing, name: string, message: Message): Promise<void> {
  posted.posting = { name, at: bot.clock.now() };
  await bot.store.answers.set(posted.id, posted);
  await bot.store.listAnswer(posted, bot.clock.now());
  // Whoever has taken the lock since may be posting this same message.
  if (!(await bot.store.stillHolds(threadLock(posted.id)))) throw new TooSoon(bot.timings.recordLockMs);
  const [first, ...rest] = message.blocks;
  const marked = { ...message, blocks: [{ ...first!, block_id: markOf(posted, name) }, ...rest] };
  const ts = await bot.slack
    .post(posted.channel, marked, parentOf(posted, name), priority !== 'background')
    .catch(async (error: unknown) => {
      // Then it is certain that nothing was posted.
      if (error instanceof TooSoon || lastingError(error))
        await bot.store.answers.set(posted.id, { ...posted, posting: undefined });
      throw error;
    });
  posted.posting = undefined;
  posted.posts[name] = { ts, hash: hashOf(message), postedAt: bot.clock.now() };
}

const isAlert = (posted: PostedAnswer): posted is Thread => posted.kind === 'alert' || posted.kind === 'digest';

/** Someone has deleted a message. An alert must not be lost with it, so it starts again; other messages stay deleted. */
function forgetDeleted(posted: PostedAnswer, name: string): void {
  if (name === 'detail' && isThread(posted) && posted.phase === 'stuck') delete posted.posts[name];
  if (name !== 'head') return;
  Object.assign(posted, isAlert(posted) ? { posts: {}, notices: [] } : { isDeleted: true });
}

async function edit({ bot, posted, priority }: Showing, name: string, message: Message): Promise<void> {
  const earlier = posted.posts[name]!;
  // If this edit lands and is never recorded, a later return to the earlier text must not pass for no change.
  posted.posts[name] = { ...earlier, hash: '' };
  await bot.store.answers.set(posted.id, posted);
  const code = await bot.slack
    .update(posted.channel, earlier.ts, message, priority !== 'background')
    .catch((error: unknown) => {
      const refusal = lastingError(error) ?? '';
      // The rest of the thread still matters.
      if (/^(message_not_found|cant_update_message|edit_window_closed)$/.test(refusal)) return refusal;
      throw error;
    });
  posted.posts[name] = { ...earlier, hash: hashOf(message), editedAt: bot.clock.now() };
  // A deleted message that has replies leaves a placeholder, which is not the bot's to edit.
  if (code === 'message_not_found' || code === 'cant_update_message') forgetDeleted(posted, name);
}

function isDueForCheck(
  { bot, posted, priority }: Showing,
  name: string,
  { postedAt, editedAt = postedAt }: Post,
): boolean {
  const isOfOpenAlert = isAlert(posted) && posted.phase === 'stuck' && (name === 'head' || name === 'detail');
  return isOfOpenAlert && priority === 'background' && bot.clock.now() - editedAt > CHECK_INTERVAL_MS;
}

/** Posts a message, or edits it if it differs. Returns how long to wait if it is too soon for an edit. */
async function show(showing: Showing, name: string, message: Message): Promise<number> {
  const { bot, posted, priority } = showing;
  await recoverPost(bot, posted);
  const earlier = posted.posts[name];
  if (earlier) {
    if (earlier.hash === hashOf(message) && !isDueForCheck(showing, name, earlier)) return 0;
    const isThrottled = name === 'head' ? priority !== 'click' : name === 'detail' && priority === 'background';
    const lastAt = earlier.editedAt ?? (name === 'head' ? earlier.postedAt : 0);
    const waitMs = lastAt + bot.timings.betweenEditsMs - bot.clock.now();
    if (isThrottled && waitMs > 0) return waitMs;
    await edit(showing, name, message);
  }
  // A deleted message is posted again only while its thread is open.
  const mayPost = !earlier || (isThread(posted) && !posted.resolvedAt);
  if (mayPost && !posted.posts[name]) await post(showing, name, message);
  await bot.store.answers.set(posted.id, posted);
  return 0;
}

/** Makes Slack show these messages, in order and by name. Returns how long to wait for any edit that is still due. */
export async function showAll(showing: Showing, messages: Iterable<readonly [string, Message]>): Promise<number> {
  const { bot, posted } = showing;
  let waitMs = 0;
  try {
    for (const [name, view] of messages)
      if (!posted.isDeleted) waitMs = Math.max(waitMs, await show(showing, name, view));
    return waitMs;
  } catch (error) {
    if (!(error instanceof ThreadGone) || !posted.posts['head']) throw error;
    forgetDeleted(posted, 'head');
    await bot.store.answers.set(posted.id, { ...posted, posting: undefined });
    return 1;
  }
}
