import type { KubernetesObject } from '@kubernetes/client-node';
import { valueIn, withValue } from '../../cluster/compare.js';
import type { FluxInput, Kustomization, HelmRelease } from '../../cluster/model/flux.js';
import type { Attempt, Build, BuildContext, Deployer, ProvenEdit } from '../build.js';
import type { YamlWrite } from '../edits/yaml-edit.js';
import type { ValuesEditor, ValuesLayer } from '../helm/chart-build.js';
import { editedYaml, settingsOf } from '../in-worker.js';
import { asYaml } from '../manifests.js';
import { Refusal, unlessDeadEnd } from '../refusal.js';
import { wholeObject, type Rendered, type RenderedObject } from '../rendered.js';
import { ANY_OTHER, refuseLostVariable, type Variables } from './flux-variables.js';
import { deployerFor, targetOf } from './owner.js';

// Unpend reads no deployer's ConfigMap or Secret from the cluster. It knows the ConfigMaps that the parent renders.

interface Parent {
  deployer: Deployer;
  build: Build;
  rendered: Rendered;
}

type Builder = (context: BuildContext<Kustomization>) => Promise<Build>;

async function renderParent(context: BuildContext, buildOf: Builder): Promise<Parent | undefined> {
  const { reference, deployer } = await deployerFor(targetOf(context.deployer), context.deployer, context.objects);
  if (reference.kind !== 'Kustomization' || (deployer as Kustomization).spec.suspend) return undefined;
  const proveOwner = (): Promise<never> => Promise.reject(new Refusal('not-editable', reference.name));
  const build = await buildOf({ ...context, deployer: deployer as Kustomization, proveOwner });
  return { deployer: { ...reference, isManual: false }, build, rendered: await build.render() };
}

/** Nothing if no input needs it, or it cannot be rendered. */
const parentFor = async (inputs: FluxInput[], context: BuildContext, buildOf: Builder): Promise<Parent | undefined> =>
  inputs.some(({ kind }) => kind === 'ConfigMap') ? unlessDeadEnd(renderParent(context, buildOf)) : undefined;

function configMapOf(input: FluxInput, { deployer }: BuildContext, parent?: Parent): RenderedObject | undefined {
  const found = [...(parent?.rendered.values() ?? [])].find(
    ({ kind, name, namespace = parent!.build.namespace ?? 'default' }) =>
      kind === input.kind && name === input.name && namespace === deployer.metadata?.namespace,
  );
  return found?.kind === 'ConfigMap' && !valueIn(wholeObject(found), ['sops']) ? found : undefined;
}

const nameOf = (input: FluxInput | undefined): string | undefined => input && `${input.kind}/${input.name}`;

/** Without `buildOf`, every input counts as unread. Flux substitutes nothing if there are no variables. */
export async function variablesOf(
  context: BuildContext<Kustomization>,
  buildOf?: Builder,
): Promise<{ variables?: Variables; unreadInput?: string }> {
  const { substitute, substituteFrom = [] } = context.deployer.spec.postBuild ?? {};
  const parent = buildOf && (await parentFor(substituteFrom, context, buildOf));
  const maps = substituteFrom.map((input) => configMapOf(input, context, parent));
  const given = maps.map((map) => (map ? valueIn(wholeObject(map), ['data']) : { [ANY_OTHER]: '' }));
  const variables = Object.assign({}, ...given, substitute) as Variables;
  return {
    variables: Object.keys(variables).length > 0 ? variables : undefined,
    unreadInput: nameOf(substituteFrom.find((_input, at) => !maps[at])),
  };
}

