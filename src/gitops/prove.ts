import type { KubernetesObject } from '@kubernetes/client-node';
import type { Change, ChangeTarget } from '../cluster/change.js';
import { differences, fieldIn, indexedPath, valueIn, withEdit, withValue } from '../cluster/compare.js';
import { repositoryKey, type Application, type HelmRelease, type Kustomization } from '../cluster/model/gitops.js';
import { changesTemplate } from '../cluster/template-change.js';
import { Budget } from '../common/budget.js';
import { getOrCreate, groupBy, minBy } from '../common/collections.js';
import { isRecord } from '../common/json.js';
import { applicationBuilds } from './argo-cd.js';
import type { Attempt, Build, BuildContext, Deployer, FileEdit, GitOps } from './build.js';
import { matchesWildcard, refuseLostVariable } from './flux-variables.js';
import { helmReleaseBuild, kustomizationBuild } from './flux.js';
import { inWorker } from './in-worker.js';
import { deployerFor, liveObject } from './owner.js';
import { catchDeadEnd, Refusal } from './refusal.js';
import { renderJobName } from './render/limits.js';
import type { Renderer } from './render/renderer.js';
import { unequalObjects, wholeObject, type Rendered } from './rendered.js';
import { reachOf } from './siblings.js';
import type { Tree } from './tree.js';
import type { WantedField } from './writes.js';

/** An edit of one file, of which two things are shown: the source renders to the live object, and with it only the change differs. */
export interface Proof extends FileEdit {
  deployer: Deployer;
  /** All of the file that may be posted or stored. */
  shortDiff: string;
  /** The release's other objects that get the change too, each as `Kind/name`. */
  reaches?: string[];
  /** The commit of which it undoes a part. */
  undone?: { commit: string; author: string };
}

/** An Application that manages Applications that manage releases is as deep as anyone goes. */
export const MOST_OWNERS = 3;
/** The characters that all the renders of one proof may yield. */
const MOST_RENDERED = 96 * 1024 ** 2;

function buildsOf(context: BuildContext): (() => Promise<Build>)[] {
  const { kind, metadata, spec } = context.deployer as Kustomization;
  if (kind === 'Application') return applicationBuilds(context as BuildContext<Application>);
  if (spec.suspend) throw new Refusal('suspended', metadata?.name);
  return kind === 'HelmRelease'
    ? [() => helmReleaseBuild(context as BuildContext<HelmRelease>)]
    : [() => kustomizationBuild(context as BuildContext<Kustomization>)];
}

export function isManual(deployer: KubernetesObject): boolean {
  const { syncPolicy, sourceHydrator } = (deployer as Application).spec;
  // What is hydrated to another branch must first be promoted.
  const automated = sourceHydrator?.hydrateTo ? undefined : syncPolicy?.automated;
  return deployer.kind === 'Application' && (!automated || automated.enabled === false);
}

export const differencesOf = async (first: Rendered, second: Rendered): Promise<string[][]> => {
  const pairs = unequalObjects(first, second);
  return pairs[0] ? inWorker(pairs[0][0])('differencesIn', pairs) : [];
};

/**
 * Returns what finds the first path that is not one that a chart makes up afresh each time, such as a password and its
 * checksum. It renders again to learn what is random only if something differs.
 */
export function realDifferenceFinder(
  build: Build,
  first: Rendered,
): (paths: string[][]) => Promise<string[] | undefined> {
  let random: Set<string> | undefined;
  return async (paths) => {
    if (paths.length > 0) random ??= new Set((await differencesOf(first, await build.render())).map(String));
    return paths.find((path) => !random!.has(String(path)));
  };
}

/** A number of replicas is often an autoscaler's, and a pod template's annotations are often checksums of unread Secrets. */
const mayDiffer = ([, ...path]: readonly string[]): boolean =>
  path.join() === 'spec,replicas' || path.join().includes('metadata,annotations');

/** All that the build which makes one object renders to. `identity` is that object's. */
export interface Rendering {
  build: Build;
  rendered: Rendered;
  identity: string;
  isSynced: boolean;
}

/** Values that cannot be read are taken to decide what a program is told, but not which one runs, or where. */
const SETTINGS = /^(env|envFrom|args|command|volumes|volumeMounts)$/;

