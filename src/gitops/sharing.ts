import type { KubernetesObject } from '@kubernetes/client-node';
import {
  argoRepository,
  repositoryKey,
  sourcesOf,
  type Application,
  type ArgoSource,
  type FluxSource,
  type Kustomization,
  type Repository,
} from '../cluster/model/gitops.js';
import { memoized, unique } from '../common/collections.js';
import { isRecord } from '../common/json.js';
import { anyPattern } from '../common/patterns.js';
import type { GitOps } from './build.js';
import { mapIn, objectsIn } from './manifests.js';
import { Refusal } from './refusal.js';
import { folderOf, isKustomization, isUnder, kustomizationIn, pathIn, type Tree } from './tree.js';

/** More than this is not searched, and then no file can be called one environment's own. */
const MOST_FILES_SEARCHED = 20_000;
/** A larger file is generated, as a CRD is. */
const LARGEST_SEARCHED = 200_000;

/** Some of a repository that one Application or Kustomization deploys. */
interface Use {
  /** Its kind and name. */
  by: string;
  /** The file that declares it. One that was read from a cluster has none. */
  declaredIn?: string;
  folder?: string;
  isRecursive?: boolean;
  valueFiles?: readonly string[];
}

const safely = (folder: string, relative: string): string[] => {
  try {
    return [pathIn(folder, relative)];
  } catch {
    return [];
  }
};

function usesBy(object: KubernetesObject, { url }: Repository, tree: Tree): Use[] {
  const by = `${object.kind}/${object.metadata?.name}`;
  if (object.kind === 'Kustomization') {
    const { spec } = object as Partial<Kustomization>;
    return spec?.sourceRef
      ? safely('', String(spec.path ?? '')).map((folder) => ({ by, folder, isRecursive: true }))
      : [];
  }
  if (object.kind !== 'Application' || !isRecord((object as Application).spec)) return [];
  const sources = sourcesOf(object as Application).filter((source) => typeof source?.repoURL === 'string');
  const isHere = (source: ArgoSource | undefined): boolean =>
    source !== undefined &&
    repositoryKey(source.repoURL) === repositoryKey(url) &&
    (argoRepository(source).revision ?? tree.branch) === tree.branch;
  return sources.map((source) => ({
    by,
    folder: isHere(source) && source.path !== undefined ? safely('', String(source.path))[0] : undefined,
    isRecursive: source.directory?.recurse,
    valueFiles: (source.helm?.valueFiles ?? []).flatMap((file) => {
      const [, ref, path = file] = /^\$([\w-]+)(\/.*)/.exec(file) ?? [];
      return isHere(ref ? sources.find((other) => other.ref === ref) : source)
        ? safely(String(source.path ?? ''), path)
        : [];
    }),
  }));
}

/** Many repositories have an `apps/prod`. A Kustomization whose source cannot be read may be of this one. */
function otherSourceFinder(
  { url }: Repository,
  tree: Tree,
  { objects }: GitOps,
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
    return repositoryKey(source.url) !== repositoryKey(url) || (source.ref?.branch ?? tree.branch) !== tree.branch;
  };
}

/** The files and folders that each kustomization loads by itself. */
function loadedBy(path: string, text: string): string[] {
  const strings = (value: unknown): string[] => {
    if (typeof value === 'string') return value.includes('\n') ? [] : [value];
    return typeof value === 'object' && value ? Object.values(value).flatMap(strings) : [];
  };
  const { resources, bases, components, patches, patchesStrategicMerge, patchesJson6902 } = mapIn(text, path);
  const patchFiles = [patches, patchesJson6902].flat().map((patch) => (isRecord(patch) ? patch['path'] : patch));
  return strings([resources, bases, components, patchesStrategicMerge, patchFiles]).flatMap((relative) =>
    safely(folderOf(path), relative),
  );
}

/**
 * Returns what names someone else who uses a file: another Application or Kustomization, in a cluster or declared in
 * the repository, or a kustomization that builds on it. `own` are the files of the deployer's own build.
 */
export async function otherUserFinder(
  deployer: KubernetesObject,
  own: Iterable<string>,
  { repository, tree }: { repository: Repository; tree: Tree },
  gitOps: GitOps,
): Promise<(path: string) => string | undefined> {
  const searched = [...tree.sizes].filter(
    ([path, size]) => (/\.ya?ml$/.test(path) || isKustomization(path)) && size <= LARGEST_SEARCHED,
  );
  if (searched.length > MOST_FILES_SEARCHED) throw new Refusal('too-large', repositoryKey(repository.url));
  const ownFiles = new Set(own);
  const isElsewhere = otherSourceFinder(repository, tree, gitOps);
  const uses: Use[] = [];
  for (const object of await gitOps.objects.deployers())
    if (!(await isElsewhere(object))) uses.push(...usesBy(object, repository, tree));
  const builders = new Map<string, string[]>();
  for (const [path, bytes] of await tree.read(searched.map(([path]) => path))) {
    const text = bytes.toString();
    try {
      if (isKustomization(path) && !ownFiles.has(path)) builders.set(path, loadedBy(path, text));
      else if (/^kind: *["']?(Application|Kustomization)\b/m.test(text))
        uses.push(
          ...objectsIn(text, path).flatMap((object) =>
            usesBy(object, repository, tree).map((use) => ({ ...use, declaredIn: path })),
          ),
        );
    } catch {
      // A chart's template, or a file that no tool could use either.
    }
  }
  const self = `${deployer.kind}/${deployer.metadata?.name}`;
  return (path) => {
    const isUsedFrom = (folder: string, isRecursive = false): boolean => {
      if (tree.sizes.has(pathIn(folder, 'Chart.yaml'))) return path === pathIn(folder, 'values.yaml');
      // What a kustomization loads is known from the kustomization itself.
      if (kustomizationIn(tree, folder)) return ownFiles.has(kustomizationIn(tree, folder)!) && isUnder(path, folder);
      return isRecursive ? isUnder(path, folder) : folderOf(path) === folder;
    };
    const users = uses.filter(
      ({ folder, isRecursive, valueFiles = [] }) =>
        anyPattern(valueFiles)(path) || (folder !== undefined && isUsedFrom(folder, isRecursive)),
    );
    // Flux gives the Kustomizations of two clusters one name, in two files.
    const [, twin] = unique(users.flatMap(({ declaredIn }) => declaredIn ?? []));
    const builder = [...builders].find(([, loaded]) =>
      loaded.some((one) => one === path || (isUnder(path, one) && ownFiles.has(kustomizationIn(tree, one) ?? ''))),
    );
    return users.find(({ by }) => by !== self)?.by ?? twin ?? builder?.[0];
  };
}
