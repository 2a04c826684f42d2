import type { KubernetesObject } from '@kubernetes/client-node';
import type { Change } from '../cluster/change.js';
import {
  deployerOf,
  repositoryKey,
  type Application,
  type HelmRelease,
  type Kustomization,
} from '../cluster/model/gitops.js';
import { markedManager } from '../cluster/prune/manager.js';
import { getOrCreate, minBy } from '../common/collections.js';
import { isRecord } from '../common/json.js';
import { applicationBuilds } from './argo-cd.js';
import {
  orRefusal,
  type Attempt,
  type Build,
  type Deployer,
  type FileEdit,
  type GitOps,
  type ProveOwner,
} from './build.js';
import { byIdentity, differences, fieldIn, indexedPath, valueIn, withEdit, withValue } from '../cluster/compare.js';
import { helmReleaseBuild, kustomizationBuild } from './flux.js';
import { isTarget } from './manifests.js';
import { Refusal } from './refusal.js';
import type { Tree } from './tree.js';
import type { WantedField } from './writes.js';

/** An edit of one file, of which two things are shown: the source renders to the live object, and with it only the change differs. */
export interface Proof extends FileEdit {
  deployer: Deployer;
}

/** An Application that manages Applications that manage releases is as deep as anyone goes. */
const MOST_OWNERS = 3;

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

/** Compares renders, leaving out what a chart makes up afresh each time, such as a password and its checksum. */
class Comparison {
  private random?: Promise<Set<string>>;

  constructor(
    private readonly build: Build,
    private readonly first: Record<string, KubernetesObject>,
  ) {}

  /** Renders again to learn what is random only if something differs. */
  async firstOf(paths: Iterable<string[]>): Promise<string[] | undefined> {
    for (const path of paths) {
      this.random ??= this.build
        .render()
        .then((again) => new Set(Array.from(differences(this.first, byIdentity(again), false), (one) => one.join())));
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
  rendered: KubernetesObject[],
  object: KubernetesObject,
  live: KubernetesObject,
  change: Change,
): ReturnType<Attempt['edit']> {
  const all = byIdentity(rendered);
  const identity = Object.keys(all).find((key) => all[key] === object)!;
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
  const refusals: Refusal[] = [];
  for await (const attempt of build.attempts(object, fields)) {
    if (attempt instanceof Refusal) {
      refusals.push(attempt);
      continue;
    }
    const edited = byIdentity(attempt.rendered);
    const difference = await comparison.firstOf(differences({ ...all, [identity]: wanted }, edited, false));
    if (!difference) return attempt.edit();
    const hasArrived = fields.every(
      ({ path, wanted: value }) => differences(value, fieldIn(edited[identity], path), false, [...path]).next().done,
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

async function proveThrough(change: Change, live: KubernetesObject, gitOps: GitOps, depth: number): Promise<Proof> {
  const { target } = change;
  const reference = deployerOf(markedManager(target.kind, live.metadata));
  if (!reference || depth > MOST_OWNERS) throw new Refusal('not-in-git', target.name);
  const deployer = await gitOps.objects.read(reference);
  if (!deployer) throw new Refusal('source-unseen', `${reference.kind}/${reference.name}`);
  const proveOwner: ProveOwner = (ofOwner) => proveThrough(ofOwner, deployer, gitOps, depth + 1);
  let refusal: Refusal | undefined;
  for (const prepare of buildsOf(deployer, gitOps, proveOwner)) {
    const found = await orRefusal(prepare().then(async (build) => ({ build, rendered: await build.render() })));
    // Another of an Application's sources may be the one.
    if (found instanceof Refusal) refusal ??= found;
    const object = found instanceof Refusal ? undefined : found.rendered.findLast((one) => isTarget(one, target));
    if (found instanceof Refusal || !object) continue;
    const edit = await proveIn(found.build, found.rendered, object, live, change);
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
  const live = await gitOps.objects.read(change.target);
  if (!live) throw new Refusal('source-unseen', `${change.target.kind}/${change.target.name}`);
  // Each step sees the same commit, however many of them read a repository.
  const trees = new Map<string, Promise<Tree>>();
  const treeOf: GitOps['treeOf'] = (repository) =>
    getOrCreate(trees, `${repositoryKey(repository.url)} ${repository.revision}`, () => gitOps.treeOf(repository));
  return proveThrough(change, live, { ...gitOps, treeOf }, 0);
}
