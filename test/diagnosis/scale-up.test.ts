import { expect, test } from '@jest/globals';
import { causeKey } from '../../src/diagnosis/cause-key.js';
import { condition, nodeClaim, nodePool, nominated } from '../support/controllers.js';
import { event, node, pod, taint } from '../support/objects.js';
import { explained } from '../support/offline.js';

const START = Date.UTC(2026, 0, 1);
const full = [node('a'), pod('big', { nodeName: 'a', requests: { cpu: '4' }, status: { phase: 'Running' } })];
const app = (spec = {}) => pod('app', { requests: { cpu: '2' }, ...spec });
const after = (minutes: number, objects: object[], name = 'app') =>
  explained([...full, ...objects], name, {}, START + minutes * 60_000);
const declined = (message: string, about = 'app') =>
  event(about, 'FailedScheduling', `Failed to schedule pod, ${message}`, { source: 'karpenter' });
const autoscaler = (reason: string, message: string, at = 0) =>
  event('app', reason, message, { source: 'cluster-autoscaler', at });
const onItsWay = nominated('app', 'nodeclaim/general-x7k2p');
const launched = condition('Launched', 'True');
const AT_LIMIT = 'all available instance types exceed limits for nodepool (NodePool=general)';
const fullPool = nodePool('general', { limits: { cpu: '100' }, status: { resources: { cpu: '100' } } });
const triggered = autoscaler('TriggeredScaleUp', 'pod triggered scale-up: [{workers 3->4 (max: 6)}]');

test.each<[string, number, object[], RegExp, string?]>([
  ['a node is coming', 1, [app(), onItsWay], /Karpenter.*general/, 'autoscaler'],
  [
    'a node never registered',
    20,
    [app(), onItsWay, nodeClaim('general-x7k2p', launched)],
    /Karpenter.*(regist|join)/,
    'autoscaler',
  ],
  [
    'a launch hit a quota',
    1,
    [app(), onItsWay, nodeClaim('general-x7k2p', condition('Launched', 'Unknown', 'VCPULimitExceeded', 'no more'))],
    /Karpenter.*quota/,
  ],
  ['a pool is at its limit', 1, [app(), fullPool, declined(AT_LIMIT)], /Karpenter.*general.*100/],
  [
    'a full pool that the pod could not use is not blamed',
    1,
    [app({ nodeSelector: { team: 'ml' } }), fullPool, declined(AT_LIMIT)],
    /team.*general/,
  ],
  [
    'the only pool is tainted',
    1,
    [app(), nodePool('gpu', { taints: [taint('gpu=true')] }), declined('did not tolerate taint')],
    /gpu=true/,
  ],
  [
    'a class is not ready',
    1,
    [app(), nodePool('general', { status: { conditions: [condition('NodeClassReady', 'False')] } })],
    /general.*not ready/,
  ],
  ['a nomination to a node in service is no scale-up', 1, [app(), nominated('app', 'node/a')], /^(?!.*Karpenter)/],
  ['cluster-autoscaler has asked for a node', 1, [app(), triggered], /cluster autoscaler.*workers/, 'autoscaler'],
  ['its promise is 45 minutes old', 45, [app(), triggered], /45/, 'autoscaler'],
  [
    'a quota lies behind a back-off',
    9,
    [
      app(),
      triggered,
      autoscaler(
        'FailedScaleUp',
        'Node scale up in zones us-central1-c associated with this pod failed: GCE quota exceeded.',
        5,
      ),
      autoscaler('NotTriggerScaleUp', "pod didn't trigger scale-up: 1 in backoff after failed scale-up", 9),
    ],
    /quota/,
  ],
])('%s', (_name, minutes, objects, headline, ...[wait]) => {
  const answer = after(minutes, objects);
  expect([answer.headline, answer.expectedWait]).toEqual([expect.stringMatching(headline), wait]);
});

test('nothing is offered while a node is coming', () => {
  const objects = [node('b', { taints: ['x'] }), app()];
  expect([after(1, objects).offered.length, after(1, [...objects, onItsWay]).offered.length]).toEqual([1, 0]);
});

test('an autoscaler that declines does not end the wait for preemption', () => {
  const preempting = app({
    status: {
      phase: 'Pending',
      nominatedNodeName: 'a',
      conditions: [condition('PodScheduled', 'False', 'Unschedulable')],
    },
  });
  expect(after(1, [preempting, autoscaler('NotTriggerScaleUp', "pod didn't trigger scale-up")]).expectedWait).toBe(
    'preemption',
  );
});

test('workloads behind one limit share a cause, whatever they ask for', () => {
  const objects = [
    fullPool,
    app(),
    declined(AT_LIMIT),
    pod('db', { requests: { cpu: '3', memory: '1Gi' } }),
    declined(AT_LIMIT, 'db'),
  ];
  expect(causeKey(after(1, objects, 'db'))).toBe(causeKey(after(1, objects)));
});
