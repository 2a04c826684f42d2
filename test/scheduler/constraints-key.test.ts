import { expect, test } from '@jest/globals';
import { constraintsKey } from '../../src/scheduler/constraints-key.js';
import { nodeAffinity, pod, podRule } from '../support/objects.js';
import { clusterOf } from '../support/offline.js';

const REPELS_WEB = pod('guard', { nodeName: 'a', affinity: podRule('podAntiAffinity', 'web') });
const SPREAD = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', labelSelector: {} };

function isSameWith(difference: object) {
  const pods = [pod('one', { labels: {} }), pod('two', { labels: {}, ...difference })];
  const cluster = clusterOf([...pods, REPELS_WEB]);
  const [one, two] = [...cluster.pods.values()].map((each) => constraintsKey(each, cluster));
  return one === two;
}

test.each([
  ['its name', {}],
  ['its image', { image: 'ci:1234' }],
  ['its containers, if they request nothing', { containers: [{ name: 'build', env: [{ name: 'RUN', value: '1' }] }] }],
  ['a label that no rule reads', { labels: { run: '1234' } }],
  ['an annotation', { annotations: { run: '1234' } }],
  ['a pull secret', { imagePullSecrets: [{ name: 'login' }] }],
  [
    'a spread that is only preferred',
    { topologySpreadConstraints: [{ ...SPREAD, whenUnsatisfiable: 'ScheduleAnyway' }] },
  ],
])('a pod shares a diagnosis despite %s', (_name, difference) => {
  expect(isSameWith(difference)).toBe(true);
});

test.each([
  ['namespace', { namespace: 'shop' }],
  ['request', { requests: { cpu: '1m' } }],
  ['overhead', { overhead: { cpu: '1' } }],
  ['priority', { priority: 1 }],
  ['scheduler', { schedulerName: 'other' }],
  ['host port', { ports: [{ containerPort: 80, hostPort: 80 }] }],
  ['toleration', { tolerations: [{ operator: 'Exists' }] }],
  ['selector', { nodeSelector: { pool: 'web' } }],
  ['node affinity', { affinity: nodeAffinity('pool In web') }],
  ['pod affinity', { affinity: podRule('podAffinity', 'db') }],
  ['anti-affinity', { affinity: podRule('podAntiAffinity', 'db') }],
  ['spread', { topologySpreadConstraints: [SPREAD] }],
  ['claim', { claims: ['data'] }],
  ['inline disk', { volumes: [{ name: 'disk', gcePersistentDisk: { pdName: 'disk' } }] }],
  ['resource claim', { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] }],
  ['resource claim that is yet to be made', { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] }],
  ['gate', { schedulingGates: [{ name: 'queue' }] }],
  ['nominated node', { status: { phase: 'Pending', nominatedNodeName: 'a' } }],
  ["label, which another pod's rule reads", { labels: { app: 'web' } }],
])('a pod has its own diagnosis for its %s', (_name, difference) => {
  expect(isSameWith(difference)).toBe(false);
});
