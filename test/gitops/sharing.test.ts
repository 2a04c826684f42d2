import { expect, test } from '@jest/globals';
import { dumpObjects } from '../../src/gitops/deployers/dump-objects.js';
import { otherUserFinder } from '../../src/gitops/sharing/sharing.js';
import { treeOf, type Texts } from '../support/renders.js';

const repoURL = 'https://git.example.com/acme/deploy.git';
const FILE = 'apps/prod/api.yaml';
const ROOT = 'kustomization.yaml';

const flux = (name: string, path?: string, more: object = {}) => ({
  kind: 'Kustomization',
  metadata: { name, namespace: 'flux-system' },
  spec: { path, sourceRef: { kind: 'GitRepository', name: 'deploy' }, ...more },
});
const source = (name: string, url: string) => ({
  kind: 'GitRepository',
  metadata: { name, namespace: 'flux-system' },
  spec: { url, ref: { branch: 'main' } },
});
const argo = (name: string, path: string, more: object = {}, namespace = 'argocd') => ({
  kind: 'Application',
  metadata: { name, namespace },
  spec: { source: { repoURL, path, ...more } },
});
const set = (generator: object, name: string, path: string, more: object = {}) => ({
  'sets/api.yaml': { kind: 'ApplicationSet', spec: { generators: [generator], template: argo(name, path, more) } },
});
const [FLUX, ARGO] = [flux('api', './apps/prod'), argo('api-prod', 'apps/prod')];

/** Two clusters, of which the first is the live one, that both load one declaration. */
const twoClusters = (path: string, east: object = {}, eastOverlay: object = {}, west: object = {}) => ({
  'deployers/api.yaml': flux('api', path),
  'roots/west.yaml': flux('root', 'clusters/west', west),
  'roots/east.yaml': flux('root', 'clusters/east', east),
  [`clusters/west/${ROOT}`]: { resources: ['../../deployers/api.yaml'] },
  [`clusters/east/${ROOT}`]: { resources: ['../../deployers/api.yaml'], ...eastOverlay },
});
const movedTo = (value: string) => ({
  patches: [
    { target: { kind: 'Kustomization', name: 'api' }, patch: `[{op: add, path: /spec/path, value: ${value}}]` },
  ],
});
const env = (ENV: string) => ({ postBuild: { substitute: { ENV } } });
const folders = { git: { repoURL, directories: [{ path: 'apps/*' }] } };
const configs = { git: { repoURL, files: [{ path: 'fleet/**/config.json' }] } };
const list = (...elements: object[]) => ({ list: { elements } });

const patchedSet = (templatePatch: string) => ({
  'sets/api.yaml': {
    kind: 'ApplicationSet',
    spec: { generators: [list({ env: 'prod' })], template: argo('trial', 'other'), templatePatch },
  },
});
const appsChart = (name: string, path: string, values: object, trial?: object) => ({
  'root/Chart.yaml': { name: 'root' },
  'root/values.yaml': values,
  ...(trial && { 'root/values-trial.yaml': trial }),
  'root/templates/apps.yaml': `{{- range .Values.apps }}
---
kind: Application
metadata:
  name: ${name}
spec:
  source:
    repoURL: {{ $.Values.repo }}
    path: ${path}
{{- end }}`,
});

type Case = [name: string, live: object[], files: Texts, links?: Record<string, string>];

const release = (kind: string) => ({
  kind: 'HelmRelease',
  metadata: { name: 'trial', namespace: 'flux-system' },
  spec: { chart: { spec: { sourceRef: { kind, name: 'deploy' }, valuesFiles: [`./${FILE}`] } } },
});

