import { describe, expect, test } from '@jest/globals';
import { clusterFromObjects } from '../../src/cluster/dump.js';
import { finish } from '../../src/common/work.js';
import { planNodes, templatesFor } from '../../src/simulation/node-plan.js';
import { poolVerdictsFor } from '../../src/simulation/pools/answer.js';
import { poolsOf } from '../../src/simulation/pools/pools.js';
import { nodesLeft } from '../../src/simulation/pools/room.js';
import {
  claim,
  deployment,
  namespace,
  node,
  nodeAffinity,
  pod,
  storageClass,
  taint,
  terms,
  volume,
  workload,
} from '../support/objects.js';

const ZONE = 'topology.kubernetes.io/zone';
const TYPE = 'node.kubernetes.io/instance-type';
const AWS = 'karpenter.k8s.aws/instance';
const GPU = 'nvidia.com/gpu';

function nodePool(needs = '', { name = 'general', labels, taints, startupTaints, minValues, used, ...spec }: any = {}) {
  const requirements = needs
    ? terms(needs).nodeSelectorTerms[0]!.matchExpressions.map((one) => ({ ...one, minValues }))
    : [];
  const template = {
    metadata: { labels },
    spec: { requirements, taints: taints?.map(taint), startupTaints: startupTaints?.map(taint) },
  };
  return {
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodePool',
    metadata: { name },
    spec: { ...spec, template },
    status: { resources: used, conditions: ['NodeClassReady', 'Ready'].map((type) => ({ type, status: 'True' })) },
  };
}

const machine = (type: string, allocatable = {}, pool = 'general') =>
  node(`${pool}-${type}`, { labels: { 'karpenter.sh/nodepool': pool, [TYPE]: type, [ZONE]: 'a' }, allocatable });

function setUp(objects: any[], spec: any) {
  const cluster = clusterFromObjects([namespace('default'), ...objects, pod('web', spec)]);
  return { cluster, web: cluster.pods.get('default/web')! };
}

/** The answer of the pool that is meant for the pod, as `yes`, `no: limit` or `unknown: size`. */
function said(objects: any[], spec: any = {}) {
  const { cluster, web } = setUp(objects, spec);
  const answer = poolVerdictsFor(web, cluster)[0]!;
  if (answer.verdict === 'yes') return 'yes';
  return answer.verdict === 'no'
    ? `no: ${answer.obstacles.map(({ why }) => why).join(' ')}`
    : `unknown: ${answer.unknown.why}`;
}

const wanting = (...alternatives: string[]) => ({ affinity: nodeAffinity(...alternatives) });
const asking = (requests: any) => ({ requests });

