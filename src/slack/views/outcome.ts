import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import { duration, type Translator } from '../../i18n/translator.js';
import { stepSentence } from '../../report/fixes.js';
import { isUndoable, type FixResult, type Offer, type OfferIn } from '../../store/offer.js';
import { actions, button, message, renderBlocks, section, withIcon, type Message, type SlackBlock } from './blocks.js';
import { confirmation, elsewhereSentence, mentions } from './offer.js';

const MOST_EVICTIONS_LISTED = 20;

function resultSentences({ total, scheduled, running, nodes, afterMs }: FixResult): Phrase[] {
  if (total === 0) return [phrase('outcome.pods-gone')];
  if (scheduled === 0) return [phrase('outcome.still-pending')];
  const values = { nodes, after: duration(afterMs), scheduled, count: total };
  return [
    phrase(scheduled < total ? 'outcome.partly' : 'outcome.scheduled', values),
    phrase(running < scheduled ? 'outcome.not-running-yet' : 'outcome.running', { count: scheduled }),
  ];
}

function undoBlocks({ id: offerId, node, undoQuestion }: OfferIn<'applied'>, translator: Translator): SlackBlock[] {
  if (!undoQuestion) {
    const confirm = confirmation(translator, 'undo', [phrase('confirm.undo-text', { node })], false);
    return actions([button({ kind: 'undo', offerId }, translator.plain('button.undo'), { confirm })]);
  }
  const { id: questionId, pods } = undoQuestion;
  const warning = withIcon('⚠️', translator.say('outcome.would-evict', { count: pods.length, node }));
  const confirm = confirmation(translator, 'undo', [phrase('confirm.evict-text', { count: pods.length, node })], true);
  return [
    section(joinText([warning, translator.list(pods, MOST_EVICTIONS_LISTED)], '\n')),
    ...actions([
      button({ kind: 'undo', offerId, questionId }, translator.plain('button.undo-evict'), {
        style: 'danger',
        confirm,
      }),
    ]),
  ];
}

const approvalOf = ({ approvers }: Offer): Phrase => phrase('status.approved', { users: mentions(approvers) });

function abandonedView(offer: OfferIn<'abandoned'>, diagnosis: readonly Text[], translator: Translator): Message {
  const { setback: reason, node } = offer;
  const summary = withIcon(
    '⚠️',
    translator.paragraph([approvalOf(offer), phrase(`abandoned.${reason.kind}`, { node })]),
  );
  if (reason.kind !== 'refused') return message(joinText([summary, ...diagnosis], '\n'));
  const quote = renderBlocks([
    { type: 'quote', lead: translator.say('says.api-server'), quote: translator.quote(reason.message) },
  ]);
  return message(summary, [section(summary), ...quote]);
}

function appliedLines(
  offer: OfferIn<'applied' | 'undone'>,
  result: FixResult,
  diagnosis: readonly Text[],
  translator: Translator,
): Text[] {
  const isComplete = result.scheduled === result.total;
  const done = translator.paragraph([approvalOf(offer), ...offer.steps.map((step) => stepSentence(step, 'done'))]);
  const lines = [withIcon(isComplete ? '✅' : '⚠️', done), translator.paragraph(resultSentences(result))];
  if (offer.state === 'applied') return isComplete ? lines : [...lines, ...diagnosis];
  const { node, undo } = offer;
  return [
    ...lines,
    withIcon('↩️', translator.say('outcome.undone', { user: { slackId: undo.by }, node, at: { time: undo.at } })),
  ];
}

/** The one reply that says what came of a decision. There is none until something has. */
export function outcomeView(
  offer: Offer,
  headline: Text | undefined,
  translator: Translator,
  now: number,
  appliedBy?: Offer,
): Message | undefined {
  if (appliedBy && (offer.state === 'rejected' || offer.state === 'abandoned')) {
    const here =
      offer.state === 'rejected'
        ? phrase('status.rejected', { user: { slackId: offer.rejectedBy } })
        : approvalOf(offer);
    return message(withIcon('↪️', translator.paragraph([here, elsewhereSentence(appliedBy)])));
  }
  const diagnosis = headline ? [translator.join([translator.say('outcome.now'), headline], 'join.sentences')] : [];
  switch (offer.state) {
    case 'open':
    case 'approved':
      return undefined;
    case 'rejected':
      return message(
        withIcon('✖️', translator.say('outcome.rejected', { user: { slackId: offer.rejectedBy }, node: offer.node })),
      );
    case 'abandoned':
      return abandonedView(offer, diagnosis, translator);
    case 'applied':
    case 'undone': {
      if (!offer.result) return undefined;
      const lines = appliedLines(offer, offer.result, diagnosis, translator);
      const undo = offer.state === 'applied' && isUndoable(offer, now) ? undoBlocks(offer, translator) : [];
      return message(joinText(lines, '\n'), [...lines.map((line) => section(line)), ...undo]);
    }
  }
}
