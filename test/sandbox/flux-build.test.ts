import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parseAllDocuments, stringify } from 'yaml';
import { renderingOf } from '../../sandbox/gitops/rendering.js';
import { createTempFolder } from '../../sandbox/processes.js';
import { describeWithServers } from '../support/servers.js';

const pod = (name: string, metadata: object = {}) =>
  stringify({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: 'shop', ...metadata },
    spec: {
      priority: '${RANK:=1}',
      containers: [
        {
          name: 'main',
          image: 'api',
          args: ['a.${ZONE}', '$ZONE', '$$ZONE', '$${ZONE}', 'a${UNSET}', '${EMPTY:=b}', '${UNSET:-c}', '${ZONE=d}'],
        },
      ],
    },
  });

const OFF = { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' };
const FILES = {
  'plain/a.yaml': pod('a'),
  'plain/deep/b.yaml': `${pod('b', { labels: OFF })}---\n${pod('c', { annotations: OFF })}`,
  'overlay/a.yaml': pod('a'),
  'overlay/values.yaml': 'site: ${ZONE}\n',
  'overlay/kustomization.yaml': stringify({
    resources: ['a.yaml'],
    configMapGenerator: [{ name: 'values', namespace: 'shop', files: ['values.yaml'] }],
    images: [{ name: 'api', newName: 'example.com/api', newTag: 'one' }],
  }),
};
const postBuild = { substitute: { ZONE: 'example.com', EMPTY: '', RANK: '7' } };
const patches = [{ target: { kind: 'Pod' }, patch: '[{ "op": "add", "path": "/spec/hostname", "value": "${ZONE}" }]' }];

describeWithServers('the stand-in for Flux', (servers) => {
  test.each([
    ['substitution, object by object', { path: './plain', postBuild }],
    ['no variables', { path: './plain', postBuild: { substitute: {} } }],
    ['names and patches', { path: './overlay', postBuild, patches, targetNamespace: 'web', namePrefix: 'x-' }],
    ['an image that the overlay sets too', { path: './overlay', images: [{ name: 'api', newTag: 'two' }] }],
  ])('renders what `flux build` does: %s', async (_name, options) => {
    const kustomization = {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name: 'apps', namespace: 'flux-system' },
      spec: { interval: '1m', prune: true, sourceRef: { kind: 'GitRepository', name: 'deploy' }, ...options },
    };
    const { objects } = await renderingOf(kustomization, servers, {
      snapshotOf: async () => ({ commit: 'a1', files: FILES }),
      sourceOf: async () => ({ kind: 'GitRepository', spec: {} }) as any,
    });
    const folder = createTempFolder('flux');
    const cwd = folder.path;
    try {
      for (const [path, text] of Object.entries({ ...FILES, 'apps.yaml': stringify(kustomization) })) {
        mkdirSync(dirname(join(cwd, path)), { recursive: true });
        writeFileSync(join(cwd, path), text);
      }
      const args = ['--dry-run', '--path', options.path, '--kustomization-file', 'apps.yaml'];
      const built = execFileSync(servers.flux, ['build', 'kustomization', 'apps', ...args], {
        cwd,
        env: { HOME: cwd },
      });
      const real = parseAllDocuments(built.toString()).flatMap((document) => document.toJS() ?? []);
      const byName = (all: any[]) =>
        new Map(all.map((one) => [one.metadata.name, { ...one, metadata: { annotations: {}, ...one.metadata } }]));
      expect(byName(objects)).toEqual(byName(real));
    } finally {
      await folder.remove();
    }
  });
});
