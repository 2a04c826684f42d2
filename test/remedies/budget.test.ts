import { expect, jest, test } from '@jest/globals';
import { FixSearch } from '../../src/remedies/search.js';
import { node, nodeAffinity, pod } from '../support/objects.js';
import { explained } from '../support/offline.js';

const upTo = (length: number) => Array.from({ length }, (_, at) => at);

/** How many fixes are proposed and simulated on 200 nodes, for an affinity whose terms each have two keys. */
function workFor(terms: number, values: number) {
  const [groups, simulate] = [jest.spyOn(FixSearch.prototype, 'groups'), jest.spyOn(FixSearch.prototype, 'simulate')];
  const among = (key: string) =>
    `${key} In ${upTo(values)
      .map((value) => `v${value}`)
      .join()}`;
  const affinity = nodeAffinity(...upTo(terms).map((term) => `${among(`a${term}`)}; ${among(`b${term}`)}`));
  const { fixes } = explained([...upTo(200).map((at) => node(`node-${at}`)), pod('app', { affinity })]);
  const proposals = groups.mock.results.flatMap(({ value }: any) => value.flat()).length;
  const simulations = simulate.mock.calls.length;
  jest.restoreAllMocks();
  return { fixes, proposals, simulations };
}

test('planning for a wide affinity is little more work than for a narrow one', () => {
  const [narrow, wide] = [workFor(1, 1), workFor(4, 10)];
  expect([narrow.proposals, wide.fixes[0].steps.length]).toEqual([200, 2]);
  expect(wide.proposals).toBeLessThanOrEqual(1.5 * narrow.proposals);
  expect(wide.simulations).toBeLessThanOrEqual(5 * narrow.simulations);
});
