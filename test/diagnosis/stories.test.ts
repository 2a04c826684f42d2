import { expect, test } from '@jest/globals';
import { isOfNode } from '../../src/cluster/change.js';
import { clusterFromObjects, newestTimestamp, parseObjects } from '../../src/cluster/dump.js';
import { resolveTarget } from '../../src/queries/resolve-target.js';
import { readTarget } from '../../src/queries/target.js';
import { plainText } from '../../src/i18n/text.js';
import { Translator } from '../../src/i18n/translator.js';
import { titleOf } from '../../src/report/report.js';
import { stories } from '../support/fixtures.js';
import { explained } from '../support/offline.js';

const matching = (patterns: string[] = [], text: string) =>
  patterns.filter((pattern) => new RegExp(pattern, 'i').test(text));

test.each(stories)('$name', ({ snapshot, expected }) => {
  const { target, namespace, lead = [], leadLacks, mentions = [], forbids, firstAdvice, firstFix, fixes } = expected;
  const { stuck }: any = resolveTarget(clusterFromObjects(parseObjects(snapshot)), readTarget(target), { namespace });
  const answer = explained(snapshot, stuck.subject.name, {}, newestTimestamp(parseObjects(snapshot)));
  const first = `${plainText(titleOf(answer, 1, new Translator({ language: 'en' })))}\n${answer.headline}`;
  expect({ first, has: matching(lead, first), lacks: matching(leadLacks, first) }).toEqual({
    first,
    has: lead,
    lacks: [],
  });
  expect([matching(mentions, answer.text), matching(forbids, answer.text)]).toEqual([mentions, []]);
  if (firstAdvice) expect(answer.remedies.find(({ change }) => !isOfNode(change))!.kind).toMatch(firstAdvice);
  if (firstFix) expect(answer.fixes[0].steps[0].action).toBe(firstFix);
  if (fixes) expect(answer.fixes.filter(({ risk }) => fixes === 'none' || risk === 'low')).toEqual([]);
});
