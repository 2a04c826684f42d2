import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { V1APIResourceList } from '@kubernetes/client-node';
import { ignoreStatus } from '../cluster/client.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import type { Servers } from '../servers.js';
import type { Snapshot } from './bare-git.js';
import { GITOPS_KINDS, installCrds, pathOf, type GitOpsKind } from './crds.js';
import { releaseOf } from './flux.js';
import type { SandboxForge } from './gitea.js';
import { layOut, type Layout, type LayoutOptions } from './layouts.js';
import type { Manifest, Origins, Rendering } from './manifest.js';
import { renderingOf } from './rendering.js';

export interface GitOpsController {
  /** Puts a Deployment into a new repository, `acme/NAME` by default, and has Argo CD or Flux deploy it. */
  manage(deployment: Manifest, options?: Partial<LayoutOptions> & { repository?: string }): Promise<Managed>;
  /** Brings the cluster up to date now, and throws if something cannot be rendered or applied. */
  reconcile(): Promise<void>;
  /** As a person does for an Application without automated sync. */
  sync(application: string): Promise<void>;
  /** Every object, as it was last applied. */
  applied(): Manifest[];
  /** Deletes all of Argo CD's and Flux's objects. What they deployed stays. */
  reset(): Promise<void>;
  stop(): Promise<void>;
}

export interface Managed extends Layout {
  repository: string;
  url: string;
}

interface State {
  /** What the last rendering depended on. */
  spec?: unknown;
  commits: Map<string, string>;
  /** The data of each ConfigMap and Secret, by its path. */
  inputs?: Map<string, unknown>;
  applied?: Rendering;
}

const FIELD_MANAGERS = {
  Application: 'argocd-controller',
  Kustomization: 'kustomize-controller',
  HelmRelease: 'helm-controller',
};
type DeployerKind = keyof typeof FIELD_MANAGERS;

const groupOf = ({ apiVersion }: Manifest): { group?: string; version: string } => {
  const [version, group] = apiVersion.split('/').reverse();
  return { group, version: version! };
};

/** What Argo CD or Flux writes of an object that it has reconciled. */
export function statusOf({ kind, metadata, spec }: Manifest, compared: Rendering, applied?: Rendering): object {
  const [revision] = compared.revisions;
  if (kind !== 'Application') {
    const observedGeneration = metadata.generation;
    const entries = compared.objects.map((object) => {
      const { group = '', version } = groupOf(object);
      return { id: [object.metadata.namespace, object.metadata.name, group, object.kind].join('_'), v: version };
    });
    const conditions = [{ type: 'Ready', status: 'True', observedGeneration }];
    const ready = { observedGeneration, conditions, inventory: { entries }, lastAttemptedRevision: revision };
    return kind === 'HelmRelease'
      ? { ...ready, history: [{ ...releaseOf({ metadata, spec }), chartVersion: revision, status: 'deployed' }] }
      : { ...ready, lastAppliedRevision: revision };
  }
  const at = ({ revisions }: Rendering): object => (spec.sources ? { revisions } : { revision: revisions[0] });
  const status = isDeepStrictEqual(compared.objects, applied?.objects) ? 'Synced' : 'OutOfSync';
  return {
    sync: { status, ...at(compared) },
    controllerNamespace: 'argocd',
    resources: compared.objects.map((object) => {
      const { namespace, name } = object.metadata;
      return { ...groupOf(object), kind: object.kind, namespace, name, status };
    }),
    operationState: applied && { phase: 'Succeeded', syncResult: at(applied) },
  };
}

/**
 * Stands in for Argo CD and Flux: it installs their kinds, renders what the forge holds, applies that and writes their
 * status. It neither prunes nor undoes a change made by hand. With `intervalMs: 0` it acts only when it is called.
 */
