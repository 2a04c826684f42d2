import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import { duration, type Voice } from '../../i18n/translator.js';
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

function undoBlocks({ id, node, change, undoQuestion }: Offer, voice: Voice, now: number): SlackBlock[] {
  if (!change || now - change.at > UNDO_WINDOW_MS) return [];
  if (!undoQuestion) {
    return actions([
      button('undo', voice.plain('button.undo'), id, {
        confirm: confirmation(voice, 'undo', [phrase('confirm.undo-text', { node })], false),
      }),
    ]);
  }
  const warning = phrase('outcome.would-evict', { count: undoQuestion.pods.length, node });
  const confirm = confirmation(
    voice,
    'undo',
    [phrase('confirm.evict-text', { count: undoQuestion.pods.length, node })],
    true,
  );
  return [
    section(
      joinText([withIcon('⚠️', voice.show(warning)), voice.list(undoQuestion.pods, MOST_EVICTIONS_LISTED)], '\n'),
    ),
    ...actions([
      button('undo_evict', voice.plain('button.undo-evict'), `${id}.${undoQuestion.id}`, { style: 'danger', confirm }),
    ]),
  ];
}

/** The one reply that says what came of a decision. There is none until something has. */
export function outcomeView(offer: Offer, headline: Text | undefined, voice: Voice, now: number): Message | undefined {
  const { state, setback, result, undo, node } = offer;
  const approval = phrase('status.approved', { users: mentions(offer.approvers) });
  const diagnosis = headline ? [voice.join([voice.say('outcome.now'), headline], 'join.sentences')] : [];

  if (state === 'rejected')
    return message(withIcon('✖️', voice.say('outcome.rejected', { user: { slackId: offer.rejectedBy ?? '' }, node })));
  if (state === 'abandoned' && setback) {
    const summary = joinText(
      [
        withIcon('⚠️', voice.paragraph([approval, phrase(`setback.${setback.kind}`, { node })])),
        ...(setback.kind === 'refused' ? [] : diagnosis),
      ],
      '\n',
    );
    const reason =
      setback.kind === 'refused'
        ? renderBlocks([{ type: 'quote', lead: voice.say('says.api-server'), quote: setback.message }])
        : [];
    return message(summary, [section(summary), ...reason]);
  }
  if (!result) return undefined;

  const isComplete = result.scheduled === result.total;
  const lines = [
    withIcon(
      isComplete ? '✅' : '⚠️',
      voice.paragraph([approval, ...offer.steps.map((step) => stepSentence(step, 'done'))]),
    ),
    voice.paragraph(resultSentences(result)),
    ...(isComplete || undo ? [] : diagnosis),
  ];
  const undone =
    state === 'undone' && undo
      ? [withIcon('↩️', voice.say('outcome.undone', { user: { slackId: undo.by }, node, at: { time: undo.at } }))]
      : [];
  return message(joinText([...lines, ...undone], '\n'), [
    ...[...lines, ...undone].map((line) => section(line)),
    ...(state === 'applied' ? undoBlocks(offer, voice, now) : []),
  ]);
}
