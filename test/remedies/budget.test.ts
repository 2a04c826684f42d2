import { expect, jest, test } from '@jest/globals';
import { clusterFromObjects } from '../../src/cluster/dump.js';
import { finish } from '../../src/common/work.js';
import { findStuck } from '../../src/diagnosis/stuck.js';
import { Examination } from '../../src/queries/explain.js';
import { mentionsOf } from '../../src/queries/mentions.js';
import { fixPolicy } from '../../src/remedies/policy.js';
import { FixSearch } from '../../src/remedies/search.js';
import { node, nodeAffinity, pod } from '../support/objects.js';
import { explained } from '../support/offline.js';

const upTo = (length: number) => Array.from({ length }, (_, at) => at);

/** How many fixes are proposed and simulated on 200 nodes, for an affinity whose terms each have two keys. */
function workFor(terms: number, values: number) {
  const [groups, simulate] = [jest.spyOn(FixSearch.prototype, 'groups'), jest.spyOn(FixSearch.prototype, 'opensNode')];
  const among = (key: string) =>
    `${key} In ${upTo(values)
      .map((value) => `v${value}`)
      .join()}`;
  const affinity = nodeAffinity(...upTo(terms).map((term) => `${among(`a${term}`)}; ${among(`b${term}`)}`));
  const { fixes } = explained([...upTo(200).map((at) => node(`node-${at}`)), pod('app', { affinity })]);
  const proposals = groups.mock.contexts.flatMap((search: any) => search.proposals).length;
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

test('a plan that is over its budget still gives the cause, and offers nothing that it has not tried', () => {
  const cluster = clusterFromObjects([...upTo(20).map((at) => node(`node-${at}`, { cordoned: true })), pod('app')]);
  const [stuck] = findStuck(cluster).values();
  const textWithin = (budget: number) => {
    const examination = new Examination({ cluster, policy: fixPolicy(), now: 0, budget }, stuck, stuck.pods[0]);
    return JSON.stringify(examination.answerFor({ language: 'en' }));
  };
  expect(textWithin(10_000)).toMatch(/cordoned.*kubectl uncordon/);
  expect(textWithin(1)).toMatch(/cordoned.*would take too long/);
  expect(textWithin(1)).not.toMatch(/kubectl uncordon/);
});

test('a diagnosis on many nodes can pause often, and finds the same as in one piece', () => {
  const cluster = clusterFromObjects([...upTo(640).map((at) => node(`node-${at}`, { cordoned: true })), pod('app')]);
  const [stuck] = findStuck(cluster).values();
  const inquiry = { cluster, policy: fixPolicy(), now: 0 };
  const work = Examination.of(inquiry, stuck, stuck.pods[0]);
  for (let pauses = 0; pauses < 20; pauses++) expect(work.next().done).toBe(false);
  expect(finish(work).diagnosis).toEqual(new Examination(inquiry, stuck, stuck.pods[0]).diagnosis);
});

test('looking up the words of a sentence can pause often among many pods', () => {
  const cluster = clusterFromObjects([node('a'), ...upTo(5000).map((at) => pod(`app-${at}`, { on: 'a' }))]);
  const work = mentionsOf(['app-4999'], cluster, {});
  for (let pauses = 0; pauses < 5; pauses++) expect(work.next().done).toBe(false);
  expect(finish(work).workloads.map(({ subject }) => subject.name)).toEqual(['app-4999']);
});

test('the answer for a first message plans nothing, and has the headline of the whole answer', () => {
  const cluster = clusterFromObjects([node('a'), pod('app', { nodeSelector: { disk: 'ssd' } })]);
  const [stuck] = findStuck(cluster).values();
  const examination = new Examination({ cluster, policy: fixPolicy(), now: 0 }, stuck, stuck.pods[0]);
  const first = examination.answerSoFar({ language: 'en' });
  const whole = examination.answerFor({ language: 'en' });
  expect([first, whole].map(({ parts }) => parts.some(({ role }) => role === 'fix'))).toEqual([false, true]);
  expect(first.headline).toEqual(whole.headline);
  expect(examination.answerSoFar({ language: 'en' })).toEqual(whole);
});
