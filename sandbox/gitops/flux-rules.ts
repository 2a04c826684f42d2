import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { parse } from 'yaml';
import type { Json, Manifest, Origins } from './rendering.js';

// What Flux's controllers do around kustomize and Helm. A test holds the substitution to the real `flux build`.

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';

async function dataOf({ kind, name, optional }: Json, namespace: string, origins: Origins): Promise<Json> {
  const found = await origins.sourceOf(kind, namespace, name).catch(() => undefined);
  if (!found && !optional) throw new Error(`${kind}/${name} is missing`);
  const entries = Object.entries<string>((found as Json)?.data ?? {});
  return Object.fromEntries(entries.map(([key, text]) => [key, kind === 'Secret' ? atob(text) : text]));
}

/** The text of a Kustomization's build, after `postBuild`. */
export async function postBuilt(text: string, postBuild: Json, namespace: string, origins: Origins): Promise<string> {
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
export async function valuesOf(
  { valuesFrom = [], values = {} }: Json,
  home: string,
  origins: Origins,
): Promise<Json[]> {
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
export function versionOf(own: string, source: Manifest, revision: string, chart: Json): string {
  const isTracked = source.kind === 'OCIRepository' || chart.reconcileStrategy === 'Revision';
  const build = [isTracked && revision.slice(0, 12), chart.valuesFiles?.length && '1'].filter(Boolean).join('.');
  return build ? `${own.split('+')[0]}+${build}` : own;
}

/** The files of an ExternalArtifact. It knows the copies of a folder's content, of a folder and of a file. */
export function copied(files: Record<string, string>, copies: Json[]): Record<string, string> {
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
