import type { KubernetesObject } from '@kubernetes/client-node';
import type { ChangeTarget } from '../change.js';
import type { DeployedRepository, KustomizeOptions } from './gitops.js';

// The fields of an Application that Unpend reads, in Argo CD's own shape, and how Argo CD understands them.

export interface ArgoHelm {
  valueFiles?: string[];
  values?: string;
  valuesObject?: Record<string, unknown>;
  parameters?: { name: string; value: string; forceString?: boolean }[];
  fileParameters?: unknown[];
  releaseName?: string;
  namespace?: string;
  kubeVersion?: string;
  apiVersions?: string[];
  ignoreMissingValueFiles?: boolean;
}

export interface ArgoSource {
  repoURL: string;
  path?: string;
  chart?: string;
  targetRevision?: string;
  ref?: string;
  helm?: ArgoHelm;
  kustomize?: KustomizeOptions & {
    namespace?: string;
    images?: string[];
    replicas?: { name: string; count: number | string }[];
    commonLabels?: Record<string, string>;
    labelWithoutSelector?: boolean;
    labelIncludeTemplates?: boolean;
    commonAnnotations?: Record<string, string>;
    commonAnnotationsEnvsubst?: boolean;
    ignoreMissingComponents?: boolean;
  };
  directory?: { recurse?: boolean; include?: string; exclude?: string };
  plugin?: object;
}

export interface Application extends KubernetesObject {
  spec: {
    source?: ArgoSource;
    sources?: ArgoSource[];
    sourceHydrator?: { drySource: ArgoSource; hydrateTo?: object };
    project?: string;
    destination?: { server?: string; name?: string; namespace?: string };
    syncPolicy?: { automated?: { enabled?: boolean } };
  };
  status?: {
    controllerNamespace?: string;
    sourceType?: string;
    sourceTypes?: string[];
    sync?: { status?: string; revision?: string; revisions?: string[] };
    history?: { revision?: string; revisions?: string[] }[];
    resources?: { kind: string; namespace?: string; name: string; requiresPruning?: boolean }[];
  };
}

/** How Argo CD names the cluster that it runs in. */
export const IN_CLUSTER = [
  'in-cluster',
  'https://kubernetes.default.svc',
  'https://kubernetes.default.svc.cluster.local',
];

/** `destinations` are names of one cluster, and addresses of its API server. */
export function deploysTo({ spec: { destination } }: Application, destinations: readonly string[]): boolean {
  const plain = (text: string): string => text.replace(/(:443)?\/?$/, '');
  return destinations.map(plain).includes(plain(destination?.server || destination?.name || 'in-cluster'));
}

/** A mark on an object leaves out the namespace only for an Application in Argo CD's own. */
export const isNamedBy = ({ metadata, status }: Application, { namespace, name }: ChangeTarget): boolean =>
  metadata?.name === name && metadata.namespace === (namespace ?? status?.controllerNamespace ?? metadata.namespace);

/** Where a cluster's own names are unknown: the one for Argo CD's own cluster, or else the only one of that name. */
export function applicationAmong<One extends Application>(all: Iterable<One>, target: ChangeTarget): One | undefined {
  const named = [...all].filter((one) => isNamedBy(one, target));
  const found = named.length > 1 ? named.filter((one) => deploysTo(one, IN_CLUSTER)) : named;
  return found.length === 1 ? found[0] : undefined;
}

/** What Argo CD calls an Application, which includes the namespace unless that is Argo CD's own. */
export function instanceNameOf({ metadata: { name = '', namespace } = {}, status }: Application): string {
  return namespace && namespace !== (status?.controllerNamespace ?? namespace) ? `${namespace}_${name}` : name;
}

/** What a render knows beyond the Application. */
export interface BuildFacts {
  revision?: string;
  kubeVersion?: string;
  apiVersions?: readonly string[];
}

/**
 * Returns what expands Argo CD's build variables in a text. Any other variable is empty, and `$$` is a dollar sign.
 * Without `facts`, the variables that need them stay as they are.
 */