/** Edits the text behind one key of a ConfigMap: a generator's file, or the ConfigMap's own document. */
async function editorOf(
  map: RenderedObject,
  key: string,
  parent: Parent,
  context: BuildContext,
): Promise<ValuesEditor> {
  const { name, namespace } = map;
  const [object, path] = [wholeObject(map), ['data', key]];
  const text = valueIn(object, path) as string;
  const written = valueIn(JSON.parse(map.written ?? map.json), path) as string;
  const others = (rendered: Rendered, own: string): string[] =>
    [...rendered.values()].flatMap((one) =>
      one.kind === map.kind && one.name === own ? [] : one.json.replaceAll(own, name),
    );
  const isSelf = ({ kind, metadata }: KubernetesObject): boolean =>
    kind === 'HelmRelease' && metadata?.name === context.deployer.metadata?.name;
  const rendered = [...parent.rendered.values()].filter((one) => one !== map && one.json.includes(`"name":"${name}"`));
  const live = ((await context.objects.releases()) as HelmRelease[]).filter(({ spec }) =>
    spec.valuesFrom?.some((input) => input.name === name && (input.valuesKey ?? 'values.yaml') === key),
  );
  const users = [...rendered.filter(({ kind }) => kind !== 'HelmRelease').map(wholeObject), ...live];
  if (users.some((user) => user.metadata?.namespace === namespace && user.metadata?.name !== name && !isSelf(user)))
    throw new Refusal('shared-file', `ConfigMap/${name}`);

  /** A new hash in the name apart, nothing but that text may change. */
  async function attemptWith(source: string, expected: string): Promise<Attempt> {
    let refusal = new Refusal('not-editable', `ConfigMap/${name}`);
    for await (const attempt of parent.build.attempts(object, [{ path, rendered: written, wanted: source }])) {
      if (attempt instanceof Refusal) {
        refusal = attempt;
        continue;
      }
      const made = [...attempt.rendered.values()].find(
        (one) => one.kind === map.kind && one.json.includes(`${JSON.stringify(key)}:${JSON.stringify(expected)}`),
      );
      if (made && others(attempt.rendered, made.name).sort().join() === others(parent.rendered, name).sort().join())
        return attempt;
    }
    throw refusal;
  }

  // A trial with a comment shows whether the file is this release's own, while the inline values are still a choice.
  await attemptWith(`#\n${written}`, `#\n${text}`);
  const writesOf = new Map<string, readonly YamlWrite[]>();
  return {
    async textWith(writes): Promise<string> {
      const edited = await editedYaml(text, writes, name);
      writesOf.set(edited, writes);
      return edited;
    },
    async commit(edited): Promise<ProvenEdit> {
      const source = await editedYaml(written, writesOf.get(edited)!, name);
      const edit = await (await attemptWith(source, edited)).edit();
      if (map.written) refuseLostVariable(edit, await settingsOf(written, name), await settingsOf(text, name));
      return { ...edit, deployer: parent.deployer };
    },
  };
}

/** The layers of a release's `valuesFrom`. One that an unread input may override is not edited. */
export async function layersFrom(
  context: BuildContext<HelmRelease>,
  buildOf: Builder,
): Promise<{ layers: ValuesLayer[] } & Pick<Build, 'unreadInput' | 'wildcards'>> {
  const { valuesFrom = [] } = context.deployer.spec;
  const parent = await parentFor(valuesFrom, context, buildOf);
  const maps = valuesFrom.map((input) => configMapOf(input, context, parent));
  const isUnreadWhole = (input: FluxInput, at: number): boolean => !maps[at] && !input.targetPath;
  const layers = valuesFrom.flatMap(({ valuesKey = 'values.yaml', targetPath }, at): ValuesLayer[] => {
    const map = maps[at];
    const text = map && (valueIn(wholeObject(map), ['data', valuesKey]) as string | undefined);
    if (targetPath) {
      const keys = targetPath.split(/(?<!\\)\./).map((step) => step.replaceAll('\\', ''));
      // Helm reads this value as it does that of `--set`.
      const value = /^(true|false|0|[1-9]\d*)$/.test(text ?? '') ? (JSON.parse(text!) as unknown) : text;
      return targetPath.includes('[') ? [] : [{ text: asYaml(withValue({}, keys, value ?? '${unread}')) }];
    }
    const isOutranked = valuesFrom.some((later, index) => index > at && isUnreadWhole(later, index));
    if (typeof text !== 'string') return [];
    const path = `ConfigMap/${map!.name}`;
    return [{ text, path, editor: isOutranked ? undefined : () => editorOf(map!, valuesKey, parent!, context) }];
  });
  const whole = valuesFrom.find(isUnreadWhole);
  return { layers, unreadInput: nameOf(whole), wildcards: whole ? 'settings' : valuesFrom[0] && 'variables' };
}
