import { expect, test } from '@jest/globals';
import { isOfNode } from '../../src/cluster/change.js';
import { stepsOf } from '../../src/cluster/node-change.js';
import { app, disk, down, filler, GPU, gpuNode, HOST, master, replica, running, ZONE } from '../support/companies.js';
import { claim, node, nodeAffinity, podRule, storageClass, volume } from '../support/objects.js';
import { explained } from '../support/offline.js';

const CPU = { requests: { cpu: '1' } };
const inZone = (name: string, zone: string, more = {}) => node(name, { labels: { [ZONE]: zone }, ...more });
const inPool = (name: string, pool: string, more = {}) => node(name, { labels: { pool }, ...more });
const placed = (nodeName: string, more = {}) => ({ nodeName, status: { phase: 'Running' }, ...more });
const TAKES_GPU = { requests: { [GPU]: '1' }, tolerations: [{ key: GPU, operator: 'Exists' }] };
const APART = { affinity: podRule('podAntiAffinity', 'app') };
const PORT = { ports: [{ containerPort: 80, hostPort: 80 }] };
const SPREAD = {
  topologySpreadConstraints: [
    {
      topologyKey: ZONE,
      maxSkew: 1,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'app' } },
    },
  ],
};
const PIN = {
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }],
      },
    },
  },
};
const LOCAL = storageClass('local', {
  provisioner: 'kubernetes.io/no-provisioner',
  volumeBindingMode: 'WaitForFirstConsumer',
});

