import { expect, test } from '@jest/globals';
import { webPageOf } from '../../src/cluster/git-links.js';
import { withoutCredentials } from '../../src/cluster/prune/gitops.js';
import { changeInGit } from '../../src/gitops/changes.js';
import { answerOf } from '../../src/report/explanation.js';
import { app, filler, HOST, running } from '../support/companies.js';
import { custom } from '../support/controllers.js';
import { node } from '../support/objects.js';
import { clusterOf, explained } from '../support/offline.js';

const repoURL = 'https://github.com/acme/deploy.git';
const tracked = { annotations: { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:default/app' } };
const flux = (controller: string) => ({
  labels: { [`${controller}.toolkit.fluxcd.io/name`]: 'shop', [`${controller}.toolkit.fluxcd.io/namespace`]: 'flux' },
});
const application = (spec: object, namespace = 'argocd') =>
  custom(
    'argoproj.io/v1alpha1',
    'Application',
    { name: 'shop', namespace },
    { spec: { destination: { server: 'https://kubernetes.default.svc', namespace: 'default' }, ...spec } },
  );
const ofFlux = (group: string, kind: string, spec: object, metadata = {}) =>
  custom(`${group}.toolkit.fluxcd.io/v1`, kind, { name: 'shop', namespace: 'flux', ...metadata }, { spec });
const kustomization = [
  ofFlux('kustomize', 'Kustomization', {
    path: './clusters/prod/',
    sourceRef: { kind: 'GitRepository', name: 'shop' },
  }),
  ofFlux('source', 'GitRepository', { url: 'ssh://git@gitlab.com/acme/fleet', ref: { branch: 'live' } }),
];
const answerWith = (objects: object[], marks: object = tracked) =>
  explained([node('a', { taints: ['x'] }), ...app({}, marks), ...objects]);

test.each([
  [
    [application({ source: { repoURL, path: 'apps/shop', targetRevision: 'main' } })],
    tracked,
    'Its source is apps/shop in github.com/acme/deploy (branch main).\n    https://github.com/acme/deploy/tree/main/apps/shop',
  ],
  [
    [application({ source: { repoURL, path: '.', targetRevision: 1.2 } })],
    tracked,
    'Its source is the top folder in github.com/acme/deploy (at 1.2).',
  ],
  [
    [application({ source: { repoURL, path: 'chart', helm: { valueFiles: ['a.yaml', '../env/b.yaml'] } } })],
    tracked,
    'Its values are in chart/a.yaml, env/b.yaml in github.com/acme/deploy (default branch).',
  ],
  [
    [
      application({
        sources: [
          { repoURL: 'https://charts.example.com', chart: 'app', helm: { valueFiles: ['own.yaml', '$v/prod.yaml'] } },
          { repoURL, targetRevision: 'main', ref: 'v' },
        ],
      }),
    ],
    tracked,
    'Its values are in prod.yaml in github.com/acme/deploy (branch main).',
  ],
  [
    [application({ source: { repoURL: 'https://charts.example.com', chart: 'app' } })],
    tracked,
    'It comes from the chart app in charts.example.com,',
  ],
  [kustomization, flux('kustomize'), 'https://gitlab.com/acme/fleet/-/tree/live/clusters/prod'],
  [
    [...kustomization, ofFlux('helm', 'HelmRelease', { targetNamespace: 'default' }, flux('kustomize'))],
    flux('helm'),
    'The HelmRelease is deployed from clusters/prod in gitlab.com/acme/fleet (branch live).',
  ],
])('the answer says where the source is: %#', (objects, marks, sentence) => {
  const { text, chinese } = answerWith(objects, marks);
  expect(text).toContain(sentence);
  expect(chinese).toMatch(/位于|部署自|来自/);
});

test("another destination's Application of the same name is not taken", () => {
  const other = application({ source: { repoURL, path: 'staging' }, destination: { name: 'staging' } }, 'other');
  const { text } = answerWith([other, application({ source: { repoURL, path: 'prod' } })]);
  expect([text.includes('source is prod'), text.includes('staging')]).toEqual([true, false]);
});

test('a limited channel learns nothing of an Application that a workload only claims', () => {
  const isTold = (namespace: string) => {
    const answer = answerWith([application({ source: { repoURL, path: 'x' }, destination: { namespace } })]);
    return JSON.stringify(answerOf(answer, { language: 'en', sees: (one) => one === 'default' })).includes('acme');
  };
  expect([isTold('default'), isTold('payments')]).toEqual([true, false]);
});

const source = { repoURL, path: 'x' };
const listing = (destination: object, ...resources: object[]) => ({
  ...application({ source, destination }),
  status: { resources },
});
const APP = { kind: 'Deployment', namespace: 'default', name: 'app' };
const OTHER = { ...APP, namespace: 'payments' };
const withInventory = (...ids: string[]) => [
  { ...kustomization[0], status: { inventory: { entries: ids.map((id) => ({ id })) } } },
  kustomization[1],
];

test.each([
  ['it is listed', [listing({ namespace: 'default' }, APP, OTHER)], tracked, true, true],
  ['it is all that is listed', [listing({ namespace: 'argocd' }, APP)], tracked, true, true],
  ["it is in another team's Application", [listing({ namespace: 'payments' }, APP, OTHER)], tracked, true, false],
  ['its namesake is listed', [listing({ namespace: 'payments' }, OTHER)], tracked, false, false],
  ['it is to be pruned', [listing({ namespace: 'default' }, { ...APP, requiresPruning: true })], tracked, false, false],
  ['it is listed in another cluster', [listing({ name: 'staging', namespace: 'default' }, APP)], tracked, false, false],
  ['Flux lists it', withInventory('default_app_apps_Deployment', 'a_b__Service'), flux('kustomize'), true, true],
  ['Flux lists its namesake', withInventory('payments_app_apps_Deployment'), flux('kustomize'), false, false],
  [
    'the release is in another namespace',
    [...kustomization, ofFlux('helm', 'HelmRelease', { targetNamespace: 'payments' }, flux('kustomize'))],
    flux('helm'),
    false,
    false,
  ],
])("who is told a workload's source if %s", (_why, objects, marks, isToldToAll, isToldToTeam) => {
  const answer = answerWith(objects, marks);
  const isTold = (sees?: (namespace: string) => boolean) =>
    JSON.stringify(answerOf(answer, { language: 'en', sees })).includes('acme');
  expect([isTold(), isTold((one) => one === 'default')]).toEqual([isToldToAll, isToldToTeam]);
});

test('a false mark is called false', () =>
  expect(answerWith([listing({}, OTHER)]).text).toContain('the Application shop, but that does not deploy it'));

test.each([
  ['https://bot:s3cret@git.example.com/a/b.git', 'https://git.example.com/a/b.git'],
  ['https://s3cret@git.example.com/a/b', 'https://git.example.com/a/b'],
  ['https://bot:s3/c#r?e@t@git.example.com/a/b', 'https://git.example.com/a/b'],
  ['https://git.example.com/a/b?token=x@s3cret', 'https://git.example.com/a/b'],
  ['git@git.example.com:a/b.git', 'git.example.com:a/b.git'],
])('%s loses its login', (url, plain) => expect(withoutCredentials(url)).toBe(plain));

test('the cache keeps no login and no values', () => {
  const helm = { values: 's3cret', parameters: [{ value: 's3cret' }], valueFiles: ['https://s3cret@x/v.yaml'] };
  const { applications } = clusterOf([application({ source: { repoURL: 'https://s3cret@x/a', helm } })]);
  expect(JSON.stringify([...applications])).toMatch(/^(?!.*s3cret).*https:\/\/x\/a/);
});

test.each([
  ['github.com:acme/deploy.git', 'main', 'a', 'https://github.com/acme/deploy/tree/main/a'],
  [repoURL, 'main', 'a|<!here', 'https://github.com/acme/deploy'],
  [repoURL, 'main', 'a|b`', 'https://github.com/acme/deploy/tree/main/a%7Cb%60'],
  [repoURL, 'main', '../../../other', 'https://github.com/acme/deploy'],
  ['http://git.example.com:3000/acme/deploy.git', 'main', 'a', 'http://git.example.com:3000/acme/deploy'],
  ['ssh://git.example.com/acme/deploy', 'main', 'a', undefined],
  ['javascript://example.com/alert', 'main', 'a', undefined],
  ['https://example.com/a|b><!here>', 'main', 'a', undefined],
])('the link to %s at %s, %s', (url, revision, path, link) =>
  expect(webPageOf({ role: 'manifests', repository: { url, revision }, paths: [path] })).toBe(link),
);

const repels = { labelSelector: { matchLabels: { app: 'db' } }, topologyKey: HOST };
const changed = (objects: object[]) =>
  explained(objects).remedies.flatMap((remedy) => changeInGit(remedy)?.edits.map(({ path }) => path.at(-1)) ?? []);

test.each([
  ['tolerations', [node('a', { taints: ['x'] })], {}],
  ['nodeSelector', [node('a', { labels: { disk: 'nvme' } })], { nodeSelector: { disk: 'nvmee' } }],
  ['requests', [node('a')], { requests: { cpu: '500' } }],
  [
    'affinity',
    [node('a'), running('db', 'a')],
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [repels] } } },
  ],
])('a change to %s goes to Git only if a tool deploys from there', (field, others, spec) => {
  const helm = { annotations: { 'meta.helm.sh/release-name': 'shop' } };
  expect([tracked, flux('helm'), helm, {}].map((marks) => changed([...others, ...app(spec, marks)]))).toEqual([
    [field],
    [field],
    [],
    [],
  ]);
});

test('a lower request for a full pool does not', () =>
  expect(changed([node('a'), filler('a'), ...app({ requests: { cpu: '300m' } }, tracked)])).toEqual([]));

test('a change that is not enough by itself does not', () => {
  const stuck = app({ requests: { cpu: '1' } }, tracked);
  expect(changed([node('a', { taints: ['x'] }), filler('a'), ...stuck])).toEqual([]);
  expect(changed([node('a', { taints: ['x'], cordoned: true }), ...stuck])).toEqual([]);
});
