import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { statusOf } from '../../sandbox/gitops/controller.js';
import { fail, type ForgeProxy, rateLimit, startForgeProxy } from '../../sandbox/gitops/forge-proxy.js';
import { layOut, type Source } from '../../sandbox/gitops/layouts.js';
import { renderingOf } from '../../sandbox/gitops/rendering.js';
import type { Change } from '../../src/cluster/change.js';
import type { GitOps } from '../../src/gitops/build.js';
import { dumpObjects } from '../../src/gitops/deployers/dump-objects.js';
import { forgesOf } from '../../src/gitops/forges/forges.js';
import { prove } from '../../src/gitops/prove.js';
import { chartStore } from '../../src/gitops/render/charts.js';
import { RUN_LIMITS } from '../../src/gitops/render/limits.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { deployment, nodeAffinity } from '../support/objects.js';
import { outcome, toolsIn, treeOf } from '../support/renders.js';
import { describeWithServers } from '../support/servers.js';

const URL = 'https://git.example.com/acme/deploy.git';
const POD = ['spec', 'template', 'spec'];
const CHANGE: Change = {
  target: { kind: 'Deployment', namespace: 'default', name: 'api' },
  edits: [{ path: [...POD, 'nodeSelector'], before: { disk: 'sdd' }, after: { disk: 'ssd' } }],
};

/** A repository and the cluster that was deployed from it. A case spoils one or the other. */
interface World {
  files: Record<string, string>;
  file: string;
  links: string[];
  objects: any[];
  of: (kind: string) => any;
  gitOps: Partial<GitOps>;
}

