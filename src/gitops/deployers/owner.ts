import type { KubernetesObject } from '@kubernetes/client-node';
import type { ChangeTarget } from '../../cluster/change.js';
import { claimOn, reachOf, sourceNamespaces } from '../../cluster/git-reach.js';
import type { Application } from '../../cluster/model/argo-cd.js';
import type { HelmRelease } from '../../cluster/model/flux.js';
import { deployerOf } from '../../cluster/model/gitops.js';
import { ownerOf } from '../../cluster/prune/common.js';
import { markedManager } from '../../cluster/prune/manager.js';
import type { Deployer, ObjectReader } from '../build.js';
import { Refusal } from '../refusal.js';

/** An Application that manages Applications that manage releases is as deep as anyone goes. */
export const MOST_OWNERS = 3;

export async function liveObject(target: ChangeTarget, objects: ObjectReader): Promise<KubernetesObject> {
  const live = await objects.read(target);
  if (!live) throw new Refusal('source-unseen', `${target.kind}/${target.name}`);
  return live;
}

/** Helm writes the name of the release on each of its objects. */
function isOfOtherRelease({ metadata }: KubernetesObject, { kind, status }: HelmRelease): boolean {
  const [marked, deployed] = [metadata?.annotations?.['meta.helm.sh/release-name'], status?.history?.[0]?.name];
  return kind === 'HelmRelease' && Boolean(marked && deployed) && marked !== deployed;
}

/**
 * The Application, Kustomization or HelmRelease that an object's marks name, unless that denies it. `namespaces` are
 * those whose viewers may be told of the source.
 */
export async function deployerFor(
  target: ChangeTarget,
  live: KubernetesObject,
  objects: ObjectReader,
): Promise<{ reference: ChangeTarget; deployer: KubernetesObject; namespaces: string[] }> {
  const reference = deployerOf(markedManager(target.kind, live.metadata));
  if (!reference) throw new Refusal('not-in-git', target.name);
  const deployer = await liveObject(reference, objects);
  const reach = reachOf(reference.kind, deployer);
  if (claimOn(target, reach) === 'denied' || isOfOtherRelease(live, deployer as HelmRelease))
    throw new Refusal('not-owned', `${reference.kind}/${reference.name}`);
  return { reference, deployer, namespaces: sourceNamespaces(target, reach) };
}

function isManual(deployer: KubernetesObject): boolean {
  const { syncPolicy, sourceHydrator } = (deployer as Application).spec;
  // What is hydrated to another branch must first be promoted.
  const automated = sourceHydrator?.hydrateTo ? undefined : syncPolicy?.automated;
  return deployer.kind === 'Application' && (!automated || automated.enabled === false);
}

/** The marks on an object need not name its deployer's namespace. */
export const asDeployer = (reference: ChangeTarget, deployer: KubernetesObject): Deployer => ({
  ...reference,
  namespace: deployer.metadata?.namespace,
  isManual: isManual(deployer),
});

export const targetOf = ({ kind = '', metadata }: KubernetesObject): ChangeTarget => ({
  kind,
  namespace: metadata?.namespace,
  name: metadata?.name ?? '',
});

/** Whatever manages a deployer has it in Git. An ApplicationSet's template is shared by all that it makes. */
export const isWrittenInGit = ({ kind = '', metadata }: KubernetesObject): boolean =>
  Boolean(markedManager(kind, metadata)) && !ownerOf(metadata);
