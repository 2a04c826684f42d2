import { stringify } from 'yaml';
import { apiVersionOf, type GitOpsKind } from './crds.js';
import type { Manifest } from './manifest.js';
import { oddKeys, sampleChart, usualKeys, valuesFor } from './sample-chart.js';

/** The ways in which teams keep a Deployment in Git. */
export const SOURCES = [
  'directory',
  'flux-directory',
  'overlay',
  'patched-overlay',
  'flux-overlay',
  'values-file',
  'values-ref',
  'odd-keys',
  'subchart',
  'application-set',
  'application-values',
  'application-text',
  'helm-release',
] as const;
export type Source = (typeof SOURCES)[number];

export interface LayoutOptions {
  source: Source;
  url: string;
  /** A branch; anything but `main` is taken for a tag. */
  revision?: string;
  /** For Argo CD: no automated sync. */
  isManual?: boolean;
  /** A Helm repository or registry with `sampleChart`, for `values-ref` and `helm-release`. By default it is in Git. */
  chartHost?: string;
  /** How the files that people edit are written. */
  print?: (value: object) => string;
}

export interface Layout {
  files: Record<string, string>;
  /** What an administrator creates in the cluster. The rest follows from Git. */
  objects: Manifest[];
  /** Where a careful person would change the Deployment. */
  file: string;
}

const custom = (kind: GitOpsKind, namespace: string, name: string, spec: object): Manifest => ({
  apiVersion: apiVersionOf(kind),
  kind,
  metadata: { name, namespace },
  spec,
});

