import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { statusOf } from '../../sandbox/gitops/controller.js';
import { renderingOf } from '../../sandbox/gitops/rendering.js';
import { dumpObjects } from '../../src/gitops/deployers/dump-objects.js';
import { prove } from '../../src/gitops/prove.js';
import { chartStore } from '../../src/gitops/render/charts.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { toolsIn, treeOf } from '../support/renders.js';
import { describeWithServers } from '../support/servers.js';

const URL = 'https://git.example.com/acme/deploy.git';
const GIT = { kind: 'GitRepository', name: 'deploy' };
const API_VERSIONS: Record<string, string> = {
  Kustomization: 'kustomize.toolkit.fluxcd.io/v1',
  HelmRelease: 'helm.toolkit.fluxcd.io/v2',
};
const object = (kind: string, name: string, fields: object): any => ({
  apiVersion: API_VERSIONS[kind] ?? 'v1',
  kind,
  metadata: { name, namespace: 'shop' },
  ...fields,
});
const folder = (name: string, spec: object = {}) =>
  object('Kustomization', name, { spec: { path: name, sourceRef: GIT, ...spec } });
const release = (spec: object, chart: object = {}, name = 'api') =>
  object('HelmRelease', name, { spec: { chart: { spec: { chart: 'chart', sourceRef: GIT, ...chart } }, ...spec } });
const workload = (nodeSelector: unknown, site = 'none', metadata: object = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'api', namespace: 'shop', ...metadata },
  spec: { template: { spec: { nodeSelector, containers: [{ name: 'main', args: [site] }] } } },
});

const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
  'chart/values.yaml': 'site: none\nglobal: { nodeSelector: {} }\nnodeSelector: {}\n',
  'chart/templates/app.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: { name: api }
spec:
  template:
    metadata: { labels: { chart: '{{ .Chart.Version | replace "+" "_" }}', release: '{{ .Release.Name }}' } }
    spec:
      nodeSelector: {{ toJson .Values.nodeSelector }}
      containers: [{ name: main, args: ['{{ .Values.site }}'] }]
