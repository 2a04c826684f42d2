import { expect, test } from '@jest/globals';
import { condition, custom, kueueWorkload } from '../support/controllers.js';
import { node, pod, workload } from '../support/objects.js';
import { explained } from '../support/offline.js';

const job = workload('Job', 'app', { spec: { suspend: true } });
job.metadata.labels = { 'kueue.x-k8s.io/queue-name': 'team' };
const refused = (message: string) => [
  job,
  kueueWorkload('app', { conditions: [condition('QuotaReserved', 'False', 'Pending', message)] }),
];
const checked = (state: string) => [
  job,
  kueueWorkload('app', {
    conditions: [condition('QuotaReserved', 'True')],
    admissionChecks: [{ name: 'provision', state }],
  }),
];
const FLAVORS = "couldn't assign flavors to pod set main:";
const unschedulable = (message: string) => ({
  phase: 'Pending',
  conditions: [condition('PodScheduled', 'False', 'Unschedulable', message)],
});
const volcano = (kind: string, metadata: object, rest: object) =>
  custom('scheduling.volcano.sh/v1beta1', kind, metadata, rest);
const ownerReferences = [{ apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', name: 'app', controller: true }];
const podGroup = volcano(
  'PodGroup',
  { name: 'app-1', namespace: 'default', ownerReferences },
  { spec: { minMember: 4, queue: 'research' } },
);

test.each<[string, object[], RegExp, boolean]>([
  [
    'quota in use',
    refused(`${FLAVORS} insufficient unused quota for nvidia.com/gpu in flavor a100, 6 more needed`),
    /Kueue.*team.*6/,
    true,
  ],
  [
    'more than the whole quota',
    refused(`${FLAVORS} insufficient quota for cpu in flavor default, request > maximum capacity (64 > 40)`),
    /64.*40/,
    false,
  ],
  ['a missing queue', refused("LocalQueue team doesn't exist"), /team.*does not exist/, false],
  ['a pending check', checked('Pending'), /provision/, true],
  ['a rejected check', checked('Rejected'), /provision/, false],
  ['a Workload that cannot be seen', [job], /Kueue.*team/, true],
  [
    'a gated pod',
    [
      pod('app', {
        labels: { 'kueue.x-k8s.io/queue-name': 'team' },
        schedulingGates: [{ name: 'kueue.x-k8s.io/admission' }],
      }),
    ],
    /Kueue/,
    true,
  ],
  ['a Volcano job in an open queue', [podGroup, volcano('Queue', { name: 'research' }, {})], /Volcano.*research/, true],
  [
    'a Volcano job in a missing queue',
    [podGroup, volcano('Queue', { name: 'default' }, {})],
    /research.*does not exist/,
    false,
  ],
  [
    'a coscheduling gang that is short',
    [
      pod('app', {
        labels: { 'scheduling.x-k8s.io/pod-group': 'ring' },
        status: unschedulable(
          '0/1 nodes are available: pre-filter pod app cannot find enough sibling pods, current pods number: 1, minMember of group: 3.',
        ),
      }),
    ],
    /ring.*3/,
    false,
  ],
])('%s', (_name, objects, headline, isOrdinary) => {
  const answer = explained([node('a'), ...objects]);
  expect([answer.headline, answer.expectedWait === 'queue']).toEqual([expect.stringMatching(headline), isOrdinary]);
  expect(answer.text).not.toMatch(/kubectl.*(patch|edit)/);
});
