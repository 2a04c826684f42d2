import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import {
  argoRepository,
  expandedValueFile,
  expanderOf,
  instanceNameOf,
  sourcePathOf,
  sourcesOf,
  valueFileOf,
  type Application,
  type ArgoSource,
} from '../../cluster/model/argo-cd.js';
import { anyPattern } from '../../common/patterns.js';
import type { Build, BuildContext } from '../build.js';
import { fileLayer, inlineLayer, type ValuesLayer } from '../helm/chart-build.js';
import { parentChartBuild } from '../helm/parent-chart.js';
import { settingsOf } from '../in-worker.js';
import { kustomizeOptions, manifestBuild, type ManifestSource } from '../kustomize/manifest-build.js';
import { catchRefusal, Refusal, remoteHostOf } from '../refusal.js';
import { gatherChart } from '../render/gather-chart.js';
import { filesUnder, kustomizationIn, pathBelow, pathIn, textIn, type Files, type Tree } from '../repository/tree.js';
import { directoryFilter } from '../sharing/uses.js';

type Context = BuildContext<Application>;

const MOST_VALUE_FILES = 100;
/** SOPS leaves keys in the clear, so such a file, rendered as it is, shows what it decides. It is never edited. */
const HELM_SECRETS = /^secrets:\/\//;

/** As kustomize spells an image that Argo CD gives as `name=new:tag` or `name:tag`. */
function imageOverride(image: string): object {
  const [name, replacement = name] = image.split('=') as [string, string?];
  const [, newName, newTag, digest] = /^([^@]*?)(?::([\w.-]+))?(?:@(.+))?$/.exec(replacement) ?? [];
  return image.includes('=') ? { name, newName, newTag, digest } : { name: newName, newTag, digest };
}

/** The commit or chart version that was last applied, which the head of the branch may have passed. */
function deployedRevision({ spec, status }: Application, at: number): string | undefined {
  const { revision, revisions } = status?.history?.at(-1) ?? status?.sync ?? {};
  return (spec.sources ? revisions?.[at] : revision)?.toString();
}

const expanderFor = (source: ArgoSource, at: number, context: Context): ((text: string) => string) =>
  expanderOf(context.deployer, source, { ...context, revision: deployedRevision(context.deployer, at) });

/** What Argo CD's calls of `kustomize edit` set. */
function optionsOf(source: ArgoSource, tree: Tree, expanded: (text: string) => string): ManifestSource['options'] {
  const { kustomize: given = {}, path = '' } = source;
  const inValues = (map?: Record<string, string>): object | undefined =>
    map && Object.fromEntries(Object.entries(map).map(([key, value]) => [key, expanded(value)]));
  const pairs = inValues(given.commonLabels);
  return {
    ...kustomizeOptions(given, ['namespace']),
    components: given.components?.filter(
      (one) => !given.ignoreMissingComponents || kustomizationIn(tree, pathIn(path, one)),
    ),
    images: given.images?.map(expanded).map(imageOverride),
    replicas: given.replicas?.map(({ name, count }) => ({ name, count: Number(count) })),
    ...(given.labelWithoutSelector
      ? { labels: pairs && [{ pairs, includeTemplates: given.labelIncludeTemplates }] }
      : { commonLabels: pairs }),
    commonAnnotations: given.commonAnnotationsEnvsubst ? inValues(given.commonAnnotations) : given.commonAnnotations,
  };
}

function directoryFiles(tree: Tree, folder: string, directory: ArgoSource['directory']): string[] {
  const isTaken = directoryFilter(directory);
  const files = filesUnder(tree, folder).filter((path) => isTaken(pathBelow(folder, path)));
  if (files.some((path) => path.endsWith('.jsonnet'))) throw new Refusal('plugin', 'Jsonnet');
  return files.filter((path) => /\.(ya?ml|json)$/.test(path) && !posix.basename(path).startsWith('.argocd-source'));
}

