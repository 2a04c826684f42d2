import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { argoRepository, sourcesOf, type Application, type ArgoSource } from '../cluster/model/gitops.js';
import { anyPattern } from '../common/patterns.js';
import type { Build, BuildContext } from './build.js';
import { chartBuild, fileLayer, inlineLayer, type ValuesLayer } from './chart-build.js';
import { settingsOf } from './in-worker.js';
import { kustomizeOptions, manifestBuild } from './manifest-build.js';
import { Refusal, remoteHostOf } from './refusal.js';
import { gatherChart } from './render/gather-chart.js';
import { filesUnder, isDirectlyIn, kustomizationIn, pathIn, textIn, type Files, type Tree } from './tree.js';
import { valueFileOf } from './uses.js';

type Context = BuildContext<Application>;

const MOST_VALUE_FILES = 100;
/** The fields of a kustomization that an Application may set, and a Flux Kustomization may not. */
const OWN_OPTIONS = ['namespace', 'replicas', 'commonLabels', 'commonAnnotations'];

/** As kustomize spells an image that Argo CD gives as `name=new:tag` or `name:tag`. */
function imageOverride(image: string): object {
  const [name, replacement = name] = image.split('=') as [string, string?];
  const [, newName, newTag, digest] = /^([^@]*?)(?::([\w.-]+))?(?:@(.+))?$/.exec(replacement) ?? [];
  return { name: image.includes('=') ? name : newName, newName, newTag, digest };
}

/** Argo CD's globs take a list in braces. */
const globs = (pattern: string): string[] => (/^\{.*\}$/.test(pattern) ? pattern.slice(1, -1).split(',') : [pattern]);

function directoryFiles(
  tree: Tree,
  folder: string,
  { recurse, include = '*', exclude = '' }: ArgoSource['directory'] = {},
): string[] {
  const [isIncluded, isExcluded] = [anyPattern(globs(include || '*')), anyPattern(globs(exclude))];
  const files = filesUnder(tree, folder).filter((path) => {
    const relative = path.slice(folder ? folder.length + 1 : 0);
    return (Boolean(recurse) || isDirectlyIn(path, folder)) && isIncluded(relative) && !isExcluded(relative);
  });
  const jsonnet = files.find((path) => path.endsWith('.jsonnet'));
  if (jsonnet) throw new Refusal('plugin', 'Jsonnet');
  return files.filter((path) => /\.(ya?ml|json)$/.test(path) && !posix.basename(path).startsWith('.argocd-source'));
}

/** Files in the source's folder may override what the Application says. */
async function withOverrides(source: ArgoSource, tree: Tree, name: string): Promise<ArgoSource> {
  let merged = source;
  const files = ['.argocd-source.yaml', `.argocd-source-${name}.yaml`].map((one) => pathIn(source.path ?? '', one));
  for (const file of files.filter((one) => tree.sizes.has(one))) {
    const { helm, kustomize, plugin } = (await settingsOf(await textIn(tree, file), file)) as Partial<ArgoSource>;
    merged = {
      ...merged,
      plugin: plugin ?? merged.plugin,
      helm: helm ? { ...merged.helm, ...helm } : merged.helm,
      kustomize: kustomize ? { ...merged.kustomize, ...kustomize } : merged.kustomize,
    };
  }
  return merged;
}

async function valueFileLayers(source: ArgoSource, files: Files, context: Context): Promise<ValuesLayer[]> {
  const layers: ValuesLayer[] = [];
  for (const file of source.helm?.valueFiles ?? []) {
    await setImmediate();
    if (file.includes('://')) throw new Refusal('remote-input', remoteHostOf(file));
    const { holder, relative } = valueFileOf(file, source, sourcesOf(context.deployer));
    if (!holder) throw new Refusal('unreadable-input', file);
    const tree = holder.chart ? undefined : await context.treeOf(argoRepository(holder));
    const pattern = pathIn(tree ? (source.path ?? '') : '', relative);
    const paths = [...(tree?.sizes ?? files).keys()].filter(anyPattern([pattern])).sort();
    if (paths.length === 0 && (!source.helm?.ignoreMissingValueFiles || tree?.links.has(pattern)))
      throw new Refusal(tree?.links.has(pattern) ? 'link' : 'unreadable-input', pattern);
    if (layers.length + paths.length > MOST_VALUE_FILES) throw new Refusal('too-large', 'valueFiles');
    for (const path of paths)
      layers.push(
        tree ? await fileLayer(argoRepository(holder), tree, path, context) : { text: files.get(path)!.toString() },
      );
  }
  return layers;
}

