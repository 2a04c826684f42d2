import type { Change } from '../cluster/change.js';
import { growthsOf } from '../cluster/runbook-change.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { joinText } from '../i18n/text.js';
import type { Translator } from '../i18n/translator.js';
import { newNodesPhrase } from '../remedies/capacity/add-nodes.js';
import type { Fix } from '../remedies/remedy.js';
import { asDetail, type PartText } from './answer.js';

export const runbookSentence = (change: Change, tense: 'step' | 'done'): Phrase =>
  phrase(`${tense}.runbook`, {
    runbook: change.target.name,
    nodes: growthsOf(change).map((growth) => newNodesPhrase({ ...growth, like: '' })),
  });

/** `waiting` is the number of the workload's pods that have no node. */
export function runbookFixReport(
  { kind, change, parts, outcome: { schedules } }: Fix,
  waiting: number,
  translator: Translator,
): PartText {
  const { says, caveats = [], command = '' } = parts[0]!;
  const title = [
    translator.say(`remedy.${kind}`),
    translator.say('fix.risk.high'),
    translator.say('remedy.schedules', { schedules, count: Math.max(waiting, schedules) }),
  ];
  return {
    title: joinText(title, ' · '),
    blocks: [
      { type: 'text', text: translator.paragraph([runbookSentence(change, 'step'), phrase('runbook.no-undo')]) },
      asDetail({ type: 'aside', text: translator.paragraph([phrase('runbook.by-hand'), ...says, ...caveats]) }),
    ],
    commands: command,
  };
}
