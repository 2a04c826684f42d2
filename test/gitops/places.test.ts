import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { dumpObjects } from '../../src/gitops/deployers/dump-objects.js';
import { prove } from '../../src/gitops/prove.js';
import { chartStore } from '../../src/gitops/render/charts.js';
import { localRenderer } from '../../src/gitops/render/local.js';
import { outcome, toolsIn, treeOf } from '../support/renders.js';
import { describeWithServers } from '../support/servers.js';

const repoURL = 'https://git.example.com/acme/deploy.git';
const SELECTOR = ['spec', 'template', 'spec', 'nodeSelector'];
const K = 'kustomization.yaml';

const api = (nodeSelector?: object, more: object = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'api', namespace: 'default', ...more },
  spec: { template: { spec: { nodeSelector, schedulerName: 'default-scheduler' } } },
});
const [WRONG, BARE] = [api({ disk: 'sdd' }), api()];
const operations = [{ op: 'add', path: `/${SELECTOR.join('/')}`, value: { disk: 'sdd' } }];
const target = { kind: 'Deployment', name: 'api' };

const TOOLS = {
  flux: {
    mark: (name: string) => ({
      labels: { 'kustomize.toolkit.fluxcd.io/name': name, 'kustomize.toolkit.fluxcd.io/namespace': 'default' },
    }),
    deployer: (name: string, path: string, patches?: object[]) => ({
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name, namespace: 'default' },
      spec: { path, sourceRef: { kind: 'GitRepository', name: 'deploy' }, patches },
    }),
  },
  argo: {
    mark: (name: string, id: string) => ({ annotations: { 'argocd.argoproj.io/tracking-id': `${name}:${id}` } }),
    deployer: (name: string, path: string, patches?: object[]) => ({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name, namespace: 'default' },
      spec: { destination: { namespace: 'default' }, source: { repoURL, path, kustomize: patches && { patches } } },
    }),
  },
};

