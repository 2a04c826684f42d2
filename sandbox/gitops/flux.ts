import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parse, stringify } from 'yaml';
import { manifestsIn, marked, type Json, type Manifest, type Origins, type Rendering } from './manifest.js';
import { published, type Workspace } from './workspace.js';

// What Flux's controllers do around kustomize and Helm. A test holds the substitution to the real `flux build`.

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';

const revisionOf = ({ spec: { ref = {} } }: Manifest): string => ref.commit ?? ref.tag ?? ref.branch ?? 'master';

async function dataOf({ kind, name, optional }: Json, namespace: string, origins: Origins): Promise<Json> {
  const found = await origins.sourceOf(kind, namespace, name).catch(() => undefined);
  if (!found && !optional) throw new Error(`${kind}/${name} is missing`);
  const entries = Object.entries<string>((found as Json)?.data ?? {});
  return Object.fromEntries(entries.map(([key, text]) => [key, kind === 'Secret' ? atob(text) : text]));
}

/** The text of a Kustomization's build, after `postBuild`. */
async function postBuilt(text: string, postBuild: Json, namespace: string, origins: Origins): Promise<string> {
  const variables: Record<string, string> = {};
  for (const input of postBuild?.substituteFrom ?? [])
    Object.assign(variables, await dataOf(input, namespace, origins));
  Object.assign(variables, postBuild?.substitute);
  if (Object.keys(variables).length === 0) return text;
  const documents = text.split(/^---\n/m).map((document) => {
    const { labels, annotations } = parse(document)?.metadata ?? {};
    if (labels?.[SWITCH] === 'disabled' || annotations?.[SWITCH] === 'disabled') return document;
    return document.replace(/\$\$|\$\{(\w+)(?::?[=-]([^}]*))?\}/g, (_whole, name?: string, fallback = '') =>
      name ? variables[name]?.replaceAll('\n', '') || fallback : '$',
    );
  });
  return documents.join('---\n');
}

/** A HelmRelease's values, the weakest first. */
async function valuesOf({ valuesFrom = [], values = {} }: Json, home: string, origins: Origins): Promise<Json[]> {
  const layers: Json[] = [];
  for (const input of valuesFrom) {
    const text = (await dataOf(input, home, origins))[input.valuesKey ?? 'values.yaml'];
    const keys: string[] = input.targetPath?.split('.') ?? [];
    if (text !== undefined) layers.push(keys.reduceRight((value: Json, key) => ({ [key]: value }), text));
  }
  return [...layers, values];
}

export function releaseOf({ metadata, spec }: Pick<Manifest, 'metadata' | 'spec'>): {
  name: string;
  namespace: string;
} {
  const name: string = spec.releaseName ?? [spec.targetNamespace, metadata.name].filter(Boolean).join('-');
  const hash = createHash('sha256').update(name).digest('hex');
  return {
    name: name.length > 53 ? `${name.slice(0, 40)}-${hash.slice(0, 12)}` : name,
    namespace: spec.targetNamespace ?? metadata.namespace ?? 'default',
  };
}

/** The chart's version as Flux deploys it. `revision` is the source's commit or digest. */
function versionOf(own: string, source: Manifest, revision: string, chart: Json): string {
  const isTracked = source.kind === 'OCIRepository' || chart.reconcileStrategy === 'Revision';
  const build = [isTracked && revision.slice(0, 12), chart.valuesFiles?.length && '1'].filter(Boolean).join('.');
  return build ? `${own.split('+')[0]}+${build}` : own;
}

