import { LARGE_FORECASTS } from '../../bench/large-forecasts.js';
import { finish, spentSoFar, type Work } from '../../src/common/work.js';
import { withinBudget } from '../../src/queries/forecast.js';
import { deployment, node } from '../support/objects.js';
import { forecastFor } from '../support/forecasts.js';

const NODES = 150;

/** Work is counted and not timed, so these figures are the same on every machine. */
function cost<T>(work: Work<T>) {
  const start = spentSoFar();
  for (let [last, longest] = [start, 0]; ; last = spentSoFar()) {
    const step = work.next();
    longest = Math.max(longest, spentSoFar() - last);
    if (step.done) return { result: step.value, units: spentSoFar() - start, longest };
  }
}

describe.each(LARGE_FORECASTS)('$what', ({ prepare, outcome }) => {
  test('ten times the size is at most twelve times the work, and it can pause often', () => {
    const [small, large] = [100, 1000].map((size) => cost(prepare(NODES, size).play()));
    expect([small.result.outcome, large.result.outcome]).toEqual([outcome, outcome]);
    expect(large.units).toBeLessThanOrEqual(12 * small.units);
    expect(large.longest).toBeLessThan(10_000);
  });
});

test('a forecast that is over its budget stops there, and says where a larger one can be had', () => {
  const { play } = LARGE_FORECASTS[0].prepare(NODES, 5000);
  const before = spentSoFar();
  expect(() => finish(withinBudget({ budget: 20_000 }, play()))).toThrow(/^forecast.error.over-budget$/);
  expect(spentSoFar() - before).toBeLessThan(25_000);
});

test('pods with thousands of rules are refused before any is tried', () => {
  const tolerations = Array.from({ length: 2000 }, (_, at) => ({ key: `key-${at}`, operator: 'Exists' }));
  expect(() => forecastFor([node('a')], { manifest: [deployment('api', { tolerations })] })).toThrow(/too-many-rules/);
});
