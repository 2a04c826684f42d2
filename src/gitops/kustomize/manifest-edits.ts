import type { KubernetesObject } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import { valueIn, withValue } from '../../cluster/compare.js';
import { sourcePathOf, sourcesOf, type Application } from '../../cluster/model/argo-cd.js';
import { operationsFor } from '../../cluster/patch.js';
import { sortBy, unique } from '../../common/collections.js';
import { isSameJson } from '../../common/json.js';
import { WRITE_OPTIONS } from '../../common/yaml.js';
import { editableFile, type Attempt, type BuildContext, type ProvenEdit } from '../build.js';
import { isWrittenInGit, targetOf } from '../deployers/owner.js';
import { isValuesText, writesFor, type Candidate, type WantedField } from '../edits/writes.js';
import type { YamlWrite } from '../edits/yaml-edit.js';
import { editedYaml, inWorker, settingsOf } from '../in-worker.js';
import { catchDeadEnd, Refusal } from '../refusal.js';
import type { Rendered } from '../rendered.js';
import { isKustomization, isUnder, kustomizationIn, textIn, withFiles, type Tree } from '../repository/tree.js';
import { otherUserFinder } from '../sharing/sharing.js';
import { surveyOf } from '../sharing/survey.js';
import type { ManifestSource } from './manifest-build.js';

interface Manifests {
  source: ManifestSource;
  tree: Tree;
  /** The files that the render loads. */
  inputs: readonly string[];
  render: (from: Tree, options?: ManifestSource['options']) => Promise<Rendered>;
}

