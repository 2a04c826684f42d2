import { valueIn, withValue } from '../../cluster/compare.js';
import type { DeployedRepository } from '../../cluster/model/gitops.js';
import { editableFile, type Build, type BuildContext, type GitOps, type ProvenEdit } from '../build.js';
import { isWrittenInGit, targetOf } from '../deployers/owner.js';
import type { YamlWrite } from '../edits/yaml-edit.js';
import { editedYaml, inWorker } from '../in-worker.js';
import { asYaml } from '../manifests.js';
import { Refusal } from '../refusal.js';
import type { HelmJob } from '../render/renderer.js';
import { textIn, type Tree } from '../repository/tree.js';
import { refuseShared } from '../sharing/sharing.js';
import { chartEdits, overriderOf, type Render } from './chart-edits.js';
import { settingPathOf } from './chart-keys.js';

/** One layer of a release's values. */
export interface ValuesLayer {
  text: string;
  /** The file in Git that holds it and nothing else. */
  path?: string;
  /** Only a layer that can be changed has one. It throws the reason why this deployer may not. */
  editor?: () => Promise<ValuesEditor>;
}

export interface ValuesEditor {
  textWith: (writes: readonly YamlWrite[]) => Promise<string>;
  commit: (text: string) => Promise<ProvenEdit>;
}

export interface ChartSource extends Omit<HelmJob, 'tool' | 'values' | 'apiVersions'> {
  /** Without these, and without `kubeVersion`, the chart sees the cluster's own. */
  apiVersions?: readonly string[];
  /** The weakest first. One that is `isDefault` is the chart's own `values.yaml`. */
  layers: readonly (ValuesLayer & { isDefault?: boolean })[];
  postRender?: (yaml: string) => Promise<string>;
  unreadInput?: string;
}

/** A values file in Git that no other deployer uses. */
export async function fileLayer(
  repository: DeployedRepository,
  tree: Tree,
  path: string,
  context: BuildContext,
): Promise<ValuesLayer> {
  return {
    text: await textIn(tree, path),
    path,
    async editor(): Promise<ValuesEditor> {
      const file = await editableFile(repository, tree, path);
      await refuseShared(file, context);
      return {
        textWith: (writes) => editedYaml(file.before, writes, path),
        commit: async (after) => ({ ...file, after }),
      };
    },
  };
}

/** Values that stand in an Application or a HelmRelease, as a map or as text. Changing them is a change to that object. */
export function inlineLayer(path: readonly string[], { deployer: owner, proveOwner }: BuildContext): ValuesLayer {
  const before = valueIn(owner, path) ?? null;
  const target = targetOf(owner);
  const isText = typeof before === 'string';
  const editor: ValuesEditor = {
    textWith: async (writes) =>
      isText
        ? editedYaml(before, writes, target.name)
        : asYaml(writes.reduce<unknown>((values, write) => withValue(values, write.path, write.value), before)),
    commit: (text) =>
      proveOwner({ target, edits: [{ path, before, after: isText ? text : (JSON.parse(text) as unknown) }] }),
  };
  return {
    text: isText ? before : asYaml(before ?? {}),
    async editor(): Promise<ValuesEditor> {
      if (!isWrittenInGit(owner)) throw new Refusal('not-in-git', target.name);
      return editor;
    },
  };
}

export function chartBuild(gitOps: GitOps, source: ChartSource): Build {
  /** What Helm printed for the release as it stands. */
  let output = '';

  const render: Render = async ({ values: texts, ...changed }) => {
    const { layers, postRender, unreadInput: _unreadInput, ...job } = { ...source, ...changed };
    const kubeVersion = job.kubeVersion ?? gitOps.kubeVersion;
    const apiVersions = job.apiVersions ?? gitOps.apiVersions ?? [];
    const all = texts ?? layers.map(({ text }) => text);
    const defaults = all.find((_text, at) => layers[at]?.isDefault);
    const files = defaults === undefined ? job.files : new Map(job.files).set('values.yaml', Buffer.from(defaults));
    const values = all.filter((_text, at) => !layers[at]?.isDefault);
    const yaml = await gitOps.renderer.render({ tool: 'helm', ...job, kubeVersion, apiVersions, files, values });
    output ||= yaml;
    return inWorker(job.release)('renderedFrom', new Map([[job.release, postRender ? await postRender(yaml) : yaml]]));
  };

  return {
    unreadInput: source.unreadInput,
    namespace: source.namespace,
    isRelease: true,
    render: () => render({}),
    attempts: (object, fields) => chartEdits(source, render, object, fields),
    async whyUnchanged(object, fields): Promise<Refusal> {
      const field = (settingPathOf(fields[0]!.path) ?? fields[0]!.path).at(-1);
      const overrider = await overriderOf(source, render, object, fields);
      if (overrider) return new Refusal('overridden', field, overrider);
      const template = await inWorker(source.release)('templateFileOf', output, object.kind, object.metadata?.name);
      return new Refusal('no-key', field, template);
    },
  };
}
