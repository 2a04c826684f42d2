import {
  fluxRepository,
  type FluxReference,
  type FluxSource,
  type HelmRelease,
  type Kustomization,
} from '../cluster/model/gitops.js';
import type { Build, BuildContext } from './build.js';
import { chartBuild, inlineLayer } from './chart-build.js';
import { kustomizeOptions, manifestBuild } from './manifest-build.js';
import { asYaml } from './manifests.js';
import { Refusal } from './refusal.js';
import { gatherChart } from './render/gather-chart.js';
import { gatherKustomization } from './render/gather-kustomization.js';
import {
  filesUnder,
  folderOf,
  foldersAbove,
  isKustomization,
  kustomizationIn,
  pathIn,
  treeOfFiles,
  withFiles,
  type Files,
  type Tree,
} from './tree.js';

async function sourceOf(reference: FluxReference, { deployer, objects }: BuildContext): Promise<FluxSource> {
  const { kind, name, namespace = deployer.metadata?.namespace } = reference;
  const source = (await objects.read({ kind, namespace, name })) as FluxSource | undefined;
  if (!source) throw new Refusal('source-unseen', `${kind}/${name}`);
  if (source.spec.suspend) throw new Refusal('suspended', name);
  if (source.spec.include?.length) throw new Refusal('remote-input', 'include');
  return source;
}

const MOST_FILES_SEARCHED = 10_000;

/** Without a kustomization, Flux takes every manifest below the folder, and each subfolder that has one as a whole. */
function generatedResources(tree: Tree, folder: string): string[] {
  const files = filesUnder(tree, folder);
  if (files.length > MOST_FILES_SEARCHED) throw new Refusal('too-large', folder);
  const built = new Set(files.filter(isKustomization).map(folderOf));
  const isInBuilt = (path: string): boolean => foldersAbove(path).some((one) => built.has(one));
  const manifests = files.filter((path) => /\.ya?ml$/.test(path) && !/(^|\/)\./.test(path));
  return [...built, ...manifests].filter((path) => !isInBuilt(path));
}

export async function kustomizationBuild(context: BuildContext<Kustomization>): Promise<Build> {
  const { spec } = context.deployer;
  const { sourceRef, path = '', targetNamespace: namespace, postBuild } = spec;
  if (sourceRef.kind !== 'GitRepository') throw new Refusal('pinned', `${sourceRef.kind}/${sourceRef.name}`);
  const repository = fluxRepository(await sourceOf(sourceRef, context));
  const [tree, folder] = [await context.treeOf(repository), pathIn('', path)];
  const source = {
    repository,
    folder,
    files: kustomizationIn(tree, folder) ? [] : generatedResources(tree, folder),
    options: { ...kustomizeOptions(spec), namespace },
    namespace,
    variables: postBuild && (postBuild.substitute ?? {}),
    unreadInput: postBuild?.substituteFrom?.length ? 'substituteFrom' : undefined,
  };
  return manifestBuild(source, tree, context);
}

async function chartOf(context: BuildContext<HelmRelease>): Promise<Files> {
  const { deployer: release, charts } = context;
  const { chart, chartRef } = release.spec;
  const reference = chart?.spec.sourceRef ?? chartRef;
  if (!reference || !/^(Git|Helm|OCI)Repository$/.test(reference.kind))
    throw new Refusal('unreadable-input', reference?.kind ?? 'chart');
  const source = await sourceOf(reference, context);
  const { url, ref } = source.spec;
  if (reference.kind === 'GitRepository')
    return gatherChart(await context.treeOf(fluxRepository(source)), pathIn('', chart?.spec.chart ?? ''), charts);
  // For an OCIRepository, Flux appends the artifact's digest to the version.
  const deployed = release.status?.history?.[0]?.chartVersion?.replace(/\+[\da-f]{12}$/, '');
  if (chart) return charts.fetch({ url, name: chart.spec.chart, version: deployed ?? chart.spec.version ?? '*' });
  const cut = url.lastIndexOf('/');
  const version = ref?.tag ?? deployed ?? ref?.semver ?? 'latest';
  return charts.fetch({ url: url.slice(0, cut), name: url.slice(cut + 1), version });
}

/** Only its inline values are edited: a change to a chart in Git deploys nothing until the chart's version changes. */
export async function helmReleaseBuild(context: BuildContext<HelmRelease>): Promise<Build> {
  const { metadata: { name = '', namespace = 'default' } = {}, spec } = context.deployer;
  const files = await chartOf(context);
  const valuesFiles = (spec.chart?.spec.valuesFiles ?? []).map((path) => {
    // In Git they are named from the top of the repository.
    const inChart = pathIn('', path).replace(`${pathIn('', spec.chart!.spec.chart)}/`, '');
    if (!files.has(inChart)) throw new Refusal('unreadable-input', path);
    return { text: files.get(inChart)!.toString() };
  });
  async function postRender(yaml: string): Promise<string> {
    for (const { kustomize } of spec.postRenderers ?? []) {
      const own = { resources: ['release.yaml'], patches: kustomize?.patches, images: kustomize?.images };
      const tree = withFiles(treeOfFiles(new Map()), { 'kustomization.yaml': asYaml(own), 'release.yaml': yaml });
      yaml = await context.renderer.render({
        tool: 'kustomize',
        files: await gatherKustomization(tree, ''),
        folder: '',
      });
    }
    return yaml;
  }
  return chartBuild(context, {
    files,
    layers: [...valuesFiles, inlineLayer(['spec', 'values'], context)],
    parameters: [],
    release: spec.releaseName ?? (spec.targetNamespace ? `${spec.targetNamespace}-${name}` : name),
    namespace: spec.targetNamespace ?? namespace,
    postRender,
    unreadInput: spec.valuesFrom?.length ? 'valuesFrom' : undefined,
  });
}