`,
};
const SDD = { disk: 'sdd' };
const values = { nodeSelector: SDD };
const SECRET = object('Secret', 'facts', {
  data: { ZONE: btoa('example.com'), DISK: btoa('sdd'), 'values.yaml': btoa('site: hidden') },
});
const FROM_SECRET = { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'facts' }] } };
const FROM_MAP = { kind: 'ConfigMap', name: 'values' };
const GENERATED = {
  'apps/release.yaml': release({ valuesFrom: [FROM_MAP] }),
  'apps/values.yaml': { site: 'a.${ZONE}', ...values },
  'apps/names.yaml': {
    nameReference: [{ kind: 'ConfigMap', fieldSpecs: [{ path: 'spec/valuesFrom/name', kind: 'HelmRelease' }] }],
  },
  'apps/kustomization.yaml': {
    resources: ['release.yaml'],
    configurations: ['names.yaml'],
    configMapGenerator: [{ name: 'values', namespace: 'shop', files: ['values.yaml'] }],
  },
};
const VALUES_MAP = object('ConfigMap', 'values', { data: { 'values.yaml': stringify(values) } });
const oci = (tag: string, branch: string) =>
  object('OCIRepository', 'bundle', {
    spec: { url: 'oci://registry.example.com/acme/api', ref: { tag } },
    status: {
      artifact: {
        metadata: {
          'org.opencontainers.image.source': URL,
          'org.opencontainers.image.revision': `${branch}@sha1:${'a'.repeat(40)}`,
        },
      },
    },
  });
const OF_OCI = folder('apps', { sourceRef: { kind: 'OCIRepository', name: 'bundle' } });
const generated = (name: string, path: string, ...copies: [string, string][]) => [
  object('ArtifactGenerator', name, {
    spec: {
      sources: [{ alias: 'git', ...GIT }],
      artifacts: [{ name, copy: copies.map(([from, to]) => ({ from: `@git/${from}`, to: `@artifact/${to}` })) }],
    },
  }),
  object('ExternalArtifact', name, { spec: { sourceRef: { kind: 'ArtifactGenerator', name } } }),
  folder(name, { path, sourceRef: { kind: 'ExternalArtifact', name } }),
];
const PLAIN = { 'apps/api.yaml': workload(SDD) };

describeWithServers('proofs under Flux', (servers) => {
  /** Deploys the files as Flux would, and gives the edited file with its new lines, or the refusal. */
  async function outcomeOf(texts: Record<string, object | string>, given: object[]) {
    const entries = Object.entries({ ...CHART, ...texts });
    const files = Object.fromEntries(
      entries.map(([path, one]) => [path, typeof one === 'string' ? one : stringify(one)]),
    );
    const git = object('GitRepository', 'deploy', { spec: { url: URL, ref: { branch: 'main' } } });
    const objects: any[] = structuredClone([git, SECRET, ...given]);
    const origins = {
      snapshotOf: async () => ({ commit: 'abcdef0123456789', files }),
      sourceOf: async (kind: string, _namespace: string, name: string) =>
        objects.find((one) => one.kind === kind && one.metadata.name === name),
    };
    for (const one of objects)
      if (one.kind in API_VERSIONS) {
        const rendering = await renderingOf(one, servers, origins);
        one.status = statusOf(one, rendering, rendering);
        objects.push(...rendering.objects);
      }
    const before = objects.findLast(({ kind }) => kind === 'Deployment').spec.template.spec.nodeSelector;
    const change = {
      target: { kind: 'Deployment', namespace: 'shop', name: 'api' },
      edits: [{ path: ['spec', 'template', 'spec', 'nodeSelector'], before, after: { ...before, disk: 'ssd' } }],
    };
    return prove(change, {
      objects: dumpObjects(objects.filter(({ kind }) => kind !== 'Secret' && kind !== 'ConfigMap')),
      treeOf: async () => ({ ...treeOf(files), branch: 'main' }),
      renderer: localRenderer(toolsIn(servers)),
      charts: chartStore([]),
    }).then(
      ({ path, before: was, after }) => {
        const added = after.split('\n').filter((line) => !was.split('\n').includes(line));
        return [path, ...added.map((line) => line.trim())].join(' ');
      },
      (error: Error) => error.message,
    );
  }

  const [APPS, IN_RELEASE, IN_MANIFEST] = [folder('apps'), 'apps/release.yaml disk: ssd', 'apps/api.yaml disk: ssd'];
  const INLINE = 'apps/release.yaml values: nodeSelector: disk: ssd';

  test.each<[string, Record<string, object | string>, object[], string]>([
    [
      "a chart's version with the commit after it",
      { 'apps/release.yaml': release({ values }, { reconcileStrategy: 'Revision' }) },
      [APPS],
      IN_RELEASE,
    ],
    [
      "valuesFiles in place of the chart's own values",
      { 'apps/release.yaml': release({ values }, { valuesFiles: ['prod.yaml'] }), 'prod.yaml': 'nodeSelector: {}' },
      [APPS],
      IN_RELEASE,
    ],
    ['a long release name', { 'apps/release.yaml': release({ values }, {}, 'a'.repeat(60)) }, [APPS], IN_RELEASE],
    [
      'a HelmChart',
      { 'apps/release.yaml': release({ values, chart: undefined, chartRef: { kind: 'HelmChart', name: 'app' } }) },
      [object('HelmChart', 'app', { spec: { chart: 'chart', sourceRef: GIT } }), APPS],
      IN_RELEASE,
    ],
    [
      'an object that is not substituted',
      {
        'apps/api.yaml': workload(SDD, 'a${HOME}', {
          labels: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' },
        }),
      },
      [folder('apps', { postBuild: { substitute: { A: 'a' } } })],
      IN_MANIFEST,
    ],
    ['no variables', { 'apps/api.yaml': workload(SDD, 'a${HOME}') }, [folder('apps', { postBuild: {} })], IN_MANIFEST],
    [
      'a variable from a Secret, and an escape',
      { 'apps/release.yaml': release({ values: { site: '$$a.${ZONE}', ...values } }) },
      [folder('apps', FROM_SECRET)],
      IN_RELEASE,
    ],
    [
      'a value that is a variable of a Kustomization in Git',
      {
        'apps/api.yaml': workload({ disk: '${DISK}' }),
        'root/apps.yaml': folder('apps', { postBuild: { substitute: { DISK: 'sdd' } } }),
      },
      [folder('root')],
      'root/apps.yaml DISK: ssd',
    ],
    [
      'a value that is a variable of a Secret',
      { 'apps/api.yaml': workload({ disk: '${DISK}' }) },
      [folder('apps', FROM_SECRET)],
      'variable DISK (apps/api.yaml)',
    ],
    [
      "a name from the parent's ConfigMap",
      {
        'apps/api.yaml': workload(SDD, 'none', { name: '${NAME}' }),
        'root/apps.yaml': folder('apps', { postBuild: { substituteFrom: [FROM_MAP] } }),
        'root/values.yaml': object('ConfigMap', 'values', { data: { NAME: 'api' } }),
      },
      [folder('root')],
      IN_MANIFEST,
    ],
    [
      "a Secret's value that the edit would copy",
      {
        'apps/release.yaml': release({ values: { defaults: { zone: '${ZONE}' } } }),
        'chart/templates/app.yaml': CHART['chart/templates/app.yaml'].replace(
          '.Values.nodeSelector',
          '(.Values.nodeSelector | default .Values.defaults)',
        ),
      },
      [folder('apps', FROM_SECRET)],
      'variable ZONE (apps/release.yaml)',
    ],
    ['a generated ConfigMap with a hash', GENERATED, [folder('apps', FROM_SECRET)], 'apps/values.yaml disk: ssd'],
    [
      'a ConfigMap that is written out',
      { 'apps/release.yaml': release({ valuesFrom: [FROM_MAP] }), 'apps/map.yaml': VALUES_MAP },
      [APPS],
      'apps/map.yaml disk: ssd',
    ],
    [
      'a ConfigMap that another release reads',
      {
        'apps/a.yaml': release({ valuesFrom: [FROM_MAP], targetNamespace: 'other' }, {}, 'other'),
        'apps/release.yaml': release({ valuesFrom: [FROM_MAP] }),
        'apps/map.yaml': VALUES_MAP,
      },
      [APPS],
      INLINE,
    ],
    [
      'a ConfigMap that a Secret outranks',
      {
        'apps/release.yaml': release({ valuesFrom: [FROM_MAP, { kind: 'Secret', name: 'facts' }] }),
        'apps/map.yaml': VALUES_MAP,
      },
      [APPS],
      INLINE,
    ],
    [
      'one value from a Secret',
      {
        'apps/release.yaml': release({
          values,
          valuesFrom: [{ kind: 'Secret', name: 'facts', valuesKey: 'ZONE', targetPath: 'site' }],
        }),
      },
      [APPS],
      IN_RELEASE,
    ],
    ['a generated artifact', PLAIN, generated('api', './', ['apps/**', '']), IN_MANIFEST],
    [
      'a generated artifact with a base',
      {
        'apps/base/api.yaml': workload(SDD),
        'apps/base/kustomization.yaml': { resources: ['api.yaml'] },
        'apps/prod/disk.yaml': workload(SDD),
        'apps/prod/kustomization.yaml': { resources: ['../base'], patches: [{ path: 'disk.yaml' }] },
      },
      generated('api', './prod', ['apps/base', ''], ['apps/prod/**', 'prod/']),
      'apps/prod/disk.yaml disk: ssd',
    ],
    [
      'a folder that two artifacts copy',
      PLAIN,
      [...generated('staging', './', ['apps/**', '']), ...generated('prod', './', ['apps/**', ''])],
      'shared-file apps/api.yaml',
    ],
    [
      'an artifact whose Kustomization is declared in the repository too',
      { ...PLAIN, 'cluster/api.yaml': generated('api', './', ['apps/**', ''])[2] },
      generated('api', './', ['apps/**', '']),
      IN_MANIFEST,
    ],
    [
      'a file that a later copy overwrites',
      { ...PLAIN, 'prod/own.yaml': workload(SDD) },
      generated('api', './', ['apps/**', ''], ['prod/own.yaml', 'api.yaml']),
      'plugin ArtifactGenerator/api',
    ],
    ['an OCI artifact of a branch', PLAIN, [oci('latest', 'main'), OF_OCI], IN_MANIFEST],
    ['an OCI artifact of one build', PLAIN, [oci('main-1a2b3c4', 'main'), OF_OCI], 'pinned main-1a2b3c4'],
    ['an OCI artifact of a release', PLAIN, [oci('stable', 'v1.2.0'), OF_OCI], 'pinned v1.2.0'],
  ])('%s', async (_name, files, objects, expected) => {
    expect(await outcomeOf(files, objects)).toBe(expected);
  });
});
