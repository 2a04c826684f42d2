import { hashOf } from '../../common/ids.js';
import { Translator } from '../../i18n/translator.js';
import { lastingError } from '../../slack/api.js';
import type { Message } from '../../slack/views/blocks.js';
import { detailView } from '../../slack/views/detail.js';
import { headView, noticeView } from '../../slack/views/head.js';
import { outcomeView } from '../../slack/views/outcome.js';
import { reportIn, type Thread } from '../../store/thread.js';
import { audienceIn, type Bot } from '../bot.js';

const EDIT_INTERVAL_MS = 10_000;

/** `click`: a person is watching this very message. `urgent`: someone waits for the thread. */
export type Priority = 'click' | 'urgent' | 'background';

const translatorOf = (bot: Bot, { language, channel, members, counts }: Thread): Translator =>
  new Translator({
    ...audienceIn(bot, channel, language),
    namespace: counts.workloads === 1 ? members[0]?.subject.namespace : undefined,
  });

/** Posts a message, or edits it if it differs. Returns how long to wait if it is too soon for an edit. */
async function show(bot: Bot, thread: Thread, name: string, message: Message, priority: Priority): Promise<number> {
  const { slack, store } = bot;
  const hash = hashOf(message);
  const post = thread.posts[name];
  if (post?.hash === hash) return 0;
  if (post) {
    const isThrottled = name === 'head' ? priority !== 'click' : name === 'detail' && priority === 'background';
    const waitMs = (post.editedAt ?? (name === 'head' ? post.postedAt : 0)) + EDIT_INTERVAL_MS - Date.now();
    if (isThrottled && waitMs > 0) return waitMs;
    await slack.update(thread.channel, post.ts, message, priority !== 'background').catch((error: unknown) => {
      // Someone deleted the message, or it is too old to edit; the rest of the thread still matters.
      if (!/^(message_not_found|cant_update_message|edit_window_closed)$/.test(lastingError(error) ?? '')) throw error;
    });
    thread.posts[name] = { ...post, hash, editedAt: Date.now() };
  } else {
    const ts = await slack.post(
      thread.channel,
      message,
      thread.parentTs ?? thread.posts['head']?.ts,
      priority !== 'background',
    );
    thread.posts[name] = { ts, hash, postedAt: Date.now() };
  }
  await store.threads.set(thread.id, thread);
  return 0;
}

export const publishHead = (bot: Bot, thread: Thread, priority: Priority): Promise<number> =>
  show(bot, thread, 'head', headView(thread, translatorOf(bot, thread), bot.rules.clusterName), priority);

/** Makes the replies show what the records say. Returns how long to wait for any edit that is still due. */
export async function publishReplies(bot: Bot, thread: Thread, priority: Priority): Promise<number> {
  const { store } = bot;
  const translator = translatorOf(bot, thread);
  const offers = await store.offers.getAll(thread.slots.flatMap((slot) => slot.offers.map(({ id }) => id)));
  const waitMs = await show(bot, thread, 'detail', detailView(thread, offers, translator, Date.now()), priority);
  const headline = thread.phase === 'stuck' ? reportIn(thread)?.headline : undefined;
  for (const offer of await store.decisionsIn(thread.id)) {
    const outcome = outcomeView(offer, headline, translator, Date.now());
    if (outcome) await show(bot, thread, offer.id, outcome, priority);
  }
  for (const notice of thread.notices) await show(bot, thread, notice.id, noticeView(notice, translator), priority);
  return waitMs;
}