/** Flux has no such state, and applies whatever it can until it fails. */
function isSynced({ kind, status }: KubernetesObject & { status?: unknown }): boolean {
  if (kind === 'Application') return valueIn(status, ['sync', 'status']) === 'Synced';
  const conditions = (valueIn(status, ['conditions']) ?? []) as { type: string; status: string }[];
  return !conditions.some((one) => one.type === 'Ready' && one.status !== 'True');
}

/** The first proof. `byHand` are further paths at which the live object is known to differ. */
export async function refuseDrift(
  rendering: Rendering,
  live: KubernetesObject,
  realDifferenceAmong: ReturnType<typeof realDifferenceFinder>,
  byHand: readonly string[][] = [],
): Promise<void> {
  const { build, rendered, identity } = rendering;
  const object = wholeObject(rendered.get(identity)!);
  const hasWildcards = Boolean(build.wildcards ?? rendered.get(identity)!.written);
  const isWildcard = ([, ...path]: string[]): boolean =>
    (hasWildcards && matchesWildcard(fieldIn(object, path), fieldIn(live, path))) ||
    (build.wildcards === 'settings' && path.some((step) => SETTINGS.test(step)));
  const specOf = (one: KubernetesObject): object => ({ [identity]: { spec: valueIn(one, ['spec']) } });
  const drift = await realDifferenceAmong(
    [...differences(specOf(object), specOf(live), true), ...byHand].filter(
      (path) => !mayDiffer(path) && !isWildcard(path),
    ),
  );
  if (drift)
    throw build.unreadInput && build.wildcards !== 'variables'
      ? new Refusal('unreadable-input', build.unreadInput)
      : new Refusal(rendering.isSynced ? 'drift' : 'out-of-sync', drift.slice(1).join('.'));
}

async function proveIn(rendering: Rendering, live: KubernetesObject, change: Change): ReturnType<Attempt['edit']> {
  const { build, rendered: all, identity } = rendering;
  const object = wholeObject(all.get(identity)!);
  // An Argo Rollout that names another workload's template must not be given one of its own.
  if (changesTemplate(change) && valueIn(object, ['spec', 'workloadRef']))
    throw new Refusal('not-editable', change.target.name);
  const realDifferenceAmong = realDifferenceFinder(build, all);
  const fields = change.edits.map(({ path, before, after }): WantedField => {
    const value = fieldIn(object, path) ?? undefined;
    return { path, rendered: value, wanted: withEdit(value, before ?? (isRecord(after) ? {} : null), after) };
  });
  // What was set by hand in the very field is not in Git to be changed. Only a strategy has defaults.
  const byHand = change.edits.flatMap(({ path, before }, at) =>
    path.includes('strategy') ? [] : [...differences(before, fields[at]!.rendered, true, [identity, ...path])],
  );
  await refuseDrift(rendering, live, realDifferenceAmong, byHand);

  const wanted = fields.reduce<unknown>(
    (changed, field) => withValue(changed, indexedPath(changed, field.path) ?? field.path, field.wanted),
    object,
  );
  const expected = new Map(all).set(identity, { ...all.get(identity)!, json: JSON.stringify(wanted) });
  const refusals: Refusal[] = [];
  // It is taken only if no edit changes the target alone.
  let wider: { attempt: Attempt; reaches: string[] } | undefined;
  for await (const attempt of build.attempts(object, fields)) {
    if (attempt instanceof Refusal) {
      refusals.push(attempt);
      continue;
    }
    const found = attempt.rendered.get(identity);
    const edited = found && wholeObject(found);
    const hasArrived = fields.every(
      ({ path, wanted: value }) => differences(value, fieldIn(edited, path), false, [...path]).next().done,
    );
    if (!hasArrived) {
      refusals.push(new Refusal('overridden', change.edits[0]!.path.at(-1)));
      continue;
    }
    const paths = await differencesOf(expected, attempt.rendered);
    const [mayChange, reaches] = [reachOf(rendering, attempt.rendered), [] as string[]];
    const difference = await realDifferenceAmong(paths.filter((path) => !mayChange(path)));
    for (const [other, own] of groupBy(difference ? [] : paths, ([first]) => first!))
      if (other !== identity && (await realDifferenceAmong(own)))
        reaches.push(`${all.get(other)!.kind}/${all.get(other)!.name}`);
    if (difference) refusals.push(new Refusal('shared-key', difference[0], attempt.path));
    else if (reaches.length === 0) return attempt.edit();
    else if (!wider || reaches.length < wider.reaches.length) wider = { attempt, reaches };
  }
  if (wider) return { ...(await wider.attempt.edit()), reaches: wider.reaches };
  // That an edit had no effect says least.
  const refusal = minBy(refusals, ({ reason }) => [reason === 'overridden', reason === 'render-failed']);
  const saysLittle = !refusal || refusal.reason === 'overridden' || refusal.reason === 'render-failed';
  throw (
    (saysLittle && (await build.whyUnchanged?.(object, fields))) ||
    (refusal ?? new Refusal('not-editable', change.target.name))
  );
}

