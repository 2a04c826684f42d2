import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import { duration, type Translator } from '../../i18n/translator.js';
import { stepSentence } from '../../report/fixes.js';
import { UNDO_WINDOW_MS, type FixResult, type Offer } from '../../store/offer.js';
import { actions, button, message, renderBlocks, section, withIcon, type Message, type SlackBlock } from './blocks.js';
import { confirmation, mentions } from './offer.js';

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

function undoBlocks({ id, node, change, undoQuestion }: Offer, translator: Translator, now: number): SlackBlock[] {
  if (!change || now - change.at > UNDO_WINDOW_MS) return [];
  if (!undoQuestion) {
    return actions([
      button('undo', translator.plain('button.undo'), id, {
        confirm: confirmation(translator, 'undo', [phrase('confirm.undo-text', { node })], false),
      }),
    ]);
  }
  const warning = phrase('outcome.would-evict', { count: undoQuestion.pods.length, node });
  const confirm = confirmation(
    translator,
    'undo',
    [phrase('confirm.evict-text', { count: undoQuestion.pods.length, node })],
    true,
  );
  return [
    section(
      joinText(
        [withIcon('⚠️', translator.show(warning)), translator.list(undoQuestion.pods, MOST_EVICTIONS_LISTED)],
        '\n',
      ),
    ),
    ...actions([
      button('undo_evict', translator.plain('button.undo-evict'), `${id}.${undoQuestion.id}`, {
        style: 'danger',
        confirm,
      }),
    ]),
  ];
}

/** The one reply that says what came of a decision. There is none until something has. */
export function outcomeView(
  offer: Offer,
  headline: Text | undefined,
  translator: Translator,
  now: number,
): Message | undefined {
  const { state, setback, result, undo, node } = offer;
  const approval = phrase('status.approved', { users: mentions(offer.approvers) });
  const diagnosis = headline ? [translator.join([translator.say('outcome.now'), headline], 'join.sentences')] : [];

  if (state === 'rejected')
    return message(
      withIcon('✖️', translator.say('outcome.rejected', { user: { slackId: offer.rejectedBy ?? '' }, node })),
    );
  if (state === 'abandoned' && setback) {
    const summary = joinText(
      [
        withIcon('⚠️', translator.paragraph([approval, phrase(`setback.${setback.kind}`, { node })])),
        ...(setback.kind === 'refused' ? [] : diagnosis),
      ],
      '\n',
    );
    const reason =
      setback.kind === 'refused'
        ? renderBlocks([{ type: 'quote', lead: translator.say('says.api-server'), quote: setback.message }])
        : [];
    return message(summary, [section(summary), ...reason]);
  }
  if (!result) return undefined;

  const isComplete = result.scheduled === result.total;
  const lines = [
    withIcon(
      isComplete ? '✅' : '⚠️',
      translator.paragraph([approval, ...offer.steps.map((step) => stepSentence(step, 'done'))]),
    ),
    translator.paragraph(resultSentences(result)),
    ...(isComplete || undo ? [] : diagnosis),
  ];
  const undone =
    state === 'undone' && undo
      ? [withIcon('↩️', translator.say('outcome.undone', { user: { slackId: undo.by }, node, at: { time: undo.at } }))]
      : [];
  return message(joinText([...lines, ...undone], '\n'), [
    ...[...lines, ...undone].map((line) => section(line)),
    ...(state === 'applied' ? undoBlocks(offer, translator, now) : []),
  ]);
}
