import type { KubernetesObject } from '@kubernetes/client-node';
import { fieldIn, valueIn, withValue } from '../cluster/compare.js';
import type { DeployedRepository } from '../cluster/model/gitops.js';
import { ownerOf } from '../cluster/prune/common.js';
import { markedManager } from '../cluster/prune/manager.js';
import { groupBy, sortBy } from '../common/collections.js';
import { editableText, type Attempt, type Build, type BuildContext, type GitOps } from './build.js';
import { keysMarkedIn, mayNameKeys, settingPathOf } from './chart-keys.js';
import { inWorker } from './in-worker.js';
import { asYaml } from './manifests.js';
import { catchDeadEnd, Refusal } from './refusal.js';
import type { HelmJob } from './render/renderer.js';
import { wholeObject, type Rendered } from './rendered.js';
import { otherUserFinder } from './sharing.js';
import { textIn, type Tree } from './tree.js';
import { writesFor, type WantedField } from './writes.js';
import type { YamlWrite } from './yaml-edit.js';

/** One layer of a release's values. */
export interface ValuesLayer {
  text: string;
  /** For a layer that can be changed. It throws the reason why this deployer may not. */
  editor?: () => Promise<ValuesEditor>;
}

export interface ValuesEditor {
  name: string;
  textWith: (writes: readonly YamlWrite[]) => Promise<string>;
  commit: (text: string) => ReturnType<Attempt['edit']>;
}

export interface ChartSource extends Omit<HelmJob, 'tool' | 'values' | 'apiVersions'> {
  /** Without these, and without `kubeVersion`, the chart sees the cluster's own. */
  apiVersions?: readonly string[];
  /** The weakest first. One that is `isDefault` is the chart's own `values.yaml`. */
  layers: readonly (ValuesLayer & { isDefault?: boolean })[];
  postRender?: (yaml: string) => Promise<string>;
  unreadInput?: string;
}

/** Where marks make a chart fail, this many keys are tried with the real value. */
const MOST_KEYS_TRIED = 6;

/** A values file in Git that no other deployer uses. */
export async function fileLayer(
  repository: DeployedRepository,
  tree: Tree,
  path: string,
  context: BuildContext,
): Promise<ValuesLayer> {
  return {
    text: await textIn(tree, path),
    async editor() {
      const before = await editableText(repository, tree, path);
      if ((await otherUserFinder([], repository, tree, context))(path)) throw new Refusal('shared-file', path);
      return {
        name: path,
        textWith: (writes) => inWorker(path)('editYaml', before, 0, writes, path),
        commit: async (after) => ({ repository, tree, path, before, after }),
      };
    },
  };
}

/** Values that stand in an Application or a HelmRelease, as a map or as text. Changing them is a change to that object. */
export function inlineLayer(path: readonly string[], { deployer: owner, proveOwner }: BuildContext): ValuesLayer {
  const before = valueIn(owner, path) ?? null;
  const target = { kind: owner.kind!, namespace: owner.metadata?.namespace, name: owner.metadata?.name ?? '' };
  const isText = typeof before === 'string';
  const editor: ValuesEditor = {
    name: target.name,
    textWith: async (writes) =>
      isText
        ? inWorker(target.name)('editYaml', before, 0, writes, target.name)
        : asYaml(writes.reduce<unknown>((values, write) => withValue(values, write.path, write.value), before)),
    commit: (text) =>
      proveOwner({ target, edits: [{ path, before, after: isText ? text : (JSON.parse(text) as unknown) }] }),
  };
  return {
    text: isText ? before : asYaml(before ?? {}),
    // Whatever manages the object has it in Git. An ApplicationSet's template is shared by all that it makes.
    editor: async () => {
      if (!markedManager(target.kind, owner.metadata) || ownerOf(owner.metadata))
        throw new Refusal('not-in-git', target.name);
      return editor;
    },
  };
}

