import { capacityJson } from '../../src/cli/json.js';
import { Terminal } from '../../src/cli/terminal.js';
import { finish } from '../../src/common/work.js';
import { Translator } from '../../src/i18n/translator.js';
import { answer } from '../../src/queries/question.js';
import { fixPolicy } from '../../src/remedies/policy.js';
import { nodePool } from '../support/controllers.js';
import { gpu, heldClaim, slice } from '../support/devices.js';
import { running } from '../support/forecasts.js';
import { deployment, node, pod, podRule } from '../support/objects.js';
import { clusterOf, NOW } from '../support/offline.js';

function asked(objects: object[], question: any, { budget, ...limits }: any = {}) {
  const inquiry = { cluster: clusterOf(objects), policy: fixPolicy(), now: NOW, budget };
  const result: any = finish(answer(question, inquiry, limits));
  const audience = { language: 'en', ...limits };
  const text = finish<any[]>(result.answersFor(audience))
    .map((one) => new Terminal(false).answer(one))
    .join('\n');
  return { text: text.replace(/\s+/g, ' '), result, json: (): any => capacityJson(result, new Translator(audience)) };
}

const GPU = 'nvidia.com/gpu';
const on = (nodeName: string, requests: object) =>
  pod(`on-${nodeName}`, { nodeName, requests, status: { phase: 'Running' } });
const general = (name: string, options = {}) => node(name, { labels: { pool: 'general' }, ...options });
const gpuNode = (name: string) =>
  node(name, {
    labels: { pool: 'gpu' },
    taints: ['team=vision'],
    allocatable: { cpu: '8', memory: '32Gi', [GPU]: '4' },
  });
const LAB = [
  general('a'),
  general('b'),
  on('a', { cpu: '500m', memory: '8000Mi' }),
  on('b', { cpu: '3', memory: '2Gi' }),
  gpuNode('g1'),
  gpuNode('g2'),
  ...running(
    deployment('train', {
      namespace: 'ml',
      replicas: 2,
      requests: { [GPU]: '3' },
      tolerations: [{ key: 'team', operator: 'Exists' }],
    }),
    ['g1', 'g2'],
  ),
];

describe('capacity', () => {
  const capacity = { verb: 'capacity' };

  test('gives the reservation, the free GPUs and both largest pods', () => {
    const { text, json } = asked(LAB, capacity);
    expect(text).toMatch(/by CPU: 3500m of CPU and 192Mi of memory\. Largest pod by memory: 6Gi of memory and 1 CPU/);
    expect(text).toMatch(
      /2 of 8 nvidia.com\/gpu\. One pod can get at most 1(?!.*Free GPUs).*tolerate team=vision:NoSchedule.*used by ml\/train/,
    );
    expect(text.match(/Without \S+/g)).toEqual(['Without g1,']);
    expect(json().groups).toMatchObject([
      { pool: 'gpu', nodes: 2, usedBy: [{ name: 'train' }], gpus: [{ free: 2, most: 1 }] },
      { largestPod: { cpu: '3500m', memory: '192Mi' }, largestPodByMemory: { cpu: '1', memory: '6Gi' } },
    ]);
  });

  test.each([{ cpu: '8' }, { memory: '32Gi' }])('one pod cannot get the GPUs of a node that %j fills', (requests) => {
    const objects = [gpuNode('g1'), gpuNode('g2'), on('g1', requests), on('g2', { [GPU]: '2' })];
    expect(asked(objects, capacity).text).toMatch(/6 of 8 nvidia.com\/gpu\. One pod can get at most 2/);
  });

  test.each([capacity, { verb: 'fit', requests: { gpu: '1' } }])('hides taints and workloads in $verb', (question) =>
    expect(asked(LAB, question, { sees: (name: string) => name !== 'ml', hidesTaints: true }).text).not.toMatch(
      /train|vision/,
    ),
  );

  test('a cordon leaves the other nodes available, and unlabelled ones are not the cluster', () => {
    const { text } = asked([node('x', { labels: { pool: 'a' }, cordoned: true }), node('y')], capacity);
    expect(text).toMatch(/nodes with no pool label · 1 node.*4 CPUs and 8Gi/);
    expect(text).not.toMatch(/No node is available|the cluster/);
  });

  test('room that is promised to a waiting pod is not free', () => {
    const status = { phase: 'Pending', nominatedNodeName: 'a' };
    const { json } = asked([node('a'), pod('first', { requests: { cpu: '3' }, status })], capacity);
    expect(json().groups[0].largestPod.cpu).toBe('1');
  });

  test('counts the whole GPUs that ResourceClaims hand out', () => {
    const objects = [
      ...['a', 'b', 'plain'].map((name) => node(name)),
      slice('a', [gpu('0'), gpu('1'), gpu('2'), { name: 'part', attributes: { type: { string: 'mig' } } }]),
      slice('b', [gpu('0'), gpu('1', 'a100', { taints: [{ key: 'broken', effect: 'NoSchedule' }] })]),
      slice('plain', [{ name: 'eth1' }], { driver: 'net.example.com' }),
      heldClaim('train', 'a', '0'),
    ];
    const { text, json } = asked(objects, { ...capacity, isAboutGpus: true });
    expect(text).toContain('Free GPUs for ResourceClaims: 3 of 5 from gpu.example.com. One pod can get at most 2.');
    expect(json().groups).toMatchObject([{ nodes: 2, gpus: [{ free: 3, total: 5, isClaimed: true }] }]);
  });

  test('a name is a place, or else a workload, or else an error', () => {
    expect(asked(LAB, { ...capacity, names: ['general'] }).json().groups).toMatchObject([{ pool: 'general' }]);
    expect(asked(LAB, { ...capacity, names: ['train'] }).text).toMatch(/How many more replicas of ml\/train/);
    expect(() => asked(LAB, { ...capacity, names: ['batch'] })).toThrow('unknown-node-or-pool');
    expect(() => asked([node('a')], { ...capacity, isAboutGpus: true })).toThrow('no-gpus');
  });
});

