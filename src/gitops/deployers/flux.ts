import { differences, fieldIn, valueIn } from '../../cluster/compare.js';
import type { FluxChart, Kustomization, HelmRelease } from '../../cluster/model/flux.js';
import { markedManager } from '../../cluster/prune/manager.js';
import type { Attempt, Build, BuildContext } from '../build.js';
import { inlineLayer, type ValuesLayer } from '../helm/chart-build.js';
import { parentChartBuild } from '../helm/parent-chart.js';
import { editedYaml, settingsOf } from '../in-worker.js';
import { kustomizeOptions, manifestBuild } from '../kustomize/manifest-build.js';
import { asYaml } from '../manifests.js';
import { catchDeadEnd, Refusal } from '../refusal.js';
import { gatherChart } from '../render/gather-chart.js';
import { gatherKustomization } from '../render/gather-kustomization.js';
import type { Rendered } from '../rendered.js';
import {
  filesOf,
  filesUnder,
  folderOf,
  foldersAbove,
  isKustomization,
  kustomizationIn,
  pathIn,
  textIn,
  treeOfFiles,
  type Files,
  type Tree,
} from '../repository/tree.js';
import { layersFrom, variablesOf } from './flux-inputs.js';
import { checkoutOf, sourceOf } from './flux-sources.js';
import { variableIn } from './flux-variables.js';
import { targetOf } from './owner.js';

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

/** `isParent` ends the search for ConfigMaps, since the first Kustomization is its own parent. */
export async function kustomizationBuild(context: BuildContext<Kustomization>, isParent = false): Promise<Build> {
  const { metadata = {}, spec } = context.deployer;
  const { sourceRef, path = '', targetNamespace: namespace, postBuild } = spec;
  const reference = { namespace: metadata.namespace, ...sourceRef };
  const { repository, tree, folder, holds = () => true } = await checkoutOf(reference, path, context);
  const source = {
    repository,
    folder,
    files: kustomizationIn(tree, folder) ? [] : generatedResources(tree, folder).filter(holds),
    options: { ...kustomizeOptions(spec), namespace },
    namespace,
    ...(await variablesOf(context, isParent ? undefined : (parent) => kustomizationBuild(parent, true))),
  };
  const build = await manifestBuild(source, tree, context);

  async function withVariables(values: Record<string, string>): Promise<Attempt> {
    const variables = { ...source.variables, ...values };
    const edits = Object.entries(values).map(([name, after]) => ({
      path: ['spec', 'postBuild', 'substitute', name],
      before: postBuild?.substitute?.[name] ?? null,
      after,
    }));
    return {
      rendered: await (await manifestBuild({ ...source, variables }, tree, context)).render(),
      edit: () => context.proveOwner({ target: targetOf(context.deployer), edits }),
    };
  }

  let rendered: Promise<Rendered> | undefined;
  const render = (): Promise<Rendered> => (rendered ??= build.render());
  return {
    ...build,
    wildcards: source.unreadInput ? 'variables' : undefined,
    render,
    // A value that is written as a variable is changed in the Kustomization's own variables, which outrank all others.
    async *attempts(object, fields): ReturnType<Build['attempts']> {
      const json = JSON.stringify(object);
      const written: unknown = JSON.parse(
        [...(await render()).values()].find((one) => one.json === json)?.written ?? '{}',
      );
      const values = fields.flatMap((field) =>
        Array.from(differences(field.rendered, field.wanted, false), (inside) => [
          variableIn(valueIn(fieldIn(written, field.path), inside)),
          valueIn(field.wanted, inside),
        ]),
      );
      const areVariables = values[0] && values.every(([name, value]) => name && typeof value === 'string');
      if (areVariables && !isParent && tree.branch && markedManager('Kustomization', metadata))
        yield await catchDeadEnd(withVariables(Object.fromEntries(values) as Record<string, string>));
      // Documents and patches know the object by its name as written.
      const name = (valueIn(written, ['metadata', 'name']) as string | undefined) ?? object.metadata?.name;
      yield* build.attempts({ ...object, metadata: { ...object.metadata, name } }, fields);
    },
  };
}