describe('a NodePool', () => {
  test.each([
    ['', 'team In a', 'no: labels'],
    ['', 'team NotIn a', 'yes'],
    ['', 'team Exists', 'no: labels'],
    ['', 'team DoesNotExist', 'yes'],
    ['team In a', 'team In a', 'yes'],
    ['team In a', 'team In b', 'no: labels'],
    ['team In a', 'team NotIn a', 'no: labels'],
    ['team In a', 'team NotIn b', 'yes'],
    ['team In a', 'team Exists', 'yes'],
    ['team In a', 'team DoesNotExist', 'no: labels'],
    ['team Exists', 'team In b', 'yes'],
    ['team Exists', 'team DoesNotExist', 'no: labels'],
    ['team DoesNotExist', 'team Exists', 'no: labels'],
    ['team NotIn a', 'team In a', 'no: labels'],
    ['team NotIn a', 'team DoesNotExist', 'yes'],
    ['team In a,b; team NotIn a', 'team In a', 'no: labels'],
    ['team In a,b', 'team NotIn a; team NotIn b', 'no: labels'],
    ['rank Gt 4', 'rank In 4', 'no: labels'],
    ['rank Gte 4', 'rank In 4', 'yes'],
    ['rank Lt 4', 'rank Gt 3', 'no: labels'],
    ['rank Lte 4', 'rank Gt 3', 'yes'],
    ['rank Gt 4', 'rank In high', 'no: labels'],
    ['', 'kubernetes.io/hostname In old', 'no: labels not-for-new-nodes'],
    ['', 'karpenter.sh/nodepool In other', 'no: labels'],
    ['', 'karpenter.sh/capacity-type In spot', 'yes'],
    ['', 'kubernetes.io/arch In arm64', 'yes'],
    ['', 'kubernetes.io/os In windows', 'unknown: labels'],
    ['', `${ZONE} In nowhere`, 'unknown: labels'],
    [`${ZONE} In a,b`, 'failure-domain.beta.kubernetes.io/zone In b', 'yes'],
    [`${ZONE} In a,b`, 'failure-domain.beta.kubernetes.io/zone In c', 'no: labels'],
    [`${TYPE} In c5.large`, `${AWS}-family In r6i`, 'no: labels'],
    [`${AWS}-category In c,m`, `${AWS}-family In r6i`, 'no: labels'],
    ['', `${AWS}-cpu In 1000`, 'unknown: size'],
  ])('with "%s" answers "%s" with %s', (given, wanted, answer) =>
    expect(said([nodePool(given)], wanting(wanted))).toBe(answer),
  );

  const daemon = (spec = {}) => workload('DaemonSet', 'agent', { requests: { cpu: '2' }, ...spec });
  const upToEight = `${AWS}-cpu In 4,8`;
  const [inB, withDisk] = [volume('disk', { needs: 'topology.ebs.csi.aws.com/zone In b' }), { claims: ['data'] }];
  const bound = [inB, claim('data', { volumeName: 'disk' })];
  const zonal = [
    storageClass('zonal', { allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['b'] }] }] }),
    claim('data', { storageClassName: 'zonal' }),
  ];
  const oneType = (fields = {}) => [nodePool(`${TYPE} In c5.xlarge`, fields), machine('c5.xlarge')];
  const gpus = (fields = {}) => [nodePool(`${TYPE} In g5.xlarge`, fields), machine('g5.xlarge', { [GPU]: '1' })];

  test.each<[string, any[], any, string]>([
    ['a later alternative', [nodePool('team In b')], wanting('team In a', 'team In b'), 'yes'],
    ['a label of its template', [nodePool('', { labels: { team: 'a' } })], wanting('team In a'), 'yes'],
    ['a taint', [nodePool('', { taints: ['gpu'] })], {}, 'no: taint'],
    ['a tolerated taint', [nodePool('', { taints: ['gpu'] })], { tolerations: [{ operator: 'Exists' }] }, 'yes'],
    ['a soft taint', [nodePool('', { taints: ['gpu:PreferNoSchedule'] })], {}, 'yes'],
    ['a start-up taint', [nodePool('', { startupTaints: ['cni'] })], {}, 'yes'],
    ['a static pool', [nodePool('', { replicas: 2 })], {}, 'no: skipped'],
    ['too few values left', [nodePool(`${ZONE} In a,b`, { minValues: 2 })], wanting(`${ZONE} In a`), 'no: min-values'],
    ['enough values left', [nodePool(`${ZONE} In a,b`, { minValues: 2 })], {}, 'yes'],
    ['a volume in its zones', [nodePool(`${ZONE} In a,b`), ...bound], withDisk, 'yes'],
    ['a volume elsewhere', [nodePool(`${ZONE} In a`), ...bound], withDisk, 'no: volume'],
    [
      'a pod away from its volume',
      [nodePool(`${ZONE} In a,b`), ...bound],
      { ...withDisk, ...wanting(`${ZONE} In a`) },
      'no: volume',
    ],
    ['a class for another zone', [nodePool(`${ZONE} In a`), ...zonal], withDisk, 'no: volume'],
    ['a size that it states', [nodePool(upToEight)], asking({ cpu: '7', memory: '20Gi' }), 'yes'],
    ['all of its largest machine', [nodePool(upToEight)], asking({ cpu: '8' }), 'no: size'],
    ['a DaemonSet', [nodePool(upToEight), daemon()], asking({ cpu: '7' }), 'no: size'],
    ['a DaemonSet of other nodes', [nodePool(upToEight), daemon(wanting('team In a'))], asking({ cpu: '7' }), 'yes'],
    [
      'a DaemonSet of one zone',
      [nodePool(`${upToEight}; ${ZONE} In a,b`), daemon(wanting(`${ZONE} In a`))],
      asking({ cpu: '7' }),
      'unknown: size',
    ],
    ['a bound on memory', [nodePool(`${AWS}-memory Lt 65537`)], asking({ memory: '512Gi' }), 'no: size'],
    ["Auto Mode's bound", [nodePool('eks.amazonaws.com/instance-cpu Lte 16')], asking({ cpu: '20' }), 'no: size'],
    ["Azure's bound", [nodePool('karpenter.azure.com/sku-cpu Lt 17')], asking({ cpu: '20' }), 'no: size'],
    ['no bound', [nodePool()], asking({ memory: '512Gi' }), 'unknown: size'],
    ['a type that it has', oneType(), asking({ cpu: '3' }), 'yes'],
    ['more than its only type', oneType(), asking({ cpu: '5' }), 'no: size'],
    [
      'a type that nobody has',
      [nodePool(`${TYPE} In c5.xlarge,c5.metal`), machine('c5.xlarge')],
      asking({ cpu: '5' }),
      'unknown: size',
    ],
    [
      "another pool's type",
      [nodePool(`${AWS}-family In c5`), machine('c5.xlarge', {}, 'other')],
      { ...asking({ cpu: '3' }), ...wanting('karpenter.sh/nodepool In general') },
      'yes',
    ],
    ['a GPU that it has', gpus(), asking({ [GPU]: '1' }), 'yes'],
    ['more GPUs than it has', gpus(), asking({ [GPU]: '2' }), 'no: size'],
    ['a GPU of general machines', [nodePool(`${AWS}-category In c,m,r`)], asking({ [GPU]: '1' }), 'no: size'],
    [
      'a GPU whose plugin is down',
      [nodePool(`${TYPE} In g5.xlarge`), machine('g5.xlarge')],
      asking({ [GPU]: '1' }),
      'unknown: size',
    ],
    [
      'a bound on GPUs that an overlay may lift',
      [nodePool(`${AWS}-gpu-count In 1,4`)],
      asking({ [GPU]: '8' }),
      'unknown: size',
    ],
    [
      'a bound on GPUs that its nodes keep to',
      [nodePool(`${AWS}-gpu-count In 1,4`), machine('g5.xlarge', { [GPU]: '1' })],
      asking({ [GPU]: '8' }),
      'no: size',
    ],
    ['a resource that no type has', [nodePool()], asking({ 'example.com/fuse': '1' }), 'unknown: size'],
    ['a limit that is just met', oneType({ limits: { cpu: 8 } }), asking({ cpu: '1' }), 'yes'],
    [
      'a limit with room for the pod but not its machine',
      oneType({ limits: { cpu: 7 } }),
      asking({ cpu: '1' }),
      'no: limit',
    ],
    ['a limit that launching nodes use up', oneType({ limits: { cpu: 8 }, used: { cpu: '8' } }), {}, 'no: limit'],
    [
      'a limit below the request',
      [nodePool('', { limits: { memory: '256Gi' } })],
      asking({ memory: '512Gi' }),
      'no: limit',
    ],
    [
      'a limit that a smaller type may meet',
      [nodePool(`${AWS}-family In c5`, { limits: { cpu: 7 } }), machine('c5.xlarge')],
      asking({ cpu: '1' }),
      'unknown: near-limit',
    ],
    ['a limit on nodes', oneType({ limits: { nodes: 1 } }), {}, 'no: limit'],
    ['a limit on GPUs', gpus({ limits: { [GPU]: 1 } }), asking({ [GPU]: '1' }), 'no: limit'],
  ])('answers for %s', (_, objects, spec, answer) => expect(said(objects, spec)).toBe(answer));

  test('is meant for a pod by weight, or by the device that the pod asks for', () => {
    const objects = [
      nodePool(`${AWS}-category In m`, { name: 'a-heavy', weight: 10 }),
      nodePool(`${AWS}-category In m`),
      nodePool(`${AWS}-family In g5`, { name: 'gpu', taints: [GPU] }),
    ];
    const meant = [{}, asking({ [GPU]: '1' })]
      .map((spec) => setUp(objects, spec))
      .map(({ web, cluster }) => poolVerdictsFor(web, cluster)[0]!.pool.name);
    expect(meant).toEqual(['a-heavy', 'gpu']);
  });
});

