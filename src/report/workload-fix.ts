import type { Change, ChangeTarget } from '../cluster/change.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { joinText } from '../i18n/text.js';
import { Translator } from '../i18n/translator.js';
import { toYaml } from '../remedies/kubectl.js';
import type { Fix } from '../remedies/remedy.js';
import { changeSentences, hazardSentences } from './fixes.js';
import { asDetail, type Block, type PartText } from './answer.js';

const itemsOf = (value: unknown): string[] =>
  Array.isArray(value)
    ? value.map((item) => toYaml([item]))
    : Object.entries(value ?? {}).map(([key, item]) => toYaml({ [key]: item }));

const marked = (mark: string, items: readonly string[], kept: readonly string[]): string[] =>
  items.filter((item) => !kept.includes(item)).flatMap((item) => item.split('\n').map((line) => `${mark}   ${line}`));

/** Each field's name, then only what it loses and gains. */
export const diffOf = ({ edits }: Change): string =>
  edits
    .flatMap(({ path, ...values }) => {
      const [before, after] = [itemsOf(values.before), itemsOf(values.after)];
      const field = path.join('.').replace(/^spec\.(template\.spec\.)?/, '');
      return [`  ${field}:`, ...marked('-', before, after), ...marked('+', after, before)];
    })
    .join('\n');

export const restartSentence = (count: number): Phrase =>
  phrase(count > 0 ? 'fix.restarts' : 'fix.restarts-none', { count });

export const deletionSentence = ({ kind }: ChangeTarget, toDelete: readonly string[]): Phrase =>
  phrase('fix.to-delete', { kind: { plain: kind }, pods: toDelete, count: toDelete.length });

/** `waiting` is the number of the workload's pods that have no node. */
export function workloadFixReport(
  { kind, parts, change, risk, hazards, outcome: { schedules, restarts, toDelete } }: Fix,
  waiting: number,
  translator: Translator,
): PartText {
  const text = (sentences: Phrase[]): Block => ({ type: 'text', text: translator.paragraph(sentences) });
  const title = [
    translator.say(`remedy.${kind}`),
    translator.say(`fix.risk.${risk}`),
    translator.say('remedy.schedules', { schedules, count: Math.max(waiting, schedules) }),
  ];
  const caveats = parts.flatMap((part) => part.caveats ?? []);
  return {
    title: joinText(title, ' · '),
    blocks: [
      text([...changeSentences(change, 'step'), restartSentence(restarts), ...hazards.flatMap(hazardSentences)]),
      { type: 'code', code: diffOf(change) },
      ...(toDelete.length > 0 ? [text([deletionSentence(change.target, toDelete)])] : []),
      asDetail({ type: 'aside', text: translator.paragraph([phrase('fix.change-the-source'), ...caveats]) }),
    ],
    commands: parts.flatMap(({ command }) => command ?? []).join('\n'),
  };
}
