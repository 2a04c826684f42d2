import type { types } from '@slack/bolt';
import type { Subject } from '../../cluster/model/workload.js';
import type { Diagnosis } from '../../diagnosis/diagnosis.js';
import { joinText, type Text } from '../../i18n/text.js';
import type { Voice } from '../../i18n/translator.js';
import type { Report } from '../../report/report-shape.js';
import { reportOf, titleOf } from '../../report/report.js';
import { actions, context, message, plain, section, withIcon, type Message } from './blocks.js';
import { languageButtons, reportBlocks } from './detail.js';
import { explainButton } from './replies.js';

export const PASTE_FORM = 'paste';

/** `origin` comes back with the submission, which says nothing else about the channel. */
export const pasteForm = (voice: Voice, origin: string): types.ModalView => ({
  type: 'modal',
  callback_id: PASTE_FORM,
  private_metadata: origin,
  title: plain(voice.plain('paste.title'), 24),
  submit: plain(voice.plain('button.explain'), 24),
  close: plain(voice.plain('button.cancel'), 24),
  blocks: [
    {
      type: 'input',
      block_id: PASTE_FORM,
      label: plain(voice.plain('paste.label'), 2000),
      hint: plain(voice.plain('paste.hint'), 2000),
      element: { type: 'plain_text_input', action_id: PASTE_FORM, multiline: true, focus_on_load: true },
    },
  ],
});

const summaryOf = (diagnosis: Diagnosis, { headline }: Report, voice: Voice): Text =>
  joinText([withIcon('📋', titleOf(diagnosis, 1, voice)), headline], '\n');

/** In the channel, for a paste that came through the form. */
export function pasteHeadView(diagnosis: Diagnosis, user: string, voice: Voice): Message {
  const summary = summaryOf(diagnosis, reportOf(diagnosis, voice.audience), voice);
  return message(summary, [section(summary), context(voice.say('paste.by', { user: { slackId: user } }))]);
}

export interface PasteReply {
  /** How many waiting pods get no reply of their own. */
  unexplained: number;
  /** The same pod in the bot's own cluster. */
  live?: Subject;
  /** The stored paste, for switching its language. */
  id?: string;
  /** The message above it has already said what is wrong. */
  followsHead?: boolean;
}

export function pasteView(
  diagnosis: Diagnosis,
  { unexplained, live, id, followsHead }: PasteReply,
  voice: Voice,
): Message {
  const report = reportOf(diagnosis, voice.audience);
  const summary = summaryOf(diagnosis, report, voice);
  const footer = [
    ...(unexplained > 0 ? [context(voice.say('paste.more', { count: unexplained }))] : []),
    ...(live ? [section(voice.say('paste.live', { pod: live }), explainButton(live, 0, voice))] : []),
    ...(id ? actions(languageButtons(voice.audience.language, id)) : []),
  ];
  const detail = reportBlocks(report, voice, footer);
  return message(summary, followsHead ? detail : [section(summary), ...detail]);
}
