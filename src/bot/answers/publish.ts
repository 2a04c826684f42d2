import { inLanguage } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import { lastingError } from '../../slack/errors.js';
import { pageHeadView, pageView } from '../../slack/views/page.js';
import { replyName, threadLock, type Posted, type PostedPages, type PostedPaste } from '../../store/posted-answer.js';
import type { Bot } from '../bot.js';
import { pasteViews } from './paste.js';
import { showAll, type Priority, type Views } from './post.js';

/** An answer that does not follow the cluster. */
type FixedAnswer = PostedPages | PostedPaste;

function pagesViews({ id, language, parentTs, user, answers, showsDetails, posts }: PostedPages): Views {
  const translator = new Translator({ language });
  const all = inLanguage(answers, language);
  const heldBack = showsDetails ? undefined : all.find(({ button }) => button);
  const pages = all.filter((page) => page !== heldBack);
  // Nobody has asked for a weekly summary, so it is one message and starts no thread.
  if (!user) return { head: pageView(pages[0]!, 'summary', translator, id), replies: [] };
  const lead = parentTs ? 'summary' : pages.length > 1 ? 'title' : 'nothing';
  // The channel's message may have said all that there is to say. A reply that an earlier release posted is kept up.
  const withMore = pages.filter(({ parts }) => parts.length > 0);
  const replied = parentTs || posts[replyName(withMore.length)] ? pages : withMore;
  return {
    head: parentTs ? undefined : pageHeadView(pages, user, translator, replied.length > 0 ? undefined : id, heldBack),
    replies: replied.map((page) =>
      pageView(page, lead, translator, page === replied.at(-1) ? id : undefined, heldBack),
    ),
  };
}

/**
 * Posts an answer, or shows it again with `change`. `make` is called only if none is stored under the id, so a job that
 * is repeated posts nothing twice. Returns Slack's lasting refusal, if it gave one.
 */
export function publish<Fixed extends FixedAnswer>(
  bot: Bot,
  id: string,
  make: () => Fixed | Promise<Fixed>,
  priority: Priority,
  change?: Partial<Pick<Posted, 'language' | 'showsDetails'>>,
): Promise<{ posted: Fixed; refusal?: string }> {
  return bot.store.locked(threadLock(id), async () => {
    const stored = (await bot.store.answers.get(id)) as Fixed | undefined;
    const posted = { ...(stored ?? (await make())), ...change };
    const { head, replies } = posted.kind === 'pages' ? pagesViews(posted) : await pasteViews(bot, posted);
    const messages = replies.map((reply, at) => [replyName(at), reply] as const);
    try {
      await showAll({ bot, posted, priority }, head ? [['head', head], ...messages] : messages);
      // A channel's message that has no reply can be asked about too.
      await bot.store.listAnswer(posted, bot.clock.now());
      return { posted };
    } catch (error) {
      if (!lastingError(error)) throw error;
      return { posted, refusal: lastingError(error) };
    }
  });
}
