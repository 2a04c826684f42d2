import { basicSizes } from '../../src/forecast/controllers/canary-sizes.js';
import { atRevision, referring, revision, rollout } from '../support/argo-rollouts.js';
import { forecastFor, running } from '../support/forecasts.js';
import { deployment, namespace, node, workload } from '../support/objects.js';

// Argo's controller was not run. The expected sizes are worked out from the rules in its source.

const NEXT = { image: 'registry.example.com/app:2' };
const SERVED = { activeService: 'app' };
const onNode = (count: number) => Array<string>(count).fill('a');
const check = (cpus: number, live: object[], manifest: object[]) =>
  forecastFor([namespace('default'), node('a', { allocatable: { cpu: String(cpus) } }), ...live], { manifest });
const settled = (first: any) => [atRevision(first, 1), ...revision(first, 1, onNode(first.spec.replicas))];
const upgrade = (strategy: object, cpus: number, others: object[] = []) =>
  check(
    cpus,
    [...settled(rollout(strategy, { replicas: 4 })), ...others],
    [rollout(strategy, { replicas: 4, ...NEXT })],
  );

const weights = (...all: number[]) => all.flatMap((setWeight) => [{ setWeight }, { pause: {} }]);
const routed = (fields: object) => ({ canary: { trafficRouting: { nginx: { stableIngress: 'app' } }, ...fields } });

test.each([
  [0, 50, true, '0+0'],
  [1, 49, false, '0+1'],
  [1, 50, false, '1+0'],
  [1, 1, true, '1+1'],
  [1, 100, true, '1+0'],
  [2, 99, false, '1+1'],
  [2, 99, true, '2+1'],
  [3, 50, false, '2+1'],
  [3, 25, true, '1+3'],
  [3, 34, true, '1+2'],
  [3, 49, true, '2+2'],
  [10, 0, true, '0+10'],
  [10, 14, false, '1+9'],
  [10, 15, false, '2+8'],
  [10, 19, true, '2+9'],
  [10, 24, true, '3+8'],
  [10, 99, true, '10+1'],
])('%i replicas at a weight of %i, with surge %s, are %s', (replicas, weight, maySurge, expected) => {
  const { canary, stable } = basicSizes(replicas, weight, 100, maySurge);
  expect(`${canary}+${stable}`).toBe(expected);
});

test.each([
  ['a canary that may stop a pod first', { canary: { steps: weights(25, 50) } }, 4],
  ['a canary that may not', { canary: { maxUnavailable: 0, steps: weights(25, 50) } }, 5],
  ['a step that keeps one pod more', { canary: { maxUnavailable: 1, steps: weights(10) } }, 5],
  ['that step without a surge', { canary: { maxSurge: 0, maxUnavailable: 1, steps: weights(10) } }, 4],
  ['a routed canary', routed({ maxSurge: 0, steps: weights(25, 50) }), 8],
  ['a stable side that shrinks', routed({ dynamicStableScale: true, steps: weights(25, 50, 75) }), 5],
  ['a long last step', routed({ dynamicStableScale: true, steps: weights(25) }), 7],
  ['a least size', routed({ dynamicStableScale: true, minPodsPerReplicaSet: 2, steps: weights(25, 50, 75) }), 6],
  ['a canary of a set size', routed({ steps: [{ setCanaryScale: { replicas: 6 } }, ...weights(50)] }), 10],
  ['blue-green', { blueGreen: { activeService: 'app' } }, 8],
  ['blue-green with a small preview', { blueGreen: { ...SERVED, previewReplicaCount: 1 } }, 8],
  ['blue-green with a large preview', { blueGreen: { ...SERVED, previewReplicaCount: 5 } }, 9],
])('an update of four pods with %s needs room for its peak', (_name, strategy, peak) => {
  expect(upgrade(strategy, peak)).toMatchObject({ outcome: 'fits', counts: { app: '4/4' } });
  if (peak > 4) expect(upgrade(strategy, peak - 1).outcome).toBe('stuck');
});

test.each([
  rollout({ canary: { steps: weights(10) } }, { replicas: 50, requests: { cpu: '64' } }),
  workload('ReplicaSet', 'app', { replicas: 50, requests: { cpu: '64' } }),
])('a $kind that is larger than every node is stuck', (object) => {
  expect(check(4, [], [object])).toMatchObject({ outcome: 'stuck', counts: { app: '0/50' } });
});

test('a first install takes no steps', () => {
  expect(check(4, [], [rollout({ blueGreen: { ...SERVED, previewReplicaCount: 9 } }, { replicas: 4 })]).outcome).toBe(
    'fits',
  );
});

test('a canary that was given up makes room for the next', () => {
  const [first, second, third] = [1, 2, 3].map((tag) =>
    rollout({ blueGreen: SERVED }, { replicas: 2, image: `app:${tag}` }),
  );
  const live = [atRevision(second, 2), ...revision(first, 1, onNode(2)), ...revision(second, 2, onNode(1))];
  expect([4, 3].map((cpus) => check(cpus, live, [third]).counts.app)).toEqual(['2/2', '1/2']);
});

