import { expect, jest, test } from '@jest/globals';
import { COSTLY_SELECTORS } from '../../bench/hostile-inputs.js';
import { pruneResourceSlice } from '../../src/cluster/model/devices.js';
import { Budget } from '../../src/common/budget.js';
import { DeviceSelectors } from '../../src/scheduler/devices/selectors.js';
import { runFilters } from '../../src/scheduler/verdicts.js';
import { cel, claiming, deviceClass, GPU, gpu, request, resourceClaim, slice } from '../support/devices.js';
import { node, pod } from '../support/objects.js';
import { clusterOf, explained } from '../support/offline.js';

const upTo = (length: number) => Array.from({ length }, (_, at) => at);
const gpus = (count: number) => upTo(count).map((at) => gpu(`gpu-${at}`));
const devices = (count: number) => pruneResourceSlice(slice('a', gpus(count))).devices;
const own = `device.attributes["${GPU}"]`;

const claimOnNodes = (nodes: number, requests: object[]) => [
  ...upTo(nodes).flatMap((at) => [node(`n-${at}`), slice(`n-${at}`, gpus(8))]),
  deviceClass('gpu'),
  resourceClaim('mine', requests),
  pod('app', claiming('mine')),
];

/** For each node, why the claim cannot be met. */
function reasons(objects: object[]) {
  const cluster = clusterOf(objects);
  return runFilters([...cluster.pods.values()][0], cluster).map(({ blockers }) => (blockers[0] as any)?.why);
}

test.each(Object.entries(COSTLY_SELECTORS))('%s is unknown, and gets no fix', (_what, expression) => {
  const objects = claimOnNodes(1, [request('r', { selectors: cel(expression) })]);
  expect(reasons(objects)).toEqual(['unknown']);
  expect(explained(objects).fixes).toEqual([]);
});

test.each([
  'size([[1]].map(x,x+x+x+x).map(x,x+x+x+x)[0]) == 16',
  'cel.bind(a, "ab", cel.bind(b, a + a, b.split("").join(a).size() == 10))',
  '"abc".matches("^[a-z]{3}$") && "A100".matches("(?i)^[a-z]1(0){2}")',
  'duration("1h30m") > duration("1s") && timestamp(0).getHours("Asia/Tokyo") == 9',
  'device.attributes.exists(domain, device.attributes[domain].exists(name, name == "model"))',
  `${own}.?absent.orValue(1) == 1 && (${own}.absent || true)`,
])('the modest %s holds', (expression) => {
  expect(new DeviceSelectors().select([expression], devices(1)[0])).toBe(true);
});

test('ordinary selectors hold on more devices than the fixed budget pays for', () => {
  const selectors = new DeviceSelectors();
  const expressions = [
    `device.driver == "${GPU}"`,
    `${own}.model.matches("^(nvidia-)?(a100|h100|h200|l40s)(-sxm|-pcie)?$")`,
    `device.capacity["${GPU}"].memory.compareTo(quantity("30Gi")) >= 0`,
  ];
  expect(new Set(devices(12_000).map((device) => selectors.select(expressions, device)))).toEqual(new Set([true]));
  expect(selectors.budget.spent).toBeGreaterThan(5_000_000);
});

test('selectors that are each within their budget share one, whether or not their results are remembered', () => {
  const expressions = upTo(16).map((at) => `size("${'a'.repeat(8000)}") > ${at}`);
  const all = devices(300);
  const run = () => {
    const selectors = new DeviceSelectors();
    return { selections: all.map((device) => selectors.select(expressions, device)), spent: selectors.budget.spent };
  };
  const first = run();
  expect([first.selections[0], first.selections.at(-1)]).toEqual([true, 'unknown']);
  expect(first.spent).toBeLessThan(5_000_000 + 300 * 1000 + 20_020);
  expect(run()).toEqual(first);
});

test('a search among alternatives that each take all devices ends', () => {
  const eitherOf = (at: number) => ({
    name: `r${at}`,
    firstAvailable: upTo(8).map((sub) => ({
      name: `s${sub}`,
      deviceClassName: 'gpu',
      allocationMode: 'All',
      adminAccess: true,
    })),
  });
  const claims = upTo(20).map((at) => resourceClaim(`c${at}`, [eitherOf(at)]));
  const impossible = resourceClaim('last', [request('r', { allocationMode: 'All', selectors: cel('false') })]);
  const app = pod('app', claiming(...upTo(20).map((at) => `c${at}`), 'last'));
  expect(reasons([node('a'), slice('a', gpus(1)), deviceClass('gpu'), ...claims, impossible, app])).toEqual([
    'unknown',
  ]);
});

test('thousands of devices for one pod do not overflow the stack', () => {
  const names = upTo(150).map((at) => `c${at}`);
  const claims = names.map((name) => resourceClaim(name, [request('r', { adminAccess: true })]));
  const many = names.map((name) => resourceClaim(name, [request('r', { count: 32, adminAccess: true })]));
  const base = [node('a'), slice('a', gpus(32)), deviceClass('gpu'), pod('app', claiming(...names))];
  expect([reasons([...base, ...claims]), reasons([...base, ...many])]).toEqual([[undefined], ['unknown']]);
});

test('explaining a shortage is paid for too', () => {
  const alternative = (at: number) => ({
    name: `s${at}`,
    deviceClassName: 'gpu',
    selectors: cel(...upTo(32).map(() => 'true')),
  });
  const others = upTo(20).map((at) => ({ name: `r${at}`, firstAvailable: upTo(8).map(alternative) }));
  const found = reasons(claimOnNodes(100, [request('first', { count: 9 }), ...others]));
  expect([found[0], found.at(-1)]).toEqual(['too-few', 'unknown']);
});

test('a search that fails slowly is not repeated in full on every node', () => {
  const stepsOn = (nodes: number) => {
    const spend = jest.spyOn(Budget.prototype, 'spend');
    const found = reasons(
      claimOnNodes(
        nodes,
        upTo(9).map((at) => request(`r${at}`)),
      ),
    );
    const steps = spend.mock.calls.length;
    spend.mockRestore();
    expect(new Set(found)).toEqual(new Set(['unknown']));
    return steps;
  };
  expect(stepsOn(100)).toBeLessThan(2 * stepsOn(10));
});
