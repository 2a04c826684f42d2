import type { KubernetesObject } from '@kubernetes/client-node';
import {
  argoRepository,
  repositoryKey,
  sourcesOf,
  type Application,
  type ArgoSource,
  type Kustomization,
} from '../cluster/model/gitops.js';
import { isRecord } from '../common/json.js';
import { mapIn, objectsIn } from './manifests.js';
import { folderOf, isKustomization, pathIn, type Files } from './tree.js';

/** A repository, and the branch of it that is read. */
export interface Branch {
  url: string;
  branch?: string;
}

/** Some of a repository that one Application or Kustomization deploys. */
export interface Use {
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

/** A values file is in its own source, unless its name begins with the `$ref` of another. */
export function valueFileOf(
  file: string,
  own: ArgoSource,
  sources: ArgoSource[],
): { holder?: ArgoSource; relative: string } {
  const [, ref, relative = file] = /^\$([\w-]+)(\/.*)/.exec(file) ?? [];
  return { holder: ref ? sources.find((other) => other.ref === ref) : own, relative };
}

export function usesBy(object: KubernetesObject, { url, branch }: Branch): Use[] {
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
    (argoRepository(source).revision ?? branch) === branch;
  return sources.map((source) => ({
    by,
    folder: isHere(source) && source.path !== undefined ? safely('', String(source.path))[0] : undefined,
    isRecursive: source.directory?.recurse,
    valueFiles: (source.helm?.valueFiles ?? []).flatMap((file) => {
      const { holder, relative } = valueFileOf(file, source, sources);
      return isHere(holder) ? safely(String(source.path ?? ''), relative) : [];
    }),
  }));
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

/** The deployers that some files declare, and what each kustomization among them loads. */
export function usesIn(files: Files, branch: Branch): { uses: Use[]; builders: [path: string, loaded: string[]][] } {
  const found: ReturnType<typeof usesIn> = { uses: [], builders: [] };
  for (const [path, bytes] of files) {
    const text = bytes.toString();
    try {
      if (isKustomization(path)) found.builders.push([path, loadedBy(path, text)]);
      else if (/^kind: *["']?(Application|Kustomization)\b/m.test(text))
        for (const object of objectsIn(text, path))
          found.uses.push(...usesBy(object, branch).map((use) => ({ ...use, declaredIn: path })));
    } catch {
      // A chart's template, or a file that no tool could use either.
    }
  }
  return found;
}