export function expanderOf(application: Application, source: ArgoSource, facts?: BuildFacts): (text: string) => string {
  const { revision = '', kubeVersion, apiVersions } = facts ?? {};
  const variables = new Map([
    ['$', '$'],
    ['ARGOCD_APP_NAME', instanceNameOf(application)],
    ['ARGOCD_APP_NAMESPACE', application.spec.destination?.namespace],
    ['ARGOCD_APP_PROJECT_NAME', application.spec.project],
    ['ARGOCD_APP_REVISION', revision],
    ['ARGOCD_APP_REVISION_SHORT', revision.slice(0, 7)],
    ['ARGOCD_APP_REVISION_SHORT_8', revision.slice(0, 8)],
    ['ARGOCD_APP_SOURCE_PATH', source.path],
    ['ARGOCD_APP_SOURCE_REPO_URL', source.repoURL],
    ['ARGOCD_APP_SOURCE_TARGET_REVISION', source.targetRevision],
    ['KUBE_VERSION', kubeVersion?.replace(/^v/, '')],
    ['KUBE_API_VERSIONS', apiVersions?.join()],
  ]);
  return (text) =>
    String(text).replace(/\$(?:\{(\w{1,200})\}|(\$|\w{1,200}))/g, (whole, braced?: string, bare?: string) =>
      !facts && /ARGOCD_APP_REVISION|KUBE_/.test(whole) ? whole : (variables.get(braced ?? bare!) ?? ''),
    );
}

/** A values file may begin with the `$ref` of another source, which is no variable. */
export const expandedValueFile = (file: string, expanded: (text: string) => string): string =>
  String(file).replace(
    /^(\$(?!ARGOCD_APP_|KUBE_)[\w-]+\/)?(.*)/s,
    (_whole, ref = '', rest: string) => ref + expanded(rest),
  );

/** A chart at the top of an OCI artifact may also be named by its whole address, with the path `.`. */
function asChart(source: ArgoSource, type = 'Helm'): ArgoSource {
  const [, repoURL, chart] = /^(oci:\/\/.+)\/([^/]+)\/?$/.exec(source.repoURL) ?? [];
  const isChart = type === 'Helm' && !source.kustomize && !source.directory && /^\.\/?$/.test(source.path ?? '');
  return repoURL && isChart && !source.chart ? { ...source, repoURL, chart, path: undefined } : source;
}

/** What an Application's manifests are made from. The hydrator renders its dry source into the branch that is synced. */
export function sourcesOf(application: Application): ArgoSource[] {
  const { spec, status } = application;
  const only = spec.sourceHydrator?.drySource ?? spec.source;
  const sources = (spec.sourceHydrator ? undefined : spec.sources) ?? (only ? [only] : []);
  return sources.filter(Boolean).map((source, at) => {
    const valueFiles = source.helm?.valueFiles?.map((file) => expandedValueFile(file, expanderOf(application, source)));
    const expanded = valueFiles ? { ...source, helm: { ...source.helm, valueFiles } } : source;
    return asChart(expanded, status?.sourceTypes?.[at] ?? status?.sourceType);
  });
}

/** Where in an Application one of its sources is written. */
export function sourcePathOf({ spec }: Application, at: number): string[] {
  if (spec.sourceHydrator) return ['spec', 'sourceHydrator', 'drySource'];
  return spec.sources ? ['spec', 'sources', String(at)] : ['spec', 'source'];
}

export function argoRepository({ repoURL: url, targetRevision = '' }: ArgoSource): DeployedRepository {
  const revision = targetRevision.replace(/^refs\/heads\//, '');
  if (revision === '' || revision === 'HEAD') return { url };
  return { url, revision, isPinned: /^[\da-f]{40}$|^refs\/|[*^~<>= ]/.test(revision) };
}

/** A values file is in its own source, unless its name begins with the `$ref` of another. */
export function valueFileOf(
  file: string,
  own: ArgoSource,
  sources: readonly ArgoSource[],
): { holder?: ArgoSource; relative: string } {
  const [, ref, relative = file] = /^\$([\w-]+)(\/.*)/.exec(file) ?? [];
  return { holder: ref ? sources.find((other) => other.ref === ref) : own, relative };
}
