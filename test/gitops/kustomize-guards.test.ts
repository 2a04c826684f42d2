import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startChartHost, type ChartHostServer } from '../../sandbox/charts/chart-host.js';
import { gatherKustomization } from '../../src/gitops/render/gather-kustomization.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { configMap, filesOf, outcome, toolsIn, treeOf, type Texts } from '../support/renders.js';
import { describeWithServers } from '../support/servers.js';
import { tempFile } from '../support/temp-files.js';

const builtIn = (kind: string, fields: object) => ({ apiVersion: 'builtin', kind, metadata: { name: 'x' }, ...fields });
const inline = (kind: string, fields: object) => [JSON.stringify(builtIn(kind, fields))];
const target = { kind: 'ConfigMap', name: 'a' };

/** Each way in which a kustomization loads a path. */
const LOADERS: Record<string, (path: string) => object | string> = {
  resources: (path) => ({ resources: [path] }),
  bases: (path) => ({ bases: [path] }),
  crds: (path) => ({ crds: [path] }),
  configurations: (path) => ({ configurations: [path] }),
  openapi: (path) => ({ openapi: { path } }),
  patches: (path) => ({ patches: [{ path }] }),
  patchesJson6902: (path) => ({ patchesJson6902: [{ path, target }] }),
  patchesStrategicMerge: (path) => ({ patchesStrategicMerge: [path] }),
  replacements: (path) => ({ replacements: [{ path }] }),
  "a generator's files": (path) => ({ configMapGenerator: [{ name: 'x', files: [`key=${path}`] }] }),
  "a generator's envs": (path) => ({ secretGenerator: [{ name: 'x', envs: [path] }] }),
  "a generator's env": (path) => ({ configMapGenerator: [{ name: 'x', env: path }] }),
  generators: (path) => ({ generators: [path] }),
  transformers: (path) => ({ transformers: [path] }),
  validators: (path) => ({ validators: [path] }),
  'an inline generator': (path) => ({ generators: inline('ConfigMapGenerator', { files: [`key=${path}`] }) }),
  'an inline patch transformer': (path) => ({ transformers: inline('PatchTransformer', { path }) }),
  'an inline validator': (path) => ({ validators: inline('PatchStrategicMergeTransformer', { paths: [path] }) }),
  'an inline replacement': (path) => ({ transformers: inline('ReplacementTransformer', { replacements: [{ path }] }) }),
  'an inline value adder': (path) => ({ transformers: inline('ValueAddTransformer', { targetFilePath: path }) }),
  'a key in another case': (path) => ({ PATCHES: [{ Path: path }] }),
  'a merge key': (path) => `<<: {resources: ["${path}"]}`,
};