export function chartBuild(gitOps: GitOps, { layers, postRender, unreadInput, ...job }: ChartSource): Build {
  const kubeVersion = job.kubeVersion ?? gitOps.kubeVersion;
  const apiVersions = job.apiVersions ?? gitOps.apiVersions ?? [];
  const texts = layers.map(({ text }) => text);

  async function render(values: readonly string[], ...more: string[]): Promise<Rendered> {
    const defaults = values.find((_text, at) => layers[at]!.isDefault);
    const files = defaults === undefined ? job.files : new Map(job.files).set('values.yaml', Buffer.from(defaults));
    const given = [...values.filter((_text, at) => !layers[at]!.isDefault), ...more];
    const yaml = await gitOps.renderer.render({ tool: 'helm', ...job, kubeVersion, apiVersions, files, values: given });
    return inWorker(job.release)('renderedFrom', new Map([[job.release, postRender ? await postRender(yaml) : yaml]]));
  }

  /** The keys that reach one setting of the object, the likeliest first. */
  async function keysFor(object: KubernetesObject, setting: readonly string[]): Promise<string[][]> {
    const name = setting.at(-1)!;
    const given = layers.filter(({ isDefault }) => !isDefault).map(({ text }) => text);
    const files = new Map([...job.files].filter(([path]) => mayNameKeys(path)));
    const { keys, marked: marks } = await inWorker(job.release)('markedKeys', name, files, given, job.release);
    const marked = keys.length > 1 ? await catchDeadEnd(render(texts, marks)) : undefined;
    if (!marked || marked instanceof Refusal)
      return sortBy(keys, (path) => [!object.metadata?.name?.includes(path.at(-2) ?? ''), path.length]);
    const same = [...marked.values()].find(
      (other) => other.kind === object.kind && other.name === object.metadata?.name,
    );
    return keysMarkedIn(fieldIn(same && wholeObject(same), setting), keys);
  }

  /** Each setting that the fields are part of, as one field. */
  function settingsOf(object: KubernetesObject, fields: readonly WantedField[]): WantedField[] {
    return Array.from(groupBy(fields, ({ path }) => settingPathOf(path)?.join()).values(), (alike) => {
      const path = settingPathOf(alike[0].path);
      if (!path) throw new Refusal('no-key', alike[0].path.at(-1));
      const rendered = fieldIn(object, path) ?? undefined;
      let wanted: unknown = rendered;
      for (const field of alike) wanted = withValue(wanted, field.path.slice(path.length), field.wanted);
      return { path, rendered, wanted };
    });
  }

  return {
    unreadInput,
    namespace: job.namespace,
    render: () => render(texts),
    async *attempts(object, fields) {
      let [at, editor]: [number, ValuesEditor?] = [layers.length];
      // The strongest that is this deployer's own. Beside other values, a chart's defaults are a base for others.
      while (!editor && at-- > 0 && !(layers[at]!.isDefault && layers.length > 1)) {
        const found = await catchDeadEnd(layers[at]!.editor?.() ?? Promise.resolve(undefined));
        if (found instanceof Refusal) yield found;
        else editor = found;
      }
      if (!editor) return yield new Refusal('not-in-git', job.release);
      const { name, textWith, commit } = editor;
      const settings = settingsOf(object, fields);
      const keys: string[][][] = [];
      for (const { path } of settings) keys.push((await keysFor(object, path)).slice(0, MOST_KEYS_TRIED));
      const unset = settings.find((_setting, index) => keys[index]!.length === 0);
      if (unset) return yield new Refusal('no-key', unset.path.at(-1));
      const written = await inWorker(name)('valuesAt', texts[at]!, name, keys);
      const tried = new Set<string>();
      for (let choice = 0; choice < Math.max(...keys.map(({ length }) => length)); choice++) {
        for (const extent of ['least', 'whole'] as const) {
          const writes = settings.flatMap((setting, index) => {
            const chosen = choice < keys[index]!.length ? choice : 0;
            return writesFor(keys[index]![chosen]!, written[index]![chosen], setting, extent);
          });
          if (tried.has(JSON.stringify(writes))) continue;
          tried.add(JSON.stringify(writes));
          const attempt = async (): Promise<Attempt> => {
            const text = await textWith(writes);
            return { rendered: await render(texts.with(at, text)), edit: () => commit(text) };
          };
          yield await catchDeadEnd(attempt());
        }
      }
    },
  };
}
