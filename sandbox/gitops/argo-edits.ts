import type { Json, Manifest } from './rendering.js';

/** Returns what expands the variables that Argo CD gives a render. */
export function buildEnvironment({ metadata, spec }: Manifest, source: Json, commit: string): (text: string) => string {
  const app: Record<string, string | undefined> = {
    NAME: metadata.namespace === 'argocd' ? metadata.name : `${metadata.namespace}_${metadata.name}`,
    NAMESPACE: spec.destination.namespace,
    PROJECT_NAME: spec.project,
    REVISION: commit,
    REVISION_SHORT: commit.slice(0, 7),
    REVISION_SHORT_8: commit.slice(0, 8),
    SOURCE_PATH: source.path,
    SOURCE_REPO_URL: source.repoURL,
    SOURCE_TARGET_REVISION: source.targetRevision,
  };
  return (text) => text.replace(/\$\{?ARGOCD_APP_(\w+)\}?/g, (_whole, name: string) => app[name] ?? '');
}

/** The arguments of each `kustomize edit` that Argo CD runs before it builds. */
export function kustomizeEdits(options: Json, expanded: (text: string) => string): string[][] {
  const pairs = (map: object = {}): string[] => Object.entries(map).map(([key, value]) => `${key}:${value}`);
  const labelFlags = [
    ...(options.labelWithoutSelector ? ['--without-selector'] : []),
    ...(options.labelIncludeTemplates ? ['--include-templates'] : []),
  ];
  const annotations = pairs(options.commonAnnotations);
  const edits: [command: string[], values: string[]][] = [
    [['set', 'nameprefix', '--'], [options.namePrefix ?? []].flat()],
    [['set', 'namesuffix', '--'], [options.nameSuffix ?? []].flat()],
    [['set', 'image'], (options.images ?? []).map(expanded)],
    [['set', 'replicas'], (options.replicas ?? []).map(({ name, count }: Json) => `${name}=${count}`)],
    [['add', 'label', '--force', ...labelFlags], pairs(options.commonLabels).map(expanded)],
    [['add', 'annotation', '--force'], options.commonAnnotationsEnvsubst ? annotations.map(expanded) : annotations],
    [['set', 'namespace', '--'], [options.namespace ?? []].flat()],
    [['add', 'component'], options.components ?? []],
  ];
  return edits.filter(([, values]) => values.length > 0).map(([command, values]) => ['edit', ...command, ...values]);
}