/** The chart as it is published or in Git, and what reads one of its `valuesFiles`. */
async function chartFrom(
  { chart, version, sourceRef, valuesFiles }: FluxChart,
  deployed: string | undefined,
  context: BuildContext,
): Promise<{ files: Files; tree: Tree }> {
  if (!/^(Helm|OCI)Repository$/.test(sourceRef.kind)) {
    const { tree, folder } = await checkoutOf(sourceRef, chart, context);
    return { files: await gatherChart(tree, folder, context.charts), tree };
  }
  const { url, ref } = (await sourceOf(sourceRef, context)).spec;
  const isOci = sourceRef.kind === 'OCIRepository';
  const published = isOci || valuesFiles?.length ? deployed?.split('+')[0] : deployed;
  const cut = url.lastIndexOf('/');
  const files = await context.charts.fetch(
    isOci
      ? { url: url.slice(0, cut), name: url.slice(cut + 1), version: ref?.tag ?? published ?? ref?.semver ?? 'latest' }
      : { url, name: chart, version: published ?? version ?? '*' },
  );
  return { files, tree: treeOfFiles(files) };
}

/** The chart as Flux hands it to Helm: with a suffix on its version, and with `valuesFiles` in place of its own values. */
async function chartOf(context: BuildContext<HelmRelease>): Promise<{ files: Files; defaults: ValuesLayer[] }> {
  const { metadata, spec, status } = context.deployer;
  const reference = spec.chart?.spec.sourceRef ?? spec.chartRef;
  if (!reference) throw new Refusal('unreadable-input', 'chart');
  const sourceRef = { namespace: metadata?.namespace, ...reference };
  const own = sourceRef.kind === 'HelmChart' && ((await sourceOf(sourceRef, context)).spec as unknown as FluxChart);
  const wanted = own
    ? { ...own, sourceRef: { ...own.sourceRef, namespace: sourceRef.namespace } }
    : { chart: '', ...spec.chart?.spec, sourceRef };
  const deployed = status?.history?.[0]?.chartVersion?.toString();
  const { files: found, tree } = await chartFrom(wanted, deployed, context);
  const [files, manifest] = [new Map(found), found.get('Chart.yaml')?.toString() ?? ''];
  const { version } = await settingsOf(manifest, 'Chart.yaml');
  if (deployed?.startsWith(`${String(version).split('+')[0]}+`)) {
    const writes = [{ path: ['version'], value: deployed }];
    files.set('Chart.yaml', Buffer.from(await editedYaml(manifest, writes, 'Chart.yaml')));
  }
  const paths = (wanted.valuesFiles ?? [])
    .map((path) => pathIn('', path))
    .filter((path) => tree.sizes.has(path) || !wanted.ignoreMissingValuesFiles);
  const defaults = await Promise.all(paths.map(async (path) => ({ text: await textIn(tree, path) })));
  if (defaults[0]) files.set('values.yaml', Buffer.from(defaults.shift()!.text));
  return { files, defaults };
}

/** Only its values are edited: a change to a chart in Git deploys nothing until the chart's version changes. */
export async function helmReleaseBuild(context: BuildContext<HelmRelease>): Promise<Build> {
  const { metadata: { name = '', namespace = 'default' } = {}, spec, status } = context.deployer;
  const { files, defaults } = await chartOf(context);
  const { layers, ...unread } = await layersFrom(context, kustomizationBuild);
  const release = spec.releaseName ?? (spec.targetNamespace ? `${spec.targetNamespace}-${name}` : name);
  async function postRender(yaml: string): Promise<string> {
    for (const { kustomize } of spec.postRenderers ?? []) {
      const own = { resources: ['release.yaml'], patches: kustomize?.patches, images: kustomize?.images };
      const tree = treeOfFiles(filesOf({ 'kustomization.yaml': asYaml(own), 'release.yaml': yaml }));
      const inputs = await gatherKustomization(tree, '');
      yaml = await context.renderer.render({ tool: 'kustomize', files: inputs, folder: '' });
    }
    return yaml;
  }
  const build = parentChartBuild(context, {
    files,
    layers: [...defaults, ...layers, inlineLayer(['spec', 'values'], context)],
    parameters: [],
    // Flux shortens a long name with a hash.
    release: status?.history?.[0]?.name ?? release,
    namespace: spec.targetNamespace ?? namespace,
    postRender,
  });
  return { ...build, ...unread };
}
