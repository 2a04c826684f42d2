import { inLanguage } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import { pageHeadView, pageView } from '../../slack/views/page.js';
import type { PostedPages } from '../../store/posted-answer.js';
import type { Views } from './post.js';

export function pagesViews({ id, language, parentTs, user, answers }: PostedPages): Views {
  const translator = new Translator({ language });
  const pages = inLanguage(answers, language);
  // Nobody has asked for a weekly summary, so it is one message and starts no thread.
  if (!user) return { head: pageView(pages[0]!, 'summary', translator, id), replies: [] };
  const lead = parentTs ? 'summary' : pages.length > 1 ? 'title' : 'nothing';
  return {
    head: parentTs ? undefined : pageHeadView(pages, user, translator),
    replies: pages.map((page, at) => pageView(page, lead, translator, at === pages.length - 1 ? id : undefined)),
  };
}