/** An object without a namespace goes into the one that its tool deploys to, and into no other. */
const identityOf = (target: ChangeTarget, rendered: Rendered, build: Build): string | undefined =>
  [...rendered].findLast(
    ([, { kind, name, namespace }]) =>
      kind === target.kind &&
      name === target.name &&
      (!target.namespace || (namespace || build.namespace || target.namespace) === target.namespace),
  )?.[0];

function withBudget(renderer: Renderer): Renderer {
  const budget = new Budget(MOST_RENDERED);
  return {
    async render(job) {
      const output = await renderer.render(job);
      if (!budget.spend(output.length)) throw new Refusal('too-slow', renderJobName(job));
      return output;
    },
  };
}

export async function renderingOf(target: ChangeTarget, context: BuildContext): Promise<Rendering> {
  let refusal: Refusal | undefined;
  for (const prepare of buildsOf(context)) {
    const found = await catchDeadEnd(prepare().then(async (build) => ({ build, rendered: await build.render() })));
    // Another of an Application's sources may be the one.
    if (found instanceof Refusal) refusal ??= found;
    const identity = found instanceof Refusal ? undefined : identityOf(target, found.rendered, found.build);
    if (!(found instanceof Refusal) && identity) return { ...found, identity, isSynced: isSynced(context.deployer) };
    // An input that was not read may give the object its name.
    if (!(found instanceof Refusal) && found.build.unreadInput)
      refusal ??= new Refusal('unreadable-input', found.build.unreadInput);
  }
  throw refusal ?? new Refusal('not-rendered', target.name);
}

async function proveThrough(
  change: Change,
  live: KubernetesObject,
  gitOps: GitOps,
  depth: number,
  asked = change,
): Promise<Omit<Proof, 'shortDiff'>> {
  const { target } = change;
  if (depth > MOST_OWNERS) throw new Refusal('not-in-git', target.name);
  const { reference, deployer } = await deployerFor(target, live, gitOps.objects);
  const proveOwner = (ofOwner: Change) => proveThrough(ofOwner, deployer, gitOps, depth + 1, asked);
  const rendering = await renderingOf(target, { ...gitOps, deployer, proveOwner });
  const edit = await proveIn(rendering, live, change);
  const { written } = rendering.rendered.get(rendering.identity)!;
  if (written) refuseLostVariable(edit, JSON.parse(written), live, asked);
  const own = { ...reference, namespace: deployer.metadata?.namespace, isManual: isManual(deployer) };
  return {
    ...edit,
    deployer: edit.deployer ? { ...edit.deployer, isManual: edit.deployer.isManual || own.isManual } : own,
  };
}

/** Each step of a proof sees the same commit, however many of them read a repository, and their renders share a budget. */
export function forOneProof(gitOps: GitOps): GitOps {
  const trees = new Map<string, Promise<Tree>>();
  const treeOf: GitOps['treeOf'] = (repository) =>
    getOrCreate(trees, `${repositoryKey(repository.url)} ${repository.revision}`, () => gitOps.treeOf(repository));
  return { ...gitOps, treeOf, renderer: withBudget(gitOps.renderer) };
}

/**
 * Finds the edit in Git that makes a change to a live object, and proves it by rendering. Throws a `Refusal` if there
 * is none. The third proof, that the change gets the pods a node, is the simulation's.
 */
export async function prove(change: Change, gitOps: GitOps): Promise<Proof> {
  const live = await liveObject(change.target, gitOps.objects);
  const edit = await proveThrough(change, live, forOneProof(gitOps), 0);
  const { path, before, after } = edit;
  return { ...edit, shortDiff: await inWorker(path)('shortDiffOf', { path, before, after, ...edit.asRendered }) };
}
