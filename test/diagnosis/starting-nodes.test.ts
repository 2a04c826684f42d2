import { expect, test } from '@jest/globals';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { findStuck } from '../../src/diagnosis/stuck.js';
import { forecastFor, running } from '../support/forecasts.js';
import { deployment, namespace, node, pod, workload } from '../support/objects.js';
import { clusterOf, explained, NOW } from '../support/offline.js';

const ago = (minutes: number) => new Date(NOW - minutes * 60_000).toISOString();
const labels = { pool: 'general' };
const notReady = (since: number, status = 'False') => ({
  taints: ['node.kubernetes.io/not-ready'],
  conditions: [{ type: 'Ready', status, lastTransitionTime: ago(since) }],
});
const fresh = (name: string, options: object = notReady(2)) =>
  node(name, { labels, creationTimestamp: ago(2), ...options });
const full = (options = {}) => [
  node('old', { labels, ...options }),
  pod('filler', { nodeName: 'old', requests: { cpu: '4' }, status: { phase: 'Running' } }),
];
const waiting = (replicas: number, options = {}) =>
  running(deployment('app', { replicas, requests: { cpu: '2' }, ...options }), Array(replicas).fill(undefined)).map(
    (one) =>
      one.kind === 'Pod'
        ? { ...one, metadata: { ...one.metadata, creationTimestamp: ago(5) }, status: { phase: 'Pending' } }
        : one,
  );
const kindsIn = ({ remedies }: any) => remedies.map(({ kind }: any) => kind);
const toAdd = ({ remedies }: any) => remedies.flatMap(({ parts }: any) => parts[0].addNodes ?? []);
const GPU = { 'nvidia.com/gpu': '1' };

test.each([
  ['is not ready', notReady(2)],
  ['is ready and still has the taint', { taints: ['node.kubernetes.io/not-ready'] }],
  ['waits for its network agent', { taints: ['node.cilium.io/agent-not-ready=true:NoExecute'] }],
  ['is not ready, and has a taint that its pool has not', { ...notReady(2), taints: ['example.com/warming'] }],
  ['is uninitialised', { taints: ['node.cloudprovider.kubernetes.io/uninitialized=true'] }],
  ['has a start-up taint', { taints: ['startup-taint.cluster-autoscaler.kubernetes.io/warm'] }],
])('a new node that %s is on its way', (_state, options) => {
  const answer = explained([...full(), fresh('new', options), ...waiting(2)]);
  expect(answer.headline).toMatch(/^A new node is on its way: new has registered/);
  expect([kindsIn(answer), answer.causes[0], answer.expectedWait]).toEqual([
    ['wait'],
    'insufficient-resource',
    'autoscaler',
  ]);
});

test.each([
  ['its pool has one', full({ allocatable: GPU }), labels],
  ['a label promises one', full(), { pool: 'gpu', 'cloud.google.com/gke-accelerator': 'nvidia-l4' }],
])('so is one that offers no GPU yet, where %s', (_why, others, own) => {
  const app = waiting(1, { requests: { cpu: '1', ...GPU } });
  expect(kindsIn(explained([...others, fresh('new', { labels: own }), ...app]))).toEqual(['wait']);
});

test.each([
  ['is overdue', [fresh('new', { ...notReady(16), creationTimestamp: ago(16) })]],
  ['was ready and then failed', [fresh('new', notReady(1))]],
  ['has gone silent', [fresh('new', notReady(2, 'Unknown'))]],
  ['has run a workload', [fresh('new'), pod('web', { nodeName: 'new', status: { phase: 'Running' } })]],
])('a new node that %s is not', (_state, objects) => {
  const answer = explained([...full(), ...objects, ...waiting(2)]);
  expect([answer.headline, kindsIn(answer)]).toEqual([
    expect.not.stringContaining('on its way'),
    expect.arrayContaining(['repair-node']),
  ]);
});

test('where they are too few, only the rest is asked for', () => {
  const answer = explained([...full(), fresh('new'), ...waiting(5)]);
  expect(answer.headline).toMatch(/on its way.*only 2 of the 5 waiting pods/);
  expect([toAdd(answer), answer.text]).toMatchObject([[{ count: 2 }], expect.not.stringMatching(/repair/i)]);
});

test('their DaemonSets and the pods that waited longer take their room first', () => {
  const agent = workload('DaemonSet', 'agent', { requests: { cpu: '100m' } });
  expect(toAdd(explained([...full(), fresh('new'), agent, ...waiting(2)]))).toMatchObject([{ count: 1 }]);
  const older = pod('older', { requests: { cpu: '4' }, metadata: { creationTimestamp: ago(9) } });
  const answer = explained([...full(), fresh('new'), { ...older, status: { phase: 'Pending' } }, ...waiting(2)]);
  expect([answer.headline, toAdd(answer)]).toMatchObject([
    expect.stringContaining('Other waiting pods'),
    [{ count: 1 }],
  ]);
});

test('one that the pod could never use is neither promised nor to be repaired', () => {
  const { text } = explained([...full(), fresh('new'), ...waiting(1, { requests: { cpu: '6' } })]);
  expect(text).not.toMatch(/on its way|repair/i);
});

test("a runbook's wait says when the nodes of its pools are overdue", () => {
  const cluster = clusterOf([...full(), fresh('new'), ...waiting(1)]);
  const [stuck] = findStuck(cluster).values();
  const dueAt = (wait: number) =>
    diagnose(cluster, stuck, stuck.pods[0], NOW, [{ serves: () => true, wait }]).arrival?.dueAt;
  expect([dueAt(60_000), dueAt(180_000)]).toEqual([undefined, NOW + 60_000]);
});

test('a forecast counts on a starting node, promises nothing by it, and adds only the rest', () => {
  const forecast = (replicas: number) =>
    forecastFor([namespace('default'), node('old', { labels }), fresh('new')], {
      manifest: [deployment('app', { replicas, requests: { cpu: '3' } })],
    });
  expect(forecast(1).outcome).toBe('fits');
  expect(forecast(2)).toMatchObject({ outcome: 'unsure', addNodes: undefined, counts: { app: '2/2' } });
  expect(forecast(2).text).toMatch(/It works once new, which is still starting, is ready/);
  expect(forecast(3)).toMatchObject({ outcome: 'stuck', addNodes: [{ count: 1 }], counts: { app: '2/3' } });
});