export async function startGitOps(
  cluster: Pick<ControlPlane, 'request' | 'create'>,
  forge: Pick<SandboxForge, 'url' | 'filesAt' | 'createRepository'>,
  tools: Pick<Servers, 'helm' | 'kustomize'>,
  { intervalMs = 500 } = {},
): Promise<GitOpsController> {
  const { request } = cluster;
  await installCrds(cluster);
  await cluster.create(
    ['argocd', 'flux-system'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
  );
  const states = new Map<string, State>();
  const list = async (kind: GitOpsKind): Promise<Manifest[]> =>
    (await request<{ items: Manifest[] }>('GET', pathOf(kind))).items;
  const snapshotAt = (place: string): Promise<Snapshot> => forge.filesAt(...(place.split(' ') as [string, string]));

  async function apply(object: Manifest, fieldManager: string): Promise<void> {
    const base = object.apiVersion === 'v1' ? '/api/v1' : `/apis/${object.apiVersion}`;
    const { resources } = await request<V1APIResourceList>('GET', base);
    const { name, namespaced } = resources.find((one) => one.kind === object.kind && !one.name.includes('/'))!;
    const path = `${base}${namespaced ? `/namespaces/${object.metadata.namespace}` : ''}/${name}/${object.metadata.name}`;
    await request('PATCH', `${path}?fieldManager=${fieldManager}&force=true`, object, 'application/apply-patch+yaml');
  }

  async function isCurrent({ spec, commits, inputs }: State, deployer: Manifest): Promise<boolean> {
    for (const [path, data] of inputs ?? [])
      if (!isDeepStrictEqual((await request<{ data?: object }>('GET', path)).data, data)) return false;
    for (const [place, commit] of commits) if ((await snapshotAt(place)).commit !== commit) return false;
    return !deployer.operation && isDeepStrictEqual(spec, deployer.spec);
  }

  /** Returns whether there was anything to do. */
  async function reconcileOne(deployer: Manifest): Promise<boolean> {
    const { spec, metadata, operation } = deployer;
    const kind = deployer.kind as DeployerKind;
    const state: State = states.get(metadata.uid!) ?? { commits: new Map() };
    if (spec.suspend || (await isCurrent(state, deployer))) return false;
    const commits = new Map<string, string>();
    const inputs = new Map<string, unknown>();
    const origins: Origins = {
      async sourceOf(sourceKind, namespace, name) {
        if (sourceKind !== 'ConfigMap' && sourceKind !== 'Secret')
          return request('GET', pathOf(sourceKind, namespace, name));
        const path = `/api/v1/namespaces/${namespace}/${sourceKind.toLowerCase()}s/${name}`;
        const input = await request<Manifest & { data?: object }>('GET', path);
        inputs.set(path, input.data);
        return input;
      },
      async snapshotOf(url, revision) {
        const place = `${new URL(url).pathname.slice(1).replace(/\.git$/, '')} ${revision}`;
        const snapshot = await snapshotAt(place);
        commits.set(place, snapshot.commit);
        return snapshot;
      },
    };
    const compared = await renderingOf(deployer, tools, origins);
    const isApplied = kind !== 'Application' || operation || spec.syncPolicy?.automated;
    if (isApplied) for (const object of compared.objects) await apply(object, FIELD_MANAGERS[kind]);
    const applied = isApplied ? compared : state.applied;
    const path = pathOf(kind, metadata.namespace, metadata.name) + (kind === 'Application' ? '' : '/status');
    await request('PATCH', path, {
      ...(operation && { operation: null }),
      status: statusOf(deployer, compared, applied),
    });
    states.set(metadata.uid!, { spec, commits, inputs, applied });
    return true;
  }

  async function reconcileAll(): Promise<void> {
    const deployers = await Promise.all((Object.keys(FIELD_MANAGERS) as DeployerKind[]).map(list));
    const failures: unknown[] = [];
    let hasActed = false;
    for (const deployer of deployers.flat())
      hasActed = (await reconcileOne(deployer).catch((failure: unknown) => void failures.push(failure))) || hasActed;
    // One may have made or changed another.
    if (hasActed) return reconcileAll();
    if (failures.length > 0) throw failures[0];
  }

  let last: Promise<unknown> = Promise.resolve();
  function inTurn(work: () => Promise<void>): Promise<void> {
    const turn = last.then(work);
    last = turn.catch(() => {});
    return turn;
  }
  const reconcile = (): Promise<void> => inTurn(reconcileAll);
  const sync = (application: string): Promise<void> =>
    inTurn(async () => {
      await request('PATCH', pathOf('Application', 'argocd', application), { operation: { sync: {} } });
      await reconcileAll();
    });

  const stopping = new AbortController();
  const polling = (async () => {
    if (intervalMs === 0) return;
    // As the real ones do, it tries again after a failure.
    while (await sleep(intervalMs, true, stopping).catch(() => false)) await reconcile().catch(() => {});
  })();

  return {
    reconcile,
    sync,
    async manage(deployment, { repository = `acme/${deployment.metadata.name}`, ...options } = {}) {
      const url = `${forge.url}/${repository}.git`;
      const layout = layOut(deployment, { source: 'directory', url, ...options });
      await forge.createRepository(repository, layout.files);
      await cluster.create(layout.objects);
      await reconcile();
      if (options.isManual) await sync(deployment.metadata.name);
      return { ...layout, repository, url };
    },
    applied: () => [...states.values()].flatMap(({ applied }) => applied?.objects ?? []),
    reset: () =>
      inTurn(async () => {
        for (const kind of GITOPS_KINDS)
          for (const { metadata } of await list(kind))
            await request('DELETE', pathOf(kind, metadata.namespace, metadata.name)).catch(ignoreStatus(404));
        states.clear();
      }),
    async stop() {
      stopping.abort();
      await polling;
    },
  };
}
