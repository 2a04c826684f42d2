import { changesTemplate } from '../../cluster/template-change.js';
import { inLanguage } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import { printCommand } from '../../remedies/command.js';
import { deleteCommand } from '../../remedies/instructions.js';
import { changeSentences, deletionSentence } from '../../report/fixes.js';
import { isInUndoWindow, type FixResult, type FixOffer, type OfferIn } from '../../store/offer.js';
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
import { DELIVERY_WORDS } from './deliveries.js';
import { confirmation, elsewhereSentence, mentions } from './offer.js';

const MOST_EVICTIONS_LISTED = 20;

function undoBlocks(offer: OfferIn<'applied'>, translator: Translator, now: number): SlackBlock[] {
  const verb = DELIVERY_WORDS[offer.delivery].undoVerb;
  if (!verb || !isInUndoWindow(offer, now)) return [];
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
  const values = { count: pods.length, target };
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
  { subject, toDelete = [] }: FixOffer,
  { scheduled }: FixResult,
  translator: Translator,
): SlackBlock[] {
  if (scheduled >= toDelete.length) return [];
  return [
    section(translator.show(deletionSentence(subject, toDelete))),
    ...code(printCommand(deleteCommand(subject, toDelete), translator.audience.namedCluster)),
  ];
}

const approvalOf = ({ approvers }: FixOffer): Phrase => phrase('status.approved', { users: mentions(approvers) });

function abandonedView(offer: OfferIn<'abandoned'>, diagnosis: readonly Text[], translator: Translator): Message {
  const { reason } = offer;
  const why = DELIVERY_WORDS[offer.delivery].whyAbandoned?.(offer, reason);
  if (why) return message(withIcon('⚠️', translator.paragraph([approvalOf(offer), why])));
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
  const { icon, sentences, addsDiagnosis } = DELIVERY_WORDS[offer.delivery].progress(result, offer.write);
  const done = translator.paragraph([approvalOf(offer), ...changeSentences(offer.change, 'done')]);
  const lines = [withIcon(icon, done), translator.paragraph(sentences)];
  if (offer.state === 'applied') return addsDiagnosis ? [...lines, ...diagnosis] : lines;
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
  offer: FixOffer,
  headline: Text | undefined,
  translator: Translator,
  now: number,
  appliedBy?: FixOffer,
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
      const undo = offer.state === 'applied' ? undoBlocks(offer, translator, now) : [];
      const left = offer.state === 'applied' ? deletionBlocks(offer, offer.result, translator) : [];
      return message(joinText(lines, '\n'), [...lines.map((line) => section(line)), ...left, ...undo]);
    }
  }
}

/** What was clicked, once the reply above has moved on to another cause or fix. */
function decidedBlocks({ text }: FixOffer, translator: Translator): SlackBlock[] {
  if (!text) return [];
  const { title, blocks } = inLanguage(text, translator.audience.language);
  return [heading(title), ...renderBlocks(blocks.filter(({ isDetail }) => !isDetail))];
}

/** The one reply that says what came of a decision. There is none until something has. */
export function outcomeView(
  offer: FixOffer,
  headline: Text | undefined,
  translator: Translator,
  now: number,
  { appliedBy, isShownAbove = true }: { appliedBy?: FixOffer; isShownAbove?: boolean } = {},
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
