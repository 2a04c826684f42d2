import { expect } from '@jest/globals';
import { isOfNode } from '../../src/cluster/change.js';
import { plainText } from '../../src/i18n/text.js';
import { Translator } from '../../src/i18n/translator.js';
import { titleOf } from '../../src/report/report.js';
import type { explained } from './offline.js';

const matching = (patterns: (string | RegExp)[] = [], text: string) =>
  patterns.filter((pattern) => new RegExp(pattern, 'i').test(text));

/** Holds an answer to a story's or an incident's patterns. */
export function expectAnswer(answer: ReturnType<typeof explained>, expected: any) {
  const { lead = [], leadLacks, mentions = [], forbids, firstAdvice, firstFix, fixes } = expected;
  const translator = new Translator({ language: 'en' });
  const first = `${plainText(titleOf(answer, 1, translator))}\n${answer.headline}`;
  expect({ first, has: matching(lead, first), lacks: matching(leadLacks, first) }).toEqual({
    first,
    has: lead,
    lacks: [],
  });
  expect([matching(mentions, answer.text), matching(forbids, answer.text)]).toEqual([mentions, []]);
  const advice = answer.remedies.find(({ change }) => !isOfNode(change))?.parts[0];
  if (firstAdvice) expect(plainText(translator.paragraph(advice?.says ?? []))).toMatch(new RegExp(firstAdvice, 'i'));
  if (firstFix) expect(answer.fixes[0]?.steps[0].action).toBe(firstFix);
  if (fixes)
    expect(answer.fixes.filter(({ risk }) => fixes === 'none' || risk === 'low').map(({ steps }) => steps)).toEqual([]);
}