const OWN: Case[] = [
  [
    'links that nobody loads, or that loop',
    [ARGO, argo('x', 'a')],
    {},
    { 'ci/api.yaml': `../${FILE}`, a: 'b', b: 'a' },
  ],
  ['a values file inside a published chart', [FLUX], { 'trial.yaml': release('HelmRepository') }],
  [
    'a chart makes only this Application',
    [ARGO],
    appsChart('api-{{ . }}', 'apps/{{ . }}', { apps: ['prod', 'staging'] }),
  ],
  [
    'a chart has a folder for each environment',
    [ARGO],
    appsChart('{{ . }}', 'apps/{{ $.Values.env }}', { env: 'prod' }, { env: 'staging' }),
  ],
  ["a set's patch names another folder", [ARGO], patchedSet('spec: {source: {path: apps/staging}}')],
  [
    'a values file in a folder of manifests',
    [
      argo('api', 'chart', { helm: { valueFiles: [`/${FILE}`] } }),
      argo('root', 'apps', { directory: { recurse: true } }),
    ],
    { [`apps/prod/${ROOT}`]: {} },
  ],
  [
    'a Flux parent above it takes only what a kustomization between them lists',
    [FLUX, flux('all', './')],
    { [`apps/${ROOT}`]: { resources: ['sync.yaml'] }, 'apps/sync.yaml': FLUX },
  ],
  [
    'a patch with a source and no path',
    [FLUX],
    { 'defaults.yaml': flux('any'), [`cluster/${ROOT}`]: { patches: [{ path: '../defaults.yaml' }] } },
  ],
  [
    'a declared Kustomization of another repository',
    [FLUX],
    {
      'tenant/source.yaml': source('tenant', 'https://git.example.com/acme/tenant'),
      'tenant/sync.yaml': flux('tenant', './apps', { sourceRef: { kind: 'GitRepository', name: 'tenant' } }),
    },
  ],
  ['the top of an artifact', [FLUX, flux('other', './', { sourceRef: { kind: 'OCIRepository', name: 'x' } })], {}],
  [
    'a recursive Application that does not include it',
    [ARGO, argo('root', 'apps', { directory: { recurse: true, include: '*/app.yaml' } })],
    {},
  ],
  ['an Application of another branch', [ARGO, argo('next', 'apps/prod', { targetRevision: 'next' })], {}],
  ['the other cluster patches the path', [FLUX], twoClusters('apps/prod', {}, movedTo('apps/staging'))],
  ["the other cluster's parent patches the path", [FLUX], twoClusters('apps/prod', movedTo('apps/staging'))],
  ['the other cluster substitutes another path', [FLUX], twoClusters('apps/${ENV}', env('staging'), {}, env('prod'))],
  ['a set of folders', [ARGO], set(folders, 'api-{{ .path.basename }}', '{{ .path.path }}')],
  ['a set of a list', [ARGO], set(list({ env: 'prod' }, { env: 'staging' }), 'api-{{env}}', 'apps/{{env}}')],
  ['a set with a folder for each cluster', [ARGO], set({ clusters: {} }, 'api-{{name}}', 'apps/{{name}}')],
  [
    'a set of previews',
    [ARGO],
    set({ pullRequest: {} }, 'pr-{{number}}', 'apps/prod', { targetRevision: '{{head_sha}}' }),
  ],
  [
    'a set of files',
    [ARGO],
    {
      ...set(configs, 'api-{{path[1]}}', 'apps/{{app.env}}'),
      'fleet/prod/config.json': { app: { env: 'prod' } },
      'fleet/trial/config.json': { app: { env: 'staging' } },
    },
  ],
];