describe('other pools', () => {
  const eks = node('ip-1', { labels: { 'eks.amazonaws.com/nodegroup': 'system' } });
  const gke = node('gke-1', { labels: { 'cloud.google.com/gke-nodepool': 'system' } });
  const fargate = node('fargate-1', { taints: ['eks.amazonaws.com/compute-type=fargate'] });
  const tainted = nodePool('', { taints: ['ci'] });

  test.each<[string, any[], any, string]>([
    ["a lab's nodes", [node('lab')], {}, 'no: fixed'],
    ['a managed pool in a dump', [eks], {}, 'unknown: autoscaler-unseen'],
    ['a managed pool that is too small', [eks], asking({ cpu: '5' }), 'no: size'],
    ['a node group beside Karpenter', [eks, tainted], {}, 'no: fixed'],
    [
      'a node group beside both autoscalers',
      [eks, tainted, deployment('cluster-autoscaler')],
      {},
      'unknown: autoscaler-unseen',
    ],
    ["GKE's pool beside Karpenter", [gke, tainted], {}, 'unknown: autoscaler-unseen'],
    ["Karpenter's nodes without their NodePool", [machine('c5.xlarge')], asking({ cpu: '5' }), 'unknown: pool-unseen'],
    ['an ordinary pod on Autopilot', [node('gk3-shop-1')], asking({ cpu: '1' }), 'yes'],
    ['a large pod on Autopilot', [node('gk3-shop-1')], asking({ cpu: '20' }), 'unknown: made-to-fit'],
    ['Fargate alone', [fargate], {}, 'unknown: made-to-fit'],
    ["another namespace's Fargate", [fargate, node('lab')], {}, 'no: fixed'],
  ])('answer for %s', (_, objects, spec, answer) => expect(said(objects, spec)).toBe(answer));

  test('a managed pool is fixed in a live cluster that has no status', () => {
    const { cluster } = setUp([eks], {});
    cluster.assumedEmpty.clear();
    expect(poolsOf(cluster).map(({ grower }) => grower)).toEqual([undefined]);
  });
});

