import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Translator } from '../../i18n/translator.js';
import { LONGEST_COMMAND } from '../../queries/parse/command.js';
import type { Reading } from '../../queries/parse/reading.js';
import type { AskBack } from '../../queries/parse/sentence.js';
import { typedAs } from '../../queries/parse/typed.js';
import { button, context, ledBy, section, type Message } from './blocks.js';

const MOST_READINGS = 5;

function questionOf(reading: Reading): Phrase | undefined {
  const names = ('names' in reading && reading.names) || [];
  switch (reading.verb) {
    case 'explain':
    case 'headroom':
      return phrase(`ask.${reading.verb}`, { target: reading.target });
    case 'scale':
      return phrase('ask.scale', { target: reading.target, count: reading.replicas });
    case 'node':
      return phrase('ask.node', { node: reading.name });
    case 'drain':
      return phrase('forecast.title.drain', { names });
    case 'capacity':
      return phrase(names.length > 0 ? 'ask.capacity-of' : 'ask.capacity', { names });
    case 'fit': {
      const size = Object.entries(reading.requests).map((request) => request.join('='));
      return phrase(names.length > 0 ? 'fit.title-in' : 'fit.title', { size, count: reading.count ?? 1, names });
    }
    case 'mistake':
      return undefined;
    default:
      return phrase(`ask.${reading.verb}`);
  }
}

/** The private question back: a line and a button for each likely reading, or else what can be asked. */
export function askBackView(
  { readings, unknown }: AskBack,
  command: string,
  translator: Translator,
  offer = phrase('ask.which'),
): Message {
  const rows = readings.slice(0, MOST_READINGS).flatMap((reading, position) => {
    const [question, text] = [questionOf(reading), typedAs(reading, translator.audience.language)];
    if (!question || text.length > LONGEST_COMMAND) return [];
    const where = [reading.namespace, reading.cluster].filter((name) => name !== undefined);
    const ask = button({ kind: 'ask', text }, translator.plain('button.ask'), { position });
    return [section(translator.facts(question, ...where), ask)];
  });
  const lead = [
    ...(unknown.length > 0 ? [phrase('ask.unknown', { names: unknown })] : []),
    rows.length > 0 ? offer : phrase('ask.none'),
  ];
  const hint = context(translator.say('reply.see-help', { usage: `${command} help` }));
  return ledBy(translator.paragraph(lead), ...rows, hint);
}