/** By what the cluster is like: its objects, the headline, and the remedies in order. */
const CLUSTERS: Record<string, [object[], string, string]> = {
  'idle GPUs behind a taint': [
    [
      node('cpu-1'),
      gpuNode('g1'),
      gpuNode('g2'),
      running('train', 'g1', TAKES_GPU),
      ...app({ requests: { [GPU]: '1' } }),
    ],
    'Both GPU nodes have the taint nvidia.com/gpu:NoSchedule, which the pod does not tolerate. GPUs free there: 7 of 8.',
    'toleration, remove-taint',
  ],
  'every GPU is taken': [
    [node('cpu-1'), gpuNode('g1', '1'), running('train', 'g1', TAKES_GPU), ...app(TAKES_GPU)],
    'The only GPU node, g1, is full: the pod requests 1 nvidia.com/gpu, and none is left. In use by: train (1).',
    'make-room',
  ],
  'the only GPU is held by the old version': [
    [node('cpu-1'), gpuNode('g1', '1'), ...replica('old', '1', placed('g1', TAKES_GPU)), ...app(TAKES_GPU)],
    'The only GPU node, g1, is full: the pod requests 1 nvidia.com/gpu, and none is left. The rollout blocks itself: app-old-1 is the old version, and it stays until the new pod is ready.',
    'unblock-rollout, make-room',
  ],
  'more GPUs than a node has': [
    [gpuNode('g1'), gpuNode('g2'), ...app({ ...TAKES_GPU, requests: { [GPU]: '8' } })],
    'The pod requests 8 nvidia.com/gpu, more than any node has: the largest has 4.',
    'matching-node',
  ],
  'a GPU on a pool that has none': [
    [inPool('web-1', 'web'), gpuNode('g1'), ...app({ ...TAKES_GPU, nodeSelector: { pool: 'web' } })],
    'The pod requests 1 nvidia.com/gpu, but none of the nodes that its selector or volumes allow can provide it.',
    'correct, label-node',
  ],
  'a misspelt GPU': [
    [node('cpu-1'), gpuNode('g1'), ...app({ requests: { 'nvidia.com/gpus': '1' } })],
    'The pod requests 1 nvidia.com/gpus, and no node offers any. Nodes do offer nvidia.com/gpu.',
    'correct',
  ],
  'a GPU node that is cordoned and not tolerated': [
    [node('cpu-1'), gpuNode('g1', '4', { cordoned: true }), ...app({ requests: { [GPU]: '1' } })],
    'The only GPU node, g1, is cordoned, so it takes no new pods. Also in the way on g1: taint nvidia.com/gpu:NoSchedule.',
    'toleration, uncordon+remove-taint',
  ],
  'full workers beside idle GPU, spot and master nodes': [
    [
      master(),
      gpuNode('g1'),
      node('spot-1', { taints: ['lifecycle=spot'] }),
      node('w1'),
      node('w2'),
      filler('w1'),
      filler('w2'),
      ...app(CPU),
    ],
    'Both eligible nodes are too full: the pod requests 1 CPU, and none has more than 200m left. 3 more nodes are reserved for something else.',
    'make-room',
  ],
  'full workers beside a master': [
    [master(), node('w1'), node('w2'), filler('w1'), filler('w2'), ...app({ requests: { cpu: '300m' } })],
    'Both worker nodes are too full: the pod requests 300m of CPU, and none has more than 200m left.',
    'make-room, lower-requests',
  ],
  "another team's node is the only one": [
    [
      node('pay-1', { taints: ['team=payments'] }),
      running('ledger', 'pay-1', { namespace: 'payments', tolerations: [{ key: 'team', value: 'payments' }] }),
      master(),
      ...app(),
    ],
    'pay-1 has the taint team=payments:NoSchedule, which the pod does not tolerate. It is the only worker node.',
    'toleration, remove-taint, make-room',
  ],
  'a lab of one node': [
    [master(), ...app()],
    'master has the taint node-role.kubernetes.io/control-plane:NoSchedule, which the pod does not tolerate. It is the only node.',
    'remove-taint, toleration',
  ],
  'the new version lost its toleration': [
    [
      node('w1'),
      filler('w1'),
      node('t1', { taints: ['team=web'] }),
      ...replica('old', '1', placed('t1', { tolerations: [{ key: 'team', value: 'web' }] })),
      ...app(CPU),
    ],
    't1 has the taint team=web:NoSchedule, which the pod does not tolerate. The other node is ruled out too: not enough CPU. The newest revision no longer tolerates the taint team=web:NoSchedule.',
    'toleration, roll-back, remove-taint, make-room',
  ],
  'the node with the data is down': [
    [
      node('nuc-1'),
      down('nuc-3'),
      ...disk('data', `${HOST} In nuc-3`),
      ...app({ claims: ['data'] }, {}, 'StatefulSet'),
    ],
    "nuc-3, which holds the pod's data, is down or unreachable: it has stopped reporting to the cluster.",
    'repair-node',
  ],
  'the node with the data is full': [
    [
      node('nuc-1'),
      node('nuc-3', { labels: { storage: 'db' } }),
      filler('nuc-3'),
      ...disk('data', 'storage In db'),
      ...app({ ...CPU, claims: ['data'] }, {}, 'StatefulSet'),
    ],
    "nuc-3, which holds the pod's data, is too full: the pod requests 1 CPU, and only 200m is left.",
    'make-room',
  ],
  "the disk's zone has no node": [
    [inZone('a', 'us-east-1a'), ...disk('data', `${ZONE} In us-east-1c`), ...app({ claims: ['data'] })],
    'The volume of the claim data is in us-east-1c, and the cluster has no node in that zone.',
    'matching-node',
  ],
  "the disk's zone has only a GPU node and a cordoned one": [
    [
      inZone('a', 'z1'),
      gpuNode('g', '4', { labels: { [ZONE]: 'z2' } }),
      inZone('c', 'z2', { cordoned: true }),
      ...disk('data', `${ZONE} In z2`),
      ...app({ claims: ['data'] }),
    ],
    "The only eligible node in the zone of the pod's volume (z2), c, is cordoned, so it takes no new pods.",
    'uncordon',
  ],
  'the selector and the disk contradict each other': [
    [
      inZone('a', 'z1'),
      inZone('b', 'z2'),
      ...disk('data', `${ZONE} In z2`),
      ...app({ claims: ['data'], nodeSelector: { [ZONE]: 'z1' } }),
    ],
    "The data of the claim data can be reached only from a node with topology.kubernetes.io/zone=z2, but the pod's nodeSelector asks for topology.kubernetes.io/zone=z1. No node has both, and no new one could.",
    'correct',
  ],
  'the only free local volume is on a full node': [
    [
      node('a'),
      node('b'),
      filler('b'),
      LOCAL,
      volume('pv', { needs: `${HOST} In b`, storageClassName: 'local' }),
      claim('data', { storageClassName: 'local' }),
      ...app({ ...CPU, claims: ['data'] }),
    ],
    "The only node that can reach the pod's storage, b, is too full: the pod requests 1 CPU, and only 200m is left.",
    'make-room',
  ],
  'a pool that is down, beside an idle one': [
    [
      down('b1', { labels: { pool: 'batch' } }),
      down('b2', { labels: { pool: 'batch' } }),
      inPool('w', 'web'),
      ...app({ nodeSelector: { pool: 'batch' } }),
    ],
    'Both nodes with pool=batch are down or unreachable: they have stopped reporting to the cluster.',
    'repair-node',
  ],
  'a typo in an affinity': [
    [inPool('a', 'highmem'), node('b'), ...app({ affinity: nodeAffinity('pool In himhmem') })],
    'The pod asks for a node with pool=himhmem, and no node matches. pool=himhmem looks like a typo of pool=highmem.',
    'correct-selector, label-node',
  ],
  'labels that no node has together': [
    [
      inPool('a', 'batch'),
      node('b', { labels: { disk: 'ssd' } }),
      ...app({ nodeSelector: { pool: 'batch', disk: 'ssd' } }),
    ],
    'The pod asks for a node with disk=ssd,pool=batch, and no node matches.',
    'label-node, label-node, matching-node, loosen',
  ],
  'a pinned node that has left': [
    [node('a'), ...app({ nodeSelector: { [HOST]: 'old-7' } })],
    'The pod is pinned to the node old-7, which is not in the cluster.',
    'matching-node',
  ],
  'more replicas than nodes': [
    [
      master(),
      node('a'),
      node('b'),
      ...replica('new', 'a', placed('a', APART)),
      ...replica('new', 'b', placed('b', APART)),
      ...app(APART),
    ],
    "Both worker nodes already run a pod with app=app, and the pod's anti-affinity forbids sharing a node with one.",
    'make-room, loosen',
  ],
  'one node has a replica and the rest are full': [
    [
      node('a'),
      node('b'),
      node('c'),
      filler('b'),
      filler('c'),
      ...replica('new', 'a', placed('a', APART)),
      ...app({ ...APART, ...CPU }),
    ],
    '2 of the 3 nodes are too full: the pod requests 1 CPU, and none has more than 200m left. The other node is ruled out too: anti-affinity with app=app in the same kubernetes.io/hostname.',
    'make-room',
  ],
  'the zone that the spread needs is full': [
    [
      inZone('a', 'z1'),
      inZone('b', 'z2'),
      filler('b'),
      ...replica('new', 'a', placed('a')),
      ...app({ ...SPREAD, ...CPU }),
    ],
    "The only node that the pod's spread rule allows (topology.kubernetes.io/zone=z2), b, is too full: the pod requests 1 CPU, and only 200m is left.",
    'make-room, loosen',
  ],
  "the companion's node is full": [
    [
      node('a'),
      node('b'),
      filler('b'),
      running('cache', 'b'),
      ...app({ ...CPU, affinity: podRule('podAffinity', 'cache') }),
    ],
    "The only node that meets the pod's affinity rule, b, is too full: the pod requests 1 CPU, and only 200m is left.",
    'make-room',
  ],
  'the companion runs on a reserved node': [
    [
      node('a'),
      node('db-1', { taints: ['dedicated=db'] }),
      running('db', 'db-1'),
      ...app({ affinity: podRule('podAffinity', 'db') }),
    ],
    'The pod must share its kubernetes.io/hostname with a pod that has app=db, and no node that it may use has one. Such pods run on db-1, where this one is not allowed. One more node is reserved for something else.',
    'make-room, loosen',
  ],
  'the old pod is already terminating': [
    [node('a'), ...replica('old', '1', placed('a', { ...PORT, metadata: { deletionTimestamp: 'x' } })), ...app(PORT)],
    'a already has host port 80/TCP in use, and the pod needs it. app-old-1 is terminating, and the pod will fit once it has gone. It is the only node.',
    'wait',
  ],
  'a DaemonSet that no priority can fit': [
    [
      node('a', { allocatable: { cpu: '500m' } }),
      node('b'),
      ...app({ ...PIN, requests: { cpu: '2' } }, {}, 'DaemonSet'),
    ],
    'a, the one node that the pod may run on, is too small: the pod requests 2 CPUs, and the whole node has 500m.',
    'make-room',
  ],
  'a DaemonSet on a node at its pod limit': [
    [node('a', { allocatable: { pods: '1' } }), node('b'), running('web', 'a'), ...app(PIN, {}, 'DaemonSet')],
    'a, the one node that the pod may run on, has reached its pod limit of 1.',
    'make-room, priority, loosen',
  ],
  'a small idle node and a large full one': [
    [node('small', { allocatable: { cpu: '500m' } }), node('large'), filler('large'), ...app(CPU)],
    'Both nodes are too full: the pod requests 1 CPU, and none has more than 500m left.',
    'make-room',
  ],
  'a node that is being rebooted': [
    [
      node('a', { cordoned: true, annotations: { 'weave.works/kured-reboot-in-progress': 'x' } }),
      node('b'),
      filler('b'),
      ...app(CPU),
    ],
    'a is cordoned, so it takes no new pods. a is under maintenance: weave.works/kured-reboot-in-progress. The other node is ruled out too: not enough CPU.',
    'wait, make-room',
  ],
  'a missing claim and a taint behind it': [
    [node('a', { taints: ['x'] }), ...app({ claims: ['data'] })],
    'The pod uses the PersistentVolumeClaim data, which does not exist. Also in the way on a: taint x:NoSchedule.',
    'correct, toleration',
  ],
  'an in-tree class with no driver': [
    [
      node('a'),
      storageClass('gp2', { provisioner: 'kubernetes.io/aws-ebs' }),
      claim('data', { storageClassName: 'gp2' }),
      ...app({ claims: ['data'] }),
    ],
    "The pod's PersistentVolumeClaim data is not bound to a volume. The provisioner ebs.csi.aws.com of the StorageClass gp2 has not answered. It is probably not installed or not running.",
    'correct',
  ],
  'gibibytes for mebibytes': [
    [node('a'), ...app({ requests: { memory: '512Gi' } })],
    'The pod asks for memory: 512Gi, far more than any node has: 512Mi was probably meant.',
    'correct-unit',
  ],
};

test.each(Object.entries(CLUSTERS))('%s', (_name, [objects, headline, remedies]) => {
  const answer = explained(objects);
  const kinds = answer.remedies.map((remedy) =>
    isOfNode(remedy.change)
      ? stepsOf(remedy.change)
          .map(({ action }) => action)
          .join('+')
      : remedy.kind,
  );
  expect([answer.headline, kinds.join(', ')]).toEqual([headline, remedies]);
});