describeWithServers('the place of an edit', (servers) => {
  /** `root` deploys `deployers`, where `prod` is declared, which deploys the folder `prod`. */
  function proofIn(tool: keyof typeof TOOLS, files: Record<string, object | string>, patches?: object[]) {
    const { mark, deployer } = TOOLS[tool];
    const prod = deployer('prod', 'prod', patches);
    const objects = [
      { kind: 'GitRepository', metadata: { name: 'deploy' }, spec: { url: repoURL, ref: { branch: 'main' } } },
      deployer('root', 'deployers'),
      { ...prod, metadata: { ...prod.metadata, ...mark('root', 'argoproj.io/Application:default/prod') } },
      api({ disk: 'sdd' }, mark('prod', 'apps/Deployment:default/api')),
    ];
    const texts = Object.entries({ 'deployers/prod.yaml': prod, ...files }).map(([at, one]) => [
      at,
      typeof one === 'string' ? one : stringify(one),
    ]);
    return prove(
      {
        target: { ...target, namespace: 'default' },
        edits: [{ path: SELECTOR, before: { disk: 'sdd' }, after: { disk: 'ssd' } }],
      },
      {
        objects: dumpObjects(objects),
        treeOf: async () => ({ ...treeOf(Object.fromEntries(texts)), branch: 'main' }),
        renderer: localRenderer(toolsIn(servers)),
        charts: chartStore([]),
      },
    );
  }

  const overlay = (patch: object) => ({
    'base/api.yaml': BARE,
    [`base/${K}`]: { resources: ['api.yaml'] },
    [`prod/${K}`]: { resources: ['../base'], patches: [patch] },
  });

  test.each<[string, Record<string, object>, object[]?]>([
    ['base/prod.yaml', { ...overlay({ path: '../base/prod.yaml' }), 'base/prod.yaml': WRONG }],
    ['prod/disk.yaml', { ...overlay({ path: 'disk.yaml', target }), 'prod/disk.yaml': operations }],
    [`prod/${K}`, overlay({ patch: stringify(WRONG) })],
    [`prod/${K}`, overlay({ patch: stringify(operations), target })],
    ['apps/api.yaml', { 'apps/api.yaml': WRONG, [`prod/${K}`]: { resources: ['../apps/api.yaml'] } }],
    ['deployers/prod.yaml', { 'prod/api.yaml': BARE }, [{ patch: stringify(operations), target }]],
  ])('a value is changed where it is written, in %s', async (...[expected, files, patches]) => {
    const { path, before, after } = await proofIn('flux', files, patches);
    expect([path, after]).toEqual([expected, before.replace('sdd', 'ssd')]);
  });

  test('a new patch goes into the overlay that is nearest to the workload', async () => {
    const files = {
      'api/base/api.yaml': WRONG,
      [`api/base/${K}`]: { resources: ['api.yaml'] },
      [`api/prod/${K}`]: { resources: ['../base'] },
      [`prod/${K}`]: { resources: ['../api/prod'] },
    };
    expect((await proofIn('flux', files)).path).toBe(`api/prod/${K}`);
  });

  test("a refusal names the environment's patch, wherever that is kept", async () => {
    const files = {
      'base/api.yaml': BARE,
      [`base/${K}`]: { resources: ['api.yaml'] },
      'api/prod.yaml': WRONG,
      [`prod/${K}`]: { resources: ['../base'], patches: [{ path: '../api/prod.yaml' }] },
      'east.yaml': TOOLS.flux.deployer('east', 'deployers'),
    };
    expect(await outcome(proofIn('flux', files))).toBe('shared-file api/prod.yaml');
  });

  test('a bundle of many objects is patched from outside', async () => {
    const others = Array.from({ length: 40 }, (_none, at) => ({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: `s${at}` },
    }));
    const files = {
      'prod/all.yaml': [WRONG, ...others].map((one) => stringify(one)).join('---\n'),
      [`prod/${K}`]: { resources: ['all.yaml'] },
    };
    expect((await proofIn('argo', files)).path).toBe(`prod/${K}`);
  });

  test('an Application whose values files are all shared gets values of its own', async () => {
    const files = {
      'prod/Chart.yaml': { apiVersion: 'v2', name: 'api', version: '1.0.0' },
      'prod/values.yaml': { nodeSelector: { disk: 'sdd' } },
      'prod/templates/api.yaml': stringify(api({})).replace('{}', '{{ toJson .Values.nodeSelector }}'),
      'deployers/trial.yaml': TOOLS.argo.deployer('trial', 'prod'),
    };
    const { path, after } = await proofIn('argo', files);
    expect([path, parse(after).spec.source.helm]).toEqual([
      'deployers/prod.yaml',
      { valuesObject: { nodeSelector: { disk: 'ssd' } } },
    ]);
  });

  test.each(['flux', 'argo'] as const)("a shared folder is patched in %s's own deployer", async (tool) => {
    const files = {
      'prod/api.yaml': WRONG,
      [`prod/${K}`]: { resources: ['api.yaml'] },
      'deployers/trial.yaml': TOOLS[tool].deployer('trial', 'prod'),
      'deployers/prod.yaml': stringify(TOOLS[tool].deployer('prod', 'prod')).trimEnd(),
    };
    const { path, after, deployer } = await proofIn(tool, files);
    const { spec } = parse(after);
    expect([path, deployer.name, (spec.source?.kustomize ?? spec).patches]).toEqual([
      'deployers/prod.yaml',
      'root',
      [{ target, patch: stringify([{ op: 'replace', path: `/${SELECTOR.join('/')}/disk`, value: 'ssd' }]) }],
    ]);
    const twice = { ...files, 'east.yaml': TOOLS[tool].deployer('east', 'deployers') };
    expect(await outcome(proofIn(tool, twice))).toBe('shared-file prod/api.yaml');
  });
});
