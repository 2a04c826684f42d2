import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseObjects } from '../../src/cluster/dump.js';
import { formatAmount, parseAmount } from '../../src/cluster/quantity.js';
import { anyPattern } from '../../src/common/patterns.js';
import { durationField } from '../../src/config/fields.js';
import { readStatements } from '../../src/kube-messages/statements.js';
import { parseCommand } from '../../src/queries/parse/command.js';
import { mrkdwn } from '../../src/slack/views/mrkdwn.js';
import { RUNS } from './runs.js';

const madeOf = (pieces: string[], maxLength = 12) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((chosen) => chosen.join(''));
const withNoise = (pieces: string[]) =>
  fc
    .array(fc.oneof(madeOf(pieces, 6), fc.string({ unit: 'binary', maxLength: 3 })), { maxLength: 5 })
    .map((all) => all.join(''));

test('a wildcard pattern matches what the plain regular expression does', () => {
  fc.assert(
    fc.property(
      madeOf(['a', 'b', '*', '*', '.'], 6),
      fc.array(madeOf(['a', 'b', '.'], 5), { minLength: 20 }),
      (pattern, names) => {
        const regex = new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`);
        expect(names.filter(anyPattern([pattern]))).toEqual(names.filter((name) => regex.test(name)));
      },
    ),
    RUNS,
  );
});

test('any command is read as a verb, and a target is never blank', () => {
  const pieces = [
    ' ',
    ' ',
    '-n',
    '--cluster',
    '--lang',
    '=',
    '*',
    'api',
    'pod',
    '/',
    'why',
    'in',
    '命名空间',
    '1/1',
    '<@U1>',
    '—',
    'history',
  ];
  fc.assert(
    fc.property(withNoise(pieces), (text) => {
      const command = parseCommand(text);
      expect(command.verb === 'explain' ? command.target : command.verb).toMatch(/^\S+$/);
    }),
    RUNS,
  );
});

test('statements lie within their message, in order', () => {
  const pieces = [
    '0/3 nodes are available: ',
    '2 ',
    'Insufficient cpu',
    ', ',
    '.',
    '\n',
    'preemption: ',
    'ErrImagePull',
    "'",
    'node(s) had taint {a: b}',
  ];
  fc.assert(
    fc.property(withNoise(pieces), (text) => {
      const statements = readStatements(text);
      const starts = statements.map(({ at }) => at);
      expect(starts).toEqual(starts.toSorted((a, b) => a - b));
      expect(statements.filter(({ at, end }) => !(at < end && end <= text.length))).toEqual([]);
    }),
    RUNS,
  );
});

test('a quantity is refused by name, or is printed as one that is no larger', () => {
  const quantities = fc.tuple(madeOf(['0', '1', '999', '.'], 5), madeOf(['e', 'E', '-', '9', 'Ki', 'Gi', 'm', 'M'], 3));
  fc.assert(
    fc.property(fc.constantFrom('cpu', 'memory'), quantities, (resource, parts) => {
      let amount: bigint;
      try {
        amount = parseAmount(resource, parts.join(''));
      } catch (error) {
        return (error as Error).message.includes('is not a quantity');
      }
      return amount > 10n ** 90n || parseAmount(resource, formatAmount(resource, amount)) <= amount;
    }),
    RUNS,
  );
});

test('a duration is the sum of its parts, and is refused without its last unit', () => {
  const part = fc.tuple(fc.nat(999), fc.constantFrom(['ms', 1], ['s', 1000], ['m', 60_000], ['H', 3_600_000]));
  fc.assert(
    fc.property(fc.array(part, { minLength: 1 }), fc.constantFrom('', ' '), (parts, gap) => {
      const text = parts.map(([count, [unit]]) => `${count}${unit}`).join(gap);
      expect(durationField.parse(text)).toBe(parts.reduce((sum, [count, [, ms]]) => sum + count * ms, 0));
      expect(durationField.safeParse(`${text}1`).success).toBe(false);
    }),
    RUNS,
  );
});

test('a dump gives objects with kinds, or an error that names a line', () => {
  const pieces = [
    'kind: Pod\n',
    'items:\n',
    '- ',
    '  ',
    '&a ',
    '*a ',
    '<<: ',
    '? ',
    '[',
    ']',
    '{"',
    '}',
    ': ',
    '\n',
    '---\n',
    'apiVersion: v1\n',
  ];
  fc.assert(
    fc.property(withNoise(pieces), (text) => {
      try {
        return parseObjects(text).every(({ kind }) => typeof kind === 'string');
      } catch (error) {
        return /line \d+/.test((error as Error).message);
      }
    }),
    RUNS,
  );
});

test('text for Slack keeps its length, and opens no link, mention or code span', () => {
  const text = withNoise(['<', '>', '&', '`', '<!channel>', '中', '\n']);
  fc.assert(
    fc.property(fc.array(text.map((code) => ({ code }))), fc.integer({ min: 2, max: 200 }), (spans, longest) => {
      const marked = mrkdwn(spans, longest);
      expect(marked).toMatch(/^(?: ?`[^`<>\n]*`)*…?$/);
      expect(marked.length).toBeLessThanOrEqual(longest);
    }),
    RUNS,
  );
});
