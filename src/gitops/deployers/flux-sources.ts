import { posix } from 'node:path';
import {
  fluxRepository,
  type ArtifactGenerator,
  type FluxReference,
  type FluxSource,
} from '../../cluster/model/flux.js';
import type { DeployedRepository } from '../../cluster/model/gitops.js';
import { unique } from '../../common/collections.js';
import { anyPattern } from '../../common/patterns.js';
import type { GitOps } from '../build.js';
import { Refusal } from '../refusal.js';
import { foldersAbove, isUnder, pathIn, relativePath, type Tree } from '../repository/tree.js';
import { liveObject } from './owner.js';

type Sources = Pick<GitOps, 'objects' | 'treeOf'>;

/** Where in Git a folder of a source's artifact is. */
export interface Checkout {
  repository: DeployedRepository;
  tree: Tree;
  folder: string;
  /** Whether the artifact holds a file, if it holds only some. */
  holds?: (path: string) => boolean;
}

/** A release, a build number or a commit, as against a tag that moves, such as `main` or `latest`. */
const NAMES_ONE_BUILD = /^refs\/|^v?\d|\d\.\d|-\d+$|(?=[a-f]*\d)[\da-f]{7}/;

export async function sourceOf(reference: FluxReference, { objects }: Sources): Promise<FluxSource> {
  const { kind, name, namespace } = reference;
  const source = (await liveObject({ kind, namespace, name }, objects)) as FluxSource;
  if (source.spec.suspend) throw new Refusal('suspended', name);
  if (source.spec.include?.length) throw new Refusal('remote-input', 'include');
  return source;
}

/** An artifact that CI pushes from a branch names both. It does not say which folder was pushed. */
async function ofOciArtifact({ spec, status }: FluxSource, path: string, sources: Sources): Promise<Checkout> {
  const { digest, semver, tag = 'latest' } = spec.ref ?? {};
  const origin = (key: string): string => String(status?.artifact?.metadata?.[`org.opencontainers.image.${key}`] ?? '');
  const url = origin('source');
  const revision = /^(?:refs\/heads\/)?(.+)(?:@sha1:|\/)[\da-f]{40}$/.exec(origin('revision'))?.[1];
  const pin = digest ?? semver ?? [tag, revision].find((name) => name && NAMES_ONE_BUILD.test(name));
  if (pin) throw new Refusal('pinned', pin);
  if (!url || !revision) throw new Refusal('unknown-origin', spec.url);
  const repository = { url, revision };
  const tree = await sources.treeOf(repository);
  const folders = unique([...tree.sizes.keys()].flatMap(foldersAbove));
  const endingIn = (end: string): string[] => folders.filter((folder) => `/${folder}`.endsWith(`/${end}`));
  const found = [endingIn(pathIn(posix.basename(spec.url), path)), endingIn(path)].find(({ length }) => length === 1);
  return { repository, tree, folder: folders.includes(path) ? path : (found?.[0] ?? path) };
}

/** Each file of a generated artifact, with the file in Git that it is a copy of. A later copy overwrites an earlier one. */
function copiesIn(tree: Tree, copies: ArtifactGenerator['spec']['artifacts'][0]['copy']): Map<string, string> {
  const origins = new Map<string, string>();
  for (const { from, to, exclude = [] } of copies) {
    const [pattern = '', target = ''] = [from, to].map((one) => pathIn('', one.replace(/^@[^/]*/, '')));
    const steps = pattern ? pattern.split('/').map((step) => anyPattern([step])) : [];
    const isExcluded = anyPattern(exclude.flatMap((one) => [one, `*/${one.replace('**/', '')}`]));
    // As with cp, `folder/**` is the content of the folder, and a plain name is the thing itself.
    const base = /^[^*]*(\/\*\*)?$/.test(pattern) ? posix.dirname(pattern) : '';
    for (const path of tree.sizes.keys()) {
      const names = path.split('/');
      if (!steps.every((matches, at) => names[at] && matches(names[at])) || isExcluded(`/${path}`)) continue;
      const isRenamed = path === pattern && !to.endsWith('/');
      origins.set(isRenamed ? target : pathIn(target, relativePath(base, path)), path);
    }
  }
  return origins;
}

/** The folder is built where it is in Git, which is right so long as the copies keep the layout around it. */
async function ofGenerator({ metadata, spec }: FluxSource, path: string, sources: Sources): Promise<Checkout> {
  const { name, namespace } = metadata!;
  if (spec.sourceRef?.kind !== 'ArtifactGenerator') throw new Refusal('plugin', `ExternalArtifact/${name}`);
  const generator = (await sourceOf({ namespace, ...spec.sourceRef }, sources)) as unknown as ArtifactGenerator;
  const composed = new Refusal('plugin', `ArtifactGenerator/${spec.sourceRef.name}`);
  const copies = generator.spec.artifacts.find((one) => one.name === name)?.copy ?? [];
  const [source, other] = generator.spec.sources.filter(({ alias }) =>
    copies.some(({ from }) => from.startsWith(`@${alias}/`)),
  );
  if (source?.kind !== 'GitRepository' || other) throw composed;
  if (copies.some(({ strategy = 'Overwrite' }) => strategy !== 'Overwrite')) throw composed;
  const { repository, tree } = await checkoutOf({ namespace, ...source }, '', sources);
  const inside = [...copiesIn(tree, copies)].filter(([copy]) => isUnder(copy, path));
  const [folder, second] = unique(
    inside.map(([copy, origin]) => {
      const relative = `/${copy}`.slice(path ? path.length + 1 : 0);
      return `/${origin}`.endsWith(relative) ? origin.slice(0, -relative.length) : null;
    }),
  );
  if (typeof folder !== 'string' || second !== undefined) throw composed;
  const held = new Set(inside.map(([, origin]) => origin));
  return { repository, tree, folder, holds: (file) => held.has(file) || inside.some(([, one]) => isUnder(one, file)) };
}

/** Follows a source, whose namespace is given, to the branch that a merge would deploy from. */
export async function checkoutOf(reference: FluxReference, inArtifact: string, sources: Sources): Promise<Checkout> {
  const { kind, name } = reference;
  if (kind === 'Bucket') throw new Refusal('unknown-origin', `${kind}/${name}`);
  const [source, path] = [await sourceOf(reference, sources), pathIn('', inArtifact)];
  if (kind === 'OCIRepository') return ofOciArtifact(source, path, sources);
  if (kind === 'ExternalArtifact') return ofGenerator(source, path, sources);
  const repository = fluxRepository(source);
  return { repository, tree: await sources.treeOf(repository), folder: path };
}
