import type { KubernetesObject } from '@kubernetes/client-node';
import { valueIn } from '../../cluster/compare.js';
import {
  argoRepository,
  sourcesOf,
  valueFileOf,
  type Application,
  type ArgoSource,
} from '../../cluster/model/argo-cd.js';
import type { FluxReference, Kustomization, HelmRelease, FluxSource } from '../../cluster/model/flux.js';
import { repositoryKey } from '../../cluster/model/gitops.js';
import { anyPattern } from '../../common/patterns.js';
import { mapIn, objectsIn, valuesIn } from '../manifests.js';
import { orNothing } from '../refusal.js';
import { folderOf, isKustomization, pathIn, type Files } from '../repository/tree.js';

/** A repository, and the branch of it that is read. */
export interface SourceBranch {
  url: string;
  branch?: string;
}

/** What one Application or Kustomization deploys of a repository. Its name and paths may hold a `${variable}`. */
export interface Use {
  kind: string;
  name: string;
  namespace?: string;
  /** The file that declares it. One that was read from a cluster has none. */
  declaredIn?: string;
  /** It is a patch that gives a path to a deployer which is declared elsewhere. */
  isPatch?: boolean;
  /** It stands for an Application in each of any number of clusters. */
  isFleet?: boolean;
  cluster?: string;
  sourceRef?: FluxReference;
  variables?: Record<string, string>;
  folders: { path: string; directory?: ArgoSource['directory'] }[];
  /** Values files, which may be globs, and the folders of components. */
  files: string[];
}

/** What some files of a repository declare. */
export interface Declared {
  uses: Use[];
  sets: { set: KubernetesObject; declaredIn?: string }[];
  sources: FluxSource[];
  /** The templates of charts that make Applications. */
  templates: string[];
  /** Each kustomization, with the files and folders that it loads by itself. */
  builders: { path: string; loaded: string[]; patches: string[] }[];
}

/** Flux's variables, and what a parent chart fills in, may stand for anything. */
export const asPattern = (text: string): string => text.replace(/\$\{[^{}]*\}|\{\{[^{}]*\}\}/g, '*');

/** The folder of the chart that a file is a template of, going by its path. */
export const chartOf = (path: string): string | undefined => /^(.*?)\/?\btemplates\//.exec(path)?.[1];

