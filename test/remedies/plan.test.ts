import { describe, expect, test } from '@jest/globals';
import { partIdOf } from '../../src/report/remedies.js';
import { claim, node, nodeAffinity, pod, podRule, volume, workload } from '../support/objects.js';
import { explained, NOW } from '../support/offline.js';

const running = (name: string, nodeName: string, spec = {}) =>
  pod(name, { nodeName, status: { phase: 'Running' }, ...spec });
const wants = (nodeSelector: object) => pod('app', { nodeSelector });
const cordonedFor = (minutes: number) => ({
  cordoned: true,
  managedFields: [
    {
      manager: 'kubectl-cordon',
      time: new Date(NOW - minutes * 60_000),
      fieldsV1: { 'f:spec': { 'f:unschedulable': {} } },
    },
  ],
});
const onVolume = (needs: string) => [
  pod('app', { claims: ['data'] }),
  claim('data', { volumeName: 'pv', status: { phase: 'Bound' } }),
  volume('pv', { needs }),
];

describe('the smallest fix', () => {
  test.each([
    [['disk In ssd; rack In r1', 'pool In batch'], 'pool=batch'],
    [['warmed Exists'], 'warmed=true'],
    [['generation Gt 4; generation Lt 9'], 'generation=5'],
    [['generation Lt 3'], 'generation=2'],
  ])('for the affinity %j is %s', (terms, label) => {
    expect(explained([node('a'), pod('app', { affinity: nodeAffinity(...terms) })]).offered[0]).toBe(
      `a: label-node ${label} (low)`,
    );
  });

  test('is on the node that takes the most replicas, and says how many', () => {
    const ownerReferences = [{ kind: 'StatefulSet', name: 'app', controller: true }];
    const replicas = [0, 1, 2].map((at) => pod(`app-${at}`, { requests: { cpu: '2' }, metadata: { ownerReferences } }));
    const { text, offered } = explained([
      node('a', { taints: ['x'], allocatable: { cpu: '2' } }),
      node('b', { taints: ['x'] }),
      ...replicas,
    ]);
    expect([offered, text]).toEqual([
      ['b: remove-taint x:NoSchedule (high)'],
      expect.stringContaining('schedules 2 of 3 pods'),
    ]);
  });

  test('is not a label that would break anti-affinity', () => {
    const app = pod('app', { nodeSelector: { rack: 'r1' }, affinity: podRule('podAntiAffinity', 'db', 'rack') });
    expect(explained([node('a'), node('b', { labels: { rack: 'r1' } }), running('db', 'b'), app]).offered).toEqual([]);
  });

  test('for a volume label favours no node', () => {
    const { fixes, text, chinese } = explained([node('a'), node('b'), ...onVolume('storage In local')]);
    expect(fixes).toMatchObject([{ risk: 'high', choices: [{ node: 'a' }, { node: 'b' }] }]);
    expect(text).toContain('kubectl label node NODE storage=local');
    expect(chinese).toMatch(/给\p{sc=Han}+打上标签 storage=local/u);
  });
});

test.each([
  ['an old cordon', [node('a', cordonedFor(61)), pod('app')], 'low', 'by the client kubectl-cordon'],
  ['a new cordon', [node('a', cordonedFor(59)), pod('app')], 'high', 'less than an hour old'],
  [
    'a drain',
    [node('a', cordonedFor(600)), running('old', 'a', { metadata: { deletionTimestamp: 'x' } }), pod('app')],
    'high',
    'a drain may be under way',
  ],
  ['a reserving taint', [node('a', { taints: ['dedicated=db'] }), pod('app')], 'high', 'reserves the node'],
  ["a label's value", [node('a', { labels: { pool: 'web' } }), wants({ pool: 'batch' })], 'high', '--overwrite'],
  [
    'a DaemonSet that starts',
    [node('a'), workload('DaemonSet', 'agent', { nodeSelector: { x: 'y' } }), wants({ x: 'y' })],
    'high',
    'will start there: agent',
  ],
  ['other workloads', [node('a', { taints: ['x'] }), pod('other'), pod('app')], 'high', 'also lets in: other'],
  ['a taint of unknown purpose', [node('a', { taints: ['x'] }), pod('app')], 'high', 'does not record why'],
  ['a new label', [node('a'), wants({ x: 'y' })], 'low', 'Label a with x=y'],
  [
    "a label that another pod's volume needs",
    [node('a'), volume('pv', { needs: 'x In y' }), wants({ x: 'y' })],
    'high',
    'Some volumes find their data',
  ],
  [
    'a managed node',
    [node('a', { labels: { 'karpenter.sh/nodepool': 'spot' } }), wants({ x: 'y' })],
    'low',
    'change the Karpenter NodePool spot',
  ],
])('the risk and effects of a fix that involves %s', (_name, objects, risk, sentence) => {
  const { fixes, text } = explained(objects);
  expect([fixes![0].risk, text]).toEqual([risk, expect.stringContaining(sentence)]);
});

