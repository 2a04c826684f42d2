import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { statusOf } from '../../sandbox/gitops/controller.js';
import { renderingOf } from '../../sandbox/gitops/rendering.js';
import { markedManager } from '../../src/cluster/prune/manager.js';
import { dumpObjects } from '../../src/gitops/deployers/dump-objects.js';
import { prove } from '../../src/gitops/prove.js';
import { chartStore } from '../../src/gitops/render/charts.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { filesOf, outcome, toolsIn, treeOf } from '../support/renders.js';
import { describeWithServers } from '../support/servers.js';

const repoURL = 'https://git.example.com/acme/deploy.git';
const COMMIT = '0123456789'.repeat(4);
const CHANGE = {
  target: { kind: 'Deployment', namespace: 'shop', name: 'api' },
  edits: [{ path: ['spec', 'template', 'spec', 'nodeSelector'], before: { disk: 'sdd' }, after: { disk: 'ssd' } }],
};

const workload = (selector = '{ disk: sdd }', image = 'api') => `apiVersion: apps/v1
kind: Deployment
metadata: { name: api }
spec:
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api } }
    spec:
      nodeSelector: ${selector}
      containers: [{ name: main, image: "${image}" }]
`;
const CHART = {
  'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
  'values.yaml': 'tag: "1"\nnodeSelector: {}\n',
  'templates/app.yaml': workload('{{ toJson .Values.nodeSelector }}', 'api:{{ .Values.tag }}'),
};
const under = (folder: string, files: object) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const application = (source: object, name = 'api', namespace = 'argocd'): any => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name, namespace },
  spec: { project: 'retail', destination: { namespace: 'shop' }, source: { repoURL, ...source } },
});
const SDD = 'nodeSelector:\n  disk: sdd\n';

test.each([
  ['pools:karpenter.sh/NodePool:karpenter/general', 'pools'],
  ['pools:karpenter.sh/NodePool:/general', 'pools'],
  ['pools:karpenter.sh/NodePool:karpenter/other', undefined],
])('a NodePool with the tracking id %s belongs to %s', (id, name) => {
  const metadata = { name: 'general', annotations: { 'argocd.argoproj.io/tracking-id': id } };
  expect(markedManager('NodePool', metadata)?.name).toBe(name);
});

