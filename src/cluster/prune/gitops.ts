import type { KubernetesObject } from '@kubernetes/client-node';
import { unique } from '../../common/collections.js';
import {
  sourcesOf,
  type Application,
  type ArgoSource,
  type Cached,
  type FluxSource,
  type HelmRelease,
  type Kustomization,
} from '../model/gitops.js';
import { placeOf } from './common.js';
import { markedManager } from './manager.js';

// Only what says where a workload's source is. Values and parameters may hold secrets, and a proof reads them afresh.

/** In a dump, a revision such as 1.2 may be a number. */
const textOf = (value: string | number | null | undefined): string | undefined => value?.toString();

/** The login, and a query or fragment, may hold a token. A password may hold any character, so the last `@` ends it. */
export function withoutCredentials(url: string): string {
  const [scheme = ''] = /^[a-z][\w+.-]{0,20}:\/\//i.exec(url) ?? [];
  const hasQueryFirst = /^[^:@/]*(:\d+)?\/[^@]*[?#]/.test(url.slice(scheme.length));
  const rest = url.slice(scheme.length).split(hasQueryFirst ? /[?#]/ : /$/)[0]!;
  return scheme + rest.slice(rest.lastIndexOf('@') + 1).split(/[?#]/)[0]!;
}

const cached = (
  kind: string,
  { metadata }: KubernetesObject,
  namespaces: (string | undefined)[],
): Cached<KubernetesObject> => ({
  metadata: placeOf(metadata),
  manager: markedManager(kind, metadata),
  namespaces: unique(namespaces.filter((namespace) => namespace !== undefined)),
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
  const { server, name, namespace } = raw.spec.destination ?? {};
  const { controllerNamespace, sourceType, sourceTypes, resources } = raw.status ?? {};
  return {
    ...cached('Application', raw, [namespace, ...(resources ?? []).map((resource) => resource.namespace)]),
    spec: { sources: sourcesOf(raw).map(argoSource), destination: { server: textOf(server), name: textOf(name) } },
    status: { controllerNamespace, sourceTypes: sourceTypes ?? (sourceType ? [sourceType] : undefined) },
  };
}

export function pruneKustomization(raw: Kustomization): Cached<Kustomization> | undefined {
  if (!raw.spec?.sourceRef) return undefined;
  const { sourceRef, path, targetNamespace } = raw.spec;
  // An entry's id is NAMESPACE_NAME_GROUP_KIND.
  const applied = (raw.status?.inventory?.entries ?? []).map(({ id }) => id.split('_')[0]);
  return { ...cached('Kustomization', raw, [targetNamespace, ...applied]), spec: { sourceRef, path: textOf(path) } };
}

export const pruneHelmRelease = (raw: HelmRelease): Cached<HelmRelease> => ({
  ...cached('HelmRelease', raw, [raw.spec?.targetNamespace]),
  spec: {},
});

export function pruneGitRepository(raw: FluxSource): FluxSource | undefined {
  if (!raw.spec?.url) return undefined;
  const ref = Object.fromEntries(Object.entries(raw.spec.ref ?? {}).map(([key, value]) => [key, textOf(value)]));
  return { metadata: placeOf(raw.metadata), spec: { url: withoutCredentials(String(raw.spec.url)), ref } };
}