describe('a pod of a size', () => {
  test.each([
    [{ cpu: '1', memory: '6Gi' }, 1, /Yes\. There is room for 1 such pod, on b\./],
    [{ cpu: '1', memory: '6Gi' }, 2, /Not without a toleration\. There is room for 1 such pod/],
    [
      { cpu: '4', memory: '8Gi' },
      1,
      /Not without.*With a toleration for team=vision:NoSchedule, 4 would fit in gpu, on g1, g2/,
    ],
    [{ gpu: '2' }, 1, /No\. No node can take/],
  ])('%j, %d of them', (requests, count, says) =>
    expect(asked(LAB, { verb: 'fit', requests, count }).text).toMatch(says),
  );

  test('names the nodes that have the resources and take no pod', () => {
    const nodes = [node('a', { allocatable: { pods: '1' } }), on('a', {}), node('b', { cordoned: true })];
    expect(asked(nodes, { verb: 'fit', requests: { cpu: '1' } }).text).toMatch(/No\..*a, b have that much free/);
  });

  test('is unsure where Karpenter may add a node', () =>
    expect(asked([...LAB, nodePool('default')], { verb: 'fit', requests: { cpu: '16' } }).json().outcome).toBe(
      'unsure',
    ));

  test.each([{ cpu: 'lots' }, { memory: '8' }, { gpu: '0.5' }, { cpu: '-1' }])('%j is refused', (requests) =>
    expect(() => asked(LAB, { verb: 'fit', requests })).toThrow('capacity.error.amount'),
  );
});

describe('more replicas', () => {
  const headroom = { verb: 'headroom', target: 'web' };
  const web = (options = {}) => [
    ...['a', 'b', 'c'].map((name) => general(name)),
    ...running(deployment('web', { replicas: 1, requests: { cpu: '300m' }, ...options }), ['a']),
  ];
  const quota = {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'team', namespace: 'default' },
    spec: { hard: { pods: '5' } },
    status: { hard: { pods: '5' }, used: { pods: '1' } },
  };
  const rival = pod('rival', {
    requests: { cpu: '4' },
    priority: 10,
    preemptionPolicy: 'Never',
    status: { phase: 'Pending' },
  });

  test.each([
    ['room', web(), 38, /CPU/],
    ['a quota', [...web(), quota], 4, /quota/i],
    ['anti-affinity', web({ affinity: podRule('podAntiAffinity', 'web') }), 2, /anti-affinity|replica/],
    ['a waiting pod', [...web(), rival], 25, /CPU/],
    [
      'its size',
      web({ requests: { cpu: '4' }, nodeSelector: { 'kubernetes.io/hostname': 'a' } }),
      0,
      /No more replicas fit/,
    ],
  ])('are limited by %s, as a forecast says too', (_limit, objects, more, says) => {
    const { text, json } = asked(objects, headroom);
    expect([json().more, text]).toEqual([more, expect.stringMatching(says)]);
    const outcomeWith = (replicas: number) =>
      asked(objects, { verb: 'scale', target: 'web', replicas }).result.forecasts[0].forecast.outcome;
    expect([1 + more, 2 + more].map(outcomeWith)).toEqual(['fits', 'stuck']);
  });

  test.each([
    [5, true],
    [100, false],
  ])("come with an autoscaler's maximum of %i: %s", (maxReplicas, isSaid) => {
    const spec = { scaleTargetRef: { kind: 'Deployment', name: 'web' }, maxReplicas };
    const metadata = { name: 'web', namespace: 'default' };
    const scaler = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata, spec };
    expect(asked([...web(), scaler], headroom).text.includes(`allows at most ${maxReplicas}`)).toBe(isSaid);
  });

  test('are not promised where a forecast has a doubt', () =>
    expect(asked(web({ schedulerName: 'volcano' }), headroom).text).toMatch(/no promise/));

  test('are a lower bound once the budget is spent', () =>
    expect(asked(web(), headroom, { budget: 30_000 }).text).toMatch(/At least \d+ more.*stopped counting/));
});

test('a drain names a place once', () =>
  expect(asked(LAB, { verb: 'drain', names: ['a', 'A', 'b'] }).text).toMatch(/Can a, b be drained/));