describeWithServers('Argo CD and kustomize', (servers) => {
  let [origin, asked]: [string, string[]] = ['', []];
  const host = createServer((request, response) => {
    asked.push(request.url!);
    response.end(workload());
  });
  beforeAll(async () => {
    await new Promise<void>((resolve) => host.listen(0, '127.0.0.1', resolve));
    origin = `http://127.0.0.1:${(host.address() as any).port}`;
  });
  afterAll(() => void host.close());

  /** The stand-in syncs an Application, and any that it makes. */
  async function synced(files: object, first: any) {
    const objects = [first];
    for (const object of objects)
      if (object.kind === 'Application') {
        const origins: any = { snapshotOf: async () => ({ commit: COMMIT, files }) };
        const rendering = await renderingOf(object, servers, origins);
        object.status = { ...statusOf(object, rendering, rendering), controllerNamespace: 'argocd' };
        objects.push(...rendering.objects);
      }
    return objects;
  }

  const proofOf = (files: any, objects: any[], gitOps: object = {}) =>
    prove(CHANGE, {
      objects: dumpObjects(objects),
      treeOf: async () => ({ ...treeOf(files), branch: 'main' }),
      renderer: localRenderer(toolsIn(servers)),
      charts: chartStore([]),
      ...gitOps,
    });

  async function expectFixed(proving: ReturnType<typeof proofOf>, file: string, fixed = /sdd(?![^]*sdd)/) {
    const { path, before, after, shortDiff } = await proving;
    expect([path, after]).toEqual([file, before.replace(fixed, 'ssd')]);
    expect(shortDiff).toMatch(/^- +\w+: sdd\n\+ +\w+: ssd$/m);
  }

  const child = (name: string, helm: string) => `---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ${name}
  namespace: argocd
spec:
  project: {{ $.Release.Name }}
  destination: { namespace: shop }
  source:
    repoURL: ${repoURL}
    path: app
    helm:
      ${helm}
`;
  const each = (helm: string) => `{{- range .Values.apps }}\n${child('{{ .name }}', helm)}{{- end }}\n`;
  const parent = (template: string, values = '') => ({
    ...under('app', CHART),
    ...under('root', { 'Chart.yaml': CHART['Chart.yaml'], 'values.yaml': values, 'templates/apps.yaml': template }),
  });
  const IN_TEXT = child(
    'api',
    'values: |\n        tag: {{ 1 | quote }}\n{{- if true }}\n        a: b\n{{- end }}\n        nodeSelector:\n          disk: sdd',
  );
  const root = (name = 'root') => application({ path: 'root' }, name);

  test.each([
    ['text among actions', 'templates/apps.yaml', IN_TEXT, ''],
    ['a map', 'templates/apps.yaml', child('api', 'valuesObject:\n        nodeSelector: { disk: sdd }'), ''],
    [
      'an entry that is printed as text',
      'values.yaml',
      each('values: {{ toYaml .helmValues | quote }}'),
      'apps:\n  - name: api\n    helmValues:\n      tag: "2"\n      nodeSelector: { disk: sdd }\n',
    ],
    [
      'text in an entry',
      'values.yaml',
      each('values: {{ quote .text }}'),
      'apps:\n  - name: api\n    text: |\n      nodeSelector:\n        disk: sdd\n',
    ],
    ['one value', 'values.yaml', IN_TEXT.replace('sdd', '{{ .Values.kind }}'), 'kind: sdd\n'],
  ])("a child's values that its parent chart has as %s are edited in %s", async (_how, file, template, values) => {
    const files = parent(template, values);
    await expectFixed(proofOf(files, await synced(files, root())), `root/${file}`);
  });

  test("a parent's template that another Application renders is left alone, and so is a value of two children", async () => {
    const files = parent(IN_TEXT);
    const objects = [...(await synced(files, root())), root('staging')];
    expect(await outcome(proofOf(files, objects))).toBe('shared-file root/templates/apps.yaml');

    const two = parent(
      each('valuesObject: {{ toJson $.Values.all }}'),
      `apps: [{ name: web }, { name: api }]\nall: { nodeSelector: { disk: sdd } }`,
    );
    const made = (await synced(two, root())).filter(
      (one) => !one.metadata.annotations?.['argocd.argoproj.io/tracking-id'].startsWith('web:'),
    );
    expect(await outcome(proofOf(two, made))).toMatch(/^shared-key Application\/argocd\/web/);
  });

  test('a child without values gets them under the key that the template reads', async () => {
    const template = each('valuesObject: {{ toJson .helmValues }}');
    const files = { ...parent(template, 'apps:\n  - name: api\n'), 'app/values.yaml': `tag: "1"\n${SDD}` };
    const staging = application({ path: 'app' }, 'staging');
    const objects = [...(await synced(files, root())), staging];
    expect((await proofOf(files, objects)).after).toBe(
      'apps:\n  - name: api\n    helmValues:\n      nodeSelector:\n        disk: ssd\n',
    );
  });

  const plain = (image?: string) =>
    synced({ 'prod/app.yaml': workload(undefined, image) }, application({ path: 'prod' }));
  const charts = { fetch: async () => filesOf(CHART) };
  const inflated = (more: string) => `helmCharts:\n  - name: app\n    repo: https://charts.example.com\n    ${more}\n`;

  test.each([
    ['prod/values.yaml', 'valuesFile: values.yaml'],
    ['prod/more.yaml', 'valuesFile: values.yaml\n    additionalValuesFiles: [more.yaml]'],
    ['prod/kustomization.yaml', 'valuesInline:\n      nodeSelector:\n        disk: sdd'],
  ])('a chart of helmCharts is edited in %s', async (file, values) => {
    const kustomization = `images: [{ name: api, newTag: "7" }]\n${inflated(values)}`;
    const files = under('prod', { 'kustomization.yaml': kustomization, 'values.yaml': SDD, 'more.yaml': SDD });
    await expectFixed(proofOf(files, await plain('api:7'), { charts }), file);
  });

  test("a base's helmCharts gets a patch in the overlay, and an unlisted one is not fetched", async () => {
    const files = {
      ...under('base', { 'kustomization.yaml': inflated('valuesFile: values.yaml'), 'values.yaml': SDD }),
      'prod/kustomization.yaml': 'resources: [../base]\n',
    };
    const objects = await plain('api:1');
    expect((await proofOf(files, objects, { charts })).path).toBe('prod/kustomization.yaml');
    expect(await outcome(proofOf(files, objects))).toBe('chart-host-not-listed charts.example.com');
  });

  const remote = (address: string) => ({ 'prod/kustomization.yaml': `resources:\n  - ${address}\n` });

  test('a remote file is fetched once, and only if it is pinned and listed', async () => {
    const [objects, listed] = [await plain(), { charts: chartStore([{ url: `${origin}/app` }]) }];
    const proving = (path: string) => proofOf(remote(origin + path), objects, listed);
    expect(await outcome(proving('/app/main/all.yaml'))).toMatch(/^remote-input/);
    expect(await outcome(proving('/other/v1.2.0/all.yaml'))).toMatch(/^chart-host-not-listed/);
    const { resources, patches } = parse((await proving('/app/v1.2.0/all.yaml')).after);
    expect([resources, patches.length]).toEqual([[`${origin}/app/v1.2.0/all.yaml`], 1]);
    expect(asked).toEqual(['/app/v1.2.0/all.yaml']);
  });

  const BASE = { 'config/default/kustomization.yaml': 'resources: [../app.yaml]', 'config/app.yaml': workload() };

  test.each([
    'https://git.example.com/acme/base/config/default?ref=v1.2.0',
    'git@git.example.com:acme/base.git//config/default?ref=v1.2.0&timeout=90',
  ])('the folder %s comes from its archive', async (address) => {
    const download = async (url: string) => {
      expect(url).toBe('https://git.example.com/acme/base/archive/v1.2.0.tar.gz');
      return filesOf(BASE);
    };
    const proof = await proofOf(remote(address), await plain(), { charts: { download } });
    expect([proof.path, proof.after]).toEqual(['prod/kustomization.yaml', expect.stringContaining('ssd')]);
  });

  test.each([
    [undefined, 'passed'],
    ['stable', 'remote-input git.example.com'],
  ])('a base on a listed forge, with the branch %s, is %s', async (branch, expected) => {
    const files = remote('https://git.example.com/acme/base//config/default?ref=stable');
    const trees = async ({ url }: any) =>
      url === repoURL ? { ...treeOf(files), branch: 'main' } : { ...treeOf(BASE), commit: 'b2', branch };
    expect(await outcome(proofOf(files, await plain(), { treeOf: trees }))).toBe(expected);
  });

  const OVERLAY = {
    'prod/app.yaml': workload(),
    'prod/kustomization.yaml':
      'resources: [app.yaml]\nimages: [{ name: api, newName: reg.io/api }]\nreplicas: [{ name: api, count: 1 }]\ncommonLabels: { tier: web }\n',
  };

  test.each([
    { images: ['api=reg.io/api:2'], replicas: [{ name: 'api', count: '3' }], commonLabels: { team: 'a' } },
    {
      images: ['api=*:${ARGOCD_APP_REVISION_SHORT}'],
      commonLabels: { in: '$ARGOCD_APP_PROJECT_NAME' },
      labelWithoutSelector: true,
    },
    { images: ['api:3'], commonLabels: { team: 'a' }, labelWithoutSelector: true, labelIncludeTemplates: true },
  ])('the overrides %j are edits of the kustomization', async (kustomize) => {
    await expectFixed(
      proofOf(OVERLAY, await synced(OVERLAY, application({ path: 'prod', kustomize }))),
      'prod/app.yaml',
    );
  });

  test("Flux's images replace those of their name too, over a remote base", async () => {
    const [, live] = await plain('reg.io/api:2');
    const metadata = { name: 'api', namespace: 'flux' };
    const labels = { 'kustomize.toolkit.fluxcd.io/name': 'api', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' };
    const images = [{ name: 'api', newName: 'reg.io/api', newTag: '2' }];
    const objects = [
      { ...live, metadata: { name: 'api', namespace: 'shop', labels } },
      { apiVersion: 'source.toolkit.fluxcd.io/v1', kind: 'GitRepository', metadata, spec: { url: repoURL } },
      {
        apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
        kind: 'Kustomization',
        metadata,
        spec: { sourceRef: { kind: 'GitRepository', name: 'api' }, path: 'prod', targetNamespace: 'shop', images },
      },
    ];
    const files = remote(`${origin}/v2.0.0/all.yaml\nimages: [{ name: api, newName: reg.io/api }]`);
    const proof = await proofOf(files, objects, { charts: chartStore([{ url: origin }]) });
    expect([proof.path, proof.after]).toEqual(['prod/kustomization.yaml', expect.stringContaining('ssd')]);
  });

  test('variables have the deployed revision, and the qualified name, as the file of overrides does', async () => {
    const helm = {
      valueFiles: ['$ARGOCD_APP_NAME-${ARGOCD_APP_REVISION_SHORT}.yaml'],
      parameters: [{ name: 'tag', value: 'r$ARGOCD_APP_REVISION_SHORT_8' }],
    };
    const files = under('app', { ...CHART, 'team_api-0123456.yaml': SDD });
    const objects = await synced(files, application({ path: 'app', helm }, 'api', 'team'));
    await expectFixed(proofOf(files, objects), 'app/team_api-0123456.yaml');
    objects[0].spec.source.helm = undefined;
    const overridden = { ...files, 'app/.argocd-source-team_api.yaml': JSON.stringify({ helm }) };
    await expectFixed(proofOf(overridden, objects), 'app/team_api-0123456.yaml');
  });

  test('a chart may be a whole OCI address, and the hydrator has a dry source', async () => {
    const objects = await plain('api:1');
    const [{ spec, status }] = objects;
    spec.sourceHydrator = { drySource: spec.source };
    spec.source = undefined;
    await expectFixed(proofOf({ 'prod/app.yaml': workload(undefined, 'api:1') }, objects), 'prod/app.yaml');

    const helm = { valueFiles: ['$own/api.yaml'] };
    const chart = { repoURL: 'oci://reg.example.com/charts/app', path: '.', targetRevision: '1.0.0', helm };
    Object.assign(spec, { sourceHydrator: undefined, sources: [chart, { repoURL, ref: 'own' }] });
    objects[0].status = { resources: status.resources, sync: { revisions: [`sha256:${'a'.repeat(64)}`, COMMIT] } };
    const fetch = async (wanted: object) => {
      expect(wanted).toEqual({ url: 'oci://reg.example.com/charts', name: 'app', version: '1.0.0' });
      return filesOf(CHART);
    };
    await expectFixed(proofOf({ 'api.yaml': SDD }, objects, { charts: { fetch } }), 'api.yaml');
  });
});
