import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { Budget } from '../../src/common/budget.js';
import { callCost } from '../../src/scheduler/devices/call-costs.js';
import { celEnvironment } from '../../src/scheduler/devices/cel-environment.js';
import { parseSelector } from '../../src/scheduler/devices/parse-selector.js';
import { RUNS } from './runs.js';

/** Forms by the type that they give. `#S`, `#L` and `#B` are holes for a string, a list of strings and a boolean. */
const FORMS: Record<string, string[]> = {
  S: [
    '#S + #S',
    '#L.join(#S)',
    '#L[0]',
    '(#B ? #S : #S)',
    'cel.bind(x, #S, x + x + #S)',
    'bytes(#S).hex()',
    '{"k": #S}.?k.orValue(#S)',
  ],
  L: ['(#L + #L)', '(#S).split(#S)', '#L.map(x, #S)', '#L.filter(x, #B)', '[#S, #S]'],
  B: [
    '(#B || #B)',
    '(#B && #B)',
    '!(#B)',
    '#L.all(x, #B)',
    '#L.exists(x, #B)',
    '#L.exists_one(x, #B)',
    '(#S) in #L',
    '#L == #L',
    '(#S).contains(#S)',
  ],
};
const LEAVES: Record<string, string[]> = {
  S: ['x', '""', '"abc"'],
  L: ['[x]', '["a", "b", "c"]'],
  B: ['true', 'false', '1 / 0 == 0'],
};

const expressionOf = (type: string, depth: number): fc.Arbitrary<string> =>
  fc.constantFrom(...(depth > 0 ? FORMS : LEAVES)[type]).chain((form) => {
    const pieces = form
      .split(/#([SLB])/)
      .map((piece, at) => (at % 2 ? expressionOf(piece, depth - 1) : fc.constant(piece)));
    return fc.tuple(...pieces).map((filled) => filled.join(''));
  });

function outcomeOf(evaluate: () => unknown) {
  try {
    return evaluate();
  } catch (error) {
    return { error: (error as Error).message };
  }
}

test('metering changes no result, pays for what is built, and stops at any budget', () => {
  const expressions = fc
    .tuple(fc.constantFrom('S', 'L', 'B'), fc.nat(4))
    .chain(([type, depth]) => expressionOf(type, depth));
  fc.assert(
    fc.property(expressions, (body) => {
      const expression = `cel.bind(x, "xy", ${body})`;
      const program = parseSelector(expression);
      const budget = new Budget(20_000);
      const outcome: any = outcomeOf(() => program({}, budget));
      fc.pre(!budget.isOverdrawn);
      expect(outcome).toEqual(outcomeOf(() => celEnvironment().evaluate(expression)));
      expect(outcome.length ?? 0).toBeLessThan(4 * budget.spent);
      const short = new Budget(budget.spent - 1);
      outcomeOf(() => program({}, short));
      expect(short.isOverdrawn).toBe(true);
    }),
    RUNS,
  );
});

test('a pattern is paid for at no less than the size that it compiles to', () => {
  const { pattern } = fc.letrec<{ pattern: string }>((tie) => ({
    pattern: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('a', '[a-z]', '.', '\\d', '^', '\\)', '\\Qab\\E', '(?i)', '{', '[)]'),
      fc.tuple(tie('pattern'), fc.constantFrom('', '|'), tie('pattern')).map((parts) => parts.join('')),
      tie('pattern').map((inner) => `(${inner})`),
      fc
        .tuple(tie('pattern'), fc.constantFrom('*', '+', '?', '{9}', '{30,}', '{0,30}', '{2,10}?'))
        .map((parts) => parts.join('')),
    ),
  }));
  fc.assert(
    fc.property(pattern, (source) => {
      const size = outcomeOf(() => RE2JS.compile(source).programSize());
      fc.pre(typeof size === 'number');
      expect(callCost('matchesRe2', ['', source])).toBeGreaterThan(size as number);
    }),
    RUNS,
  );
});
