import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesObject } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import { dumpObjects } from '../src/gitops/deployers/dump-objects.js';
import { prove } from '../src/gitops/prove.js';
import { chartStore } from '../src/gitops/render/charts.js';
import { localRenderer } from '../src/gitops/render/local.js';
import type { Tree } from '../src/gitops/repository/tree.js';
import type { Row } from './table.js';

const HOLD_TARGET_MS = 50;

/** Of the thread that runs the event loop, which only Linux's /proc gives. */
const loopCpuMs = (): number => Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[0]) / 1e6;

/** The most CPU time that the work takes between two turns of the event loop. */
export async function longestHold(work: () => Promise<unknown>): Promise<number> {
  let [last, longest] = [loopCpuMs(), 0];
  const timer = setInterval(() => {
    const now = loopCpuMs();
    [last, longest] = [now, Math.max(longest, now - last)];
  }, 1);
  await work().finally(() => sleep(5).then(() => clearInterval(timer)));
  return longest;
}

function definitions(megabytes: number): string {
  const field = { type: 'string', description: 'What this field of the resource means, at some length.' };
  const properties = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [`field${at}`, { ...field }]));
  const one = stringify({ kind: 'CustomResourceDefinition', metadata: { name: 'NAME' }, spec: { properties } });
  const count = Math.floor((megabytes * 1e6) / one.length);
  return Array.from({ length: count }, (_, at) => `${one.replace('NAME', `kind${at}.example.com`)}---\n`).join('');
}

/** A workload whose file also holds CRDs, in a repository with many other manifests. */
export async function benchLargeRepository(megabytes: number, otherFiles: number): Promise<Row> {
  const target = { kind: 'Deployment', namespace: 'shop', name: 'operator' };
  const spec = { template: { spec: { nodeSelector: { disk: 'sdd' }, containers: [{ name: 'main' }] } } };
  const annotations = { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:shop/operator' };
  const workload = { kind: 'Deployment', metadata: { name: 'operator', namespace: 'shop', annotations }, spec };
  const application = {
    kind: 'Application',
    metadata: { name: 'shop', namespace: 'argocd' },
    spec: { source: { repoURL: 'https://git.example.com/acme/shop', path: 'shop' } },
    status: { resources: [target] },
  } as KubernetesObject;
  const files = new Map([['shop/install.yaml', Buffer.from(definitions(megabytes) + stringify(workload))]]);
  for (let at = 0; at < otherFiles; at++)
    files.set(`apps/${at}/kustomization.yaml`, Buffer.from(`resources: [app.yaml, ../base-${at}]\n`));
  const tree: Tree = {
    commit: 'a1',
    branch: 'main',
    sizes: new Map(Array.from(files, ([path, { length }]) => [path, length])),
    links: new Set(),
    read: async (paths) => new Map(paths.map((path) => [path, files.get(path)!])),
  };
  const edits = [
    { path: ['spec', 'template', 'spec', 'nodeSelector'], before: { disk: 'sdd' }, after: { disk: 'ssd' } },
  ];
  const held = await longestHold(() =>
    prove(
      { target, edits },
      {
        objects: dumpObjects([workload, application]),
        treeOf: async () => tree,
        renderer: localRenderer({}),
        charts: chartStore([]),
      },
    ),
  );
  return [
    `Longest hold by a proof, with ${megabytes} MB of CRDs and ${otherFiles} other files (ms of CPU)`,
    held,
    HOLD_TARGET_MS,
  ];
}
