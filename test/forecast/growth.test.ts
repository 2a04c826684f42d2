import { LARGE_FORECASTS } from '../../bench/large-forecasts.js';
import { finish, spentSoFar, type Work } from '../../src/common/work.js';
import { Baseline } from '../../src/forecast/baseline.js';
import { Order } from '../../src/forecast/order.js';
import { Run } from '../../src/forecast/run.js';
import { withinBudget } from '../../src/queries/forecast.js';
import { claim, deployment, namespace, node, pod, storageClass, volume, workload } from '../support/objects.js';
import { forecastFor, running } from '../support/forecasts.js';
import { clusterOf } from '../support/offline.js';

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

describe('a pod that waits for a volume', () => {
  const nodes = Array.from({ length: NODES }, (_, at) => node(`node-${at}`));
  const local = storageClass('local', {
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  const apps = Array.from({ length: 30 }, (_, at) => running(deployment(`app-${at}`, { replicas: 1 }), ['node-0']));

  function unitsOfDrain(others: object[]) {
    const before = spentSoFar();
    expect(
      forecastFor([namespace('default'), ...nodes, local, ...apps.flat(), ...others], { drain: ['node-0'] }).outcome,
    ).toBe('fits');
    return spentSoFar() - before;
  }

  test.each([
    ['has no claim', []],
    ['names a wrong class', [claim('data', { storageClassName: 'standrad' })]],
    ['finds no local volume', [claim('data', { storageClassName: 'local' })]],
  ])('and %s is not tried on every node again after each move', (_, claims) => {
    const asIfTooBig = unitsOfDrain([pod('db', { requests: { cpu: '5' } })]);
    expect(unitsOfDrain([pod('db', { claims: ['data'] }), ...claims])).toBeLessThan(2 * asIfTooBig);
  });

  test('closes no node to a sibling that has its volume there', () => {
    const volumes = [0, 1, 2].map((at) =>
      volume(`disk-${at}`, {
        storageClassName: 'local',
        needs: `kubernetes.io/hostname In node-${at}`,
        claimRef: { namespace: 'default', name: `data-db-${at}` },
        status: { phase: 'Available' },
      }),
    );
    const volumeClaimTemplates = [claim('data', { storageClassName: 'local' })];
    const spec = { podManagementPolicy: 'Parallel', volumeClaimTemplates };
    const manifest = [workload('StatefulSet', 'db', { replicas: 3, spec })];
    expect(forecastFor([...nodes.slice(0, 3), local, ...volumes], { manifest }).counts).toEqual({ db: '3/3' });
  });
});

test('a run can pause while it lines up a flood of waiting pods', () => {
  const flood = Array.from({ length: 3000 }, (_, at) => pod(`job-${at}`));
  const pauses = [...Run.begin(new Baseline(clusterOf([node('a'), ...flood])), new Order(0))];
  expect(pauses.length).toBeGreaterThanOrEqual(flood.length / 1000);
});
