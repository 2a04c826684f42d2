import type { KubernetesObject, V1ObjectMeta } from '@kubernetes/client-node';
import {
  sourcesOf,
  type Application,
  type ArgoSource,
  type FluxReference,
  type FluxSource,
  type HelmRelease,
  type Kustomization,
} from '../model/gitops.js';
import { placeOf } from './common.js';

// Only what says where a workload's source is. Values and parameters may hold secrets, and a proof reads them afresh.

/** In a dump, a revision such as 1.2 may be a number. */
const textOf = (value: unknown): string | undefined =>
  value === undefined || value === null ? undefined : String(value);

/** The login, and a query or fragment, may hold a token. A password may hold any character, so the last `@` ends it. */
export function withoutCredentials(url: string): string {
  const [scheme = ''] = /^[a-z][\w+.-]{0,20}:\/\//i.exec(url) ?? [];
  const hasQueryFirst = /^[^:@/]*(:\d+)?\/[^@]*[?#]/.test(url.slice(scheme.length));
  const rest = url.slice(scheme.length).split(hasQueryFirst ? /[?#]/ : /$/)[0]!;
  return scheme + rest.slice(rest.lastIndexOf('@') + 1).split(/[?#]/)[0]!;
}

/** With the marks of whatever deploys the object itself. */
function metadataOf({ metadata }: KubernetesObject): V1ObjectMeta {
  const marks = (all: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(
      Object.entries(all ?? {}).filter(([key]) => /^(argocd\.argoproj|\w+\.toolkit\.fluxcd)\.io\//.test(key)),
    );
  return { ...placeOf(metadata), labels: marks(metadata?.labels), annotations: marks(metadata?.annotations) };
}

const argoSource = ({ repoURL, path, chart, targetRevision, ref, helm }: ArgoSource): ArgoSource => ({
  repoURL: withoutCredentials(textOf(repoURL) ?? ''),
  path: textOf(path),
  chart: textOf(chart),
  targetRevision: textOf(targetRevision),
  ref: textOf(ref),
  helm: helm && { valueFiles: helm.valueFiles?.map(String).filter((file) => !file.includes('://')) },
});

export function pruneApplication(raw: Application): Application | undefined {
  if (!raw.spec) return undefined;
  const { server, name } = raw.spec.destination ?? {};
  const { controllerNamespace, sourceType, sourceTypes, resources } = raw.status ?? {};
  return {
    metadata: metadataOf(raw),
    spec: { sources: sourcesOf(raw).map(argoSource), destination: { server: textOf(server), name: textOf(name) } },
    status: {
      controllerNamespace,
      sourceTypes: sourceTypes ?? (sourceType ? [sourceType] : undefined),
      resources: resources
        ?.filter(({ kind }) => /^(Deployment|StatefulSet|DaemonSet|CronJob|Job|Pod|HelmRelease)$/.test(kind))
        .map((one) => ({ kind: one.kind, namespace: one.namespace, name: one.name })),
    },
  };
}

const referenceTo = ({ kind, name, namespace }: FluxReference): FluxReference => ({ kind, name, namespace });

export const pruneKustomization = (raw: Kustomization): Kustomization | undefined =>
  raw.spec?.sourceRef && {
    metadata: metadataOf(raw),
    spec: { sourceRef: referenceTo(raw.spec.sourceRef), path: textOf(raw.spec.path) },
  };

export const pruneHelmRelease = (raw: HelmRelease): HelmRelease => ({ metadata: metadataOf(raw), spec: {} });

export function pruneGitRepository(raw: FluxSource): FluxSource | undefined {
  if (!raw.spec?.url) return undefined;
  const ref = Object.fromEntries(Object.entries(raw.spec.ref ?? {}).map(([key, value]) => [key, textOf(value)]));
  return { metadata: placeOf(raw.metadata), spec: { url: withoutCredentials(String(raw.spec.url)), ref } };
}