describe('new nodes', () => {
  function planned(objects: any[], spec: any) {
    const { cluster, web } = setUp(objects, spec);
    const pods = [0, 1, 2].map((at) => ({ ...web, name: `web-${at}` }));
    const plan = finish(planNodes(pods, [], cluster, finish(templatesFor(pods, cluster))));
    return plan?.map(({ template, count }) => [template.zone, count, nodesLeft(template.source, template)]);
  }
  const large = asking({ cpu: '3' });

  test('are counted for a pool that has none, if it states their size', () => {
    const stated = `${AWS}-cpu In 4; ${AWS}-memory In 16384; ${ZONE} In b`;
    expect(planned([nodePool(stated, { limits: { cpu: 10 } })], large)).toEqual([['b', 3, 2]]);
    expect(planned([nodePool()], large)).toBeUndefined();
  });

  test('go to the zone that a pool now allows, and not where its old node is', () => {
    const objects = [nodePool(`${ZONE} In b`), machine('c5.xlarge')];
    expect(planned(objects, large)).toEqual([['b', 2, Infinity]]);
  });

  test('follow the types and taints that the pool has now', () => {
    expect(planned([nodePool(`${TYPE} In c5.large`), machine('c5.xlarge')], large)).toBeUndefined();
    expect(planned([nodePool(`${AWS}-family In m5`), machine('c5.xlarge')], large)).toBeUndefined();
    expect(planned([nodePool('', { taints: ['ci'] }), machine('c5.xlarge')], large)).toBeUndefined();
  });
});
