import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { FluxSource } from '../../cluster/model/flux.js';
import { repositoryKey } from '../../cluster/model/gitops.js';
import { Budget } from '../../common/budget.js';
import { chunked, getOrCreate, groupBy, memoized, unique } from '../../common/collections.js';
import type { GitOps, ObjectReader } from '../build.js';
import { checkoutOf } from '../deployers/flux-sources.js';
import { inWorker } from '../in-worker.js';
import { Refusal, unlessDeadEnd } from '../refusal.js';
import {
  folderOf,
  foldersAbove,
  isKustomization,
  isUnder,
  isYaml,
  LARGEST_SEARCHED,
  type Tree,
} from '../repository/tree.js';
import { chartOf, mayBeOn, useBy, type Declared, type SourceBranch, type Use } from './uses.js';

/** Links may form a loop. */
const MOST_HOPS = 8;

/** Whoever loads a symbolic link loads its target too. Only the text of a link is read. */
async function throughLinks(
  tree: Tree,
  uses: Use[],
  builders: Declared['builders'],
): Promise<Pick<Declared, 'uses' | 'builders'>> {
  const texts = await tree.readLinks?.();
  if (!texts?.size) return { uses, builders };
  const resolve = (path: string, hops = MOST_HOPS): string => {
    const link = [...foldersAbove(path), path].find((one) => texts.has(one));
    if (!link || hops === 0 || posix.isAbsolute(texts.get(link)!)) return path;
    const target = posix.join(folderOf(link), texts.get(link)!, path.slice(link.length));
    return resolve(target.replace(/^\.\/?$|\/$/, ''), hops - 1);
  };
  const resolveAll = (paths: string[]): string[] => paths.map((path) => resolve(path));
  // A link to a file may also be taken with the rest of its folder.
  const toFiles = [...texts.keys()].filter((link) => tree.sizes.has(resolve(link)));
  return {
    uses: uses.map((use) => ({
      ...use,
      files: resolveAll(use.files),
      folders: use.folders.map((folder) => ({ ...folder, path: resolve(folder.path) })),
    })),
    builders: [...builders, ...toFiles.map((path) => ({ path, loaded: [path], patches: [] }))].map((builder) => ({
      ...builder,
      loaded: resolveAll(builder.loaded),
    })),
  };
}

/** More than this is not searched, and then no file can be called one environment's own. */
const MOST_FILES_SEARCHED = 20_000;
const FILES_AT_ONCE = 500;
/** Deployers, values files and paths that kustomizations load, together. */
const MOST_USES = 100_000;

/** Many repositories have an `apps/prod`. A Kustomization whose source is unknown may be of this one, if it names a folder. */
function sourceCheck(
  branch: SourceBranch,
  declared: FluxSource[],
  objects: ObjectReader,
): (use: Use) => Promise<boolean> {
  const byName = groupBy(declared, ({ metadata }) => metadata?.name);
  const read = memoized((key: string) => {
    const [namespace, name = ''] = key.split('/');
    return objects.read({ kind: 'GitRepository', namespace: namespace || undefined, name });
  });
  return async ({ kind, sourceRef, namespace = '', folders, declaredIn }) => {
    if (!sourceRef) return true;
    const isGit = sourceRef.kind === 'GitRepository';
    const live = isGit && ((await read(`${sourceRef.namespace ?? namespace}/${sourceRef.name}`)) as FluxSource);
    const sources = [...(live ? [live] : []), ...((isGit && declaredIn && byName.get(sourceRef.name)) || [])];
    if (sources.length === 0) return kind === 'HelmRelease' || folders.some(({ path }) => path);
    return sources.some(({ spec }) => mayBeOn(branch, String(spec.url), spec.ref?.branch));
  };
}

/** A Kustomization's path is in its artifact, and that may be another folder in Git. */
export async function inGit(use: Use, branch: SourceBranch, tree: Tree, objects: ObjectReader): Promise<Use> {
  const { sourceRef, namespace, folders } = use;
  if (!sourceRef || sourceRef.kind === 'GitRepository' || !folders[0]) return use;
  const sources = { objects, treeOf: async (): Promise<Tree> => tree };
  const found = await unlessDeadEnd(checkoutOf({ namespace, ...sourceRef }, folders[0].path, sources));
  if (!found) return use;
  const isHere = mayBeOn(branch, found.repository.url, found.repository.revision);
  return { ...use, sourceRef: undefined, folders: isHere ? [{ path: found.folder }] : [] };
}

