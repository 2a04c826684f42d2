import { expect, test } from '@jest/globals';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { dumpObjects } from '../../src/gitops/deployers/dump-objects.js';
import { prove } from '../../src/gitops/prove.js';
import { chartStore } from '../../src/gitops/render/charts.js';
import { firstNotIgnored } from '../../src/gitops/render/helm-ignore.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { chart, configMap, helmJob, toolsIn, treeOf } from '../support/renders.js';
import { describeWithServers } from '../support/servers.js';

const POD = ['spec', 'template', 'spec'];
const TOLERATIONS = [{ key: 'dedicated', operator: 'Exists' }];
const TOLERATE = { path: [...POD, 'tolerations'], before: null, after: TOLERATIONS };
const SELECT = { path: [...POD, 'nodeSelector'], before: { pool: 'old' }, after: { pool: 'new' } };
const LOWER = {
  path: [...POD, 'containers', 'main', 'resources', 'requests'],
  before: { memory: '8Gi' },
  after: { memory: '6Gi' },
};

const from = (field: string, key = `.Values.${field}`) => `${field}: {{ toJson ${key} }},`;
const workload = (kind: string, name: string, pod: string, container = '', metadata = '') =>
  `apiVersion: apps/v1\nkind: ${kind}\nmetadata: { name: ${name} }\nspec:\n  template:\n    metadata: { ${metadata} }\n` +
  `    spec: { ${pod} containers: [{ ${container} name: main }] }\n`;
const api = (pod: string, container = '', metadata = '') => ({
  'templates/api.yaml': workload('Deployment', 'api', pod, container, metadata),
});

