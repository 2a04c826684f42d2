import type { ControlPlane } from '../cluster/control-plane.js';
import { ignoreStatus } from '../cluster/client.js';
import { until } from '../wait.js';

// Argo CD's and Flux's kinds, by their documented fields. A field that is not listed is rejected, as a misspelt one is.

const text = { type: 'string' };
const flag = { type: 'boolean' };
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const listOf = (items: object): object => ({ type: 'array', items });
const texts = (...names: string[]): Record<string, object> => Object.fromEntries(names.map((name) => [name, text]));
const mapOfText = { type: 'object', additionalProperties: text };
const fields = (properties: Record<string, object>, ...required: string[]): object => ({
  type: 'object',
  properties,
  required,
});

const patches = listOf(fields({ ...texts('patch', 'path'), target: mapOfText }));
const images = listOf(fields(texts('name', 'newName', 'newTag', 'digest'), 'name'));
const reference = fields(texts('apiVersion', 'kind', 'name', 'namespace'), 'kind', 'name');
const inputs = listOf(fields({ ...texts('kind', 'name', 'valuesKey', 'targetPath'), optional: flag }, 'kind', 'name'));
const reconciled = { ...texts('interval', 'timeout'), suspend: flag };
const remote = { ...reconciled, ...texts('url', 'provider'), secretRef: fields(texts('name')) };

const helmChart = fields(
  { ...texts('chart', 'version', 'interval', 'reconcileStrategy'), sourceRef: reference, valuesFiles: listOf(text) },
  'chart',
  'sourceRef',
);

const argoSource = fields(
  {
    ...texts('repoURL', 'path', 'chart', 'targetRevision', 'ref', 'name'),
    helm: fields({
      ...texts('values', 'releaseName', 'namespace', 'kubeVersion', 'version'),
      valueFiles: listOf(text),
      valuesObject: anything,
      parameters: listOf(fields({ ...texts('name', 'value'), forceString: flag })),
      fileParameters: listOf(fields(texts('name', 'path'))),
      apiVersions: listOf(text),
      ignoreMissingValueFiles: flag,
      skipCrds: flag,
    }),
    kustomize: fields({
      ...texts('namePrefix', 'nameSuffix', 'namespace', 'version'),
      images: listOf(text),
      replicas: listOf(fields({ name: text, count: { 'x-kubernetes-int-or-string': true } })),
      commonLabels: mapOfText,
      commonAnnotations: mapOfText,
      patches,
      components: listOf(text),
    }),
    directory: fields({ ...texts('include', 'exclude'), recurse: flag, jsonnet: anything }),
    plugin: anything,
  },
  'repoURL',
);

const KINDS = {
  Application: {
    apiVersion: 'argoproj.io/v1alpha1',
    plural: 'applications',
    spec: fields(
      {
        project: text,
        source: argoSource,
        sources: listOf(argoSource),
        sourceHydrator: anything,
        destination: fields(texts('server', 'name', 'namespace')),
        ignoreDifferences: listOf(anything),
        syncPolicy: fields({
          automated: fields({ enabled: flag, prune: flag, selfHeal: flag, allowEmpty: flag }),
          syncOptions: listOf(text),
        }),
      },
      'project',
      'destination',
    ),
  },
  Kustomization: {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    plural: 'kustomizations',
    spec: fields(
      {
        ...reconciled,
        ...texts('path', 'targetNamespace', 'namePrefix', 'nameSuffix'),
        sourceRef: reference,
        prune: flag,
        patches,
        images,
        components: listOf(text),
        commonMetadata: fields({ labels: mapOfText, annotations: mapOfText }),
        postBuild: fields({ substitute: mapOfText, substituteFrom: inputs }),
        decryption: anything,
        kubeConfig: anything,
      },
      'interval',
      'prune',
      'sourceRef',
    ),
  },
  HelmRelease: {
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    plural: 'helmreleases',
    spec: fields(
      {
        ...reconciled,
        ...texts('releaseName', 'targetNamespace'),
        chart: fields({ spec: helmChart }),
        chartRef: reference,
        values: anything,
        valuesFrom: inputs,
        postRenderers: listOf(fields({ kustomize: fields({ patches, images }) })),
        kubeConfig: anything,
      },
      'interval',
    ),
  },
  GitRepository: {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    plural: 'gitrepositories',
    spec: fields(
      {
        ...remote,
        ref: fields(texts('branch', 'tag', 'semver', 'name', 'commit')),
        include: listOf(anything),
        ignore: text,
        recurseSubmodules: flag,
      },
      'interval',
      'url',
    ),
  },
  HelmRepository: {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    plural: 'helmrepositories',
    spec: fields({ ...remote, type: text, insecure: flag }, 'url'),
  },
  OCIRepository: {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    plural: 'ocirepositories',
    spec: fields({ ...remote, ref: fields(texts('tag', 'semver', 'digest')), insecure: flag }, 'interval', 'url'),
  },
  HelmChart: { apiVersion: 'source.toolkit.fluxcd.io/v1', plural: 'helmcharts', spec: helmChart },
  ExternalArtifact: {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    plural: 'externalartifacts',
    spec: fields({ sourceRef: reference }),
  },
  ArtifactGenerator: {
    apiVersion: 'source.extensions.fluxcd.io/v1beta1',
    plural: 'artifactgenerators',
    spec: fields({ sources: listOf(anything), artifacts: listOf(anything) }, 'sources', 'artifacts'),
  },
};

export type GitOpsKind = keyof typeof KINDS;

export const apiVersionOf = (kind: GitOpsKind): string => KINDS[kind].apiVersion;

/** Of one object, of a namespace's, or of all. */
export const pathOf = (kind: GitOpsKind, namespace?: string, name?: string): string =>
  ['/apis', apiVersionOf(kind), namespace && `namespaces/${namespace}`, KINDS[kind].plural, name]
    .filter(Boolean)
    .join('/');

export const GITOPS_KINDS = Object.keys(KINDS) as GitOpsKind[];

/** Waits until they are served. */
export async function installCrds({ request }: Pick<ControlPlane, 'request'>): Promise<void> {
  for (const kind of GITOPS_KINDS) {
    const { apiVersion, plural, spec } = KINDS[kind];
    const [group, name] = apiVersion.split('/');
    // An Application's status is no subresource, and `operation` asks for a sync.
    const isArgo = kind === 'Application';
    const openAPIV3Schema = fields({ spec, status: anything, ...(isArgo && { operation: anything }) });
    const version = { name, served: true, storage: true, subresources: isArgo ? {} : { status: {} } };
    await request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind, plural },
        versions: [{ ...version, schema: { openAPIV3Schema } }],
      },
    }).catch(ignoreStatus(409));
  }
  for (const kind of GITOPS_KINDS) {
    await until(async () => {
      await request('GET', pathOf(kind));
      const { resources } = await request<{ resources: { kind: string }[] }>('GET', `/apis/${apiVersionOf(kind)}`);
      return resources.some((resource) => resource.kind === kind);
    });
  }
}
