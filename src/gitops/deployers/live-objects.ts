import type { KubernetesObject, V1APIGroupList, V1APIResourceList } from '@kubernetes/client-node';
import type { KubeClient } from '../../cluster/api/client.js';
import { hasStatus } from '../../cluster/api/errors.js';
import { pathOf } from '../../cluster/api/paths.js';
import type { ChangeTarget } from '../../cluster/change.js';
import type { Kind } from '../../cluster/cluster.js';
import { isRead } from '../../cluster/kinds.js';
import { deploysTo, IN_CLUSTER, isNamedBy, type Application } from '../../cluster/model/argo-cd.js';
import type { GitOps, ObjectReader } from '../build.js';
import { Refusal } from '../refusal.js';

const FLUX_SOURCES = { group: 'source.toolkit.fluxcd.io', versions: ['v1', 'v1beta2'] };

/** Only a proof needs these, so the cache does not hold them, and it is enough to list them. */
export const PROOF_KINDS = new Map([
  ['HelmRepository', { ...FLUX_SOURCES, resource: 'helmrepositories' }],
  ['OCIRepository', { ...FLUX_SOURCES, resource: 'ocirepositories' }],
  ['HelmChart', { ...FLUX_SOURCES, resource: 'helmcharts' }],
  ['ExternalArtifact', { ...FLUX_SOURCES, resource: 'externalartifacts' }],
  [
    'ArtifactGenerator',
    { group: 'source.extensions.fluxcd.io', versions: ['v1beta1'], resource: 'artifactgenerators' },
  ],
]);

/** Denied, or not served at all, or not in a version that can be read. */
function nothingIfUnseen(error: unknown): never[] {
  if (hasStatus(error, 403, 404, 406)) return [];
  throw new Refusal('unreachable', 'Kubernetes');
}

async function pathsTo(client: KubeClient, { kind, namespace, name }: ChangeTarget): Promise<string[]> {
  if (isRead(kind, name)) return [pathOf(kind, { namespace, apiVersion: await client.servedVersion(kind) })];
  if (kind === 'ControllerRevision')
    return [`/apis/apps/v1/namespaces/${encodeURIComponent(namespace!)}/controllerrevisions`];
  const api = PROOF_KINDS.get(kind);
  if (!api || !namespace) return [];
  return api.versions.map(
    (version) => `/apis/${api.group}/${version}/namespaces/${encodeURIComponent(namespace)}/${api.resource}`,
  );
}

/** By listing, since the role need not allow `get`. */
async function named(client: KubeClient, target: ChangeTarget): Promise<KubernetesObject[]> {
  const query = { fieldSelector: `metadata.name=${target.name.replace(/[\\,=]/g, '\\$&')}` };
  for (const path of await pathsTo(client, target).catch(nothingIfUnseen)) {
    const found = await client.request<{ apiVersion: string; items?: KubernetesObject[] }>('GET', path, { query }).then(
      // The items of a built-in kind's list do not repeat their kind.
      ({ apiVersion, items }) => (items ?? []).map((item) => ({ ...item, apiVersion, kind: target.kind })),
      nothingIfUnseen,
    );
    if (found.length > 0) return found;
  }
  return [];
}

async function every(client: KubeClient, kind: Kind): Promise<KubernetesObject[]> {
  const all: KubernetesObject[] = [];
  await client
    .list(kind, (items) => all.push(...items.map((item) => ({ ...item, kind, status: undefined }))))
    .catch(nothingIfUnseen);
  return all;
}

interface ArgoCdElsewhere {
  /** The cluster that Argo CD runs in, if that is another. */
  argoCd?: KubeClient;
  /** What an Application's `destination` may call this cluster, beside the client's own address: a name or a URL. */
  destinations?: readonly string[];
}

/** Reads whole objects from a cluster. An Application counts only if its destination is known to be that cluster. */
export function liveObjects(client: KubeClient, { argoCd, destinations = [] }: ArgoCdElsewhere = {}): ObjectReader {
  const ours = [client.server, ...destinations];

  async function application(target: ChangeTarget): Promise<Application | undefined> {
    const namedIn = async (where: KubeClient | undefined): Promise<Application[]> =>
      ((where ? await named(where, target) : []) as Application[]).filter((one) => isNamedBy(one, target));
    const [here, there] = await Promise.all([namedIn(client), namedIn(argoCd)]);
    const own = [
      ...here.filter((one) => deploysTo(one, [...IN_CLUSTER, ...ours])),
      ...there.filter((one) => deploysTo(one, ours)),
    ];
    // An Application that manages Applications deploys them to Argo CD's own cluster.
    const parents = there.filter(
      (one) => deploysTo(one, IN_CLUSTER) && one.status?.resources?.some(({ kind }) => kind === 'Application'),
    );
    const found = own.length > 0 ? own : parents;
    return found.length === 1 ? found[0] : undefined;
  }

  return {
    read: async (target) => (target.kind === 'Application' ? application(target) : (await named(client, target))[0]),
    releases: () => every(client, 'HelmRelease'),
    async deployers(): Promise<KubernetesObject[]> {
      const elsewhere = argoCd ? every(argoCd, 'Application') : [];
      return (await Promise.all([every(client, 'Application'), every(client, 'Kustomization'), elsewhere])).flat();
    },
  };
}

/** What a chart sees as `.Capabilities`: the version, and each API both bare and with each of its kinds. */
export async function capabilitiesOf(client: KubeClient): Promise<Pick<GitOps, 'kubeVersion' | 'apiVersions'>> {
  const [{ gitVersion }, { groups }] = await Promise.all([
    client.request<{ gitVersion: string }>('GET', '/version'),
    client.request<V1APIGroupList>('GET', '/apis'),
  ]).catch(() => {
    throw new Refusal('unreachable', 'Kubernetes');
  });
  const apis = ['v1', ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))];
  const kinds = await Promise.all(
    apis.map((api) =>
      client.request<V1APIResourceList>('GET', api === 'v1' ? '/api/v1' : `/apis/${api}`).then(
        ({ resources }) => resources.filter(({ name }) => !name.includes('/')).map(({ kind }) => `${api}/${kind}`),
        // An aggregated API, such as the metrics server's, is often down.
        () => [],
      ),
    ),
  );
  return { kubeVersion: /^v?[\d.]+/.exec(gitVersion)?.[0], apiVersions: [...apis, ...kinds.flat()] };
}
