import type { KubernetesObject } from '@kubernetes/client-node';
import type { ChangeTarget } from '../change.js';
import type { Manager } from './pod.js';

// What Argo CD and Flux have in common.

/** What either tool adds to a kustomization before it builds it. */
export interface KustomizeOptions {
  namePrefix?: string;
  nameSuffix?: string;
  patches?: unknown[];
  components?: string[];
}

/** What a deployer says that it deploys. Anyone may mark a workload as its, so the mark alone shows nothing. */
export interface Reach {
  /** The namespace that the deployer itself is in. */
  home: string;
  /** The namespace that it deploys to, if it names one. */
  destination?: string;
  /** Each object as `namespace/Kind/name`. Absent if it has not written one. */
  inventory?: readonly string[];
}

/** What the cache keeps of an Application, a Kustomization or a HelmRelease. */
export type Cached<Deployer extends KubernetesObject> = Deployer & {
  reach: Reach;
  manager?: Manager;
};

/** A Git repository at the revision that a tool deploys. */
export interface DeployedRepository {
  url: string;
  /** Absent for the default branch. Argo CD does not say whether a name is a branch's or a tag's. */
  revision?: string;
  /** It is known to be a tag, a commit or a range of versions, so a merge deploys nothing. */
  isPinned?: boolean;
}

const DEPLOYER_KINDS: Partial<Record<Manager['tool'], string>> = {
  'argo-cd': 'Application',
  'flux-kustomize': 'Kustomization',
  'flux-helm': 'HelmRelease',
};

/** The Application, Kustomization or HelmRelease that a manager's name stands for, if it is one of those. */
export function deployerOf(manager: Manager | undefined): ChangeTarget | undefined {
  const kind = manager && DEPLOYER_KINDS[manager.tool];
  const [name, namespace] = manager?.name.split('/').reverse() ?? [];
  return kind && name ? { kind, namespace, name } : undefined;
}

/** The host and path of a repository, equal for its HTTPS, SSH and scp-like addresses. */
export function repositoryKey(url: string): string {
  const address = URL.parse(url.includes('://') ? url : `ssh://${url.replace(':', '/')}`);
  if (!address) return url;
  // Some hosts take SSH under a name of its own, on the port of HTTPS.
  const host = address.protocol === 'ssh:' ? address.hostname.replace(/^(alt)?ssh\./i, '') : address.hostname;
  return `${host}${address.pathname.replace(/(\.git)?\/?$/, '')}`.toLowerCase();
}