/** Each costs a render. */
const MOST_DOCUMENTS_TRIED = 4;
const [BASE, OVERLAY] = [/(^|\/)_?(bases?|common|shared)\//, /(^|\/)overlays?\//];
/** A file of more is a tool's output or a vendor's bundle, and is replaced whole. A patch outlasts that. */
const MOST_DOCUMENTS_BY_HAND = 40;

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

/** Where a deployer that is itself in Git keeps its patches of a source. Argo CD applies them only to a kustomization. */
function patchesPathOf(deployer: KubernetesObject, { source, tree }: Manifests): string[] | undefined {
  const { repository, folder, options } = source;
  if (!isWrittenInGit(deployer)) return undefined;
  if (repository.isPinned || !tree.branch) return undefined;
  if (deployer.kind === 'Kustomization') return ['spec', 'patches'];
  const at = sourcesOf(deployer as Application).findLastIndex(
    ({ repoURL, path, kustomize }) =>
      repoURL === repository.url && path?.includes(folder) && isSameJson(kustomize?.patches, options['patches']),
  );
  if (at < 0 || !kustomizationIn(tree, folder)) return undefined;
  return [...sourcePathOf(deployer as Application, at), 'kustomize', 'patches'];
}

/** A base may serve clusters that cannot be seen from here, even if no other user of it is. */
const isBase = (path: string, folder: string): boolean =>
  !isUnder(path, folder) && !OVERLAY.test(path) && (BASE.test(path) || OVERLAY.test(folder));

/**
 * The ways to change an object of a folder, in the order that its owners would try them: a document of their own that
 * configures it, a new patch in their kustomization, and a new patch in the deployer.
 */
export async function* manifestAttempts(
  manifests: Manifests,
  context: BuildContext,
  object: KubernetesObject,
  fields: readonly WantedField[],
): AsyncGenerator<Attempt | Refusal> {
  const { source, tree, inputs, render } = manifests;
  const { deployer } = context;
  const { repository, folder, options } = source;
  const [kustomization, patchesPath] = [kustomizationIn(tree, folder), patchesPathOf(deployer, manifests)];
  const { builders, chainOf } = await surveyOf(repository.url, tree, context);
  const ownPatches = builders.flatMap(({ path, patches }) =>
    inputs.includes(path) && !isBase(path, folder) ? patches : [],
  );
  const otherUserOf = await otherUserFinder(inputs, repository, tree, context);
  const isOwn = (path: string | undefined): boolean =>
    path === undefined
      ? patchesPath !== undefined
      : (ownPatches.includes(path) || !isBase(path, folder)) && !otherUserOf(path);
  const manifestPaths = inputs.filter((path) => /\.(ya?ml|json)$/.test(path) || isKustomization(path));
  const files = new Map(
    sortBy(await tree.read(manifestPaths), ([path]) => [!isUnder(path, folder), !ownPatches.includes(path)]),
  );
  const documents = await inWorker(folder || '.')('documentsFor', files, options['patches'], object, fields);
  const paths = [...documents.flatMap(({ path }) => path ?? []), ...(kustomization ? [kustomization] : [])];
  const sharedPaths = paths.filter((path) => !isOwn(path));
  const shared = sharedPaths.find((path) => isUnder(path, folder) || ownPatches.includes(path)) ?? sharedPaths[0];

  async function inFile(path: string, edited: (before: string) => string | Promise<string>): Promise<Attempt> {
    if (!isOwn(path)) throw new Refusal('shared-file', path);
    const file = await editableFile(repository, tree, path);
    const after = await edited(file.before);
    return { rendered: await render(withFiles(tree, { [path]: after })), edit: async () => ({ ...file, after }) };
  }

  async function inDeployer({ path, value }: YamlWrite): Promise<Attempt> {
    const edited = withValue(options, path, value) as typeof options;
    const edits = [{ path: patchesPath!, before: options['patches'] ?? null, after: edited['patches'] }];
    return {
      rendered: await render(tree, edited),
      async edit(): Promise<ProvenEdit> {
        const edit = await catchDeadEnd(context.proveOwner({ target: targetOf(deployer), edits }));
        if (edit instanceof Refusal) throw shared ? new Refusal('shared-file', shared) : edit;
        return edit;
      },
    };
  }

  /** Changes the `patches` of a kustomization or, without a path, of the deployer. */
  async function inPatches(
    path: string | undefined,
    write: (patches: unknown[] | undefined) => Promise<YamlWrite>,
  ): Promise<Attempt> {
    const { patches } = path ? await settingsOf(await textIn(tree, path), path) : options;
    const written = await write(Array.isArray(patches) ? patches : undefined);
    return path ? inFile(path, (before) => editedYaml(before, [written], path)) : inDeployer(written);
  }

  const inDocument = ({ path, at, entry, writes = [] }: Candidate): Promise<Attempt> =>
    entry === undefined
      ? inFile(path!, (before) => editedYaml(before, writes, path!, at))
      : inPatches(path, async (patches) => {
          const [text, name] = [valueIn(patches, [entry, 'patch']) as string, path ?? deployer.metadata!.name!];
          return { path: ['patches', entry, 'patch'], value: await editedYaml(text, writes, name) };
        });

  // A file of a ConfigMap's generator is the text of one key.
  const [{ rendered: text, wanted } = {}] = object.kind === 'ConfigMap' ? fields : [];
  for (const [path, bytes] of text ? await tree.read(inputs) : [])
    if (bytes.toString() === text) yield await catchDeadEnd(inFile(path, () => wanted as string));
  // The top kustomization may only gather the overlays of many applications.
  const nearest = documents
    .flatMap(({ path }) => (path ? chainOf(path) : []))
    .find((path) => isKustomization(path) && inputs.includes(path) && isOwn(path));
  const holders: (string | undefined)[] = unique([nearest, kustomization]).filter((path) => path && isOwn(path));
  const isBundle = (path = ''): boolean => String(files.get(path)).split(/^kind:/m).length - 1 > MOST_DOCUMENTS_BY_HAND;
  const editsValuesText = fields.some(isValuesText);
  const mayPatch = holders.length > 0 && !editsValuesText;
  const own = documents.filter(({ path, writes }) => writes && isOwn(path) && !(mayPatch && isBundle(path)));
  for (const document of own.slice(0, MOST_DOCUMENTS_TRIED)) yield await catchDeadEnd(inDocument(document));
  if (shared && (holders.length === 0 || editsValuesText)) yield new Refusal('shared-file', shared);
  if (editsValuesText) return;
  if (patchesPath && (shared ?? options['patches'])) holders.push(undefined);
  const names = unique([documents.find(({ name }) => name)?.name, object.metadata!.name].flatMap((name) => name ?? []));
  for (const holder of holders)
    for (const patch of names.map((name) => patchFor(object, fields, name)))
      yield await catchDeadEnd(
        inPatches(holder, async (patches) =>
          patches ? { path: ['patches', patches.length], value: patch } : { path: ['patches'], value: [patch] },
        ),
      );
}
