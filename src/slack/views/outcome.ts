import { isOfNode, isOfRunbook } from '../../cluster/change.js';
import { changesTemplate } from '../../cluster/template-change.js';
import { inLanguage } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import { duration, type Translator } from '../../i18n/translator.js';
import { printCommand } from '../../remedies/command.js';
import { deleteCommand } from '../../remedies/instructions.js';
import { changeSentences, deletionSentence } from '../../report/fixes.js';
import { isUndoable, type FixResult, type Offer, type OfferIn } from '../../store/offer.js';
import {
  actions,
  BlockBudget,
  button,
  code,
  context,
  heading,
  message,
  renderBlocks,
  section,
  withIcon,
  type Message,
  type SlackBlock,
} from './blocks.js';
import { confirmation, elsewhereSentence, mentions } from './offer.js';

const MOST_EVICTIONS_LISTED = 20;

function arrivalSentences({ arrival }: FixResult, { write }: OfferIn<'applied' | 'undone'>): Phrase[] {
  if (!arrival) return [];
  const { added, asked: count, isOverdue } = arrival;
  const state = added === count ? 'all-came' : !isOverdue ? 'waiting' : added > 0 ? 'some-came' : 'nothing-came';
  return [
    ...(write.isAcknowledged || added > 0 ? [] : [phrase('runbook.cannot-tell')]),
    phrase(`runbook.${state}`, { added, count }),
  ];
}

function resultSentences({ total, scheduled, running, nodes, afterMs, arrival }: FixResult, offer: Offer): Phrase[] {
  if (arrival && scheduled === 0 && total > 0) return [];
  if (total === 0) return [phrase('outcome.pods-gone')];
  if (!isOfNode(offer.change) && !arrival && scheduled < total)
    return [phrase(scheduled > 0 ? 'outcome.rolling' : 'outcome.no-new-pod', { nodes, scheduled, count: total })];
  if (scheduled === 0) return [phrase('outcome.still-pending')];
  const values = { nodes, after: duration(afterMs), scheduled, count: total };
  if (scheduled < total) return [phrase('outcome.partly', values)];
  return [
    phrase('outcome.scheduled', values),
    phrase(running < scheduled ? 'outcome.not-running-yet' : 'outcome.running', { count: scheduled }),
  ];
}

function undoBlocks(offer: OfferIn<'applied'>, translator: Translator): SlackBlock[] {
  const { id: offerId, undoQuestion, change } = offer;
  const target = offer.change.target.name;
  if (!undoQuestion) {
    const restarts = changesTemplate(change);
    const confirm = confirmation(
      translator,
      'undo',
      [phrase(restarts ? 'confirm.undo-template' : 'confirm.undo-text', { target })],
      false,
    );
    return actions([button({ kind: 'undo', offerId }, translator.plain('button.undo'), { confirm })]);
  }
  const { id: questionId, pods } = undoQuestion;
  const [verb, values] = [isOfNode(change) ? 'evict' : 'stop', { count: pods.length, target }] as const;
  const warning = withIcon('⚠️', translator.say(`outcome.would-${verb}`, values));
  const confirm = confirmation(translator, 'undo', [phrase(`confirm.${verb}-text`, values)], true);
  return [
    section(joinText([warning, translator.list(pods, MOST_EVICTIONS_LISTED)], '\n')),
    ...actions([
      button({ kind: 'undo', offerId, questionId }, translator.plain(`button.undo-${verb}`), {
        style: 'danger',
        confirm,
      }),
    ]),
  ];
}

/** For as long as the stuck pods have not been replaced. */
function deletionBlocks(
  { subject, toDelete = [] }: Offer,
  { scheduled }: FixResult,
  translator: Translator,
): SlackBlock[] {
  if (scheduled >= toDelete.length) return [];
  return [
    section(translator.show(deletionSentence(subject, toDelete))),
    ...code(printCommand(deleteCommand(subject, toDelete), translator.audience.namedCluster)),
  ];
}

const approvalOf = ({ approvers }: Offer): Phrase => phrase('status.approved', { users: mentions(approvers) });

function abandonedView(offer: OfferIn<'abandoned'>, diagnosis: readonly Text[], translator: Translator): Message {
  const { setback: reason } = offer;
  if (isOfRunbook(offer.change) && (reason.kind === 'refused' || reason.kind === 'node-changed')) {
    const why = phrase(`runbook.${reason.kind}`, {
      runbook: offer.change.target.name,
      why: 'message' in reason ? reason.message : '',
    });
    return message(withIcon('⚠️', translator.paragraph([approvalOf(offer), why])));
  }
  const summary = withIcon(
    '⚠️',
    translator.paragraph([approvalOf(offer), phrase(`abandoned.${reason.kind}`, { target: offer.change.target.name })]),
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
  const done = translator.paragraph([approvalOf(offer), ...changeSentences(offer.change, 'done')]);
  const lines = [
    withIcon(isComplete ? '✅' : isOfNode(offer.change) || result.arrival?.isOverdue ? '⚠️' : '🟡', done),
    translator.paragraph([...arrivalSentences(result, offer), ...resultSentences(result, offer)]),
  ];
  if (offer.state === 'applied') return isComplete || !isOfNode(offer.change) ? lines : [...lines, ...diagnosis];
  const { undo } = offer;
  return [
    ...lines,
    withIcon(
      '↩️',
      translator.say('outcome.undone', {
        user: { slackId: undo.by },
        target: offer.change.target.name,
        at: { time: undo.at },
      }),
    ),
  ];
}

function resultView(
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
        withIcon(
          '✖️',
          translator.say('outcome.rejected', { user: { slackId: offer.rejectedBy }, target: offer.change.target.name }),
        ),
      );
    case 'abandoned':
      return abandonedView(offer, diagnosis, translator);
    case 'applied':
    case 'undone': {
      if (!offer.result) return undefined;
      const lines = appliedLines(offer, offer.result, diagnosis, translator);
      const undo = offer.state === 'applied' && isUndoable(offer, now) ? undoBlocks(offer, translator) : [];
      const left = offer.state === 'applied' ? deletionBlocks(offer, offer.result, translator) : [];
      return message(joinText(lines, '\n'), [...lines.map((line) => section(line)), ...left, ...undo]);
    }
  }
}

/** What was clicked, once the reply above has moved on to another cause or fix. */
function decidedBlocks({ text }: Offer, translator: Translator): SlackBlock[] {
  if (!text) return [];
  const { title, blocks } = inLanguage(text, translator.audience.language);
  return [heading(title), ...renderBlocks(blocks.filter(({ isDetail }) => !isDetail))];
}

/** The one reply that says what came of a decision. There is none until something has. */
export function outcomeView(
  offer: Offer,
  headline: Text | undefined,
  translator: Translator,
  now: number,
  { appliedBy, isShownAbove = true }: { appliedBy?: Offer; isShownAbove?: boolean } = {},
): Message | undefined {
  const result = resultView(offer, headline, translator, now, appliedBy);
  if (!result) return undefined;
  const { namedCluster: cluster } = translator.audience;
  const budget = new BlockBudget();
  const own = budget.leading([
    ...result.blocks,
    ...(cluster ? [context(translator.say('fact.cluster', { cluster }))] : []),
  ]);
  const decided = isShownAbove ? [] : decidedBlocks(offer, translator);
  const recalled = decided.length > 0 ? [context(translator.say('outcome.as-offered')), ...decided] : [];
  return { ...result, blocks: [...own, ...budget.leading(recalled)] };
}
