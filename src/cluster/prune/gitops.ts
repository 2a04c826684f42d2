import type { KubernetesObject } from '@kubernetes/client-node';
import { reachOf } from '../git-reach.js';
import { sourcesOf, type Application, type ArgoSource } from '../model/argo-cd.js';
import type { Kustomization, HelmRelease, FluxSource } from '../model/flux.js';
import type { Cached } from '../model/gitops.js';
import { placeOf } from './common.js';
import { markedManager } from './manager.js';

// Only what says where a workload's source is. Values and parameters may hold secrets, and a proof reads them afresh.

/** In a dump, a revision such as 1.2 may be a number. */
const textOf = (value: string | number | null | undefined): string | undefined => value?.toString();

/** The login, and a query or fragment, may hold a token. A password may hold any character, so the last `@` ends it. */
export function withoutCredentials(url: string): string {
  const [scheme = ''] = /^[a-z][\w+.-]{0,20}:\/\//i.exec(url) ?? [];
  const hasQueryFirst = /^[^:@/]*(:\d+)?\/[^@]*[?#]/.test(url.slice(scheme.length));
  const [rest = ''] = url.slice(scheme.length).split(hasQueryFirst ? /[?#]/ : /$/);
  return scheme + rest.slice(rest.lastIndexOf('@') + 1).split(/[?#]/)[0]!;
}

const cached = (kind: string, raw: KubernetesObject): Cached<KubernetesObject> => ({
  metadata: placeOf(raw.metadata),
  manager: markedManager(kind, raw.metadata),
  reach: reachOf(kind, raw),
});

const argoSource = ({ repoURL, path, chart, targetRevision, ref, helm }: ArgoSource): ArgoSource => ({
  repoURL: withoutCredentials(textOf(repoURL) ?? ''),
  path: textOf(path),
  chart: textOf(chart),
  targetRevision: textOf(targetRevision),
  ref: textOf(ref),
  helm: helm && { valueFiles: helm.valueFiles?.map(String).filter((file) => !file.includes('://')) },
});

export function pruneApplication(raw: Application): Cached<Application> | undefined {
  if (!raw.spec) return undefined;
  const { server, name } = raw.spec.destination ?? {};
  const { controllerNamespace, sourceType, sourceTypes } = raw.status ?? {};
  return {
    ...cached('Application', raw),
    spec: { sources: sourcesOf(raw).map(argoSource), destination: { server: textOf(server), name: textOf(name) } },
    status: { controllerNamespace, sourceTypes: sourceTypes ?? (sourceType ? [sourceType] : undefined) },
  };
}

export function pruneKustomization(raw: Kustomization): Cached<Kustomization> | undefined {
  if (!raw.spec?.sourceRef) return undefined;
  const { sourceRef, path } = raw.spec;
  return { ...cached('Kustomization', raw), spec: { sourceRef, path: textOf(path) } };
}

export const pruneHelmRelease = (raw: HelmRelease): Cached<HelmRelease> => ({
  ...cached('HelmRelease', raw),
  spec: {},
});

export function pruneGitRepository(raw: FluxSource): FluxSource | undefined {
  if (!raw.spec?.url) return undefined;
  const ref = Object.fromEntries(Object.entries(raw.spec.ref ?? {}).map(([key, value]) => [key, textOf(value)]));
  return { metadata: placeOf(raw.metadata), spec: { url: withoutCredentials(String(raw.spec.url)), ref } };
}