test('going back to the stable template is not called stuck', () => {
  const [first, second] = [{}, NEXT].map((options) => rollout({ blueGreen: SERVED }, { replicas: 2, ...options }));
  const live = [atRevision(second, 2), ...revision(first, 1, onNode(2)), ...revision(second, 2, [undefined])];
  expect(check(2, live, [first])).toMatchObject({
    outcome: 'unsure',
    text: expect.stringContaining('stable template'),
  });
});

test('a Rollout under way goes on from its step', () => {
  const strategy = routed({ steps: [{ setCanaryScale: { replicas: 9 } }, { setCanaryScale: { replicas: 1 } }] });
  const [first, second] = [{}, NEXT].map((options) => rollout(strategy, { replicas: 2, ...options }));
  const pods = [...revision(first, 1, onNode(2)), ...revision(second, 2, onNode(1))];
  expect([0, 1].map((step) => check(4, [atRevision(second, 2, step), ...pods], [second]).outcome)).toEqual([
    'stuck',
    'fits',
  ]);
});

test('old pods hold their room for the scale-down delay, so a pod that is made meanwhile may preempt', () => {
  const urgent = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'urgent' }, value: 9 };
  const spec = { podManagementPolicy: 'OrderedReady' };
  const ordered = workload('StatefulSet', 'db', {
    replicas: 8,
    requests: { cpu: '250m' },
    priorityClassName: 'urgent',
    spec,
  });
  const [first, second] = [{}, NEXT].map((options) => rollout({ blueGreen: SERVED }, { replicas: 1, ...options }));
  expect(check(3, [urgent, ...settled(first)], [second, ordered]).text).toMatch(/preempt/);
});

test('a quota must hold both versions of a blue-green Rollout', () => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'team' }, spec: { hard: { pods: '5' } } };
  expect(upgrade({ blueGreen: SERVED }, 20, [quota]).text).toMatch(/pods: 8/);
});

test("an autoscaler's maximum is tried", () => {
  const spec = { scaleTargetRef: { kind: 'Rollout', name: 'app' }, maxReplicas: 12 };
  const scaler = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata: { name: 'app' }, spec };
  expect(upgrade({ blueGreen: SERVED }, 9, [scaler]).text).toMatch(/12 pods.* only 9\./);
});

test('an experiment makes pods that are not played', () => {
  const { outcome, text } = upgrade({ canary: { steps: [{ experiment: { templates: [] } }] } }, 20);
  expect([outcome, text]).toEqual(['unsure', expect.stringContaining('uses experiment')]);
});

describe('workloadRef', () => {
  const source = (options = {}) => deployment('source', { replicas: 0, requests: { cpu: '1' }, ...options });
  const own = rollout({ blueGreen: SERVED }, { replicas: 4 });

  test('a change to the Deployment alone rolls the Rollout', () => {
    const live = [source(), atRevision(referring(own), 1), ...revision(own, 1, onNode(4))];
    expect(check(6, live, [source(NEXT)])).toMatchObject({ outcome: 'stuck', counts: { app: '2/4' } });
    expect(check(6, live, [source(), referring(own)])).toMatchObject({ outcome: 'fits', counts: { app: '4/4' } });
  });

  test.each([
    [undefined, 'stuck'],
    ['onsuccess', 'stuck'],
    ['progressively', 'fits'],
  ])('taking over with scaleDown %s and room for one more pod is %s', (scaleDown, outcome) => {
    expect(check(5, running(source({ replicas: 4 }), onNode(4)), [referring(own, scaleDown)]).outcome).toBe(outcome);
  });

  test('a template that cannot be seen promises nothing', () => {
    const { outcome, text } = check(8, [], [referring(own)]);
    expect([outcome, text]).toEqual(['unsure', expect.stringContaining('template from default/source')]);
  });
});

test("a Deployment's ReplicaSet in the manifest is not counted again", () => {
  const live = running(deployment('app', { replicas: 4, requests: { cpu: '1' } }), onNode(4));
  expect(check(4, live, live.slice(0, 2))).toMatchObject({ outcome: 'fits', counts: { app: '4/4' } });
});

test.each([
  [{}, 'spec.strategy is missing'],
  [{ canary: {}, blueGreen: SERVED }, 'spec.strategy has settings'],
  [{ canary: { maxSurge: '0%', maxUnavailable: 0 } }, 'spec.strategy.canary has settings'],
  [{ blueGreen: {} }, 'spec.strategy.blueGreen.activeService is missing'],
  [{ blueGreen: { ...SERVED, previewService: 'app' } }, 'spec.strategy.blueGreen has settings'],
])('the strategy %j is refused', (strategy, says) => {
  for (const written of [rollout(strategy), referring(rollout(strategy))])
    expect(check(8, [deployment('source', { replicas: 0 })], [written])).toMatchObject({
      outcome: 'stuck',
      text: expect.stringContaining(`Argo Rollouts would refuse it, because ${says}`),
    });
});

test.each([
  [7, true],
  [8, false],
])('with %i CPUs, a larger quota is said not to be enough: %s', (cpus, isSaid) => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'team' }, spec: { hard: { pods: '5' } } };
  expect(upgrade({ blueGreen: SERVED }, cpus, [quota]).text.includes('not enough by itself')).toBe(isSaid);
});