/** Every deployer of a branch, in a cluster or declared in the branch itself, and every kustomization there. */
interface Survey extends Pick<Declared, 'uses' | 'builders'> {
  /** The kustomizations that list a file. */
  loadersOf: (path: string) => string[];
  /** A file and every kustomization that it reaches, the nearest first. */
  chainOf: (path: string) => string[];
}

/** A kustomization is loaded by the name of its folder. */
export const loadNamesOf = (path: string): string[] => (isKustomization(path) ? [path, folderOf(path)] : [path]);

async function survey(url: string, tree: Tree, objects: ObjectReader): Promise<Survey> {
  await setImmediate();
  const [name, branch] = [repositoryKey(url), { url, branch: tree.branch }];
  const paths = [...tree.sizes].flatMap(([path, size]) => (size <= LARGEST_SEARCHED ? [path] : []));
  const searched = paths.filter(isYaml);
  if (searched.length > MOST_FILES_SEARCHED) throw new Refusal('too-large', name);
  // Most JSON is data, so it gives way where there is too much to search.
  const json = paths.filter((path) => path.endsWith('.json')).slice(0, MOST_FILES_SEARCHED - searched.length);
  const texts = [...(await tree.read([...searched, ...json], LARGEST_SEARCHED))];
  const found: Declared[] = [];
  const budget = new Budget(MOST_USES);
  const spend = (uses: Use[], builders: Declared['builders'] = []): void => {
    for (const { files } of uses) budget.spend(1 + files.length);
    for (const { loaded } of builders) budget.spend(loaded.length);
    if (budget.isOverdrawn) throw new Refusal('too-large', name);
  };
  for (const some of chunked(texts, FILES_AT_ONCE)) {
    found.push(await inWorker(name)('declaredIn', new Map(some), branch));
    spend(found.at(-1)!.uses, found.at(-1)!.builders);
  }
  const all = found.flatMap((some) => some.uses);
  const templates = found.flatMap((some) => some.templates);
  const charts = unique(templates.map((path) => chartOf(path)!));
  const ofCharts = new Map(texts.filter(([path]) => charts.some((chart) => isUnder(path, chart))));
  const parsed = new Set(all.map((use) => use.declaredIn));
  const templated = templates[0] ? await inWorker(name)('usesOfCharts', templates, parsed, ofCharts, branch) : [];
  spend(templated);
  const sets = found.flatMap((some) => some.sets);
  for (const object of await objects.deployers()) {
    await setImmediate();
    all.push(useBy(object, branch));
  }
  const files = sets[0] && (await tree.read(await inWorker(name)('generatorFiles', sets, paths)));
  const generated = files ? await inWorker(name)('usesOfSets', sets, paths, files, branch) : [];
  spend(generated);
  const sources = found.flatMap((some) => some.sources);
  const isOfBranch = sourceCheck(branch, sources, objects);
  const ofBranch: Use[] = [];
  for (const written of [...all, ...templated, ...generated]) {
    const use = await inGit(written, branch, tree, objects);
    if (await isOfBranch(use)) ofBranch.push(use);
  }
  const declared = found.flatMap((some) => some.builders);
  const { uses, builders } = await throughLinks(tree, ofBranch, declared);
  const loaders = groupBy(
    builders.flatMap(({ path, loaded }) => loaded.map((one) => ({ path, one }))),
    ({ one }) => one,
  );
  const loadersOf = (path: string): string[] =>
    loadNamesOf(path).flatMap((one) => loaders.get(one)?.map((loader) => loader.path) ?? []);
  function chainOf(path: string): string[] {
    const chain = new Set([path]);
    for (const one of chain) for (const loader of loadersOf(one)) chain.add(loader);
    return [...chain];
  }
  return { uses, builders, loadersOf, chainOf };
}

/** Each proof has a renderer of its own, and must see the deployers as they are now. */
const surveys = new WeakMap<GitOps['renderer'], Map<Tree, Promise<Survey>>>();

export function surveyOf(url: string, tree: Tree, { objects, renderer }: GitOps): Promise<Survey> {
  const ofProof = getOrCreate(surveys, renderer, () => new Map());
  return getOrCreate(ofProof, tree, () => survey(url, tree, objects));
}
