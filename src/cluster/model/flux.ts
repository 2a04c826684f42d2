import type { KubernetesObject } from '@kubernetes/client-node';
import type { DeployedRepository, KustomizeOptions } from './gitops.js';

// The fields of Flux's objects that Unpend reads, in their own shapes.

interface FluxInventory {
  entries?: { id: string }[];
}

export interface FluxReference {
  kind: string;
  name: string;
  namespace?: string;
}

/** An entry of `substituteFrom` or `valuesFrom`: a ConfigMap or a Secret. */
export interface FluxInput {
  kind: string;
  name: string;
  valuesKey?: string;
  targetPath?: string;
}

/** The `spec` of a HelmChart, or of the one that a HelmRelease makes. */
export interface FluxChart {
  chart: string;
  version?: string;
  sourceRef: FluxReference;
  valuesFiles?: string[];
  ignoreMissingValuesFiles?: boolean;
}

export interface Kustomization extends KubernetesObject {
  spec: KustomizeOptions & {
    sourceRef: FluxReference;
    path?: string;
    targetNamespace?: string;
    images?: unknown[];
    kubeConfig?: object;
    postBuild?: { substitute?: Record<string, string>; substituteFrom?: FluxInput[] };
    suspend?: boolean;
  };
  status?: { lastAppliedRevision?: string; lastAppliedOriginRevision?: string; inventory?: FluxInventory };
}

export interface HelmRelease extends KubernetesObject {
  spec: {
    chart?: { spec: FluxChart };
    chartRef?: FluxReference;
    releaseName?: string;
    targetNamespace?: string;
    values?: Record<string, unknown>;
    valuesFrom?: FluxInput[];
    kubeConfig?: object;
    postRenderers?: { kustomize?: { patches?: unknown[]; images?: unknown[] } }[];
    suspend?: boolean;
  };
  status?: { history?: { name?: string; namespace?: string; chartVersion?: string }[]; inventory?: FluxInventory };
}

/** A GitRepository, HelmRepository, OCIRepository or ExternalArtifact. */
export interface FluxSource extends KubernetesObject {
  spec: {
    url: string;
    ref?: { branch?: string; tag?: string; semver?: string; name?: string; commit?: string; digest?: string };
    sourceRef?: FluxReference;
    include?: unknown[];
    suspend?: boolean;
  };
  status?: { artifact?: { metadata?: Record<string, string> } };
}

export interface ArtifactGenerator extends KubernetesObject {
  spec: {
    sources: (FluxReference & { alias: string })[];
    artifacts: { name: string; copy: { from: string; to: string; exclude?: string[]; strategy?: string }[] }[];
  };
}

export function fluxRepository({ spec: { url, ref = {} } }: FluxSource): DeployedRepository {
  const branchByName = ref.name?.startsWith('refs/heads/') ? ref.name.slice('refs/heads/'.length) : undefined;
  const pin = ref.commit ?? (branchByName ? undefined : (ref.name ?? ref.semver ?? ref.tag));
  return pin ? { url, revision: pin, isPinned: true } : { url, revision: branchByName ?? ref.branch ?? 'master' };
}
