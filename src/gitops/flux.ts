import type { KubernetesObject } from '@kubernetes/client-node';
import {
  fluxRepository,
  type FluxReference,
  type FluxSource,
  type HelmRelease,
  type Kustomization,
} from '../cluster/model/gitops.js';
import type { Build, GitOps, ProveOwner } from './build.js';
import { chartBuild, inlineLayer } from './chart-build.js';
import { manifestBuild } from './manifest-build.js';
import { asYaml } from './manifests.js';
import { Refusal } from './refusal.js';
import {
  filesUnder,
  folderOf,
  foldersAbove,
  isKustomization,
  kustomizationIn,
  pathIn,
  withFiles,
  type Files,
  type Tree,
} from './tree.js';

async function sourceOf(
  { metadata }: KubernetesObject,
  { kind, name, namespace = metadata?.namespace }: FluxReference,
  { objects }: GitOps,
): Promise<FluxSource> {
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

export async function kustomizationBuild(kustomization: Kustomization, gitOps: GitOps): Promise<Build> {
  const {
    sourceRef,
    path = '',
    targetNamespace: namespace,
    namePrefix,
    nameSuffix,
    patches,
    images,
    components,
    postBuild,
  } = kustomization.spec;
  if (sourceRef.kind !== 'GitRepository') throw new Refusal('pinned', `${sourceRef.kind}/${sourceRef.name}`);
  const repository = fluxRepository(await sourceOf(kustomization, sourceRef, gitOps));
  const [tree, folder] = [await gitOps.treeOf(repository), pathIn('', path)];
  const source = {
    repository,
    folder,
    files: kustomizationIn(tree, folder) ? [] : generatedResources(tree, folder),
    options: { namespace, namePrefix, nameSuffix, patches, images, components },
    namespace,
    variables: postBuild && (postBuild.substitute ?? {}),
    unreadInput: postBuild?.substituteFrom?.length ? 'substituteFrom' : undefined,
  };
  return manifestBuild(source, tree, kustomization, gitOps);
}

async function chartOf(release: HelmRelease, gitOps: GitOps): Promise<Files> {
  const { chart, chartRef } = release.spec;
  const reference = chart?.spec.sourceRef ?? chartRef;
  if (!reference || !/^(Git|Helm|OCI)Repository$/.test(reference.kind))
    throw new Refusal('unreadable-input', reference?.kind ?? 'chart');
  const source = await sourceOf(release, reference, gitOps);
  const { url, ref } = source.spec;
  if (reference.kind === 'GitRepository')
    return gitOps.gather.chart(
      await gitOps.treeOf(fluxRepository(source)),
      pathIn('', chart?.spec.chart ?? ''),
      gitOps.charts,
    );
  // For an OCIRepository, Flux appends the artifact's digest to the version.
  const deployed = release.status?.history?.[0]?.chartVersion?.replace(/\+[\da-f]{12}$/, '');
  if (chart)
    return gitOps.charts.fetch({ url, name: chart.spec.chart, version: deployed ?? chart.spec.version ?? '*' });
  const cut = url.lastIndexOf('/');
  return gitOps.charts.fetch({
    url: url.slice(0, cut),
    name: url.slice(cut + 1),
    version: ref?.tag ?? deployed ?? ref?.semver ?? 'latest',
  });
}

/** Only its inline values are edited: a change to a chart in Git deploys nothing until the chart's version changes. */
export async function helmReleaseBuild(release: HelmRelease, gitOps: GitOps, proveOwner: ProveOwner): Promise<Build> {
  const { metadata: { name = '', namespace = 'default' } = {}, spec } = release;
  const files = await chartOf(release, gitOps);
  const valuesFiles = (spec.chart?.spec.valuesFiles ?? []).map((path) => {
    // In Git they are named from the top of the repository.
    const inChart = pathIn('', path).replace(`${pathIn('', spec.chart!.spec.chart)}/`, '');
    if (!files.has(inChart)) throw new Refusal('unreadable-input', path);
    return { text: files.get(inChart)!.toString() };
  });
  async function postRender(yaml: string): Promise<string> {
    for (const { kustomize } of spec.postRenderers ?? []) {
      const inputs = {
        'kustomization.yaml': asYaml({
          resources: ['release.yaml'],
          patches: kustomize?.patches,
          images: kustomize?.images,
        }),
        'release.yaml': yaml,
      };
      const empty: Tree = { commit: '', sizes: new Map(), links: new Set(), read: async () => new Map() };
      yaml = await gitOps.renderer.render({
        tool: 'kustomize',
        files: await gitOps.gather.kustomization(withFiles(empty, inputs), ''),
        folder: '',
      });
    }
    return yaml;
  }
  return chartBuild(
    {
      files,
      layers: [...valuesFiles, inlineLayer(release, ['spec', 'values'], proveOwner)],
      parameters: [],
      release: spec.releaseName ?? (spec.targetNamespace ? `${spec.targetNamespace}-${name}` : name),
      namespace: spec.targetNamespace ?? namespace,
      kubeVersion: gitOps.kubeVersion,
      apiVersions: gitOps.apiVersions ?? [],
      postRender,
      unreadInput: spec.valuesFrom?.length ? 'valuesFrom' : undefined,
    },
    gitOps,
  );
}
