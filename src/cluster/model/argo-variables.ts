import type { Application, ArgoSource } from './gitops.js';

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