/** Files in the source's folder may override what the Application says. */
async function withOverrides(source: ArgoSource, tree: Tree, application: Application): Promise<ArgoSource> {
  let merged = source;
  const name = instanceNameOf(application);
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

async function valueFileLayers(source: ArgoSource, at: number, files: Files, context: Context): Promise<ValuesLayer[]> {
  const layers: ValuesLayer[] = [];
  for (const written of source.helm?.valueFiles ?? []) {
    await setImmediate();
    const file = expandedValueFile(written.replace(HELM_SECRETS, ''), expanderFor(source, at, context));
    if (file.includes('://')) throw new Refusal('remote-input', remoteHostOf(file));
    const { holder, relative } = valueFileOf(file, source, sourcesOf(context.deployer));
    if (!holder) throw new Refusal('unreadable-input', file);
    const tree = holder.chart ? undefined : await context.treeOf(argoRepository(holder));
    const pattern = pathIn(tree ? (source.path ?? '') : '', relative);
    const paths = [...(tree?.sizes ?? files).keys()].filter(anyPattern([pattern])).sort();
    if (paths.length === 0 && (!source.helm?.ignoreMissingValueFiles || tree?.links.has(pattern)))
      throw new Refusal(tree?.links.has(pattern) ? 'link' : 'unreadable-input', pattern);
    if (layers.length + paths.length > MOST_VALUE_FILES) throw new Refusal('too-large', 'valueFiles');
    for (const path of paths) {
      const layer = tree && (await fileLayer(argoRepository(holder), tree, path, context));
      layers.push(layer && !HELM_SECRETS.test(written) ? layer : { text: layer?.text ?? files.get(path)!.toString() });
    }
  }
  return layers;
}

async function helmBuild(source: ArgoSource, at: number, tree: Tree | undefined, context: Context): Promise<Build> {
  const { metadata: { name = '' } = {}, spec } = context.deployer;
  const { helm = {}, repoURL, path = '', chart = '' } = source;
  const namespace = helm.namespace ?? spec.destination?.namespace ?? 'default';
  // A range of versions is whichever of them was deployed.
  const deployed = deployedRevision(context.deployer, at);
  const version = (deployed?.startsWith('sha256:') ? undefined : deployed) ?? source.targetRevision ?? '*';
  const url = repoURL.includes('://') ? repoURL : `oci://${repoURL}`;
  const files = tree
    ? await gatherChart(tree, pathIn('', path), context.charts)
    : await context.charts.fetch({ url, name: chart, version });
  const defaults = pathIn(path, 'values.yaml');
  const layers = [
    ...(tree?.sizes.has(defaults)
      ? [{ ...(await fileLayer(argoRepository(source), tree, defaults, context)), isDefault: true }]
      : []),
    ...(await valueFileLayers(source, at, files, context)),
  ];
  // `valuesObject` takes the place of `values`. With neither, it is the place to write only if the last file is not.
  const inlineKey = !helm.valuesObject && helm.values ? 'values' : 'valuesObject';
  const inline = inlineLayer([...sourcePathOf(context.deployer, at), 'helm', inlineKey], context);
  const refusalOf = async (layer?: ValuesLayer): Promise<string | undefined> => {
    const editor = layer?.editor && (await catchRefusal(layer.editor()));
    return editor instanceof Refusal ? editor.reason : undefined;
  };
  const isWritten = Boolean(helm.valuesObject ?? helm.values) || layers.length === 0;
  if (isWritten || (!(await refusalOf(inline)) && (await refusalOf(layers.at(-1))) === 'shared-file'))
    layers.push(inline);
  const expanded = expanderFor(source, at, context);
  const home = tree && { repository: argoRepository(source), tree, folder: pathIn('', path) };
  const secrets = helm.valueFiles?.find((file) => HELM_SECRETS.test(file))?.replace(HELM_SECRETS, '');
  const release = {
    files,
    layers,
    parameters: (helm.parameters ?? []).map((one) => ({ ...one, value: expanded(one.value ?? '') })),
    release: helm.releaseName ?? name,
    namespace,
    kubeVersion: helm.kubeVersion,
    apiVersions: helm.apiVersions,
    unreadInput: helm.fileParameters?.length ? 'fileParameters' : secrets,
  };
  return parentChartBuild(context, release, home);
}

async function sourceBuild(given: ArgoSource, at: number, context: Context): Promise<Build> {
  const { deployer: application } = context;
  if (given.plugin) throw new Refusal('plugin', (given.plugin as { name?: string }).name ?? 'plugin');
  if (given.chart) return helmBuild(given, at, undefined, context);
  if (given.repoURL.startsWith('oci://')) throw new Refusal('pinned', given.targetRevision);
  const repository = argoRepository(given);
  const tree = await context.treeOf(repository);
  const source = await withOverrides(given, tree, application);
  if (source.plugin) throw new Refusal('plugin', 'plugin');
  const folder = pathIn('', source.path ?? '');
  if (tree.links.has(folder)) throw new Refusal('link', folder);
  if (!source.directory && tree.sizes.has(pathIn(folder, 'Chart.yaml'))) return helmBuild(source, at, tree, context);
  const options = optionsOf(source, tree, expanderFor(source, at, context));
  const files = kustomizationIn(tree, folder) ? [] : directoryFiles(tree, folder, source.directory);
  const destination = application.spec.destination?.namespace ?? 'default';
  return manifestBuild({ repository, folder, files, options, namespace: destination }, tree, context);
}

/** One for each source that yields objects, the last first, since that one wins. */
export function applicationBuilds(context: Context): (() => Promise<Build>)[] {
  return sourcesOf(context.deployer)
    .flatMap((source, at) =>
      (source.chart ?? source.path !== undefined) ? [() => sourceBuild(source, at, context)] : [],
    )
    .reverse();
}
