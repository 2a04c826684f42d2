import type { KubernetesObject } from '@kubernetes/client-node';
import type { Change, ChangeTarget } from '../cluster/change.js';
import { repositoryKey, type Application, type HelmRelease, type Kustomization } from '../cluster/model/gitops.js';
import { Budget } from '../common/budget.js';
import { getOrCreate, minBy } from '../common/collections.js';
import { isRecord } from '../common/json.js';
import { applicationBuilds } from './argo-cd.js';
import { type Attempt, type Build, type Deployer, type FileEdit, type GitOps, type ProveOwner } from './build.js';
import { differences, fieldIn, indexedPath, valueIn, withEdit, withValue } from '../cluster/compare.js';
import { helmReleaseBuild, kustomizationBuild } from './flux.js';
import { inWorker } from './in-worker.js';
import { deployerFor, liveObject } from './owner.js';
import { catchDeadEnd, Refusal } from './refusal.js';
import { renderJobName } from './render/limits.js';
import type { Renderer } from './render/renderer.js';
import { unequalObjects, wholeObject, type Rendered } from './rendered.js';
import type { Tree } from './tree.js';
import type { WantedField } from './writes.js';

/** An edit of one file, of which two things are shown: the source renders to the live object, and with it only the change differs. */
export interface Proof extends FileEdit {
  deployer: Deployer;
  /** All of the file that may be posted or stored. */
  shortDiff: string;
}

/** An Application that manages Applications that manage releases is as deep as anyone goes. */
const MOST_OWNERS = 3;
/** The characters that all the renders of one proof may yield. */
const MOST_RENDERED = 96 * 1024 ** 2;

function buildsOf(deployer: KubernetesObject, gitOps: GitOps, proveOwner: ProveOwner): (() => Promise<Build>)[] {
  if (deployer.kind === 'Application') return applicationBuilds(deployer as Application, gitOps, proveOwner);
  if ((deployer as Kustomization).spec.suspend) throw new Refusal('suspended', deployer.metadata?.name);
  return [
    () =>
      deployer.kind === 'HelmRelease'
        ? helmReleaseBuild(deployer as HelmRelease, gitOps, proveOwner)
        : kustomizationBuild(deployer as Kustomization, gitOps),
  ];
}

function isManual(deployer: KubernetesObject): boolean {
  const automated = (deployer as Application).spec.syncPolicy?.automated;
  return deployer.kind === 'Application' && (!automated || automated.enabled === false);
}

const differencesOf = async (first: Rendered, second: Rendered): Promise<string[][]> => {
  const pairs = unequalObjects(first, second);
  return pairs[0] ? inWorker(pairs[0][0])('differencesIn', pairs) : [];
};

/** Compares renders, leaving out what a chart makes up afresh each time, such as a password and its checksum. */
class Comparison {
  private random?: Promise<Set<string>>;

  constructor(
    private readonly build: Build,
    private readonly first: Rendered,
  ) {}

  /** Renders again to learn what is random only if something differs. */
  async firstOf(paths: Iterable<string[]>): Promise<string[] | undefined> {
    for (const path of paths) {
      this.random ??= this.build
        .render()
        .then(async (again) => new Set((await differencesOf(this.first, again)).map((one) => one.join())));
      if (!(await this.random).has(path.join())) return path;
    }
    return undefined;
  }
}

/** A number of replicas is often an autoscaler's, and a pod template's annotations are often checksums of unread Secrets. */
const mayDiffer = ([, ...path]: readonly string[]): boolean =>
  path.join() === 'spec,replicas' || path.join().includes('metadata,annotations');

