import { expect, test } from '@jest/globals';
import { asMarkdown } from '../../src/cli/markdown.js';
import { ApiError } from '../../src/cluster/api/errors.js';
import { fieldIn } from '../../src/cluster/compare.js';
import { parseDuration, parsePeriod } from '../../src/common/duration.js';

test.each([
  ['250ms', 250],
  ['0s', 0],
  ['1H 30m', 5_400_000],
  ['1.5 hours', 5_400_000],
  ['7天', 604_800_000],
  ['2 weeks', 1_209_600_000],
  ...['', '5', '5 minutes', '1hs', 'in 1h', '1h!'].map((text) => [text, undefined]),
])('the duration %j is %j', (text, ms) => expect(parseDuration(text as string)).toBe(ms));

test.each(['3m', '0d', '99999999999w'])('%s is no period to look back over', (text) =>
  expect(parsePeriod(text)).toBeUndefined(),
);

test("the terminal's Markdown mentions nobody and refers to no issue", () => {
  const headline = [{ words: '# ask @ops about #12 and GH-7' }];
  expect(asMarkdown({ mark: 'plain', title: [], headline, parts: [] }).replaceAll('\u2060', '·')).toContain(
    '\\# ask @·ops about #·12 and GH·-7',
  );
});

test("the API server's error holds no secret", () =>
  expect(new ApiError(400, 'denied: password=hunter2hunter2').message).not.toContain('hunter2'));

test('a container whose name is a number is found by that name', () =>
  expect(fieldIn({ containers: [{ name: 'app' }, { name: '0' }] }, ['containers', '0', 'name'])).toBe('0'));
