import type { types } from '@slack/bolt';
import type { Subject } from '../../cluster/model/workload.js';
import { phrase, type Value } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import type { Translator } from '../../i18n/translator.js';
import type { Block } from '../../report/answer.js';
import { MOST_ROWS, rowText, type ListRow, type WorkloadList } from '../../report/list.js';
import { button, context, ledBy, message, renderBlocks, section, type Message, type SlackBlock } from './blocks.js';

const MOST_NAMED = 30;

/** A list that can be the subject of a sentence. */
export function clusterNames(names: readonly string[], translator: Translator): Value {
  const listed = (some: readonly string[]): Value => ({ spans: translator.list(some, MOST_NAMED) });
  if (names.length < 2 || names.length > MOST_NAMED) return listed(names);
  return phrase('list.and-last', { items: listed(names.slice(0, -1)), last: names.at(-1)! });
}

export function explainButton(
  subject: Subject,
  position: number,
  translator: Translator,
  cluster?: string,
): types.Button {
  const { language, cluster: own } = translator.audience;
  const meaning = { kind: 'explain', language, subject, cluster: cluster ?? own } as const;
  return button(meaning, translator.plain('button.explain'), { position });
}

/** A line for each workload, with a button that asks about it. */
export function workloadRows(
  rows: readonly ListRow[],
  total: number,
  translator: Translator,
  withButtons = true,
): SlackBlock[] {
  const shown = rows.slice(0, MOST_ROWS).map((row, at) => {
    const explain = withButtons ? explainButton(row.subject, at, translator, row.cluster) : undefined;
    return section(rowText(row, translator), explain);
  });
  const count = total - shown.length;
  return count > 0 ? [...shown, context(translator.say('reply.more-workloads', { count }))] : shown;
}

/** A private answer: some lines, then workloads to pick from. */
export function pickerView(
  lines: readonly Text[],
  rows: readonly ListRow[],
  total: number,
  translator: Translator,
): Message {
  return ledBy(joinText(lines, '\n'), ...workloadRows(rows, total, translator));
}

const paragraphsIn = (words: readonly Block[]): Text[] =>
  words.flatMap((block) => (block.type === 'text' ? [block.text] : []));

export const wordsView = (words: readonly Block[]): Message =>
  message(joinText(paragraphsIn(words), '\n'), renderBlocks(words));

/** The private reply about a target that is not one stuck workload. It ends in choices, or else in a hint. */
export function targetView(
  preface: readonly Text[],
  words: readonly Block[],
  { rows, total }: WorkloadList,
  command: string,
  translator: Translator,
): Message {
  const summary = joinText([...preface, ...paragraphsIn(words)], '\n');
  const next =
    total > 0 ? workloadRows(rows, total, translator) : [context(translator.say('reply.try-list', { command }))];
  return message(summary, [...preface.map((text) => section(text)), ...renderBlocks(words), ...next]);
}

export function helpView(translator: Translator, command: string, clusters: readonly string[]): Message {
  const usages = [
    ['', 'help.list'],
    [' mongo-express', 'help.explain'],
    [' deploy/api -n shop', 'help.narrow'],
    ...(clusters.length > 1 ? ([[' api --cluster NAME', 'help.cluster']] as const) : []),
    [' api --lang zh', 'help.language'],
    [' lang zh', 'help.channel-language'],
    [' check api --replicas 12', 'help.check'],
    [' drain worker-2', 'help.drain'],
    [' capacity', 'help.capacity'],
    [' paste', 'help.paste'],
    [' history', 'help.history'],
    [' incidents 30d', 'help.incidents'],
  ] as const;
  const intro =
    clusters.length > 0
      ? translator.say('help.intro', { cluster: clusterNames(clusters, translator) })
      : translator.say('help.intro-unnamed');
  const lines = usages.map(([example, key]) => translator.say(key, { usage: command + example }));
  return ledBy(intro, section(joinText(lines, '\n')), context(translator.say('help.more')));
}
