import { lastingError } from '../../slack/errors.js';
import { replyName, type Posted, type PostedPages, type PostedPaste } from '../../store/posted-answer.js';
import type { Bot } from '../bot.js';
import { pagesViews } from './pages.js';
import { pasteViews } from './paste.js';
import { showAll, type Priority } from './post.js';

/** An answer that does not follow the cluster. */
export type FixedAnswer = PostedPages | PostedPaste;

/**
 * Posts an answer, or shows it again with `change`. `make` is called only if none is stored under the id, so a job that
 * is repeated posts nothing twice. Returns Slack's lasting refusal, if it gave one.
 */
export function publish<Answer extends FixedAnswer>(
  bot: Bot,
  id: string,
  make: () => Answer | Promise<Answer>,
  priority: Priority,
  change?: Partial<Pick<Posted, 'language' | 'showsDetails'>>,
): Promise<{ posted: Answer; refusal?: string }> {
  return bot.store.locked(`thread:${id}`, async () => {
    const stored = (await bot.store.answers.get(id)) as Answer | undefined;
    const posted = { ...(stored ?? (await make())), ...change };
    const { head, replies } = posted.kind === 'pages' ? pagesViews(posted) : await pasteViews(bot, posted);
    const messages = new Map(head ? [['head', head]] : []);
    for (const [at, reply] of replies.entries()) messages.set(replyName(at), reply);
    try {
      await showAll(bot, posted, { messages }, priority);
      return { posted };
    } catch (error) {
      if (!lastingError(error)) throw error;
      return { posted, refusal: lastingError(error) };
    }
  });
}
