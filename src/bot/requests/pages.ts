import { mapEach, type Work } from '../../common/work.js';
import { LANGUAGES, type Language } from '../../i18n/language.js';
import { Translator, type Audience } from '../../i18n/translator.js';
import type { Inquiry } from '../../queries/inquiry.js';
import type { Request } from '../../queue/request.js';
import type { Answer } from '../../report/answer.js';
import { lastingError } from '../../slack/errors.js';
import type { Message } from '../../slack/views/blocks.js';
import { staleWarning } from '../../slack/views/head.js';
import { pageHeadView, pageView } from '../../slack/views/page.js';
import type { PageThread, PostedAnswer } from '../../store/page-thread.js';
import { audienceIn, inquire, type Bot } from '../bot.js';

/** Posts the messages that are still missing, and with `edits` also rewrites the others. */
export async function postAnswer(
  { slack }: Bot,
  { channel, parentTs, posts }: PostedAnswer,
  views: readonly Message[],
  edits: boolean,
  save: () => Promise<unknown>,
): Promise<void> {
  for (const [at, view] of views.entries()) {
    if (posts[at] && edits) await slack.update(channel, posts[at], view, true);
    posts[at] ??= await slack.post(channel, view, parentTs ?? posts[0], true);
    await save();
  }
}

export function publishPages(bot: Bot, thread: PageThread, edits: boolean): Promise<void> {
  const { id, language, parentTs, user } = thread;
  const translator = new Translator({ language });
  const pages = thread.pages[language];
  const lead = parentTs ? 'summary' : pages.length > 1 ? 'title' : 'nothing';
  const replies = pages.map((page, at) => pageView(page, lead, translator, at === pages.length - 1 ? id : undefined));
  const views = parentTs ? replies : [pageHeadView(pages, user, translator), ...replies];
  return postAnswer(bot, thread, views, edits, () => bot.store.pages.set(id, thread));
}

export type PagesFor = (audience: Audience) => Work<Answer[]>;

function* inEveryLanguage(bot: Bot, channel: string, pagesFor: PagesFor): Work<PageThread['pages']> {
  const entries = yield* mapEach(LANGUAGES, function* (language) {
    const translator = new Translator(audienceIn(bot, channel, language));
    const { namedCluster } = translator.audience;
    const pages = (yield* pagesFor(translator.audience)).map((page) => ({
      ...page,
      title: namedCluster ? [{ code: namedCluster }, { words: ' · ' }, ...page.title] : page.title,
      headline: translator.join([...staleWarning(bot.live.staleSince, translator), page.headline], 'join.sentences'),
    }));
    return [language, pages];
  });
  return Object.fromEntries(entries) as PageThread['pages'];
}

/** Answers in the channel or thread. Returns a private message only if that cannot be done. */
export async function answerWithPages(
  bot: Bot,
  request: Request,
  language: Language,
  workOut: (inquiry: Inquiry) => Work<PagesFor>,
): Promise<Message | undefined> {
  const { id, from } = request;
  const thread: PageThread = (await bot.store.pages.get(id)) ?? {
    id,
    channel: from.channel,
    user: from.user,
    language,
    parentTs: 'parentTs' in request ? request.parentTs : undefined,
    pages: await inquire(bot, function* (inquiry) {
      return yield* inEveryLanguage(bot, from.channel, yield* workOut(inquiry));
    }),
    posts: [],
  };
  try {
    await publishPages(bot, thread, false);
    return undefined;
  } catch (error) {
    if (!lastingError(error)) throw error;
    return pageView(thread.pages[language][0]!, 'summary', new Translator({ language }));
  }
}