describeWithServers("a chart's keys", (servers) => {
  /** `values` are the release's files, the weakest first. Returns the edited one, or the refusal. */
  async function edited(edit: any, templates: object, values: object, { links = [], parameters = [] }: any = {}) {
    const renderer = localRenderer(toolsIn(servers));
    const given = Object.entries(values).map(([path, value]) => [path, stringify(value)]);
    const files = { ...chart('app'), ...templates, ...Object.fromEntries(given) };
    const output = await renderer.render(helmJob(files, { values: given.map(([, text]) => text), parameters }));
    const live = parseAllDocuments(output)
      .map((document) => document.toJS())
      .find(({ metadata }) => metadata.name === 'api');
    const annotations = { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:default/api' };
    live.metadata = { name: 'api', namespace: 'default', annotations };
    const helm = { valueFiles: Object.keys(values), parameters };
    const application = {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: 'shop', namespace: 'argocd' },
      spec: {
        destination: { server: 'https://kubernetes.default.svc', namespace: 'default' },
        source: { repoURL: 'https://git.example.com/acme/deploy.git', path: '.', targetRevision: 'main', helm },
      },
    };
    const gitOps = {
      objects: dumpObjects([application, live]),
      treeOf: async () => ({ ...treeOf(files, links), branch: 'main' }),
      renderer,
      charts: chartStore([]),
    };
    return prove({ target: { kind: 'Deployment', namespace: 'default', name: 'api' }, edits: [edit] }, gitOps).then(
      ({ path, after, reaches }) => ({ [path]: parse(after), reaches }),
      (refusal) => refusal.told ?? Promise.reject(refusal),
    );
  }

  test('a scalar is found by its value, among others that equal it and before a key that nobody uses', async () => {
    const own = '{ requests: { memory: {{ .Values.java.asks }} }, limits: { memory: {{ .Values.java.most }} } }';
    const templates = api('', `resources: {{ with .Values.resources }}{{ toJson . }}{{ else }}${own}{{ end }},`);
    expect(await edited(LOWER, templates, { 'live.yaml': { java: { most: '8Gi', asks: '8192Mi' } } })).toEqual({
      'live.yaml': { java: { most: '8Gi', asks: '6Gi' } },
    });
  });

  test.each([
    ['sizes.yaml', 'sizes.yaml'],
    ['common.yaml', 'live.yaml'],
  ])('a value that is written in %s is changed in %s', async (written, path) => {
    const values = { [written]: { nodeSelector: { pool: 'old' } }, 'live.yaml': {} };
    expect(await edited(SELECT, api(from('nodeSelector')), values)).toEqual({
      [path]: { nodeSelector: { pool: 'new' } },
    });
  });

  test("a library's key is written at the top, unless the owners write the library's copy", async () => {
    const templates = {
      ...api(from('tolerations', '(mergeOverwrite (deepCopy .Values.kit) (omit .Values "kit")).pods.tolerations')),
      'charts/kit/Chart.yaml': chart('kit', '1.0.0', { type: 'library' })['Chart.yaml'],
      'charts/kit/values.yaml': 'pods: { tolerations: [] }',
    };
    const pods = { site: 'live', tolerations: TOLERATIONS };
    expect(await edited(TOLERATE, templates, { 'live.yaml': { pods: { site: 'live' } } })).toEqual({
      'live.yaml': { pods },
    });
    expect(await edited(TOLERATE, templates, { 'live.yaml': { kit: { pods: { site: 'live' } } } })).toEqual({
      'live.yaml': { kit: { pods } },
    });
  });

  test('an edit names the Job and the ConfigMap that it reaches', async () => {
    const templates = {
      ...api(from('tolerations'), '', 'annotations: { checksum: "{{ toJson .Values | sha256sum }}" }'),
      'templates/job.yaml': workload('Job', 'migrate', from('tolerations')),
      'templates/copy.yaml': configMap('copy', '{ values: {{ toJson .Values | quote }} }'),
      'templates/random.yaml': configMap('random', '{ seed: "{{ randAlpha 9 }}" }'),
    };
    expect(await edited(TOLERATE, templates, { 'live.yaml': {} })).toEqual({
      'live.yaml': { tolerations: TOLERATIONS },
      reaches: ['ConfigMap/copy', 'Job/migrate'],
    });
  });

  test("a key of the workload's own is preferred to one that reaches others", async () => {
    const templates = {
      ...api(from('nodeSelector', '(.Values.apiNodeSelector | default .Values.nodeSelector)')),
      'templates/job.yaml': workload('Job', 'migrate', from('nodeSelector')),
    };
    expect(await edited(SELECT, templates, { 'live.yaml': { nodeSelector: { pool: 'old' } } })).toEqual({
      'live.yaml': { nodeSelector: { pool: 'old' }, apiNodeSelector: { pool: 'new' } },
    });
  });

  test.each([
    ['is larger', 'Job', '', 'resources: { requests: { cpu: 64 } },'],
    ['has a disk', 'Job', 'volumes: [{ persistentVolumeClaim: { claimName: data } }],', ''],
    ['has rules of its own', 'Job', 'affinity: { nodeAffinity: { zone: a } },', ''],
    ['runs on every node', 'DaemonSet', '', ''],
  ])('a workload that %s is not moved along', async (_why, kind, pod, container) => {
    const other = workload(kind, 'other', from('nodeSelector') + pod, container);
    const templates = { ...api(from('nodeSelector')), 'templates/other.yaml': other };
    expect(await edited(SELECT, templates, { 'live.yaml': { nodeSelector: { pool: 'old' } } })).toMatchObject({
      reason: 'shared-key',
      byHand: 'live.yaml',
    });
  });

  test('no key is told from a key that is overridden', async () => {
    const other = { 'templates/job.yaml': workload('Job', 'migrate', from('tolerations')) };
    expect(await edited(TOLERATE, { ...api(''), ...other }, { 'live.yaml': {} })).toEqual({
      reason: 'no-key',
      detail: 'tolerations',
      byHand: 'app/templates/api.yaml',
    });
    const parameters = [{ name: 'nodeSelector.pool', value: 'old' }];
    expect(await edited(SELECT, api(from('nodeSelector')), { 'live.yaml': {} }, { parameters })).toEqual({
      reason: 'overridden',
      detail: 'nodeSelector',
      byHand: 'helm.parameters',
    });
  });

  test('a link that .helmignore leaves out is no obstacle', async () => {
    const templates = { ...api(from('tolerations')), '.helmignore': 'ci/\n' };
    expect(await edited(TOLERATE, templates, { 'live.yaml': {} }, { links: ['ci/live.yaml'] })).toEqual({
      'live.yaml': { tolerations: TOLERATIONS },
    });
  });
});

test.each([
  ['/ci/', 'ci/a.yaml', true],
  ['/ci/', 'templates/ci/a.yaml', false],
  ['ci', 'templates/ci/a.yaml', true],
  ['ci/', 'ci', false],
  ['# *.md\n*.md\r\n', 'docs/a.md', true],
  ['docs/*.md', 'docs/deep/a.md', false],
  ['*.md\n!a.md', 'a.md', false],
])('whether %j in .helmignore leaves out %s', (rules, path, isIgnored) => {
  expect(firstNotIgnored([`app/${path}`], 'app', rules)).toBe(isIgnored ? undefined : `app/${path}`);
});
