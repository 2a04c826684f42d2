import type { KubernetesObject } from '@kubernetes/client-node';
import type { ChangeTarget } from '../cluster/change.js';
import { valueIn } from '../cluster/compare.js';
import type { Application } from '../cluster/model/argo-cd.js';
import type { Kustomization, HelmRelease } from '../cluster/model/flux.js';
import { repositoryKey } from '../cluster/model/gitops.js';
import { Budget } from '../common/budget.js';
import { getOrCreate } from '../common/collections.js';
import type { Build, BuildContext, GitOps } from './build.js';
import { applicationBuilds } from './deployers/argo-cd.js';
import { helmReleaseBuild, kustomizationBuild } from './deployers/flux.js';
import { catchDeadEnd, Refusal } from './refusal.js';
import { renderJobName } from './render/limits.js';
import type { Renderer } from './render/renderer.js';
import { wholeObject, type Rendered } from './rendered.js';
import type { Tree } from './repository/tree.js';

/** The characters that all the renders of one proof may yield. */
const MOST_RENDERED = 96 * 1024 ** 2;

/** All that the build which makes one object renders to. `identity` is that object's. */
export interface Rendering {
  build: Build;
  rendered: Rendered;
  identity: string;
  isSynced: boolean;
}

export const objectOf = ({ rendered, identity }: Rendering): KubernetesObject => wholeObject(rendered.get(identity)!);

function buildsOf(context: BuildContext): (() => Promise<Build>)[] {
  const { kind, metadata, spec } = context.deployer as Kustomization;
  if (kind === 'Application') return applicationBuilds(context as BuildContext<Application>);
  if (spec.suspend) throw new Refusal('suspended', metadata?.name);
  return kind === 'HelmRelease'
    ? [() => helmReleaseBuild(context as BuildContext<HelmRelease>)]
    : [() => kustomizationBuild(context as BuildContext<Kustomization>)];
}

/** Flux has no such state, and applies whatever it can until it fails. */
function isSynced({ kind, status }: KubernetesObject & { status?: unknown }): boolean {
  if (kind === 'Application') return valueIn(status, ['sync', 'status']) === 'Synced';
  const conditions = (valueIn(status, ['conditions']) ?? []) as { type: string; status: string }[];
  return !conditions.some((one) => one.type === 'Ready' && one.status !== 'True');
}

/** An object without a namespace goes into the one that its tool deploys to, and into no other. */
const identityOf = (target: ChangeTarget, rendered: Rendered, build: Build): string | undefined =>
  [...rendered].findLast(
    ([, { kind, name, namespace }]) =>
      kind === target.kind &&
      name === target.name &&
      (!target.namespace || (namespace || build.namespace || target.namespace) === target.namespace),
  )?.[0];

export async function renderingOf(target: ChangeTarget, context: BuildContext): Promise<Rendering> {
  let refusal: Refusal | undefined;
  for (const prepare of buildsOf(context)) {
    const found = await catchDeadEnd(prepare().then(async (build) => ({ build, rendered: await build.render() })));
    // Another of an Application's sources may be the one.
    if (found instanceof Refusal) {
      refusal ??= found;
      continue;
    }
    const identity = identityOf(target, found.rendered, found.build);
    if (identity) return { ...found, identity, isSynced: isSynced(context.deployer) };
    // An input that was not read may give the object its name.
    if (found.build.unreadInput) refusal ??= new Refusal('unreadable-input', found.build.unreadInput);
  }
  throw refusal ?? new Refusal('not-rendered', target.name);
}

function withBudget(renderer: Renderer): Renderer {
  const budget = new Budget(MOST_RENDERED);
  return {
    async render(job): Promise<string> {
      const output = await renderer.render(job);
      if (!budget.spend(output.length)) throw new Refusal('too-slow', renderJobName(job));
      return output;
    },
  };
}

/** Each step of a proof sees the same commit, however many of them read a repository, and their renders share a budget. */
export function forOneProof(gitOps: GitOps): GitOps {
  const trees = new Map<string, Promise<Tree>>();
  const treeOf: GitOps['treeOf'] = (repository) =>
    getOrCreate(trees, `${repositoryKey(repository.url)} ${repository.revision}`, () => gitOps.treeOf(repository));
  return { ...gitOps, treeOf, renderer: withBudget(gitOps.renderer) };
}