async function helmBuild(source: ArgoSource, at: number, tree: Tree | undefined, context: Context): Promise<Build> {
  const { metadata: { name = '' } = {}, spec, status } = context.deployer;
  const { helm = {}, repoURL, path = '', chart = '' } = source;
  const namespace = helm.namespace ?? spec.destination?.namespace ?? 'default';
  // A range of versions is whichever of them was deployed.
  const version =
    (spec.sources ? status?.sync?.revisions?.[at] : status?.sync?.revision) ?? source.targetRevision ?? '*';
  const url = repoURL.includes('://') ? repoURL : `oci://${repoURL}`;
  const files = tree
    ? await gatherChart(tree, pathIn('', path), context.charts)
    : await context.charts.fetch({ url, name: chart, version });
  const defaults = pathIn(path, 'values.yaml');
  const sourcePath = ['spec', ...(spec.sources ? ['sources', String(at)] : ['source']), 'helm'];
  const layers = [
    ...(tree?.sizes.has(defaults)
      ? [{ ...(await fileLayer(argoRepository(source), tree, defaults, context)), isDefault: true }]
      : []),
    ...(await valueFileLayers(source, files, context)),
  ];
  // `valuesObject` takes the place of `values`. With neither, it is the place to write only if no file is.
  const inlineKey = !helm.valuesObject && helm.values ? 'values' : 'valuesObject';
  if (helm.valuesObject ?? helm.values ?? layers.length === 0)
    layers.push(inlineLayer([...sourcePath, inlineKey], context));
  const variables: Record<string, string> = {
    NAME: name,
    NAMESPACE: namespace,
    REVISION: tree?.commit ?? version,
    SOURCE_PATH: path,
    SOURCE_TARGET_REVISION: source.targetRevision ?? '',
  };
  const expanded = (text: string): string =>
    text.replace(/\$\{?ARGOCD_APP_(\w{1,40})\}?/g, (whole, variable: string) => variables[variable] ?? whole);
  return chartBuild(context, {
    files,
    layers,
    parameters: (helm.parameters ?? []).map((one) => ({ ...one, value: expanded(one.value ?? '') })),
    release: helm.releaseName ?? name,
    namespace,
    kubeVersion: helm.kubeVersion,
    apiVersions: helm.apiVersions,
    unreadInput: helm.fileParameters?.length ? 'fileParameters' : undefined,
  });
}

async function sourceBuild(given: ArgoSource, at: number, context: Context): Promise<Build> {
  const { deployer: application } = context;
  if (given.plugin) throw new Refusal('plugin', (given.plugin as { name?: string }).name ?? 'plugin');
  if (given.chart) return helmBuild(given, at, undefined, context);
  if (given.repoURL.startsWith('oci://')) throw new Refusal('pinned', given.targetRevision);
  const repository = argoRepository(given);
  const tree = await context.treeOf(repository);
  const source = await withOverrides(given, tree, application.metadata?.name ?? '');
  if (source.plugin) throw new Refusal('plugin', 'plugin');
  const folder = pathIn('', source.path ?? '');
  if (tree.links.has(folder)) throw new Refusal('link', folder);
  if (!source.directory && tree.sizes.has(pathIn(folder, 'Chart.yaml'))) return helmBuild(source, at, tree, context);
  const options = {
    ...kustomizeOptions(source.kustomize, OWN_OPTIONS),
    images: source.kustomize?.images?.map(imageOverride),
  };
  const files = kustomizationIn(tree, folder) ? [] : directoryFiles(tree, folder, source.directory);
  const destination = application.spec.destination?.namespace ?? 'default';
  return manifestBuild({ repository, folder, files, options, namespace: destination }, tree, context);
}

/** One for each source that yields objects, the last first, since that one wins. */
export function applicationBuilds(context: Context): (() => Promise<Build>)[] {
  if (context.deployer.spec.sourceHydrator) throw new Refusal('plugin', 'sourceHydrator');
  return sourcesOf(context.deployer)
    .flatMap((source, at) =>
      (source.chart ?? source.path !== undefined) ? [() => sourceBuild(source, at, context)] : [],
    )
    .reverse();
}
