import type { types } from '@slack/bolt';
import { isSameJson } from '../../common/json.js';
import { inLanguage, LANGUAGES, type Language } from '../../i18n/language.js';
import { Translator } from '../../i18n/translator.js';
import type { Part } from '../../report/answer.js';
import { isFixOffer, type FixOffer } from '../../store/offer.js';
import { answerIn, type OfferGroup, type Thread } from '../../store/thread.js';
import { SNOOZES, type SnoozeLength } from '../buttons.js';
import { actions, button, context, menu, message, richOrPlain, type Message, type SlackBlock } from './blocks.js';
import { explanationBlocks, type Layout } from './explanation.js';
import { gitOfferBlocks, type ShownPullRequestOffer } from './git-offer.js';
import { threadTitle } from './head.js';
import { fallback } from './mrkdwn.js';
import { offerBlocks, type AppliedElsewhere } from './offer.js';
import { workloadRows } from './replies.js';

export const languageButtons = (current: Language, threadId: string): ReturnType<typeof button>[] =>
  LANGUAGES.filter((language) => language !== current).map((language) =>
    button({ kind: 'language', threadId, language }, new Translator({ language }).plain('language.name')),
  );

export const detailsButton = (threadId: string, isOpen: boolean, translator: Translator): types.Button =>
  button({ kind: 'details', threadId, isOpen: !isOpen }, translator.plain(isOpen ? 'button.less' : 'button.details'));

function snoozeControl({ id: threadId, snooze }: Thread, translator: Translator): types.ActionsBlockElement {
  if (snooze) return button({ kind: 'snooze', threadId }, translator.plain('button.snooze-off'));
  const options = (Object.keys(SNOOZES) as SnoozeLength[]).map((length) => ({
    meaning: { kind: 'snooze', threadId, length } as const,
    label: translator.plain(`button.snooze-${length}`),
  }));
  return menu('menu', translator.plain('button.snooze'), options);
}

function controls(thread: Thread, translator: Translator): SlackBlock[] {
  const { id: threadId, kind, phase, language, answers, showsDetails } = thread;
  return actions([
    ...(answers ? [detailsButton(threadId, showsDetails ?? false, translator)] : []),
    ...languageButtons(language, threadId),
    ...(phase === 'stuck' || phase === 'starting'
      ? [button({ kind: 'recheck', threadId }, translator.plain('button.recheck'))]
      : []),
    ...(phase === 'stuck' && kind !== 'question' ? [snoozeControl(thread, translator)] : []),
  ]);
}

export type ShownOffer = FixOffer | ShownPullRequestOffer;

const offersOf = (group: OfferGroup | undefined, offers: readonly ShownOffer[]): ShownOffer[] =>
  offers.filter(({ id }) => group?.offers.some((offer) => offer.id === id));

/** A group's offers, as far as they were made under the same words. */
function offersOfOneFix(group: OfferGroup, offers: readonly ShownOffer[]): FixOffer[] {
  const named = offersOf(group, offers).filter(isFixOffer);
  return named.filter(({ text }) => isSameJson(text, named[0]!.text));
}

/** The first reply: the best remedies and the buttons, and under Details all the rest. */
export function detailView(
  thread: Thread,
  offers: readonly ShownOffer[],
  translator: Translator,
  now: number,
  elsewhere?: AppliedElsewhere,
): Message {
  const answer = answerIn(thread);
  const isLive = thread.phase === 'stuck';
  if (!answer) {
    const rows = workloadRows(thread.members, thread.counts.workloads, translator, isLive);
    return message(threadTitle(thread, translator), rows, controls(thread, translator));
  }
  const footer = [
    ...(thread.examinedPod && isLive ? [context(translator.say('detail.examined', { pod: thread.examinedPod }))] : []),
    ...(isLive ? [] : [context(translator.say('detail.past'))]),
    ...controls(thread, translator),
  ];
  const groupUnder = ({ id }: Part): OfferGroup | undefined => thread.offerGroups.find(({ partId }) => partId === id);
  const underFix: Layout['underFix'] = (part) => {
    const group = groupUnder(part);
    if (!group) return { blocks: [], needsCommands: true };
    const state = { isLive: isLive && !group.withdrawn, now, elsewhere };
    const blocks = offerBlocks(group, offersOfOneFix(group, offers), translator, state);
    return { blocks, needsCommands: group.offers.length === 0 };
  };
  const underSuggestion: Layout['underSuggestion'] = (part, showCode) => {
    const group = groupUnder(part);
    const offer = offersOf(group, offers).find((one) => one.delivery === 'pull-request');
    return offer && gitOfferBlocks(offer, translator, isLive && !group?.withdrawn, showCode);
  };
  // With keys, an offer is sealed and the thread's record is not.
  const parts = answer.parts.map((part) => {
    const group = groupUnder(part);
    const text = group && offersOfOneFix(group, offers)[0]?.text;
    return text ? { id: part.id, role: part.role, ...inLanguage(text, thread.language) } : part;
  });
  const layout = { isFull: thread.showsDetails ?? false, footer, underFix, underSuggestion };
  return {
    text: fallback(answer.headline),
    ...richOrPlain((isRich) => explanationBlocks(parts, translator, { ...layout, isRich })),
  };
}
