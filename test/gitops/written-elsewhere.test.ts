import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { changeInGit } from '../../src/gitops/changes.js';
import { dumpObjects } from '../../src/gitops/deployers/dump-objects.js';
import { prove } from '../../src/gitops/prove.js';
import { chartStore } from '../../src/gitops/render/charts.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { atRevision, referring, revision, rollout } from '../support/argo-rollouts.js';
import { app, ownedBy } from '../support/companies.js';
import { deployment, node, pod, podRule } from '../support/objects.js';
import { explained } from '../support/offline.js';
import { treeOf } from '../support/renders.js';

const APPLICATION = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name: 'prod', namespace: 'argocd' },
  spec: {
    source: { repoURL: 'https://git.example.com/acme/deploy.git', path: 'prod', targetRevision: 'main' },
    destination: { server: 'https://kubernetes.default.svc', namespace: 'default' },
  },
};
const TAINTED = node('a', { taints: ['x=y'] });
const TOLERATION = { key: 'x', operator: 'Equal', value: 'y', effect: 'NoSchedule' };
const FROM_ADMISSION = { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute' };

const custom = (apiVersion: string, kind: string, name: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'default' },
  spec,
});

/** Each of `inGit` has a file. Gives the first pull request's file, as it would be, and the answer's text. */
async function proposed(inGit: any[], others: object[], asLive = (object: any) => object) {
  const labels = { 'argocd.argoproj.io/instance': 'prod' };
  const live = inGit.map((object) => asLive({ ...object, metadata: { ...object.metadata, labels } }));
  const objects = JSON.parse(JSON.stringify([APPLICATION, ...live, ...others]));
  const { remedies, text } = explained(objects);
  const change = remedies.map(changeInGit).find(Boolean);
  if (!change) return { text };
  const files = Object.fromEntries(inGit.map((object) => [`prod/${object.kind}.yaml`, stringify(object)]));
  const { after } = await prove(change, {
    objects: dumpObjects(objects),
    treeOf: async () => ({ ...treeOf(files), branch: 'main' }),
    renderer: localRenderer({}),
    charts: chartStore([]),
  });
  return { text, edited: parse(after) };
}

const canary = rollout({ canary: {} }, { replicas: 1 });
const atFirst = (object: any) => (object.kind === 'Rollout' ? atRevision(object, 1) : object);

test('a Rollout is edited in its own template', async () => {
  const { edited } = await proposed([canary], [TAINTED, ...revision(canary, 1, [undefined])], atFirst);
  expect([edited.kind, edited.spec.template.spec.tolerations]).toEqual(['Rollout', [TOLERATION]]);
});

test('a Rollout with a workloadRef is edited in that workload', async () => {
  const source = deployment('source', { replicas: 0, requests: { cpu: '1' } });
  const others = [TAINTED, ...revision(canary, 1, [undefined])];
  const { edited } = await proposed([referring(canary), source], others, atFirst);
  expect([edited.kind, edited.spec.template.spec.tolerations]).toEqual(['Deployment', [TOLERATION]]);
});

test("a Rollout that blocks itself is edited in its canary's fields", async () => {
  const alone = rollout({ canary: {} }, { replicas: 1, requests: { cpu: '3' } });
  const others = [node('a'), ...revision(alone, 1, ['a']), ...revision(alone, 2, [undefined])];
  const { edited } = await proposed([alone], others, (object) => atRevision(object, 2));
  expect(edited.spec.strategy).toEqual({ canary: { maxSurge: 0, maxUnavailable: 1 } });
});

const MONITORING = 'monitoring.coreos.com/v1';

test.each(['Prometheus', 'Alertmanager'])('a %s gets the toleration, and its pods are not edited', async (kind) => {
  const pods = [TAINTED, ...app({}, ownedBy(kind, 'main', MONITORING), 'StatefulSet')];
  const { edited, text } = await proposed([custom(MONITORING, kind, 'main', { replicas: 1 })], pods);
  expect([edited.kind, edited.spec]).toEqual([kind, { replicas: 1, tolerations: [TOLERATION] }]);
  expect(text).toMatch(/Argo CD manages main[^]*has not rendered the operator's part/);
});

const CNPG = 'postgresql.cnpg.io/v1';
const postgres = (spec: object = {}) =>
  pod('app-1', {
    labels: { 'cnpg.io/cluster': 'app', app: 'app' },
    metadata: ownedBy('Cluster', 'app', CNPG),
    tolerations: [FROM_ADMISSION],
    ...spec,
  });

test("a Postgres cluster gets the toleration below its affinity, without admission's own", async () => {
  const { edited } = await proposed([custom(CNPG, 'Cluster', 'app', { instances: 1 })], [TAINTED, postgres()]);
  expect(edited.spec).toEqual({ instances: 1, affinity: { tolerations: [TOLERATION] } });
});

test('the advice names the field even where the object cannot be seen', () => {
  expect(explained([TAINTED, postgres()]).text).toMatch(
    /Cluster app, so make the change in its spec.affinity.tolerations\.\s+affinity:\s+tolerations:\s+- key: x/,
  );
});

test("a container's resources are the object's", async () => {
  const resources = { requests: { memory: '512Gi' } };
  const pods = [node('a'), postgres({ containers: [{ name: 'postgres', image: 'postgres', resources }] })];
  const { edited } = await proposed([custom(CNPG, 'Cluster', 'app', { resources })], pods);
  expect(edited.spec).toEqual({ resources: { requests: { memory: '512Mi' } } });
});

test.each([
  ['a selector that the object lacks', [postgres({ nodeSelector: { disk: 'sdd' } })]],
  [
    'a rule that the operator writes',
    [postgres({ affinity: podRule('podAntiAffinity', 'other') }), pod('other', { nodeName: 'a' })],
  ],
])('%s gets no pull request', async (_what, pods) => {
  const others = [node('a', { labels: { disk: 'ssd' } }), ...pods];
  const { edited, text } = await proposed([custom(CNPG, 'Cluster', 'app', { instances: 1 })], others);
  expect([edited, text]).toEqual([undefined, expect.stringContaining('The Cluster resource app manages')]);
});

const STRIMZI = 'kafka.strimzi.io/v1beta2';
const TEMPLATE = { template: { pod: { priorityClassName: 'high' } } };
const TOLERANT = { template: { pod: { priorityClassName: 'high', tolerations: [TOLERATION] } } };

test.each([
  ['has a template', TEMPLATE, {}, TOLERANT],
  ['inherits none', { replicas: 1 }, {}, { replicas: 1, template: { pod: { tolerations: [TOLERATION] } } }],
  ['would lose what it inherits', { replicas: 1 }, TEMPLATE, undefined],
])('a Kafka node pool that %s', async (_what, ofPool, kafka, after) => {
  const broker = pod('app-0', {
    labels: { 'strimzi.io/cluster': 'events', 'strimzi.io/pool-name': 'brokers' },
    metadata: ownedBy('StrimziPodSet', 'app', 'core.strimzi.io/v1beta2'),
  });
  const inGit = [custom(STRIMZI, 'KafkaNodePool', 'brokers', ofPool), custom(STRIMZI, 'Kafka', 'events', { kafka })];
  expect((await proposed(inGit, [TAINTED, broker])).edited?.spec).toEqual(after);
});
