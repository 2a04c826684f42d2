import type { KubernetesObject } from '@kubernetes/client-node';
import { unique } from '../common/collections.js';
import { targetKey, type ChangeTarget } from './change.js';
import type { Application } from './model/argo-cd.js';
import type { Kustomization, HelmRelease } from './model/flux.js';
import type { Reach } from './model/gitops.js';

/** The id of an entry is NAMESPACE_NAME_GROUP_KIND. */
function fluxEntry({ id }: { id: string }): string {
  const parts = String(id).split('_');
  return targetKey({ namespace: parts[0], name: parts.slice(1, -2).join('_'), kind: parts.at(-1)! });
}

export function reachOf(kind: string, deployer: KubernetesObject): Reach {
  const home = deployer.metadata?.namespace ?? 'default';
  if (kind === 'Application') {
    const { spec, status } = deployer as Application;
    // Argo CD also lists whatever bears its mark and is not in Git, as something to prune.
    const inventory = status?.resources?.filter(({ requiresPruning }) => !requiresPruning).map(targetKey);
    return { home, destination: spec.destination?.namespace || undefined, inventory };
  }
  const { spec, status } = deployer as Partial<Kustomization & HelmRelease>;
  const ofRelease = kind === 'HelmRelease' ? (status?.history?.[0]?.namespace ?? home) : undefined;
  // With a kubeconfig, all that it lists is in another cluster.
  const entries = spec?.kubeConfig ? [] : status?.inventory && (status.inventory.entries ?? []);
  return { home, destination: spec?.targetNamespace ?? ofRelease, inventory: entries?.map(fluxEntry) };
}

/**
 * What a deployer says of an object that bears its mark. Without an inventory it has only its destination to go by,
 * and a manifest may name another namespace, so then an object `elsewhere` may still be its own.
 */
export function claimOn(
  target: ChangeTarget,
  { destination, inventory }: Reach,
): 'confirmed' | 'denied' | 'elsewhere' | 'unknown' {
  if (inventory) return inventory.includes(targetKey(target)) ? 'confirmed' : 'denied';
  if (!destination || !target.namespace) return 'unknown';
  return destination === target.namespace ? 'confirmed' : 'elsewhere';
}

/**
 * Whoever sees one of these may be told where an object is written: the deployer's own namespace and its destination.
 * The object's namespace counts as the destination if the deployer names none, or deploys to no other.
 */
export function sourceNamespaces(target: ChangeTarget, reach: Reach): string[] {
  const { home, destination, inventory = [] } = reach;
  const isOnlyOne = inventory.every((entry) => entry.startsWith('/') || entry.startsWith(`${target.namespace}/`));
  const own = claimOn(target, reach) === 'confirmed' && (!destination || isOnlyOne) ? target.namespace : undefined;
  return unique([home, destination, own].flatMap((namespace) => namespace || []));
}
