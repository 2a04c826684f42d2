import { hashOf } from '../../common/ids.js';
import { lastingError, ThreadGone, TooSoon } from '../../slack/errors.js';
import { withClusterInNotification, type Message } from '../../slack/views/blocks.js';
import type { Post, Thread } from '../../store/thread.js';
import { namedCluster, type Bot } from '../bot.js';

/** Slack tells of a deleted message only by refusing an edit, so an open alert is edited this often, changed or not. */
const CHECK_INTERVAL_MS = 30 * 60_000;

/** `click`: a person is watching this very message. `urgent`: someone waits for the thread. */
export type Priority = 'click' | 'urgent' | 'background';

export interface Messages {
  /** By name, in the order of posting. `head` is the message in the channel, and the others are replies. */
  messages: ReadonlyMap<string, Message>;
  /** How soon they may have something new to say. */
  againInMs?: number;
}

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
    const waitMs =
      (earlier.editedAt ?? (name === 'head' ? earlier.postedAt : 0)) + bot.timings.betweenEditsMs - bot.clock.now();
    if (isThrottled && waitMs > 0) return waitMs;
    await edit(bot, thread, name, message, priority);
  }
  // What is over is not announced again.
  if (!thread.posts[name] && !(earlier && thread.resolvedAt)) await post(bot, thread, name, message, priority);
  await bot.store.threads.set(thread.id, thread);
  return 0;
}

/** Makes Slack show these messages, and records them. Returns how long to wait for any edit that is still due. */
export async function showAll(
  bot: Bot,
  thread: Thread,
  { messages, againInMs = 0 }: Messages,
  priority: Priority,
): Promise<number> {
  let waitMs = againInMs;
  try {
    for (const [name, view] of messages)
      if (!thread.isDeleted) waitMs = Math.max(waitMs, await show(bot, thread, name, view, priority));
    return waitMs;
  } catch (error) {
    if (!(error instanceof ThreadGone) || !thread.posts['head']) throw error;
    forgetDeleted(thread, 'head');
    await bot.store.threads.set(thread.id, { ...thread, posting: undefined });
    return 1;
  }
}
