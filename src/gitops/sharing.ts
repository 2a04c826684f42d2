import { setImmediate } from 'node:timers/promises';
import type { KubernetesObject } from '@kubernetes/client-node';
import {
  repositoryKey,
  type DeployedRepository,
  type FluxSource,
  type Kustomization,
} from '../cluster/model/gitops.js';
import { Budget } from '../common/budget.js';
import { chunked, memoized, unique } from '../common/collections.js';
import { anyPattern } from '../common/patterns.js';
import type { BuildContext, ObjectReader } from './build.js';
import { inWorker } from './in-worker.js';
import { Refusal } from './refusal.js';
import { isDirectlyIn, isKustomization, isUnder, kustomizationIn, pathIn, type Tree } from './tree.js';
import { usesBy, type Branch, type Use } from './uses.js';

/** More than this is not searched, and then no file can be called one environment's own. */
const MOST_FILES_SEARCHED = 20_000;
/** A larger file is generated, as a CRD is. */
const LARGEST_SEARCHED = 200_000;
const FILES_AT_ONCE = 500;
/** Deployers, values files and paths that kustomizations load, together. */
const MOST_USES = 100_000;

/** Many repositories have an `apps/prod`. A Kustomization whose source cannot be read may be of this one. */
function otherSourceFinder(
  { url, branch }: Branch,
  objects: ObjectReader,
): (object: KubernetesObject) => Promise<boolean> {
  const read = memoized((key: string) => {
    const [namespace, name = ''] = key.split('/');
    return objects.read({ kind: 'GitRepository', namespace, name }) as Promise<FluxSource | undefined>;
  });
  return async (object) => {
    const reference = object.kind === 'Kustomization' ? (object as Partial<Kustomization>).spec?.sourceRef : undefined;
    if (reference?.kind !== 'GitRepository') return false;
    const source = (await read(`${reference.namespace ?? object.metadata?.namespace}/${reference.name}`))?.spec;
    if (!source) return false;
    return repositoryKey(source.url) !== repositoryKey(url) || (source.ref?.branch ?? branch) !== branch;
  };
}

/**
 * Returns what names someone else who uses a file: another Application or Kustomization, in a cluster or declared in
 * the repository, or a kustomization that builds on it. `own` are the files of the deployer's own build.
 */
export async function otherUserFinder(
  own: Iterable<string>,
  { url }: DeployedRepository,
  tree: Tree,
  { deployer, objects }: BuildContext,
): Promise<(path: string) => string | undefined> {
  await setImmediate();
  const searched = [...tree.sizes].filter(
    ([path, size]) => (/\.ya?ml$/.test(path) || isKustomization(path)) && size <= LARGEST_SEARCHED,
  );
  const [name, branch] = [repositoryKey(url), { url, branch: tree.branch }];
  if (searched.length > MOST_FILES_SEARCHED) throw new Refusal('too-large', name);
  const ownFiles = new Set(own);
  const isElsewhere = otherSourceFinder(branch, objects);
  const uses: Use[] = [];
  for (const object of await objects.deployers()) {
    await setImmediate();
    if (!(await isElsewhere(object))) uses.push(...usesBy(object, branch));
  }
  const builders: [path: string, loaded: string[]][] = [];
  await setImmediate();
  const files = [...(await tree.read(searched.map(([path]) => path)))];
  const budget = new Budget(MOST_USES);
  for (const some of chunked(files, FILES_AT_ONCE)) {
    const found = await inWorker(name)('usesIn', new Map(some), branch);
    for (const { valueFiles = [] } of found.uses) budget.spend(1 + valueFiles.length);
    for (const [, loaded] of found.builders) budget.spend(loaded.length);
    if (budget.isOverdrawn) throw new Refusal('too-large', name);
    for (const use of found.uses) uses.push(use);
    builders.push(...found.builders.filter(([path]) => !ownFiles.has(path)));
  }
  const self = `${deployer.kind}/${deployer.metadata?.name}`;
  return memoized((path: string) => {
    const isUsedFrom = (folder: string, isRecursive = false): boolean => {
      if (!isUnder(path, folder)) return false;
      if (tree.sizes.has(pathIn(folder, 'Chart.yaml'))) return path === pathIn(folder, 'values.yaml');
      // What a kustomization loads is known from the kustomization itself.
      if (kustomizationIn(tree, folder)) return ownFiles.has(kustomizationIn(tree, folder)!);
      return isRecursive || isDirectlyIn(path, folder);
    };
    const users = uses.filter(
      ({ folder, isRecursive, valueFiles = [] }) =>
        anyPattern(valueFiles)(path) || (folder !== undefined && isUsedFrom(folder, isRecursive)),
    );
    // Flux gives the Kustomizations of two clusters one name, in two files.
    const [, twin] = unique(users.flatMap(({ declaredIn }) => declaredIn ?? []));
    const builder = builders.find(([, loaded]) =>
      loaded.some((one) => one === path || (isUnder(path, one) && ownFiles.has(kustomizationIn(tree, one) ?? ''))),
    );
    return users.find(({ by }) => by !== self)?.by ?? twin ?? builder?.[0];
  });
}
