import { forecasts } from '../support/fixtures.js';
import { forecastFor } from '../support/forecasts.js';

const answers = forecasts.map((recorded) => ({
  ...recorded,
  forecast: forecastFor(recorded.dump.items, {
    manifest: recorded.manifest && [recorded.manifest],
    drain: recorded.drain,
  }),
}));

describe('what Kubernetes 1.34 did', () => {
  test.each(answers)('$seed, $family: $outcome', ({ forecast, outcome, manifest, wanted, scheduled, ...recorded }) => {
    expect([outcome, 'unsure']).toContain(forecast.outcome);
    if (forecast.outcome === 'unsure') return;
    if (manifest) expect(forecast.counts[manifest.metadata.name]).toBe(`${scheduled}/${wanted}`);
    const budgets = forecast.workloads.flatMap(({ troubles }) => troubles.flatMap((one: any) => one.budgets ?? []));
    expect(budgets.map(({ namespace, name }) => `${namespace}/${name}`)).toEqual(recorded.budgetHolds ?? []);
  });

  test('at most one in ten is unsure', () => {
    expect(answers.filter(({ forecast }) => forecast.outcome === 'unsure').length).toBeLessThanOrEqual(
      answers.length / 10,
    );
  });
});