const under = (folder: string, files: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

/** A repository for one Deployment with one container, and for a second environment where the source has room for one. */
export function layOut(given: Manifest, options: LayoutOptions): Layout {
  const { source, url, revision = 'main', isManual, chartHost } = options;
  const { print = (value) => stringify(value, { version: '1.1', aliasDuplicateObjects: false }) } = options;
  const deployment = JSON.parse(JSON.stringify(given)) as Manifest;
  const { name, namespace = 'default' } = deployment.metadata;
  const git = { repoURL: url, targetRevision: revision };
  const sourceRef = { kind: 'GitRepository', name, namespace: 'flux-system' };

  const application = (from: object, called = name): Manifest =>
    custom('Application', 'argocd', called, {
      project: 'default',
      ...from,
      destination: { server: 'https://kubernetes.default.svc', namespace },
      ...(!(isManual && called === name) && { syncPolicy: { automated: {} } }),
    });
  const argo = (path: string, more = {}): Manifest[] => [application({ source: { ...git, path, ...more } })];
  const flux = (path: string): Manifest[] => [
    custom('GitRepository', 'flux-system', name, {
      interval: '1m',
      url,
      ref: revision === 'main' ? { branch: revision } : { tag: revision },
    }),
    custom('Kustomization', 'flux-system', name, { interval: '1m', prune: true, sourceRef, path: `./${path}` }),
  ];

  const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data: { level: 'info' } };
  const manifests = `${print(settings)}---\n${print(deployment)}`;
  const { containers, volumes: _volumes, ...placement } = deployment.spec.template.spec;
  const keys = source === 'odd-keys' ? oddKeys : usualKeys;
  const chart = sampleChart(containers[0].name, keys);
  const values = valuesFor(deployment, keys);
  const inGit = under('charts/app', chart);

  switch (source) {
    case 'directory':
    case 'flux-directory': {
      const file = `apps/${name}/app.yaml`;
      return { file, files: { [file]: manifests }, objects: (source === 'directory' ? argo : flux)(`apps/${name}`) };
    }
    case 'overlay':
    case 'flux-overlay':
    case 'patched-overlay': {
      const files: Record<string, string> = {
        'base/kustomization.yaml': print({ resources: ['app.yaml'] }),
        'base/app.yaml': manifests,
        'overlays/staging/kustomization.yaml': print({ namespace: 'staging', resources: ['../../base'] }),
        'overlays/prod/kustomization.yaml': print({ namespace, resources: ['../../base'] }),
      };
      const objects = (source === 'flux-overlay' ? flux : argo)('overlays/prod');
      if (source !== 'patched-overlay') return { file: 'overlays/prod/kustomization.yaml', files, objects };
      const { resources = {}, ...container } = containers[0];
      const { strategy, template, ...spec } = deployment.spec;
      const bare = { ...deployment, spec: { ...spec, template: { ...template, spec: { containers: [container] } } } };
      const pod = { ...placement, containers: [{ name: container.name, resources }] };
      const patches = [{ path: 'deployment.yaml' }];
      files['base/app.yaml'] = `${print(settings)}---\n${print(bare)}`;
      files['overlays/prod/kustomization.yaml'] = print({ namespace, resources: ['../../base'], patches });
      files['overlays/prod/deployment.yaml'] = print({ ...deployment, spec: { strategy, template: { spec: pod } } });
      return { file: 'overlays/prod/deployment.yaml', files, objects };
    }
    case 'values-file':
    case 'odd-keys':
    case 'application-set': {
      const file = 'charts/app/values-prod.yaml';
      const objects = argo('charts/app', { helm: { valueFiles: ['values-common.yaml', 'values-prod.yaml'] } });
      const owner = { apiVersion: apiVersionOf('Application'), kind: 'ApplicationSet', name: 'apps', uid: 'apps' };
      if (source === 'application-set')
        Object.assign(objects[0]!.metadata, { ownerReferences: [{ ...owner, controller: true }] });
      const others = under('charts/app', {
        'values-common.yaml': 'replicas: 1\n',
        'values-staging.yaml': print(values),
      });
      return { file, files: { ...inGit, ...others, [file]: print(values) }, objects };
    }
    case 'values-ref': {
      const file = `environments/prod/${name}.yaml`;
      const from = chartHost
        ? { repoURL: chartHost.replace('oci://', ''), chart: 'app', targetRevision: '1.0.0' }
        : { ...git, path: 'charts/app' };
      const sources = [
        { ...from, helm: { valueFiles: [`$values/${file}`] } },
        { ...git, ref: 'values' },
      ];
      return { file, files: { ...(!chartHost && inGit), [file]: print(values) }, objects: [application({ sources })] };
    }
    case 'subchart': {
      const dependencies = [{ name: 'app', version: '1.0.0', alias: 'backend' }];
      const files = under(`apps/${name}`, {
        ...inGit,
        'Chart.yaml': stringify({ apiVersion: 'v2', name, version: '1.0.0', dependencies }),
        'values.yaml': print({ backend: values }),
      });
      return { file: `apps/${name}/values.yaml`, files, objects: argo(`apps/${name}`) };
    }
    case 'application-values':
    case 'application-text': {
      const file = `applications/${name}.yaml`;
      const helm = source === 'application-text' ? { values: stringify(values) } : { valuesObject: values };
      const parent = application({ source: { ...git, path: 'applications' } }, `${name}-root`);
      return { file, files: { ...inGit, [file]: print(argo('charts/app', { helm })[0]!) }, objects: [parent] };
    }
    case 'helm-release': {
      const file = `clusters/prod/${name}.yaml`;
      const type = chartHost?.startsWith('oci:') ? 'oci' : undefined;
      const host = chartHost ? [custom('HelmRepository', 'flux-system', name, { url: chartHost, type })] : [];
      const spec = chartHost
        ? { chart: 'app', version: '1.0.0', sourceRef: { ...sourceRef, kind: 'HelmRepository' } }
        : { chart: './charts/app', sourceRef };
      const release = custom('HelmRelease', namespace, name, { interval: '1m', chart: { spec }, values });
      const files = { ...(!chartHost && inGit), [file]: print(release) };
      return { file, files, objects: [...host, ...flux('clusters/prod')] };
    }
  }
}
