import { expect, test } from '@jest/globals';
import { newestTimestamp, parseObjects } from '../../src/cluster/dump.js';
import { plainText } from '../../src/i18n/text.js';
import { Translator } from '../../src/i18n/translator.js';
import { answerOf } from '../../src/report/explanation.js';
import { findingSentences } from '../../src/report/headline.js';
import { detailView } from '../../src/slack/views/detail.js';
import { headView } from '../../src/slack/views/head.js';
import { scenarios, stories } from '../support/fixtures.js';
import { event, node, pod } from '../support/objects.js';
import { explained, NOW } from '../support/offline.js';
import { outlineOf } from '../support/outline.js';
import { member, thread } from '../support/records.js';

const translator = new Translator({ language: 'en' });

function story(wanted: string) {
  const { snapshot, expected } = stories.find(({ name }) => name === wanted)!;
  return explained(snapshot, expected.target.split('/').at(-1), {}, newestTimestamp(parseObjects(snapshot)));
}

const threadOn = (explanation: any, fields = {}) =>
  thread({ answers: { en: answerOf(explanation, { language: 'en' }) }, ...fields });
const reply = (explanation: any, fields = {}) =>
  outlineOf(detailView(threadOn(explanation, fields), [], translator, NOW));
const head = (explanation: any, counts: object, fields = {}) =>
  outlineOf(
    headView(threadOn(explanation, { counts: { workloads: 1, waiting: 1, ...counts }, ...fields }), translator, 'prod'),
  );

test.each([
  ['a rollout with every replica serving', 'system-pool-full', { wanted: 2, serving: 2 }, '🟡'],
  ['a job', 'kueue-short-of-quota', { wanted: 3 }, '🟡'],
  ['an outage that a new node is about to end', 'karpenter-scale-up-events-only', { wanted: 2, serving: 0 }, '🟠'],
  ['an outage whose new node never came', 'karpenter-never-registered', { wanted: 2, serving: 0 }, '🔴'],
])('the mark of %s', (_what, name, counts, mark) => {
  expect(head(story(name), counts).split(' ')[0]).toBe(mark);
});

test('a sum over only some of the workloads says so', () => {
  const counts = { workloads: 3, waiting: 3, wanted: 4, serving: 2 };
  expect(head(story('spot-ice'), counts, { members: [member('a'), member('b')] })).toContain(
    '2 of 4 replicas serving in the first 2 workloads',
  );
});

test.each(['autoscaler-max-size', 'cni-out-of-ips', 'everyday-ebs-csi-iam', 'kueue-short-of-quota', 'webhook-down'])(
  'the reply to %s opens with what to do, and keeps the quote for Details',
  (name) => {
    expect(reply(story(name))).toMatch(/^\*(?![^]*says:\n```)/);
    expect(reply(story(name), { showsDetails: true })).toMatch(/says:\n```/);
  },
);

test('remedies for different failures of an autoscaler have different titles', () => {
  const names = [
    'autoscaler-max-size',
    'autoscaler-quota-backoff',
    'karpenter-never-registered',
    'autoscaler-in-own-namespace',
  ];
  expect(new Set(names.map((name) => reply(story(name)).split(/ · |\n/)[0])).size).toBe(names.length);
});

test('a workload of one replica is not called "1 of 1" while it waits', () => {
  expect(head(story('spot-ice'), { wanted: 1 })).toContain('· 1 pod waiting ·');
  expect(head(story('spot-ice'), { wanted: 1, serving: 0 })).toContain('· 0 of 1 replica serving ·');
});

test('a quote that is the only explanation follows what to do', () => {
  expect(reply(story('autoscaler-in-own-namespace'))).toMatch(/^\*Find out why[^]*cannot provision any more instances/);
});

test.each(['cloud-api-throttles', 'autoscaler-quota-backoff', 'kueue-topology-is-busy', 'volcano-gang-short'])(
  '%s gets no command that would only repeat the error',
  (name) => expect(story(name).text).not.toMatch(/kubectl.* (describe|get) /),
);

test.each(['node-says-it-is-in-maintenance', 'request-equals-node'])(
  '%s gets no command that shows nothing of use',
  (name) => expect(story(name).text).not.toMatch(/kubectl.* (describe|get) /),
);

test('what a revision changed does not come between the sentences about the node', () => {
  expect(story('rollout-has-two-holders').headline).toMatch(/It is the only node\. The newest revision/);
});

test("a queue's quota is not explained as a ResourceQuota", () => {
  expect(story('kueue-short-of-quota').text).toMatch(/^(?![^]*ResourceQuota)[^]*A batch queue keeps/);
});

test('Chinese names a resource and counts cores in its own words', () => {
  const clause = { cause: 'insufficient-resource', topic: 'memory' };
  const [says] = findingSentences({ kind: 'reported', cause: clause.cause, clause } as any);
  expect(plainText(new Translator({ language: 'zh-CN' }).show(says))).toContain('节点剩余的内存不足');
  const full = [
    node('a'),
    pod('big', { nodeName: 'a', requests: { cpu: '3' } }),
    pod('app', { requests: { cpu: '2' } }),
  ];
  expect(explained(full).chinese).toContain('big（3 核）');
});

test('no space follows a full-width bracket that ends a value', () => {
  const workloads = Array.from('abcdefg');
  expect(new Translator({ language: 'zh-CN' }).plain('follow-up.over', { workloads })).toContain('未列出）现在');
});

test('a step that is not enough by itself is shown with the next', () => {
  expect(reply(story('harder-toleration-and-full'))).toMatch(/not enough by itself\*[^]*\n\*Make room for it\*/);
});

test('a fact is said once', () => {
  expect(story('daemonset-on-full-node').text.match(/checkout(?!-)/g)).toHaveLength(1);
  expect(reply(story('node-says-it-is-in-maintenance'))).not.toContain('MaintenanceInProgress');
  expect(story('system-pool-full').text.match(/Argo CD manages|Its values are in/g)).toHaveLength(2);
});

test("the kubelet's quote names an image once", () => {
  const image = 'registry.example.com/shop/app:1';
  const message = `Failed to pull image "${image}": failed to pull and unpack image "${image}": no match for platform in manifest`;
  const status = { containerStatuses: [{ name: 'main', state: { waiting: { reason: 'ErrImagePull', message } } }] };
  const objects = [node('a'), pod('app', { image, nodeName: 'a', status }), event('app', 'Failed', message)];
  expect(explained(objects).text).toContain(`image "${image}": failed to pull and unpack image "…": no match`);
});

test('only the taint of a control-plane node is said to come with the install', () => {
  expect(story('gpu-missing-toleration').text).not.toContain('Control-plane');
  expect(explained(scenarios['master-taint'].snapshot, 'mongo-express').text).toContain('Control-plane nodes usually');
});