test.each([
  [[node('a', { taints: ['node.cilium.io/agent-not-ready'] }), pod('app')], 'belongs to a network'],
  [
    [node('a', { taints: ['ToBeDeletedByClusterAutoscaler'], cordoned: true }), pod('app')],
    'draining, upgrading or removing',
  ],
  [
    [node('a', { cordoned: true, annotations: { 'weave.works/kured-reboot-in-progress': 'x' } }), pod('app')],
    'kured-reboot-in-progress',
  ],
  [
    [node('a', { cordoned: true, conditions: [{ type: 'Ready', status: 'Unknown' }] }), pod('app')],
    'while it is unhealthy',
  ],
  [[node('a', { cordoned: true, deletionTimestamp: 'x' }), pod('app')], 'is being deleted'],
  [[node('a'), wants({ 'kubernetes.io/arch': 'arm64' })], 'the kubelet owns it'],
  [[node('a'), wants({ 'nvidia.com/gpu.present': 'true' })], 'cannot add the hardware'],
  [[node('a'), ...onVolume('topology.ebs.csi.aws.com/zone In b')], 'its disk never attached'],
  [
    [
      node('a', { labels: { pool: 'web' } }),
      running('site', 'a', { nodeSelector: { pool: 'web' } }),
      wants({ pool: 'batch' }),
    ],
    'site relies on its value',
  ],
])('withheld %#: %s', (objects, sentence) => {
  const { offered, text } = explained(objects);
  expect([offered, text]).toEqual([[], expect.stringContaining(sentence)]);
});

test.each([
  { actions: ['uncordon' as const] },
  { nodes: ['worker-*'] },
  { keys: ['other'] },
  { protectedKeys: ['example.com/*'] },
])('the policy %j withholds a fix', (policy) => {
  const { offered, text } = explained([node('a', { taints: ['example.com/x'] }), pod('app')], 'app', policy);
  expect([offered, text]).toEqual([[], expect.stringContaining('The fix policy')]);
});

test.each([
  [['lega*'], [], 'low'],
  [['other'], [], 'high'],
  [['legacy'], [workload('DaemonSet', 'agent')], 'high'],
])('with lowRiskKeys %j, removing or tolerating a taint', (lowRiskKeys, more, risk) => {
  const { remedies } = explained([node('a', { taints: ['legacy'] }), pod('app'), ...more], 'app', { lowRiskKeys });
  expect(remedies).toMatchObject([
    { kind: 'toleration', risk: lowRiskKeys[0] === 'other' ? 'high' : 'low' },
    { kind: 'remove-taint', risk },
  ]);
});

test('two suggestions in the same words have ids of their own', () => {
  const claims = ['data', 'logs'];
  const { remedies } = explained([node('a'), pod('app', { claims }), ...claims.map((name) => claim(name))]);
  const [first, second] = remedies.map(({ parts }) => parts.flatMap(({ says }) => says.map((one) => one.phrase)));
  expect(second).toEqual(first);
  expect(new Set(remedies.map(partIdOf)).size).toBe(remedies.length);
});
