import { describe, expect, test } from '@jest/globals';
import { printCommand } from '../../src/remedies/command.js';
import { app, ownedBy, replica, running } from '../support/companies.js';
import { claim, event, node, pod, storageClass, workload } from '../support/objects.js';
import { explained } from '../support/offline.js';

const tainted = node('a', { taints: ['x'] });
const HELM = {
  annotations: { 'meta.helm.sh/release-name': 'shop' },
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
};
const flux = (controller: string) => ({
  [`${controller}.toolkit.fluxcd.io/name`]: 'apps',
  [`${controller}.toolkit.fluxcd.io/namespace`]: 'flux-system',
});
const tracked = (id: string) => ({ annotations: { ...HELM.annotations, 'argocd.argoproj.io/tracking-id': id } });
const INSTANCE = { labels: { 'app.kubernetes.io/instance': 'prod' } };
const withMetadata = (object: any, metadata: object) => ({ ...object, metadata: { ...object.metadata, ...metadata } });
const firstAdvice = (objects: object[]) => (explained(objects).remedies[0] as any).parts[0];

test.each([
  [HELM, /Helm manages app \(release shop\)[^]*not its values/],
  [tracked('prod:apps/Deployment:default/app'), /Argo CD manages app \(application prod\)/],
  [tracked('team_prod:apps/Deployment:default/app'), /application team\/prod/],
  [tracked('prod:apps/Deployment:default/another'), /Helm manages/],
  [{ labels: { 'argocd.argoproj.io/instance': 'prod' } }, /application prod/],
  [{ ...INSTANCE, managedFields: [{ manager: 'argocd-controller' }] }, /application prod/],
  [{ ...HELM, labels: flux('helm') }, /HelmRelease flux-system\/apps.*spec.values[^]*not its values/],
  [{ labels: flux('kustomize') }, /Kustomization flux-system\/apps/],
  [
    { ...HELM, ...ownedBy('Prometheus', 'main', 'monitoring.coreos.com/v1') },
    /the Prometheus main, .* spec.tolerations/,
  ],
  [
    {
      annotations: {
        'operator-sdk/primary-resource': 'ops/main',
        'operator-sdk/primary-resource-type': 'Cache.example.com',
      },
    },
    /The Cache resource ops\/main manages/,
  ],
  [
    { labels: { 'olm.owner': 'cache.v2', 'olm.owner.kind': 'ClusterServiceVersion' } },
    /OLM manages app.*cache.v2.*Subscription/,
  ],
  [{ ownerReferences: [{ kind: 'ClusterServiceVersion', name: 'cache.v2', controller: false }] }, /OLM manages app/],
])('a workload marked %j gets YAML and no patch', (metadata, sentence) => {
  const { text } = explained([tainted, ...app({}, metadata)]);
  expect(text).toMatch(sentence);
  expect(text).toMatch(/tolerations:\n +- key: x/);
  expect(text).not.toContain('patch');
});

