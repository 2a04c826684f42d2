import { valueIn } from '../../cluster/compare.js';
import type { DeployedRepository } from '../../cluster/model/gitops.js';
import { sumBy } from '../../common/collections.js';
import { isRecord } from '../../common/json.js';
import type { Build, BuildContext } from '../build.js';
import type { Variables } from '../deployers/flux-variables.js';
import { inWorker, settingsOf } from '../in-worker.js';
import { asYaml } from '../manifests.js';
import { Refusal } from '../refusal.js';
import { gatherKustomization } from '../render/gather-kustomization.js';
import { INPUT_LIMITS } from '../render/limits.js';
import type { Rendered } from '../rendered.js';
import {
  isDirectlyIn,
  kustomizationIn,
  pathIn,
  relativePath,
  textIn,
  withFiles,
  type Files,
  type Tree,
} from '../repository/tree.js';
import { manifestAttempts } from './manifest-edits.js';
import { OutsideInputs, type ChartOutputs } from './outside-inputs.js';

type Named = Record<string, unknown> | null;

/** As for `kustomize edit set`, an entry takes the place of the one with its name, and `*` keeps what that had. */
function byName(own: readonly Named[], given: readonly Named[]): Named[] {
  const entries = [...own];
  for (const entry of given) {
    const at = entries.findIndex((one) => one?.['name'] === entry?.['name']);
    const fields = Object.entries(entry ?? {}).map(([key, value]) => [key, value === '*' ? entries[at]?.[key] : value]);
    entries[at < 0 ? entries.length : at] = Object.fromEntries(fields) as Named;
  }
  return entries;
}

/** One field of a kustomization, once Argo CD or Flux has put in what the deployer gives for it. */
function withOverride(field: string, own: unknown, given: unknown): unknown {
  if (!Array.isArray(given)) return isRecord(own) && isRecord(given) ? { ...own, ...given } : given;
  const lists = [Array.isArray(own) ? own : [], given] as [Named[], Named[]];
  return field === 'images' || field === 'replicas' ? byName(...lists) : lists.flat();
}

/** A folder of manifests, with or without a kustomization. */
export interface ManifestSource {
  repository: DeployedRepository;
  folder: string;
  /** The files to deploy, where no kustomization says. */
  files: readonly string[];
  /** What the tool adds to the kustomization before it builds. */
  options: Record<string, unknown>;
  /** Where an object goes that names no namespace, if the deployer says. */
  namespace?: string;
  /** Those of Flux's `postBuild`. */
  variables?: Variables;
  unreadInput?: string;
}

const MOST_FILES = 2000;
const MOST_BYTES = 10 * 1024 ** 2;
const COMMON_OPTIONS = ['namePrefix', 'nameSuffix', 'patches', 'images', 'components'];

/** The fields of a kustomization that both Argo CD and Flux let a deployer set, and any `more`. */
export const kustomizeOptions = (settings: unknown, more: readonly string[] = []): ManifestSource['options'] =>
  Object.fromEntries([...COMMON_OPTIONS, ...more].map((field) => [field, valueIn(settings, [field])]));

async function renderPlain(tree: Tree, { folder, files }: ManifestSource): Promise<Files> {
  const link = [...tree.links].find((path) => isDirectlyIn(path, folder));
  if (link) throw new Refusal('link', link);
  if (files.length > MOST_FILES || sumBy(files, (path) => tree.sizes.get(path)!) > MOST_BYTES)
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
    : { resources: files.map((path) => relativePath(folder, path)) };
  const merged = added.map(([key, value]) => [key, withOverride(key, valueIn(kustomization, [key]), value)]);
  return withFiles(tree, {
    [existing ?? pathIn(folder, 'kustomization.yaml')]: asYaml({ ...kustomization, ...Object.fromEntries(merged) }),
  });
}

export async function manifestBuild(source: ManifestSource, tree: Tree, context: BuildContext): Promise<Build> {
  const { folder, namespace, variables } = source;
  const kustomization = kustomizationIn(tree, folder);
  const needsKustomize =
    Boolean(kustomization) ||
    Object.values(source.options).some((value) => value !== undefined) ||
    source.files.some((path) => !tree.sizes.has(path));
  const outside = new OutsideInputs({ ...source, tree }, context);
  const inputsOf = async (from: Tree, options = source.options, charts?: ChartOutputs): Promise<Files> =>
    gatherKustomization(await withOptions(from, { ...source, options }), folder, (within, path) =>
      outside.localize(within, path, charts),
    );
  const built = async (...given: Parameters<typeof inputsOf>): Promise<string> =>
    context.renderer.render({ tool: 'kustomize', files: await inputsOf(...given), folder });
  const inputs = needsKustomize
    ? [...(await inputsOf(tree, undefined, () => '')).keys()].filter((path) => tree.sizes.has(path))
    : source.files;

  async function render(from: Tree, options?: ManifestSource['options']): Promise<Rendered> {
    const outputs =
      needsKustomize || options ? new Map([[folder, await built(from, options)]]) : await renderPlain(from, source);
    return inWorker(folder || '.')('renderedFrom', outputs, variables);
  }

  return {
    unreadInput: source.unreadInput,
    namespace,
    render: () => render(tree),
    async *attempts(object, fields): ReturnType<Build['attempts']> {
      yield* outside.attempts(object, fields, (charts) => built(tree, undefined, charts));
      yield* manifestAttempts({ source, tree, inputs, render }, context, object, fields);
    },
  };
}