describeWithServers('proofs', (servers) => {
  let forge: ForgeProxy;
  beforeAll(async () => void (forge = await startForgeProxy({ url: 'unused' })));
  afterAll(() => forge.stop());

  async function deployed(source: Source, more: Record<string, string> = {}): Promise<World> {
    const layout = layOut(deployment('api', { replicas: 1, nodeSelector: { disk: 'sdd' } }), { source, url: URL });
    const [files, objects] = [{ ...layout.files, ...more }, layout.objects];
    const of = (kind: string) => objects.findLast((one) => one.kind === kind && !one.metadata.name.endsWith('worker'));
    const origins: any = {
      snapshotOf: async () => ({ commit: 'a1', files }),
      sourceOf: async (kind: string) => of(kind),
    };
    for (const object of objects)
      if (/^(Application|Kustomization|HelmRelease)$/.test(object.kind)) {
        const rendering = await renderingOf(object, servers, origins);
        object.status = statusOf(object, rendering, rendering);
        objects.push(...rendering.objects);
      }
    return { files, file: layout.file, links: [], objects, of, gitOps: {} };
  }

  const proofIn = ({ files, links, objects, gitOps }: World, change = CHANGE) =>
    prove(change, {
      objects: dumpObjects(objects),
      treeOf: async () => ({ ...treeOf(files, links), branch: 'main' }),
      renderer: localRenderer(toolsIn(servers)),
      charts: chartStore([]),
      ...gitOps,
    });

  const edit = (path: string, from: string | RegExp, to: string) => (world: World) =>
    (world.files[path] = world.files[path].replace(from, to));
  const withSource = (fields: object) => (world: World) => Object.assign(world.of('Application').spec.source, fields);
  const withChart = (files: Record<string, string>) => (world: World) => {
    for (const [path, text] of Object.entries(files)) world.files[`charts/app/${path}`] = text;
  };
  const withForge =
    (fault: Parameters<ForgeProxy['next']>[1], repositories = ['acme/*']) =>
    (world: World) => {
      forge.heal();
      forge.always(/./, fault);
      const forges = forgesOf({ forges: [{ kind: 'gitea', url: forge.url, tokenEnv: 'T', repositories }] }, { T: 't' });
      world.gitOps.treeOf = async () => forges(`${forge.url}/acme/deploy.git`).tree('main');
    };
  const [PLAIN, OVERLAY] = ['apps/api/app.yaml', 'overlays/prod/kustomization.yaml'];
  const [VALUES, TEMPLATE] = ['charts/app/values-prod.yaml', 'charts/app/templates/deployment.yaml'];

  const REFUSALS: [expected: string, source: Source, spoil: (world: World) => unknown][] = [
    ['source-unseen Application/api', 'directory', ({ objects }) => objects.shift()],
    ['source-unseen GitRepository/api', 'flux-directory', ({ objects }) => objects.shift()],
    ['not-owned Application/api', 'directory', ({ of }) => (of('Application').status.resources = [])],
    [
      'not-owned Application/api',
      'values-file',
      ({ of }) => of('Application').status.resources.forEach((one: any) => (one.requiresPruning = true)),
    ],
    ['not-owned Kustomization/api', 'flux-directory', ({ of }) => of('Kustomization').status.inventory.entries.pop()],
    ['not-owned Kustomization/api', 'flux-directory', ({ of }) => (of('Kustomization').spec.kubeConfig = {})],
    ['not-owned Kustomization/api', 'helm-release', ({ of }) => (of('Kustomization').status.inventory = {})],
    ['not-owned HelmRelease/api', 'helm-release', ({ of }) => (of('HelmRelease').status.history[0].name = 'other')],
    [
      'not-rendered api',
      'directory',
      (world) => {
        edit(PLAIN, / +namespace: default\n/g, '')(world);
        Object.assign(world.of('Application'), { status: undefined }).spec.destination.namespace = 'payments';
      },
    ],
    ['not-listed', 'directory', withForge(fail(), ['other/*'])],
    ['unreachable', 'directory', withForge(fail(503))],
    ['rate-limited', 'directory', withForge(rateLimit(600))],
    ['forbidden', 'directory', withForge(fail(401))],
    [
      'chart-host-not-listed charts.example.com',
      'values-file',
      withSource({ repoURL: 'https://charts.example.com', chart: 'app', targetRevision: '1.0.0' }),
    ],
    [`pinned ${'a'.repeat(40)}`, 'directory', withSource({ targetRevision: 'a'.repeat(40) })],
    ['pinned v1.2.0', 'flux-overlay', ({ of }) => (of('GitRepository').spec.ref = { tag: 'v1.2.0' })],
    ['plugin vault', 'directory', withSource({ plugin: { name: 'vault' } })],
    ['plugin Jsonnet', 'directory', ({ files }) => (files['apps/api/main.jsonnet'] = '{}')],
    ['suspended api', 'helm-release', ({ of }) => (of('HelmRelease').spec.suspend = true)],
    ['not-in-git api', 'helm-release', ({ of }) => (of('HelmRelease').metadata.labels = {})],
    [
      'not-in-git api',
      'application-values',
      ({ of }) => (of('Application').metadata.ownerReferences = [{ kind: 'ApplicationSet', controller: true }]),
    ],
    [
      'unreadable-input charts/app/values-common.yaml',
      'values-file',
      (w) => delete w.files['charts/app/values-common.yaml'],
    ],
    [
      'unreadable-input Secret/values',
      'helm-release',
      ({ of }) => {
        of('HelmRelease').spec.valuesFrom = [{ kind: 'Secret', name: 'values' }];
        of('Deployment').spec.template.spec.containers[0].image = 'from-the-secret';
      },
    ],
    [`encrypted ${VALUES}`, 'values-file', edit(VALUES, /$/, 'sops:\n  version: 3.9.0\n')],
    ['remote-input', 'overlay', edit(OVERLAY, '../../base', 'https://git.example.com/acme/base')],
    [
      'remote-input files.example.com',
      'values-file',
      withSource({ helm: { valueFiles: ['https://files.example.com/v'] } }),
    ],
    ['outside-repository', 'overlay', edit(OVERLAY, '../../base', '../../../base')],
    ['link apps/api/more.yaml', 'directory', ({ links }) => links.push('apps/api/more.yaml')],
    ['too-large apps/api', 'directory', ({ files }) => (files['apps/api/huge.yaml'] = '#'.repeat(11 * 1024 ** 2))],
    [
      'too-slow api',
      'values-file',
      (world) => {
        withChart({ 'templates/loop.yaml': '{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}' })(world);
        world.gitOps.renderer = localRenderer(toolsIn(servers), { ...RUN_LIMITS, seconds: 0.5 });
      },
    ],
    ['no-renderer helm', 'values-file', ({ gitOps }) => (gitOps.renderer = localRenderer({ PATH: '/nonexistent' }))],
    ['render-failed api', 'values-file', withChart({ 'templates/bad.yaml': '{{ fail "the secret" }}' })],
    ['not-rendered api', 'directory', edit(PLAIN, /name: api/g, 'name: renamed')],
    ['drift spec.template.spec.containers.0.image', 'directory', edit(PLAIN, 'app:1', 'app:2')],
    ['drift spec.template.spec.containers.0.image', 'flux-directory', edit(PLAIN, 'app:1', 'app:2')],
    [
      'out-of-sync spec.template.spec.containers.0.image',
      'directory',
      (world) => {
        edit(PLAIN, 'app:1', 'app:2')(world);
        world.of('Application').status.sync.status = 'OutOfSync';
      },
    ],
    [
      `variable DISK (${PLAIN})`,
      'flux-directory',
      (world) => {
        edit(PLAIN, 'sdd', '${DISK}')(world);
        world.of('Kustomization').spec.postBuild = { substituteFrom: [{ kind: 'Secret', name: 'facts' }] };
      },
    ],
    ['unknown-origin Bucket/api', 'flux-directory', ({ of }) => (of('Kustomization').spec.sourceRef.kind = 'Bucket')],
    ['drift spec.template.spec.nodeSelector.disk', 'directory', edit(PLAIN, / +nodeSelector:\n.*\n/, '')],
    [
      `shared-file ${PLAIN}`,
      'directory',
      ({ objects, of }) => objects.push({ ...of('Application'), metadata: { name: 'staging', namespace: 'argocd' } }),
    ],
    [
      `shared-file ${OVERLAY}`,
      'overlay',
      ({ files }) => (files['overlays/canary/kustomization.yaml'] = 'resources: [../prod]\n'),
    ],
    [
      'shared-key Secret/',
      'values-file',
      withChart({
        'templates/copy.yaml':
          'kind: Secret\nmetadata: { name: copy }\nstringData: { values: {{ toJson .Values | quote }} }\n',
      }),
    ],
    [
      'no-key nodeSelector',
      'values-file',
      edit(TEMPLATE, / +\{\{- with .Values.nodeSelector[^]*?end \}\}/, '      nodeSelector: { disk: sdd }'),
    ],
    [
      'overridden nodeSelector',
      'flux-directory',
      ({ of }) => {
        const patch = JSON.stringify([{ op: 'add', path: '/spec/template/spec/nodeSelector/disk', value: 'sdd' }]);
        of('Kustomization').spec.patches = [{ target: { kind: 'Deployment' }, patch }];
      },
    ],
    [
      `anchor ${VALUES}`,
      'values-file',
      edit(VALUES, /nodeSelector:\n.*\n/, 'shared: &disk { disk: sdd }\nnodeSelector: *disk\n'),
    ],
    [`not-editable ${PLAIN}`, 'directory', edit(PLAIN, /^/, '# Saved in another encoding: \uFFFD\n')],
  ];

  test.each(REFUSALS)('refuses with %s for %s', async (expected, source, spoil) => {
    const world = await deployed(source);
    spoil(world);
    expect((await outcome(proofIn(world))).slice(0, expected.length)).toBe(expected);
  });

  /** These need a write to a forge, a history or a generator, so their cases are in the file that is named. */
  const ELSEWHERE = { rejected: 'forges', generated: 'generated', 'no-commit': 'go-back', 'not-one-file': 'go-back' };

  test('every reason that has a sentence has a case', () => {
    const elsewhere = Object.entries(ELSEWHERE).filter(([reason, file]) =>
      new RegExp(`['\`]${reason}[ ']`).test(readFileSync(`test/gitops/${file}.test.ts`, 'utf8')),
    );
    const sentences = Object.keys(JSON.parse(readFileSync('locales/en.json', 'utf8')));
    expect(
      new Set([...REFUSALS, ...elsewhere].map(([expected]) => `no-pull-request.${expected.split(' ')[0]}`)),
    ).toEqual(new Set(sentences.filter((key) => key.startsWith('no-pull-request.'))));
  });

  test.each([
    'secretGenerator: [{ name: a, files: [password=hunter2] }]',
    'secretGenerator: [{ name: a, envs: ["A=p@hunter2:x"] }]',
    'patchesStrategicMerge: ["password: hunter2"]',
    'components: ["https://bot:hunter2/x@git.example.com/a"]',
    'password: [hunter2',
  ])('the refusal of %s holds no value', async (line) => {
    const world = await deployed('overlay');
    edit(OVERLAY, /$/, `${line}\n`)(world);
    expect(await outcome(proofIn(world))).toMatch(/^[a-z-]+ (overlays\/prod\/kustomization.yaml|git.example.com)$/);
  });

  test("an Application's values text is not copied from a base into an overlay's patch", async () => {
    const world = await deployed('application-text');
    world.files['base/api.yaml'] = world.files[world.file];
    world.files['base/kustomization.yaml'] = 'resources: [api.yaml]\n';
    world.files['applications/kustomization.yaml'] = 'resources: [../base]\n';
    expect(await outcome(proofIn(world))).toBe('shared-file base/api.yaml');
  });

  test('a base is left alone, and a chart that makes up a password does not count as drifted', async () => {
    expect(await proofIn(await deployed('overlay'))).toMatchObject({ path: OVERLAY });
    const secret = 'apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData: { key: {{ randAlpha 9 }} }\n';
    const { path, before, after } = await proofIn(
      await deployed('values-file', { 'charts/app/templates/db.yaml': secret }),
    );
    expect([path, after]).toEqual([VALUES, before.replace('sdd', 'ssd')]);
  });

  test('a chart may put the name of a component before any key', async () => {
    const after = nodeAffinity('disk In ssd');
    const change = { ...CHANGE, edits: [{ path: [...POD, 'affinity'], before: null, after }] };
    expect(JSON.stringify(parse((await proofIn(await deployed('odd-keys'), change)).after))).toContain(
      `"serverAffinity":${JSON.stringify(after)}`,
    );
  });

  test('an Application in another cluster, which deploys to this one, has its own file edited', async () => {
    const world = await deployed('application-values');
    const destination = { name: 'prod', namespace: 'default' };
    world.of('Application').spec.destination = destination;
    const declared = parse(world.files[world.file]);
    world.files[world.file] = stringify({ ...declared, spec: { ...declared.spec, destination } });
    expect(await proofIn(world)).toMatchObject({ path: world.file, deployer: { name: 'api-root' } });
  });

  test.each([
    ['v1', 'ResourceQuota', 'hard'],
    ['karpenter.sh/v1', 'NodePool', 'limits'],
  ])('a %s %s is changed as a workload is, in a manifest and in a chart', async (apiVersion, kind, field) => {
    const head = `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: team\nspec:\n  ${field}:`;
    const change = {
      target: { kind, namespace: kind === 'NodePool' ? undefined : 'default', name: 'team' },
      edits: [{ path: ['spec', field, 'cpu'], before: '8', after: '12' }],
    };
    const plain = await deployed('flux-directory', { 'apps/api/team.yaml': `${head}\n    cpu: "8" # Agreed.\n` });
    expect((await proofIn(plain, change)).after).toBe(`${head}\n    cpu: "12" # Agreed.\n`);

    const chart = await deployed('values-file', {
      'charts/app/templates/team.yaml': `${head} {{ toJson .Values.team.${field} }}\n`,
      'charts/app/values-common.yaml': `team:\n  ${field}:\n    cpu: "8"\n`,
    });
    const { path, before, after } = await proofIn(chart, change);
    expect([path, after]).toEqual([VALUES, `${before}team:\n  ${field}:\n    cpu: "12"\n`]);
  });
});
