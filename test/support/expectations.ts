import { expect } from '@jest/globals';
import { diagnosisJson } from '../../src/cli/explain/json.js';
import { Translator } from '../../src/i18n/translator.js';
import type { explained } from './offline.js';

const matching = (patterns: (string | RegExp)[] = [], text: string) =>
  patterns.filter((pattern) => new RegExp(pattern, 'i').test(text));

/** Holds an answer to a story's or an incident's patterns. */
export function expectAnswer(answer: ReturnType<typeof explained>, expected: any) {
  const { lead = [], leadLacks, mentions = [], forbids, firstAdvice, firstFix, fixes } = expected;
  const translator = new Translator({ language: 'en' });
  const first = `${answer.title}\n${answer.headline}`;
  expect({ first, has: matching(lead, first), lacks: matching(leadLacks, first) }).toEqual({
    first,
    has: lead,
    lacks: [],
  });
  const whole = `${answer.title}\n${answer.text}`;
  expect([matching(mentions, whole), matching(forbids, whole)]).toEqual([mentions, []]);
  const { advice }: any = diagnosisJson(answer, translator);
  if (firstAdvice) expect(advice[0]?.text).toMatch(new RegExp(firstAdvice, 'i'));
  if (firstFix) expect(answer.fixes[0]?.steps[0].action).toBe(firstFix);
  if (fixes)
    expect(answer.fixes.filter(({ risk }) => fixes === 'none' || risk === 'low').map(({ steps }) => steps)).toEqual([]);
}