describeWithServers('kustomize on an untrusted repository', (servers) => {
  const renderer = localRenderer(toolsIn(servers));
  const render = (texts: Texts, folder = '') => renderer.render({ tool: 'kustomize', files: filesOf(texts), folder });
  const outside = tempFile('outside.yaml', configMap('a', '{token: hunter2}'));
  let host: ChartHostServer;
  beforeAll(async () => void (host = await startChartHost()));
  afterAll(() => host.stop());

  /** What the tool does by itself, which shows that a guard is needed. */
  async function unguarded(texts: Texts) {
    const cwd = mkdtempSync(join(dirname(outside), 'plain-'));
    for (const [path, bytes] of filesOf(texts)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), bytes);
    }
    const args = ['build', '--load-restrictor=LoadRestrictionsNone'];
    return (await promisify(execFile)(servers.kustomize, args, { cwd, env: {} }).catch(() => undefined))?.stdout;
  }

  async function requestsDuring(work: () => Promise<unknown>) {
    const before = host.requests.length;
    await work();
    return host.requests.length - before;
  }

  test.each(Object.keys(LOADERS))('%s fetches no URL and reads nothing outside', async (name) => {
    const loading = (path: string) => ({ 'kustomization.yaml': LOADERS[name](path) });
    const remote = loading(`${host.origin}/x.yaml`);
    expect(await requestsDuring(() => unguarded(remote))).toBeGreaterThan(0);
    const refuse = async () => expect(await outcome(render(remote))).toBe(`remote-input ${new URL(host.origin).host}`);
    expect(await requestsDuring(refuse)).toBe(0);
    for (const path of [outside, `${'../'.repeat(12)}${outside.slice(1)}`])
      expect(await outcome(render(loading(path)))).toBe(`outside-repository ${path}`);
    expect(await outcome(gatherKustomization(treeOf(loading('link/x.yaml'), ['link']), ''))).toBe('link link');
  });

  test.each<[string, () => Texts]>([
    ['a key that only Go takes for `resources`', () => ({ 'kustomization.yaml': { reſources: [outside] } })],
    [
      'a path that looks like an inline patch',
      () => ({
        'kustomization.yaml': { resources: ['a.yaml'], patchesStrategicMerge: [`x\n${'/..'.repeat(12)}${outside}`] },
        'a.yaml': configMap('a'),
      }),
    ],
    [
      "a transformer's file",
      () => ({
        'kustomization.yaml': { resources: ['a.yaml'], transformers: ['t.yaml'] },
        't.yaml': builtIn('PatchTransformer', { path: outside }),
        'a.yaml': configMap('a'),
      }),
    ],
    [
      'a transformer that another kustomization builds',
      () => ({
        'kustomization.yaml': { resources: ['a.yaml'], transformers: ['t'] },
        't/kustomization.yaml': { resources: ['t.yaml'] },
        't/t.yaml': builtIn('PatchTransformer', { path: outside }),
        'a.yaml': configMap('a'),
      }),
    ],
    [
      'a component',
      () => ({
        'kustomization.yaml': { components: ['c'] },
        'c/kustomization.yaml': { kind: 'Component', resources: [outside] },
      }),
    ],
  ])('%s does not bring an outside file in', async (_name, texts) => {
    expect(await unguarded(texts())).toContain('hunter2');
    expect(await outcome(render(texts()))).toMatch(/^(unreadable-input|render-failed|outside-repository|plugin) /);
  });

  test('a base, a component, generators and plugins render as they do unguarded, from their files alone', async () => {
    const used = {
      'kustomization.yaml': { resources: ['apps/prod'] },
      'apps/prod/kustomization.yaml': `resources: [../base]
components: [../extra]
transformers: [../labels.yaml]
patchesStrategicMerge:
  - |-
    ${configMap('a', '{b: "0755"}').replaceAll('\n', '\n    ')}
configMapGenerator:
  - {name: made, files: [logo@2x.txt, other=../shared.txt], envs: [a.env]}`,
      'apps/prod/logo@2x.txt': 'logo',
      'apps/prod/a.env': 'A=1',
      'apps/prod/patch.yaml': configMap('a', '{c: patched}'),
      'apps/shared.txt': 'shared',
      'apps/labels.yaml': builtIn('PatchTransformer', { path: 'patch.yaml' }),
      'apps/base/Kustomization': 'resources: [a.yaml]\npatches:',
      'apps/base/a.yaml': configMap('a'),
      'apps/extra/kustomization.yml': { kind: 'Component', commonAnnotations: { team: 'shop' } },
    };
    const files = await gatherKustomization(treeOf({ ...used, 'apps/base/unused.yaml': '' }, ['docs']), '');
    expect([...files.keys()].sort()).toEqual(Object.keys(used).sort());
    const yaml = await renderer.render({ tool: 'kustomize', files, folder: '' });
    expect(yaml).toContain('c: patched');
    expect(yaml).toBe(await unguarded(used));
  });

  test('a loop of bases ends, and a folder cannot pass for a flag or lead outside', async () => {
    const loop = { 'a/kustomization.yaml': { resources: ['../b'] }, 'b/kustomization.yaml': { resources: ['../a'] } };
    expect(await outcome(render(loop, 'a'))).toBe('render-failed a');
    const flag = { '--help/kustomization.yaml': { resources: ['a.yaml'] }, '--help/a.yaml': configMap('a') };
    expect(await render(flag, '--help')).toContain('kind: ConfigMap');
    expect(await outcome(render(flag, '../source'))).toBe('outside-repository ../source');
  });
});

test.each<[object | string, string]>([
  [{ resources: ['github.com/acme/base'] }, 'remote-input github.com'],
  [{ resources: ['git@git.example.com:acme/base'] }, 'remote-input git.example.com:acme'],
  [{ components: ['https://user:token@git.example.com/a?token=x'] }, 'remote-input git.example.com'],
  [{ helmCharts: [{ name: 'redis' }] }, 'plugin helmCharts'],
  [{ generators: inline('HelmChartInflationGenerator', {}) }, 'plugin kustomization.yaml'],
  [{ transformers: inline('PatchTransformer', { apiVersion: 'example.com/v1' }) }, 'plugin kustomization.yaml'],
  [{ transformers: inline('List', { items: [] }) }, 'plugin kustomization.yaml'],
  [{ futureLoader: ['x'] }, 'unreadable-input kustomization.yaml'],
  [{ resources: ['missing.yaml'] }, 'unreadable-input missing.yaml'],
  [{ resources: [7] }, 'unreadable-input kustomization.yaml'],
  ['metadata: &a {b: *a}', 'unreadable-input kustomization.yaml'],
  [`#${'x'.repeat(300_000)}`, 'too-large kustomization.yaml'],
])('a kustomization is refused by name (%#)', async (kustomization, refusal) => {
  const tree = treeOf({ 'kustomization.yaml': kustomization, 'github.com/acme/base/kustomization.yaml': {} });
  expect(await outcome(gatherKustomization(tree, ''))).toBe(refusal);
});

test('too many files or bytes are refused before they are read', async () => {
  const many = Array.from({ length: 5001 }, (_, at): [string, number] => [`${at}`, 1]);
  for (const sizes of [many, [['big', 33 * 2 ** 20]] as [string, number][]]) {
    const tree = treeOf({ 'kustomization.yaml': { resources: sizes.map(([path]) => path) } });
    expect(await outcome(gatherKustomization({ ...tree, sizes: new Map([...tree.sizes, ...sizes]) }, ''))).toBe(
      'too-large .',
    );
  }
});
