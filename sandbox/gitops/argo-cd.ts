import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { manifestsIn, marked, type Json, type Manifest, type Rendering } from './manifest.js';
import { published, type Workspace } from './workspace.js';

/** Returns what expands the variables that Argo CD gives a render. */
function buildEnvironment({ metadata, spec }: Manifest, source: Json, commit: string): (text: string) => string {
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
function kustomizeEdits(options: Json, expanded: (text: string) => string): string[][] {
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

export async function renderApplication(workspace: Workspace, deployer: Manifest): Promise<Rendering> {
  const {
    metadata: { name, namespace: home },
    spec,
  } = deployer;
  const sources: Json[] = spec.sources ?? [spec.source];
  const { namespace = 'default' } = spec.destination;
  const checkouts = await Promise.all(
    sources.map(async ({ chart, repoURL, targetRevision = 'HEAD' }) =>
      chart ? { root: '', commit: targetRevision as string } : workspace.checkOut(repoURL, targetRevision),
    ),
  );
  const outputs: string[] = [];
  for (const [at, { path, chart, repoURL, targetRevision, helm = {}, kustomize, directory }] of sources.entries()) {
    if (path === undefined && !chart) continue;
    const folder = join(checkouts[at]!.root, path ?? '');
    const expanded = buildEnvironment(deployer, sources[at], checkouts[at]!.commit);
    if (chart || existsSync(join(folder, 'Chart.yaml'))) {
      const values = ((helm.valueFiles ?? []) as string[]).map(expanded).map((file) => {
        const holder = sources.findIndex(({ ref }) => file.startsWith(`$${ref}/`));
        return holder < 0 ? join(folder, file) : join(checkouts[holder]!.root, file.slice(file.indexOf('/')));
      });
      const parameters = (helm.parameters ?? []).map((one: Json) => `--set=${one.name}=${expanded(String(one.value))}`);
      const from = [...(chart ? published(repoURL, chart, targetRevision) : [folder]), ...parameters];
      values.push(workspace.valuesFile(helm.valuesObject ?? helm.values));
      outputs.push(await workspace.helm(helm.releaseName ?? name, namespace, from, values));
    } else if (existsSync(join(folder, 'kustomization.yaml'))) {
      for (const edit of kustomizeEdits(kustomize ?? {}, expanded)) await workspace.run('kustomize', folder, ...edit);
      outputs.push(await workspace.kustomize(folder, { patches: kustomize?.patches }));
    } else {
      const files = readdirSync(folder, { recursive: directory?.recurse ?? false, encoding: 'utf8' });
      for (const file of files.filter((one) => /\.(ya?ml|json)$/.test(one)))
        outputs.push(readFileSync(join(folder, file), 'utf8'));
    }
  }
  const application = home === 'argocd' ? name : `${home}_${name}`;
  const objects = outputs.flatMap(manifestsIn).map((object) => {
    const { apiVersion, kind, metadata } = object;
    const group = apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
    const id = `${application}:${group}/${kind}:${metadata.namespace ?? namespace}/${metadata.name}`;
    return marked(object, namespace, {}, { 'argocd.argoproj.io/tracking-id': id });
  });
  return { objects, revisions: checkouts.map(({ commit }) => commit) };
}
