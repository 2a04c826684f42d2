import { posix } from 'node:path';
import type { KubernetesObject } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import { valueIn } from '../cluster/compare.js';
import type { DeployedRepository } from '../cluster/model/gitops.js';
import { operationsFor } from '../cluster/patch.js';
import { unique } from '../common/collections.js';
import { WRITE_OPTIONS } from '../common/yaml.js';
import { editableText, type Attempt, type Build, type BuildContext } from './build.js';
import { inWorker, settingsOf } from './in-worker.js';
import { asYaml } from './manifests.js';
import { catchDeadEnd, Refusal } from './refusal.js';
import { gatherKustomization } from './render/gather-kustomization.js';
import { INPUT_LIMITS } from './render/limits.js';
import type { Rendered } from './rendered.js';
import { otherUserFinder } from './sharing.js';
import {
  isDirectlyIn,
  isKustomization,
  isUnder,
  kustomizationIn,
  pathIn,
  textIn,
  withFiles,
  type Files,
  type Tree,
} from './tree.js';
import { isValuesText, writesFor, type WantedField } from './writes.js';
import type { YamlWrite } from './yaml-edit.js';

/** A folder of manifests, with or without a kustomization. */
export interface ManifestSource {
  repository: DeployedRepository;
  folder: string;
  /** The files to deploy, where no kustomization says. */
  files: readonly string[];
  /** What the tool adds to the kustomization before it builds. A list is added to the one there. */
  options: Record<string, unknown>;
  /** Where an object goes that names no namespace, if the deployer says. */
  namespace?: string;
  /** Those of Flux's `postBuild`. */
  variables?: Record<string, string>;
  unreadInput?: string;
}

const MOST_FILES = 2000;
const MOST_BYTES = 10 * 1024 ** 2;
/** Each costs a render. */
const MOST_DOCUMENTS_TRIED = 4;
const COMMON_OPTIONS = ['namePrefix', 'nameSuffix', 'patches', 'images', 'components'];

/** The fields of a kustomization that both Argo CD and Flux let a deployer set, and any `more`. */
export const kustomizeOptions = (settings: unknown, more: readonly string[] = []): ManifestSource['options'] =>
  Object.fromEntries([...COMMON_OPTIONS, ...more].map((field) => [field, valueIn(settings, [field])]));

async function renderPlain(tree: Tree, { folder, files }: ManifestSource): Promise<Files> {
  const link = [...tree.links].find((path) => isDirectlyIn(path, folder));
  if (link) throw new Refusal('link', link);
  if (files.length > MOST_FILES || files.reduce((sum, path) => sum + tree.sizes.get(path)!, 0) > MOST_BYTES)
    throw new Refusal('too-large', folder);
  return tree.read(files);
}

/** The tree as the tool builds it: with its options in the kustomization, which it makes up if there is none. */
async function withOptions(tree: Tree, { folder, files, options }: ManifestSource): Promise<Tree> {
  if (files.length > INPUT_LIMITS.files) throw new Refusal('too-large', folder);
  const existing = kustomizationIn(tree, folder);
  const added = Object.entries(options).filter(([, value]) => value !== undefined);
  if (existing && added.length === 0) return tree;
  const kustomization = existing
    ? await settingsOf(await textIn(tree, existing), existing)
    : { resources: files.map((path) => posix.relative(`/${folder}`, `/${path}`)) };
  const merged = added.map(([key, value]) => [
    key,
    Array.isArray(value) ? [...((valueIn(kustomization, [key]) ?? []) as unknown[]), ...(value as unknown[])] : value,
  ]);
  return withFiles(tree, {
    [existing ?? pathIn(folder, 'kustomization.yaml')]: asYaml({ ...kustomization, ...Object.fromEntries(merged) }),
  });
}

/** An inline JSON patch, which adds to a list where a strategic one would replace it, and moves no container. */
function patchFor(object: KubernetesObject, fields: readonly WantedField[], name: string): object {
  const edits = fields
    .flatMap((field) => writesFor(field.path, field.rendered, field, 'least'))
    .map(({ path, value }) => ({ path: path.map(String), after: value ?? null }));
  // A target's name is a regular expression.
  return {
    target: { kind: object.kind, name: name.replaceAll('.', '\\.') },
    patch: stringify(operationsFor(object, { edits }), WRITE_OPTIONS),
  };
}

export async function manifestBuild(source: ManifestSource, tree: Tree, context: BuildContext): Promise<Build> {
  const { repository, folder, namespace, variables } = source;
  const kustomization = kustomizationIn(tree, folder);
  const needsKustomize =
    Boolean(kustomization) ||
    Object.values(source.options).some((value) => value !== undefined) ||
    source.files.some((path) => !tree.sizes.has(path));
  const inputsOf = async (from: Tree): Promise<Files> => gatherKustomization(await withOptions(from, source), folder);
  const inputs = needsKustomize
    ? [...(await inputsOf(tree)).keys()].filter((path) => tree.sizes.has(path))
    : source.files;

  async function render(from: Tree): Promise<Rendered> {
    const outputs = needsKustomize
      ? new Map([[folder, await context.renderer.render({ tool: 'kustomize', files: await inputsOf(from), folder })]])
      : await renderPlain(from, source);
    return inWorker(folder || '.')('renderedFrom', outputs, variables);
  }

  async function attempt(path: string, document: number, writes: readonly YamlWrite[]): Promise<Attempt> {
    const before = await editableText(repository, tree, path);
    const after = await inWorker(path)('editYaml', before, document, writes, path);
    return {
      rendered: await render(withFiles(tree, { [path]: after })),
      edit: async () => ({ repository, tree, path, before, after }),
    };
  }

  return {
    unreadInput: source.unreadInput,
    namespace,
    render: () => render(tree),
    async *attempts(object, fields) {
      const otherUserOf = await otherUserFinder(inputs, repository, tree, context);
      // A base may serve clusters that cannot be seen from here.
      const isOwn = (path: string): boolean => isUnder(path, folder) && !otherUserOf(path);
      const files = await tree.read(inputs.filter((path) => /\.(ya?ml|json)$/.test(path) && !isKustomization(path)));
      const ownName = object.metadata!.name!;
      const documents = await inWorker(folder || '.')('documentsFor', files, object.kind!, ownName, fields);
      for (const { path, at, writes } of documents.filter((one) => isOwn(one.path)).slice(0, MOST_DOCUMENTS_TRIED))
        if (writes) yield await catchDeadEnd(attempt(path, at, writes));
      const isShared = kustomization !== undefined && !isOwn(kustomization);
      if (!kustomization || isShared || fields.some(isValuesText)) {
        const shared = isShared ? kustomization : documents.find(({ path }) => !isOwn(path))?.path;
        if (shared) yield new Refusal('shared-file', shared);
        return;
      }
      const { patches } = await settingsOf(await textIn(tree, kustomization), kustomization);
      for (const name of unique([...documents.slice(0, 1).map((one) => one.name), ownName])) {
        const patch = patchFor(object, fields, name);
        const write = Array.isArray(patches)
          ? { path: ['patches', patches.length], value: patch }
          : { path: ['patches'], value: [patch] };
        yield await catchDeadEnd(attempt(kustomization, 0, [write]));
      }
    },
  };
}