/** The files of an ExternalArtifact. It knows the copies of a folder's content, of a folder and of a file. */
function copied(files: Record<string, string>, copies: Json[]): Record<string, string> {
  const entries = copies.flatMap(({ from, to }) => {
    const [origin, target] = [from, to].map((path: string) => path.replace(/^@[\w-]+\//, '')) as [string, string];
    if (origin in files)
      return [[to.endsWith('/') ? posix.join(target, posix.basename(origin)) : target, files[origin]]];
    const folder = origin.replace(/\/?(\*\*)?$/, '');
    const base = origin.endsWith('**') ? folder : posix.dirname(folder);
    return Object.entries(files)
      .filter(([path]) => !folder || path.startsWith(`${folder}/`))
      .map(([path, text]) => [posix.join(target, posix.relative(base, path)), text]);
  });
  return Object.fromEntries(entries);
}

/** An OCI artifact holds the top of the branch that it names. */
async function artifactOf(
  workspace: Workspace,
  source: Manifest,
): Promise<{ root: string; commit: string; branch: string }> {
  const { kind, metadata, spec, status } = source;
  if (kind === 'GitRepository')
    return { ...(await workspace.checkOut(spec.url, revisionOf(source))), branch: revisionOf(source) };
  if (kind === 'OCIRepository') {
    const origin = (key: string): string => status.artifact.metadata[`org.opencontainers.image.${key}`];
    const branch = origin('revision').split('@')[0]!;
    return { ...(await workspace.checkOut(origin('source'), branch)), branch };
  }
  const generator = await workspace.origins.sourceOf('ArtifactGenerator', metadata.namespace!, spec.sourceRef.name);
  const git = await workspace.origins.sourceOf('GitRepository', metadata.namespace!, generator.spec.sources[0].name);
  const { commit, files } = await workspace.origins.snapshotOf(git.spec.url, revisionOf(git));
  const { copy } = generator.spec.artifacts.find(({ name }: Json) => name === metadata.name);
  return { root: workspace.write(copied(files, copy)), commit, branch: revisionOf(git) };
}

export async function renderKustomization(
  workspace: Workspace,
  { metadata: { name, namespace = 'default' }, spec }: Manifest,
): Promise<Rendering> {
  const { sourceRef, path = '', targetNamespace, namePrefix, nameSuffix, patches, images, postBuild } = spec;
  const source = await workspace.origins.sourceOf(sourceRef.kind, sourceRef.namespace ?? namespace, sourceRef.name);
  const { root, commit, branch } = await artifactOf(workspace, source);
  const options = { namespace: targetNamespace, namePrefix, nameSuffix, patches, images };
  const text = await postBuilt(
    await workspace.kustomize(join(root, path), options),
    postBuild,
    namespace,
    workspace.origins,
  );
  const labels = { 'kustomize.toolkit.fluxcd.io/name': name, 'kustomize.toolkit.fluxcd.io/namespace': namespace };
  return {
    objects: manifestsIn(text).map((object) => marked(object, 'default', labels)),
    revisions: [`${branch}@sha1:${commit}`],
  };
}

export async function renderHelmRelease(
  workspace: Workspace,
  { metadata: { name, namespace = 'default' }, spec }: Manifest,
): Promise<Rendering> {
  const read = (reference: Json, home = namespace): Promise<Manifest> =>
    workspace.origins.sourceOf(reference.kind, reference.namespace ?? home, reference.name);
  const helmChart = spec.chartRef?.kind === 'HelmChart' ? await read(spec.chartRef) : undefined;
  const wanted = helmChart?.spec ?? spec.chart?.spec ?? { sourceRef: spec.chartRef };
  const { chart = '', version = '*', valuesFiles = [] } = wanted;
  const source = await read(wanted.sourceRef, helmChart?.metadata.namespace);
  const checkout = /^(Helm|OCI)Repository$/.test(source.kind) ? undefined : await artifactOf(workspace, source);
  const folder = checkout
    ? join(checkout.root, chart)
    : await workspace.pull(published(source.spec.url, chart, source.spec.ref?.tag ?? version));
  const own = parse(readFileSync(join(folder, 'Chart.yaml'), 'utf8'));
  const digest = source.status?.artifact?.revision?.split(':')[1] ?? 'd'.repeat(64);
  const deployed = versionOf(own.version, source, checkout?.commit ?? digest, wanted);
  writeFileSync(join(folder, 'Chart.yaml'), stringify({ ...own, version: deployed }));
  const defaults = valuesFiles.map((file: string) => readFileSync(join(checkout?.root ?? folder, file), 'utf8'));
  if (defaults.length > 0) writeFileSync(join(folder, 'values.yaml'), '');
  const values = [...defaults, ...(await valuesOf(spec, namespace, workspace.origins))].map((one) =>
    workspace.valuesFile(one),
  );
  const { name: release, namespace: target } = releaseOf({ metadata: { name, namespace }, spec });
  const text = await workspace.helm(release, target, [folder], values);
  const labels = {
    'app.kubernetes.io/managed-by': 'Helm',
    'helm.toolkit.fluxcd.io/name': name,
    'helm.toolkit.fluxcd.io/namespace': namespace,
  };
  const annotations = { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': target };
  return {
    objects: manifestsIn(text).map((object) => marked(object, target, labels, annotations)),
    revisions: [deployed],
  };
}
