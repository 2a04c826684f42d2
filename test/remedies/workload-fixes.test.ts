import { expect, test } from '@jest/globals';
import { isOfNode } from '../../src/cluster/change.js';
import type { PolicySettings } from '../../src/remedies/policy.js';
import { isFix } from '../../src/remedies/remedy.js';
import { node, nodeAffinity, pod, workload } from '../support/objects.js';
import { explained } from '../support/offline.js';

const TAINTED = node('a', { taints: ['x'] });

/** A workload and its one waiting pod. */
function stuck(kind: string, podSpec: object = {}, { metadata = {}, spec = {}, podName = 'app-0' } = {}) {
  const owner = workload(kind, 'app', { ...podSpec, spec });
  const ownerReferences = [{ apiVersion: owner.apiVersion, kind, name: 'app', controller: true }];
  const status = { phase: 'Pending', conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
  return [
    { ...owner, metadata: { ...owner.metadata, ...metadata } },
    pod(podName, { ...podSpec, metadata: { ownerReferences }, status }),
  ];
}

const fixFor = (objects: object[], policy: PolicySettings = { workloads: true }) =>
  explained(objects, 'app', policy)
    .remedies.filter(isFix)
    .find(({ change }) => !isOfNode(change));

test('a toleration is the first remedy, for that taint alone', () => {
  const { remedies } = explained([TAINTED, ...stuck('StatefulSet')], 'app', { workloads: true });
  expect(remedies.map(({ kind }) => kind)).toEqual(['toleration', 'remove-taint']);
  expect(remedies[0]).toMatchObject({
    risk: 'high',
    isPatchable: true,
    change: { edits: [{ before: null, after: [{ key: 'x', operator: 'Equal', effect: 'NoSchedule' }] }] },
  });
});

test('a toleration is not offered again in the moment before the controller sees it', () => {
  const [, waiting] = stuck('Deployment');
  const [edited] = stuck(
    'Deployment',
    { tolerations: [{ key: 'x', operator: 'Exists' }] },
    { metadata: { generation: 2 } },
  );
  const objects = [TAINTED, waiting, { ...edited, status: { observedGeneration: 1, replicas: 1 } }];
  expect([fixFor(objects), explained(objects).text]).toEqual([
    undefined,
    expect.stringContaining('has been changed since'),
  ]);
});

test.each<[string, object[], PolicySettings?]>([
  ['by default', [TAINTED, ...stuck('Deployment')], {}],
  [
    'outside the listed namespaces',
    [TAINTED, ...stuck('Deployment')],
    { workloads: true, workloadNamespaces: ['shop'] },
  ],
  ['for a protected taint', [TAINTED, ...stuck('Deployment')], { workloads: true, protectedKeys: ['x'] }],
  ['for a Job', [TAINTED, ...stuck('Job')]],
  ['for a paused Deployment', [TAINTED, ...stuck('Deployment', {}, { spec: { paused: true } })]],
  [
    'below a partition',
    [TAINTED, ...stuck('StatefulSet', {}, { spec: { updateStrategy: { rollingUpdate: { partition: 1 } } } })],
  ],
  [
    'under Helm',
    [TAINTED, ...stuck('Deployment', {}, { metadata: { annotations: { 'meta.helm.sh/release-name': 'r' } } })],
  ],
  [
    'under Terraform',
    [TAINTED, ...stuck('Deployment', {}, { metadata: { managedFields: [{ manager: 'HashiCorp' }] } })],
  ],
  [
    "for a cloud's add-on",
    [TAINTED, ...stuck('Deployment', {}, { metadata: { labels: { 'addonmanager.kubernetes.io/mode': 'Reconcile' } } })],
  ],
  ['if a cordon would still block the pod', [node('a', { taints: ['x'], cordoned: true }), ...stuck('Deployment')]],
  [
    'for a typo in an affinity',
    [node('a', { labels: { disk: 'ssd' } }), ...stuck('Deployment', { affinity: nodeAffinity('disk In sdd') })],
  ],
  ['to lower a request', [node('a'), ...stuck('Deployment', { requests: { cpu: '5' } })]],
])('no workload is changed %s', (_name, objects, policy = { workloads: true }) => {
  expect(fixFor(objects, policy)).toBeUndefined();
});

test.each([
  ['Deployment', {}, []],
  ['StatefulSet', { podManagementPolicy: 'OrderedReady' }, ['app-0']],
  ['StatefulSet', { podManagementPolicy: 'Parallel' }, []],
  ['DaemonSet', { updateStrategy: { type: 'OnDelete' } }, ['app-0']],
])('a %s with %j leaves %j to be deleted', (kind, spec, toDelete) => {
  expect(fixFor([node('a'), ...stuck(kind, { requests: { cpu: '500' } }, { spec })])).toMatchObject({
    risk: 'low',
    outcome: { toDelete },
  });
});