export const makesApplication = (template: string): boolean => /^kind: *["']?Application\b/m.test(template);

export const mayBeOn = ({ url, branch }: SourceBranch, otherUrl: string, revision = branch): boolean =>
  (asPattern(otherUrl) === otherUrl
    ? repositoryKey(otherUrl) === repositoryKey(url)
    : anyPattern([asPattern(otherUrl).replace(/\.git$/, '*')])(url)) &&
  (revision === branch || anyPattern([asPattern(String(revision))])(branch ?? ''));

const safely = (folder: string, relative: string): string[] => orNothing(() => pathIn(folder, relative));

const listed = (value: unknown, key?: string): unknown[] =>
  [value ?? []].flat().flatMap((item: unknown) => (key ? listed(valueIn(item, [key])) : [item]));

const pathsIn = (folder: string, ...lists: unknown[]): string[] =>
  lists
    .flat()
    .flatMap((relative) => (typeof relative === 'string' && !relative.includes('\n') ? safely(folder, relative) : []));

/** Argo CD's globs take a list in braces. */
const globs = (pattern: string): string[] => (/^\{.*\}$/.test(pattern) ? pattern.slice(1, -1).split(',') : [pattern]);

/** Returns whether Argo CD takes a file, by its path inside a folder of plain manifests. */
export function directoryFilter(directory: ArgoSource['directory']): (relative: string) => boolean {
  const isIncluded = anyPattern(globs(String(directory?.include || '*')));
  const isExcluded = anyPattern(globs(String(directory?.exclude ?? '')));
  return (relative) =>
    (Boolean(directory?.recurse) || !relative.includes('/')) && isIncluded(relative) && !isExcluded(relative);
}

export function useBy(object: KubernetesObject, branch: SourceBranch): Use {
  const { kind = '', metadata } = object;
  const named = { kind, name: String(metadata?.name), namespace: metadata?.namespace };
  if (kind === 'Kustomization') {
    const { sourceRef, path = '', components, postBuild, kubeConfig } = (object as Partial<Kustomization>).spec ?? {};
    return {
      ...named,
      sourceRef,
      cluster: JSON.stringify(kubeConfig),
      variables: postBuild?.substitute,
      folders: (path || sourceRef ? safely('', String(path)) : []).map((folder) => ({ path: folder })),
      files: pathsIn(String(path), components),
    };
  }
  const { spec = {} } = object as Partial<Application>;
  const sources = sourcesOf({ ...object, spec });
  // A patch of an Application need not repeat its repository.
  function isHere(source: ArgoSource | undefined): boolean {
    if (source === undefined) return false;
    const { revision } = argoRepository({ ...source, targetRevision: String(source.targetRevision ?? '') });
    return mayBeOn(branch, String(source.repoURL ?? branch.url), revision);
  }
  return {
    ...named,
    cluster: spec.destination?.server ?? spec.destination?.name,
    folders: sources
      .filter(isHere)
      .flatMap(({ path, directory }) => pathsIn('', path).map((folder) => ({ path: folder, directory }))),
    files: sources.flatMap((source) => [
      ...(isHere(source) ? pathsIn(String(source.path ?? ''), source.kustomize?.components) : []),
      ...listed(source.helm?.valueFiles).flatMap((file) => {
        const { holder, relative } = valueFileOf(String(file), source, sources);
        return isHere(holder) ? safely(String(source.path ?? ''), relative) : [];
      }),
    ]),
  };
}

/** The paths that inline patches give to deployers, as an overlay for one cluster does. */
const patchedUses = (patches: unknown, path: string, branch: SourceBranch): Use[] =>
  listed(patches).flatMap((entry) => {
    const { patch, target } = (entry ?? {}) as { patch?: unknown; target?: { kind?: string; name?: string } };
    if (typeof patch !== 'string' || !patch.includes('path')) return [];
    return listed(valuesIn(patch, path)[0]).flatMap((step) => {
      const { path: field, value, kind = target?.kind, metadata, spec } = (step ?? {}) as Record<string, unknown>;
      const isPath = /^\/spec\/(source\/|sources\/\d+\/)?path$/.test(String(field));
      if (!/^(Application|Kustomization)$/.test(String(kind)) || !(isPath || spec)) return [];
      const name = target?.name ?? (valueIn(metadata, ['name']) as string | undefined) ?? '${any}';
      const object = { kind, metadata: { name }, spec: spec ?? { path: value, source: { path: value } } };
      const use = useBy(object as KubernetesObject, branch);
      return [{ ...use, folders: use.folders.filter((folder) => folder.path), declaredIn: path, isPatch: true }];
    });
  });

function builderIn(path: string, fields: Record<string, unknown>): Declared['builders'][number] {
  const of = (names: string, key?: string): unknown[] => names.split(' ').flatMap((name) => listed(fields[name], key));
  const generated = ['files', 'envs', 'env'].flatMap((key) => of('configMapGenerator secretGenerator', key));
  const patches = pathsIn(folderOf(path), of('patchesStrategicMerge'), of('patches patchesJson6902', 'path'));
  const others = pathsIn(
    folderOf(path),
    of('resources bases components generators transformers'),
    of('replacements', 'path'),
    of('helmCharts', 'valuesFile'),
    of('helmCharts', 'additionalValuesFiles'),
    generated.map((entry) => String(entry).replace(/^[^=]*=/, '')),
  );
  return { path, loaded: [...patches, ...others], patches };
}

/** The `valuesFiles` of a chart in Git are paths from the top of its repository. */
function releaseUses({ metadata, spec }: HelmRelease, path: string): Use[] {
  const { sourceRef, valuesFiles } = spec?.chart?.spec ?? {};
  if (sourceRef?.kind !== 'GitRepository' || !valuesFiles) return [];
  const named = { kind: 'HelmRelease', name: String(metadata?.name), namespace: metadata?.namespace };
  return [{ ...named, declaredIn: path, sourceRef, folders: [], files: pathsIn('', valuesFiles) }];
}

function addObject(found: Declared, object: KubernetesObject, path: string, branch: SourceBranch): void {
  const { kind, metadata, spec } = object as FluxSource;
  if (kind === 'ApplicationSet') found.sets.push({ set: object, declaredIn: path });
  if (kind === 'HelmRelease') found.uses.push(...releaseUses(object as HelmRelease, path));
  if (kind === 'GitRepository' && spec?.url) found.sources.push({ metadata, spec });
  if (kind !== 'Application' && kind !== 'Kustomization') return;
  const patches = valueIn(spec, ['patches']) ?? valueIn(spec, ['source', 'kustomize', 'patches']);
  found.uses.push({ ...useBy(object, branch), declaredIn: path }, ...patchedUses(patches, path, branch));
}

export function declaredIn(files: Files, branch: SourceBranch): Declared {
  const found: Declared = { uses: [], sets: [], sources: [], templates: [], builders: [] };
  for (const [path, bytes] of files) {
    const text = bytes.toString();
    if (chartOf(path) !== undefined && makesApplication(text)) found.templates.push(path);
    try {
      if (isKustomization(path)) {
        const fields = mapIn(text, path);
        found.builders.push(builderIn(path, fields));
        found.uses.push(...patchedUses(fields['patches'], path, branch));
      } else if (/\bkind"? *:\s*["']?(Application|ApplicationSet|Kustomization|GitRepository)\b/.test(text))
        for (const object of objectsIn(text, path)) addObject(found, object, path, branch);
    } catch {
      // A chart's template, or a file that no tool could use either.
    }
  }
  return found;
}