async function proveIn(
  build: Build,
  all: Rendered,
  identity: string,
  live: KubernetesObject,
  change: Change,
): ReturnType<Attempt['edit']> {
  const object = wholeObject(all.get(identity)!);
  const comparison = new Comparison(build, all);
  const specOf = (one: KubernetesObject): object => ({ [identity]: { spec: valueIn(one, ['spec']) } });
  const fields = change.edits.map(({ path, before, after }): WantedField => {
    const value = fieldIn(object, path) ?? undefined;
    return { path, rendered: value, wanted: withEdit(value, before ?? (isRecord(after) ? {} : null), after) };
  });
  // What was set by hand in the very field is not in Git to be changed. Only a strategy has defaults.
  const byHand = change.edits.flatMap(({ path, before }, at) =>
    path.includes('strategy') ? [] : [...differences(before, fields[at]!.rendered, true, [identity, ...path])],
  );
  const drift = await comparison.firstOf(
    [...differences(specOf(object), specOf(live), true), ...byHand].filter((path) => !mayDiffer(path)),
  );
  if (drift)
    throw build.unreadInput
      ? new Refusal('unreadable-input', build.unreadInput)
      : new Refusal('drift', drift.slice(1).join('.'));

  const wanted = fields.reduce<unknown>(
    (changed, field) => withValue(changed, indexedPath(changed, field.path) ?? field.path, field.wanted),
    object,
  );
  const expected = new Map(all).set(identity, { ...all.get(identity)!, json: JSON.stringify(wanted) });
  const refusals: Refusal[] = [];
  for await (const attempt of build.attempts(object, fields)) {
    if (attempt instanceof Refusal) {
      refusals.push(attempt);
      continue;
    }
    const difference = await comparison.firstOf(await differencesOf(expected, attempt.rendered));
    if (!difference) return attempt.edit();
    const found = attempt.rendered.get(identity);
    const edited = found && wholeObject(found);
    const hasArrived = fields.every(
      ({ path, wanted: value }) => differences(value, fieldIn(edited, path), false, [...path]).next().done,
    );
    refusals.push(
      hasArrived ? new Refusal('shared-key', difference[0]) : new Refusal('overridden', change.edits[0]!.path.at(-1)),
    );
  }
  // That an edit had no effect says least.
  throw (
    minBy(refusals, ({ reason }) => [reason === 'overridden', reason === 'render-failed']) ??
    new Refusal('not-editable', change.target.name)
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

async function proveThrough(
  change: Change,
  live: KubernetesObject,
  gitOps: GitOps,
  depth: number,
): Promise<Omit<Proof, 'shortDiff'>> {
  const { target } = change;
  if (depth > MOST_OWNERS) throw new Refusal('not-in-git', target.name);
  const { reference, deployer } = await deployerFor(target, live, gitOps.objects);
  const proveOwner: ProveOwner = (ofOwner) => proveThrough(ofOwner, deployer, gitOps, depth + 1);
  let refusal: Refusal | undefined;
  for (const prepare of buildsOf(deployer, gitOps, proveOwner)) {
    const found = await catchDeadEnd(prepare().then(async (build) => ({ build, rendered: await build.render() })));
    // Another of an Application's sources may be the one.
    if (found instanceof Refusal) refusal ??= found;
    const identity = found instanceof Refusal ? undefined : identityOf(target, found.rendered, found.build);
    if (found instanceof Refusal || !identity) continue;
    const edit = await proveIn(found.build, found.rendered, identity, live, change);
    const own = { ...reference, namespace: deployer.metadata?.namespace, isManual: isManual(deployer) };
    return {
      ...edit,
      deployer: edit.deployer ? { ...edit.deployer, isManual: edit.deployer.isManual || own.isManual } : own,
    };
  }
  throw refusal ?? new Refusal('not-rendered', target.name);
}

/**
 * Finds the edit in Git that makes a change to a live object, and proves it by rendering. Throws a `Refusal` if there
 * is none. The third proof, that the change gets the pods a node, is the simulation's.
 */
export async function prove(change: Change, gitOps: GitOps): Promise<Proof> {
  const live = await liveObject(change.target, gitOps.objects);
  // Each step sees the same commit, however many of them read a repository.
  const trees = new Map<string, Promise<Tree>>();
  const treeOf: GitOps['treeOf'] = (repository) =>
    getOrCreate(trees, `${repositoryKey(repository.url)} ${repository.revision}`, () => gitOps.treeOf(repository));
  const edit = await proveThrough(change, live, { ...gitOps, treeOf, renderer: withBudget(gitOps.renderer) }, 0);
  const { path, before, after } = edit;
  return { ...edit, shortDiff: await inWorker(path)('shortDiffOf', { path, before, after }) };
}
