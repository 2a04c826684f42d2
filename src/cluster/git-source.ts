import { posix } from 'node:path';
import { groupBy } from '../common/collections.js';
import type { ChangeTarget } from './change.js';
import type { Cluster } from './cluster.js';
import { claimOn, sourceNamespaces } from './git-reach.js';
import {
  applicationAmong,
  argoRepository,
  deploysTo,
  IN_CLUSTER,
  sourcesOf,
  valueFileOf,
  type Application,
  type ArgoSource,
} from './model/argo-cd.js';
import { fluxRepository, type HelmRelease, type Kustomization } from './model/flux.js';
import { deployerOf, type Cached, type DeployedRepository } from './model/gitops.js';
import { keyOf, type Manager } from './model/pod.js';

export interface GitPlace {
  /** `declaration` is of the Application or HelmRelease that holds the values. A `chart` is in a Helm or OCI repository. */
  role: 'manifests' | 'values' | 'declaration' | 'chart';
  repository: DeployedRepository;
  /** From the top of the repository, which is `''`. A chart goes by its name. */
  paths: string[];
}

/** Where a workload is written, as far as Argo CD's and Flux's objects tell without a look into Git. */
export interface GitSource {
  /** The kind of the object that deploys the workload. */
  kind: string;
  /** Whoever may see one of these may be told. */
  namespaces: string[];
  /** What its Application calls the cluster, unless that is known to be this one. It is then told only under that name. */
  cluster?: string;
  isChart: boolean;
  places: GitPlace[];
}

type Deployer = Cached<Application> | Cached<Kustomization> | Cached<HelmRelease>;

const MOST_PLACES = 3;

const fromTop = (folder: string, path = ''): string =>
  posix.join(path.startsWith('/') ? '.' : folder, path).replace(/^\.?\/|^\.$|\/$/g, '');

function deployerIn(cluster: Cluster, target: ChangeTarget): Deployer | undefined {
  if (target.kind === 'Application') return applicationAmong(cluster.applications.values(), target);
  return (target.kind === 'HelmRelease' ? cluster.helmReleases : cluster.kustomizations).get(keyOf(target));
}

function valuesOf(source: ArgoSource, all: readonly ArgoSource[]): GitPlace[] {
  const files = (source.helm?.valueFiles ?? []).flatMap((file) => {
    const { holder, relative: path } = valueFileOf(file, source, all);
    // A packaged chart's own files are nobody's to edit.
    return holder && !holder.chart ? [{ holder, path: fromTop(source.path ?? '', path) }] : [];
  });
  return Array.from(
    groupBy(files, ({ holder }) => holder),
    ([holder, own]) => ({ role: 'values', repository: argoRepository(holder), paths: own.map(({ path }) => path) }),
  );
}

function placesOfApplication(application: Application): GitPlace[] {
  const all = sourcesOf(application).filter(({ repoURL }) => repoURL);
  return all.flatMap((source): GitPlace[] => {
    const values = valuesOf(source, all);
    if (values.length > 0) return values;
    if (source.chart) return [{ role: 'chart', repository: { url: source.repoURL }, paths: [source.chart] }];
    if (source.ref && !source.path) return [];
    return [{ role: 'manifests', repository: argoRepository(source), paths: [fromTop('', source.path)] }];
  });
}

function placesOfKustomization({ metadata, spec: { sourceRef, path } }: Kustomization, cluster: Cluster): GitPlace[] {
  const { kind, name, namespace = metadata?.namespace } = sourceRef;
  const source = kind === 'GitRepository' && cluster.gitRepositories.get(keyOf({ namespace, name }));
  return source ? [{ role: 'manifests', repository: fluxRepository(source), paths: [fromTop('', path)] }] : [];
}

function ownPlaces(kind: string, deployer: Deployer, cluster: Cluster): GitPlace[] {
  if (kind === 'Application') return placesOfApplication(deployer as Application);
  return kind === 'Kustomization' ? placesOfKustomization(deployer as Kustomization, cluster) : [];
}

/** The deployer that a mark names, unless that says that the object is not its own. */
function ownerOf(
  cluster: Cluster,
  manager: Manager | undefined,
  object: ChangeTarget,
): { kind: string; deployer: Deployer } | undefined {
  const target = deployerOf(manager);
  const deployer = target && deployerIn(cluster, target);
  const isOwn = deployer && ['confirmed', 'unknown'].includes(claimOn(object, deployer.reach));
  return isOwn ? { kind: target.kind, deployer } : undefined;
}

function declarationsOf(kind: string, { manager, metadata }: Deployer, cluster: Cluster): GitPlace[] {
  const parent = ownerOf(cluster, manager, { kind, namespace: metadata!.namespace, name: metadata!.name! });
  return (parent && !otherClusterOf(parent.deployer) ? ownPlaces(parent.kind, parent.deployer, cluster) : [])
    .filter(({ role }) => role !== 'chart')
    .map((place) => ({ ...place, role: 'declaration' }));
}

function otherClusterOf(deployer: Deployer): string | undefined {
  const { destination } = (deployer as Application).spec;
  return deploysTo(deployer as Application, IN_CLUSTER) ? undefined : destination?.server || destination?.name;
}

/** For a cluster that is read once: Applications that call it by one of these names deploy to it. */
export function nameCluster({ applications }: Cluster, names: readonly string[]): void {
  for (const application of applications.values())
    if (deploysTo(application, names)) application.spec.destination = undefined;
}

/** The deployer that a workload's marks name, if its inventory shows the marks to be false. */
export function falseDeployerOf(cluster: Cluster, manager: Manager, workload: ChangeTarget): ChangeTarget | undefined {
  const target = deployerOf(manager);
  const deployer = target && deployerIn(cluster, target);
  return deployer && !otherClusterOf(deployer) && claimOn(workload, deployer.reach) === 'denied' ? target : undefined;
}

/** Nothing unless Argo CD or Flux manages the workload, and their object can be seen and agrees. */
export function gitSourceOf(cluster: Cluster, manager: Manager, workload: ChangeTarget): GitSource | undefined {
  const owner = ownerOf(cluster, manager, workload);
  if (!owner) return undefined;
  const { kind, deployer } = owner;
  const own = ownPlaces(kind, deployer, cluster);
  const hasNoFiles = kind !== 'Kustomization' && own.every(({ role }) => role === 'chart');
  const isChart =
    kind === 'HelmRelease' ||
    sourcesOf(deployer as Application).some(({ chart, helm }) => chart ?? helm) ||
    Boolean((deployer as Application).status?.sourceTypes?.includes('Helm'));
  return {
    kind,
    namespaces: sourceNamespaces(workload, deployer.reach),
    cluster: otherClusterOf(deployer),
    isChart,
    places: [...own, ...(hasNoFiles ? declarationsOf(kind, deployer, cluster) : [])].slice(0, MOST_PLACES),
  };
}
