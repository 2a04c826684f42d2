// Clusters in which the remedy that would work is not the one that their owners would want.
import { expect, test } from '@jest/globals';
import { isOfNode } from '../../src/cluster/change.js';
import { stepsOf } from '../../src/cluster/node-change.js';
import {
  app,
  disk,
  down,
  filler,
  GPU,
  gpuNode,
  HOST,
  master,
  ownedBy,
  replica,
  running,
  ZONE,
} from '../support/companies.js';
import { node, podRule } from '../support/objects.js';
import { explained } from '../support/offline.js';

const CPU = { requests: { cpu: '1' } };
const TAKES_GPU = { requests: { [GPU]: '1' }, tolerations: [{ key: GPU, operator: 'Exists' }] };
const APART = { affinity: podRule('podAntiAffinity', 'app') };
const PORT = { ports: [{ containerPort: 9100, hostPort: 9100 }] };
const POOL = 'cloud.google.com/gke-nodepool';
const placed = (nodeName: string, more = {}) => ({ nodeName, status: { phase: 'Running' }, ...more });
const inZone = (name: string, zone: string, more = {}) => node(name, { labels: { [ZONE]: zone }, ...more });
const longCordoned = (name: string, more = {}) =>
  node(name, {
    cordoned: true,
    managedFields: [{ time: '2025-01-01T00:00:00Z', fieldsV1: { 'f:spec': { 'f:unschedulable': {} } } }],
    ...more,
  });
function withCapacity(one: any, gpus: string) {
  one.status.capacity[GPU] = gpus;
  return one;
}
const spreadOver = (topologyKey: string) => ({
  topologySpreadConstraints: [
    { topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: { app: 'app' } } },
  ],
});

