import { changesTemplate } from '../../cluster/template-change.js';
import { inLanguage } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import { printCommand } from '../../remedies/command.js';
import { deleteCommand } from '../../remedies/instructions.js';
import { changeSentences, deletionSentence } from '../../report/fixes.js';
import { isInUndoWindow, type FixOffer, type OfferIn, type SentOffer } from '../../store/offer.js';
import {
  actions,
  BlockBudget,
  button,
  clusterLine,
  code,
  context,
  heading,
  ledBy,
  message,
  quote,
  renderBlocks,
  section,
  withIcon,
  type Message,
  type SlackBlock,
} from './blocks.js';
import { DELIVERY_WORDS } from './deliveries.js';
import { confirmation, elsewhereSentence, mentions, statusOf } from './offer.js';

const MOST_EVICTIONS_LISTED = 20;

function undoBlocks(offer: OfferIn<'applied'>, translator: Translator, now: number): SlackBlock[] {
  const verb = DELIVERY_WORDS[offer.delivery].undoVerb;
  if (!verb || !isInUndoWindow(offer, now)) return [];
  const { id: offerId, undoQuestion, change } = offer;
  const target = offer.change.target.name;
  if (!undoQuestion) {
    const says = phrase(changesTemplate(change) ? 'confirm.undo-template' : 'confirm.undo-text', { target });
    const confirm = confirmation(translator, 'undo', [says], false);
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
function deletionBlocks({ subject, toDelete = [], result }: OfferIn<'applied'>, translator: Translator): SlackBlock[] {
  if (!result || result.scheduled >= toDelete.length) return [];
  return [
    section(translator.show(deletionSentence(subject, toDelete))),
    ...code(printCommand(deleteCommand(subject, toDelete), translator.audience.namedCluster)),
  ];
}

const approvalOf = ({ approvers }: FixOffer): Phrase => phrase('status.approved', { users: mentions(approvers) });

/** How an offer stands in its thread. */
interface Standing {
  appliedBy?: FixOffer;
  isShownAbove?: boolean;
  isResolved?: boolean;
  isTakenBack?: boolean;
}

/** `diagnosis` says what holds the pods now, if anything does. */
type Present = Standing & { diagnosis: Text[]; translator: Translator; now: number };

function abandonedView(offer: OfferIn<'abandoned'>, { diagnosis, translator }: Present): Message {
  const { reason, change } = offer;
  const ownWhy = DELIVERY_WORDS[offer.delivery].whyAbandoned?.(offer, reason);
  const why = ownWhy ?? phrase(`abandoned.${reason.kind}`, { target: change.target.name });
  const summary = withIcon('⚠️', translator.paragraph([approvalOf(offer), why]));
  if (ownWhy) return message(summary);
  return reason.kind === 'refused'
    ? ledBy(summary, quote(translator.say('says.api-server'), translator.quote(reason.message)))
    : message(joinText([summary, ...diagnosis], '\n'));
}

function appliedView(
  offer: SentOffer,
  { diagnosis, translator, now, isResolved, isTakenBack }: Present,
): Message | undefined {
  const { change, result } = offer;
  if (!result) return undefined;
  const done = translator.paragraph([approvalOf(offer), ...changeSentences(change, 'done')]);
  if (offer.state === 'undone') {
    const values = { user: { slackId: offer.undo.by }, target: change.target.name, at: { time: offer.undo.at } };
    return message(joinText([done, withIcon('↩️', translator.say('outcome.undone', values))], '\n'));
  }
  const isOver = isResolved && result.running < result.total;
  const words = DELIVERY_WORDS[offer.delivery];
  const { total, scheduled, running, kept = 0 } = result;
  const moved = { ...result, total: total - kept, scheduled: scheduled - kept, running: running - kept, isOver };
  const { icon, sentences, addsDiagnosis } = words.progress(moved, offer.write);
  if (kept > 0 && !isOver) sentences.push(phrase('outcome.kept', { count: kept }));
  const lines = [withIcon(icon, done), translator.paragraph(sentences), ...(addsDiagnosis ? diagnosis : [])];
  const next = isTakenBack
    ? [context(translator.say('follow-up.not-in-effect', { target: change.target.name }))]
    : [...(isOver ? [] : deletionBlocks(offer, translator)), ...undoBlocks(offer, translator, now)];
  return message(joinText(lines, '\n'), [...lines.map((line) => section(line)), ...next]);
}

function resultView(offer: FixOffer, present: Present): Message | undefined {
  const { appliedBy, isShownAbove = true, translator } = present;
  if (appliedBy && (offer.state === 'rejected' || offer.state === 'abandoned')) {
    const here = offer.state === 'rejected' ? statusOf(offer) : approvalOf(offer);
    return message(withIcon('↪️', translator.paragraph([here, elsewhereSentence(appliedBy)])));
  }
  switch (offer.state) {
    case 'open':
      return isShownAbove
        ? undefined
        : message(withIcon('⚠️', translator.say('outcome.lapsed', { users: mentions(offer.approvers) })));
    case 'approved':
      return undefined;
    case 'rejected': {
      const values = { user: { slackId: offer.rejectedBy }, target: offer.change.target.name };
      return message(withIcon('✖️', translator.say('outcome.rejected', values)));
    }
    case 'abandoned':
      return abandonedView(offer, present);
    case 'applied':
    case 'undone':
      return appliedView(offer, present);
  }
}

/** What was clicked, once the reply above has moved on to another cause or fix. */
function decidedBlocks({ text }: FixOffer, translator: Translator): SlackBlock[] {
  if (!text) return [];
  const { title, blocks } = inLanguage(text, translator.audience.language);
  const shown = blocks.filter(({ isDetail }) => !isDetail);
  return [context(translator.say('outcome.as-offered')), heading(title), ...renderBlocks(shown)];
}

/** The one reply that says what came of a decision. There is none until something has. */
export function outcomeView(
  offer: FixOffer,
  headline: Text | undefined,
  translator: Translator,
  now: number,
  standing: Standing = {},
): Message | undefined {
  const diagnosis = headline ? [translator.sentences(translator.say('outcome.now'), headline)] : [];
  const result = resultView(offer, { ...standing, diagnosis, translator, now });
  if (!result) return undefined;
  const recalled = standing.isShownAbove === false ? decidedBlocks(offer, translator) : [];
  return { ...result, blocks: new BlockBudget().leading([...result.blocks, ...clusterLine(translator), ...recalled]) };
}