const SHARED: Case[] = [
  ['a link to its folder', [ARGO, argo('trial', 'envs/trial')], {}, { 'envs/trial': '../apps/prod/' }],
  ['a link in a folder of manifests', [ARGO, argo('trial', 'trial')], {}, { 'trial/api.yaml': `../${FILE}` }],
  [
    'a chain of links',
    [FLUX],
    { [`trial/${ROOT}`]: { resources: ['a/prod/api.yaml'] } },
    { 'trial/a': '../b', b: 'apps' },
  ],
  ["a release's values file", [FLUX], { 'trial.yaml': release('GitRepository') }],
  ['a chart makes another Application', [ARGO], appsChart('{{ . }}-trial', '{{ . }}', { apps: ['apps/prod'] })],
  [
    'two entries of a chart name it',
    [ARGO],
    appsChart('{{ .name }}', '{{ .path | quote }}', { apps: [{ path: 'apps/prod' }, { path: 'apps/prod' }] }),
  ],
  [
    'two values files of a chart name it',
    [ARGO],
    appsChart('{{ . }}', 'apps/{{ . }}', { apps: ['prod'] }, { env: 'trial' }),
  ],
  ['a chart gives it to each entry', [ARGO], appsChart('api-{{ . }}', 'apps/prod', { apps: ['prod', 'trial'] })],
  ["a set's patch", [ARGO], patchedSet('spec:\n  source:\n    path: apps/{{ .env }}')],
  [
    "one branch of a set's patch",
    [ARGO],
    patchedSet('spec:\n  source:\n{{ if .a }}\n    path: apps/prod\n{{ else }}\n    path: b\n{{ end }}'),
  ],
  [
    "a generator's own template",
    [ARGO],
    set({ list: { elements: [{}], template: argo('', 'apps/prod') } }, 'trial', 'other'),
  ],
  ['an Application in JSON', [ARGO], { 'trial.json': argo('trial', 'apps/prod') }],
  [
    "the host's name for SSH",
    [ARGO, argo('trial', 'apps/prod', { repoURL: 'ssh://git@ssh.git.example.com:443/acme/deploy.git' })],
    {},
  ],
  ["a set's default", [ARGO], set(list({ env: 'trial' }), 'api-{{ .env }}', '{{ .path | default "apps/prod" }}')],
  ['a Flux parent above it with no kustomization between them', [FLUX, flux('all', './apps')], {}],
  ['two clusters declare it under one name', [FLUX], { 'west/api.yaml': FLUX, 'east/api.yaml': FLUX }],
  ['two clusters load its one declaration', [FLUX, flux('root', 'clusters/west')], twoClusters('apps/prod')],
  [
    'another cluster is patched to it',
    [FLUX],
    twoClusters('apps/none', {}, movedTo('apps/prod'), movedTo('apps/prod')),
  ],
  ['two clusters substitute the same path', [FLUX], twoClusters('apps/${ENV}', env('prod'), {}, env('prod'))],
  [
    'a namesake builds on it',
    [FLUX],
    { 'east.yaml': flux('api', 'east'), [`east/${ROOT}`]: { resources: ['../apps/prod'] } },
  ],
  ["a generator's file", [FLUX], { [`other/${ROOT}`]: { configMapGenerator: [{ files: [`values=../${FILE}`] }] } }],
  ["a deployer's component", [FLUX, flux('other', 'apps/staging', { components: ['../prod'] })], {}],
  ['an Application of the same name in another namespace', [ARGO, argo('api-prod', 'apps/prod', {}, 'staging')], {}],
  [
    'a declared one of the same name in another namespace',
    [ARGO],
    { 'a.yaml': argo('api-prod', 'apps/prod', {}, 'staging') },
  ],
  [
    'a hydrated Application',
    [ARGO, { ...argo('wet', ''), spec: { sourceHydrator: { drySource: { repoURL, path: 'apps/prod' } } } }],
    {},
  ],
  ['a set for every cluster', [ARGO], set({ clusters: {} }, 'api-{{name}}', 'apps/prod')],
  ["a set by a cluster's label", [ARGO], set({ clusters: {} }, 'api-{{name}}', 'apps/{{metadata.labels.env}}')],
  [
    'a set of a list',
    [ARGO],
    set(list({ n: 'prod', env: 'prod' }, { n: 'eu', env: 'prod' }), 'api-{{n}}', 'apps/{{env}}'),
  ],
  [
    'a set of folders in every cluster',
    [ARGO],
    set({ matrix: { generators: [folders, { clusters: {} }] } }, '{{name}}-{{path.basename}}', '{{path}}'),
  ],
  [
    'a set that merges another environment into it',
    [ARGO],
    set(
      {
        merge: {
          mergeKeys: ['n'],
          generators: [list({ n: 'prod', env: 'prod' }, { n: 'eu', env: 'eu' }), list({ n: 'eu', env: 'prod' })],
        },
      },
      'api-{{n}}',
      'apps/{{env}}',
    ),
  ],
  [
    'a set of files',
    [ARGO],
    {
      ...set(configs, 'api-{{ index .path.segments 1 }}', 'apps/{{ .app.env }}'),
      'fleet/prod/config.json': { app: { env: 'prod' } },
      'fleet/eu/config.json': { app: { env: 'prod' } },
    },
  ],
  [
    'a set that deploys its declaration to every cluster',
    [ARGO],
    { ...set({ clusters: {} }, 'root-{{name}}', 'deployers'), 'deployers/api.yaml': ARGO },
  ],
];

async function isShared(live: object[], files: Texts, links = {}) {
  const own = { [FILE]: 'kind: Deployment', [`apps/prod/${ROOT}`]: { resources: ['api.yaml'] } };
  const readLinks = async () => new Map<string, string>(Object.entries(links));
  const tree = { ...treeOf({ ...own, [`apps/staging/${ROOT}`]: {}, ...files }), branch: 'main', readLinks };
  const objects = dumpObjects([...live, source('deploy', repoURL)]);
  const context: any = { deployer: live[0], objects, renderer: {} };
  return Boolean((await otherUserFinder(Object.keys(own), { url: repoURL }, tree, context))(FILE));
}

test.each(OWN)('a file is not shared: %s', async (_name, ...[live, files, links]) => {
  expect(await isShared(live, files, links)).toBe(false);
});

test.each(SHARED)('a file is shared: %s', async (_name, ...[live, files, links]) => {
  expect(await isShared(live, files, links)).toBe(true);
});