test.each([
  { labels: HELM.labels },
  INSTANCE,
  { labels: flux('kustomize'), annotations: { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' } },
])('%j shows no manager', (metadata) => {
  expect(printCommand(firstAdvice([tainted, ...app({}, metadata)]).command!, undefined)).toContain(
    'patch deployment app',
  );
});

const template = workload('Job', '').spec;
const cronJob = {
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name: 'app', ...HELM },
  spec: { jobTemplate: { spec: template } },
};
const ofCronJob = [
  withMetadata(workload('Job', 'run'), ownedBy('CronJob', 'app', 'batch/v1')),
  pod('run-1', { metadata: ownedBy('Job', 'run', 'batch/v1') }),
];
const [replicaSet, ofReplicaSet] = replica('new', '1');

test.each([
  ['a CronJob', [cronJob, ...ofCronJob], 'Helm manages app'],
  ['a lone pod', [pod('app', { metadata: HELM })], 'Helm manages app'],
  [
    'a Rollout',
    [withMetadata(replicaSet, ownedBy('Rollout', 'app', 'argoproj.io/v1alpha1')), ofReplicaSet],
    'The Rollout resource app manages',
  ],
  [
    "another API's StatefulSet",
    [pod('app-0', { metadata: ownedBy('StatefulSet', 'app', 'apps.kruise.io/v1beta1') })],
    'The StatefulSet resource app manages',
  ],
  [
    'a driver pod',
    [running('app', 'a'), pod('exec-1', { metadata: ownedBy('Pod', 'app', 'v1') })],
    'app creates these pods',
  ],
])('%s gets no patch', (_name, objects, sentence) => {
  const { text } = explained([tainted, ...objects]);
  expect([text.includes(sentence), text.includes('patch')]).toEqual([true, false]);
});

test('a patch for a workload that cannot be seen comes with a warning', () => {
  expect(explained([tainted, ...ofCronJob]).text).toMatch(/cannot see the CronJob[^]*patch cronjob app/);
});

test("a managed workload's claim gets no patch either", () => {
  const { text } = explained([node('a'), storageClass('standard'), claim('data'), ...app({ claims: ['data'] }, HELM)]);
  expect([text.includes('storageClassName: standard'), text.includes('patch')]).toEqual([true, false]);
});

describe('advice that can work', () => {
  const limited = (limits: object) => ({ containers: [{ name: 'main', resources: { limits } }] });

  test('a unit slip in a limit corrects the limit, though admission has copied it to the request', () => {
    const admitted = {
      containers: [{ name: 'main', resources: { limits: { cpu: '500' }, requests: { cpu: '500' } } }],
    };
    const objects = [node('a'), app(limited({ cpu: '500' }))[0], ...replica('new', '1', admitted)];
    expect(printCommand(firstAdvice(objects).command!, undefined)).toContain('"resources":{"limits":{"cpu":"500m"}}');
  });

  test('so does one that stops the container from starting', () => {
    expect(firstAdvice([node('a'), ...app({ ...limited({ memory: '512m' }), nodeName: 'a' }, HELM)]).yaml).toBe(
      'containers:\n- name: main\n  resources:\n    limits:\n      memory: 512Mi',
    );
  });

  test.each([
    ['8', true],
    ['8001m', false],
  ])('whether a request of %s may be cut to 4', (cpu, isAdvised) => {
    expect(explained([node('a'), ...app({ requests: { cpu } })]).text.includes('cpu: ')).toBe(isAdvised);
  });

  test('a Block-mode claim needs no folder', () => {
    const { text } = explained([node('a'), claim('data', { volumeMode: 'Block' }), ...app({ claims: ['data'] })]);
    expect([text.includes('an unused disk'), /folder|\/mnt/.test(text)]).toEqual([true, false]);
  });

  test.each([
    [
      'Internal error occurred: failed calling webhook "inject.example.com": failed to call webhook: EOF',
      'webhook-unavailable',
      'inject.example.com',
    ],
    [
      'pods "app-" is forbidden: error looking up service account default/ghost: serviceaccount "ghost" not found',
      'service-account-missing',
      'ServiceAccount ghost',
    ],
    [
      'pods "app-x" is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true',
      'pod-security',
      'restricted:latest',
    ],
    [
      'admission webhook "validate.kyverno.svc-fail" denied the request: no',
      'admission-denied',
      'validate.kyverno.svc-fail',
    ],
    [
      "pods \"app-x\" is forbidden: ValidatingAdmissionPolicy 'no-latest' with binding 'all' denied request",
      'admission-denied',
      'no-latest',
    ],
    ['pods "app-" is forbidden: no PriorityClass with name gone was found', 'unknown', 'refuses to create'],
  ])('%s', (message, cause, named) => {
    const { causes, headline } = explained([
      workload('StatefulSet', 'app'),
      event('StatefulSet/app', 'FailedCreate', `Error creating: ${message}`),
    ]);
    expect([causes, headline]).toEqual([[cause], expect.stringContaining(named)]);
  });
});
