import type { types } from '@slack/bolt';
import type { Subject } from '../../cluster/model/workload.js';
import { joinText, type Text } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import type { Explanation } from '../../remedies/remedy.js';
import type { Answer } from '../../report/answer.js';
import { answerOf, titleOf } from '../../report/explanation.js';
import { MOST_SUGGESTIONS } from '../../report/list.js';
import { actions, context, message, plain, section, withIcon, type Message } from './blocks.js';
import { detailsButton, languageButtons } from './detail.js';
import { explanationBlocks } from './explanation.js';
import { explainButton } from './replies.js';

export const PASTE_FORM = 'paste';

/** `origin` comes back with the submission, which says nothing else about the channel. */
export const pasteForm = (translator: Translator, origin: string): types.ModalView => ({
  type: 'modal',
  callback_id: PASTE_FORM,
  private_metadata: origin,
  title: plain(translator.plain('paste.title'), 24),
  submit: plain(translator.plain('button.explain'), 24),
  close: plain(translator.plain('button.cancel'), 24),
  blocks: [
    {
      type: 'input',
      block_id: PASTE_FORM,
      label: plain(translator.plain('paste.label'), 2000),
      hint: plain(translator.plain('paste.hint'), 2000),
      element: { type: 'plain_text_input', action_id: PASTE_FORM, multiline: true, focus_on_load: true },
    },
  ],
});

const summaryOf = (answer: Explanation, { headline }: Answer, translator: Translator): Text =>
  joinText([withIcon('📋', titleOf(answer, 1, translator)), headline], '\n');

/** In the channel, for a paste that came through the form. */
export function pasteHeadView(answer: Explanation, user: string, translator: Translator): Message {
  const summary = summaryOf(answer, answerOf(answer, translator.audience), translator);
  return message(summary, [section(summary), context(translator.say('paste.by', { user: { slackId: user } }))]);
}

/** A pod of the pasted one's name, in a cluster that the bot watches. */
export interface LivePod {
  subject: Subject;
  cluster: string;
}

export interface PasteReply {
  /** How many waiting pods get no reply of their own. */
  unexplained: number;
  live: readonly LivePod[];
  /** The stored paste, for switching its language. */
  id?: string;
  /** The message above it has already said what is wrong. */
  followsHead?: boolean;
  showsDetails?: boolean;
}

export function pasteView(
  answer: Explanation,
  { unexplained, live, id, followsHead, showsDetails = false }: PasteReply,
  translator: Translator,
): Message {
  const report = answerOf(answer, translator.audience);
  const summary = summaryOf(answer, report, translator);
  const footer = [
    ...(unexplained > 0 ? [context(translator.say('paste.more', { count: unexplained }))] : []),
    ...live
      .slice(0, MOST_SUGGESTIONS)
      .map(({ subject, cluster }, at) =>
        section(
          translator.say('paste.live', { pod: subject, cluster }),
          explainButton(subject, at, translator, cluster),
        ),
      ),
    ...(id
      ? actions([detailsButton(id, showsDetails, translator), ...languageButtons(translator.audience.language, id)])
      : []),
  ];
  const detail = explanationBlocks(report.parts, translator, { isFull: showsDetails || !id, footer });
  return message(summary, followsHead ? detail : [section(summary), ...detail]);
}