/** By what the cluster is like: its objects, what the answer says, and the remedies in order. */
const CLUSTERS: Record<string, [object[], RegExp, string]> = {
  'an old cordon and nothing else': [[longCordoned('a'), ...app()], /a is cordoned/, 'uncordon a (low)'],
  'a cordoned node whose kernel is stuck': [
    [longCordoned('a', { conditions: [{ type: 'KernelDeadlock', status: 'True' }] }), ...app()],
    /a also reports KernelDeadlock=True/,
    'repair-node',
  ],
  'a cordoned node that has lost a GPU': [
    [withCapacity(longCordoned('g', { allocatable: { [GPU]: '7' } }), '8'), ...app(TAKES_GPU)],
    /devices are unhealthy/,
    'uncordon g (high)',
  ],
  'a pool that is being emptied': [
    [
      ...['a', 'b'].map((name) => longCordoned(name, { labels: { [POOL]: 'old' } })),
      node('c', { labels: { [POOL]: 'new' } }),
      ...app({ nodeSelector: { [POOL]: 'old' } }),
    ],
    /whole pool is cordoned/,
    'uncordon a (high)',
  ],
  'a pool that has been replaced': [
    [node('c', { labels: { [POOL]: 'v2' } }), ...app({ nodeSelector: { [POOL]: 'v1' } })],
    /no node matches. For the label \S+, nodes have: v2/,
    'matching-node, loosen',
  ],
  'a control plane that a cordon keeps free': [
    [longCordoned('cp', { labels: { 'node-role.kubernetes.io/master': '' } }), node('w'), filler('w'), ...app(CPU)],
    /control-plane node/,
    'make-room, uncordon cp (high)',
  ],
  'a cordoned Windows node': [
    [longCordoned('win', { labels: { 'kubernetes.io/os': 'windows' } }), node('w'), filler('w'), ...app(CPU)],
    /w, is too full/,
    'make-room',
  ],
  'a GPU label goes on the GPU node': [
    [node('a'), node('z', { allocatable: { [GPU]: '1' } }), ...app({ nodeSelector: { gpu: 'true' } })],
    /Label z/,
    'label-node z (low), matching-node, loosen',
  ],
  'a label that vouches for a node': [
    [node('a'), ...app({ nodeSelector: { 'example.com/pci': 'true' } })],
    /cannot check/,
    'matching-node, label-node a (high), loosen',
  ],
  "the pod's own pool is at zero": [
    [node('a'), ...app({ nodeSelector: { workload: 'batch' }, tolerations: [{ key: 'workload', value: 'batch' }] })],
    /pool of its own/,
    'matching-node, label-node a (high), loosen',
  ],
  'a sibling pool is no typo': [
    [node('a', { labels: { pool: 'batch' } }), ...app({ nodeSelector: { pool: 'batch2' } })],
    /replaces pool=batch\./,
    'correct, matching-node, label-node a (high)',
  ],
  'a device plugin has died': [
    [node('a'), gpuNode('g', '0'), ...app(TAKES_GPU)],
    /g should offer nvidia.com\/gpu, which the pod needs, but it offers none/,
    'repair-node',
  ],
  'the GPU node is down': [
    [node('a'), down('g', { allocatable: { [GPU]: '0' } }), ...app(TAKES_GPU)],
    /but it is down/,
    'repair-node',
  ],
  'one GPU node is full and the other has lost its GPUs': [
    [withCapacity(gpuNode('g1', '0'), '4'), gpuNode('g2', '1'), running('train', 'g2', TAKES_GPU), ...app(TAKES_GPU)],
    /only eligible GPU node, g2, is full.* g1 should offer/,
    'repair-node, make-room',
  ],
  'the GPU is partitioned': [
    [node('g', { allocatable: { [GPU]: '0', 'nvidia.com/mig-1g.10gb': '7' } }), ...app(TAKES_GPU)],
    /Nodes do offer nvidia.com\/mig-1g.10gb/,
    'correct',
  ],
  'huge pages of another size': [
    [node('a', { allocatable: { 'hugepages-2Mi': '1Gi' } }), ...app({ requests: { 'hugepages-1Gi': '2Gi' } })],
    /Reserve 2Gi of hugepages-1Gi/,
    'matching-node',
  ],
  "another team's idle pool": [
    [node('pay', { labels: { team: 'payments' }, taints: ['team=payments'] }), node('w'), filler('w'), ...app(CPU)],
    /w, is too full/,
    'make-room',
  ],
  'a node under maintenance': [
    [node('a', { taints: ['maintenance=true'] }), ...app()],
    /Do not tolerate the taint/,
    'remove-taint a (high), make-room',
  ],
  'a rollout that blocks itself, beside a tainted node': [
    [node('ci', { taints: ['ci'] }), node('a'), ...replica('old', '1', placed('a', APART)), ...app(APART)],
    /a, already runs a pod with app=app.* rollout blocks itself/,
    'unblock-rollout, remove-taint ci (high)',
  ],
  "the disk's zone has only a GPU node": [
    [
      inZone('a', 'z1'),
      gpuNode('g', '4', { labels: { [ZONE]: 'z2' } }),
      ...disk('data', `${ZONE} In z2`),
      ...app({ claims: ['data'] }),
    ],
    /Add a node in z2 for ordinary workloads/,
    'ordinary-node, toleration, remove-taint g (high)',
  ],
  'two disks in two zones': [
    [
      inZone('a', 'z1'),
      inZone('b', 'z2'),
      ...disk('data', `${ZONE} In z1`),
      ...disk('wal', `${ZONE} In z2`),
      ...app({ claims: ['data', 'wal'] }),
    ],
    /different places: data .*z1, and wal .*z2[^]*No new node would help/,
    'correct',
  ],
  'two disks on a lost node': [
    [node('a'), ...disk('data', `${HOST} In b`), ...disk('wal', `${HOST} In b`), ...app({ claims: ['data', 'wal'] })],
    /replace the claims data, wal/,
    'matching-node',
  ],
  'a spread that counts the control plane': [
    [master(), node('a'), ...replica('new', 'a', placed('a')), ...app(spreadOver(HOST))],
    /counts master as an empty place[^]*schedules 1 of 1[^]*nodeTaintsPolicy: Honor/,
    'correct, loosen',
  ],
  'a release that asks for ten times as much': [
    [node('a'), ...replica('old', '1', placed('a', { requests: { cpu: '500m' } })), ...app({ requests: { cpu: '5' } })],
    /changed its CPU request from 500m to 5\.[^]*roll back/,
    'correct, make-room, lower-requests',
  ],
  'an init container that asks for as much as the application': [
    [
      node('a'),
      ...app({
        requests: { memory: '10Gi' },
        initContainers: [
          { name: 'wait', resources: { requests: { memory: '1Gi' } } },
          { name: 'migrate', resources: { requests: { memory: '10Gi' } } },
        ],
      }),
    ],
    /schedules 1 of 1[^]*initContainers:\s+- name: migrate[^-]*memory: 8Gi\s+containers:[^]*memory: 8Gi/,
    'make-room, lower-requests',
  ],
  'a port that a DaemonSet holds': [
    [node('a'), running('exporter-1', 'a', { ...PORT, metadata: ownedBy('DaemonSet', 'exporter') }), ...app(PORT)],
    /would come back if deleted/,
    'free-port',
  ],
};

test.each(Object.entries(CLUSTERS))('%s', (_name, [objects, says, remedies]) => {
  const answer = explained(objects);
  const kinds = answer.remedies.map((remedy) =>
    isOfNode(remedy.change)
      ? `${stepsOf(remedy.change)[0]!.action} ${remedy.change!.target.name} (${remedy.risk})`
      : remedy.kind,
  );
  expect(answer.text).toMatch(says);
  expect(kinds.join(', ')).toBe(remedies);
});
