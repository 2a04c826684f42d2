import type { V1APIResourceList, V1Node, V1PersistentVolume, V1ResourceQuota } from '@kubernetes/client-node';
import { CORE_SCHEMA, loadAll, Type } from 'js-yaml';
import { until } from '../wait.js';
import { type Client, ignoreStatus } from './client.js';

interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name?: string; namespace?: string };
}

/** The default schema would turn dates into Date objects, and the core schema alone has no `<<`. */
const SCHEMA = CORE_SCHEMA.extend({
  implicit: [new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' })],
});

export type Create = (objects: string | object | object[]) => Promise<void>;

/** Creates objects in order. With controllers, each is left to settle first, so that a scenario always ends alike. */
export function creator({ request }: Client, hasControllers: boolean): Create {
  const discovered = new Map<string, V1APIResourceList>();

  async function collectionPath({ apiVersion, kind, metadata }: Manifest): Promise<string> {
    const base = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    if (!discovered.has(base)) discovered.set(base, await request<V1APIResourceList>('GET', base));
    const resource = discovered.get(base)!.resources.find((each) => each.kind === kind && !each.name.includes('/'));
    if (!resource) throw new Error(`The API server has no kind ${kind} in ${apiVersion}.`);
    const scope = resource.namespaced ? `/namespaces/${metadata.namespace ?? 'default'}` : '';
    return `${base}${scope}/${resource.name}`;
  }

  async function hasSettled(kind: string, path: string): Promise<unknown> {
    switch (kind) {
      case 'Namespace':
        return request('GET', `${path}/serviceaccounts/default`);
      case 'Node':
        return taintsMatchState(await request<V1Node>('GET', path));
      case 'ResourceQuota':
        // Admission ignores a quota until its status is filled in.
        return (await request<V1ResourceQuota>('GET', path)).status?.used;
      case 'PersistentVolume':
        return (await request<V1PersistentVolume>('GET', path)).status?.phase !== 'Pending';
      default:
        return true;
    }
  }

  async function post(collection: string, manifest: Manifest): Promise<Manifest> {
    const creation = request<Manifest>('POST', `${collection}?fieldValidation=Strict`, manifest);
    if (manifest.kind !== 'Namespace') return creation;
    // Namespaces outlive a reset.
    const created = await creation.catch(ignoreStatus(409));
    return created ?? request<Manifest>('PATCH', `${collection}/${manifest.metadata.name}`, manifest);
  }

  return async (objects) => {
    const manifests = (typeof objects === 'string' ? parseManifests(objects) : [objects].flat()) as Manifest[];
    for (const manifest of manifests) {
      const collection = await collectionPath(manifest);
      const path = `${collection}/${(await post(collection, manifest)).metadata.name}`;
      if (hasControllers)
        await until(() => hasSettled(manifest.kind, path), { what: `${path} to settle`, intervalMs: 10 });
    }
  };
}

function parseManifests(yaml: string): unknown[] {
  return loadAll(yaml, null, { schema: SCHEMA }).filter(Boolean);
}

/** Admission taints every new node `not-ready`; the node lifecycle controller then makes the taints tell the truth. */
function taintsMatchState({ spec, status }: V1Node): boolean {
  const condition = (type: string): string | undefined =>
    status?.conditions?.find((each) => each.type === type)?.status;
  const expected = {
    'not-ready': condition('Ready') === 'False',
    unreachable: condition('Ready') === 'Unknown',
    unschedulable: spec?.unschedulable === true,
    'disk-pressure': condition('DiskPressure') === 'True',
    'memory-pressure': condition('MemoryPressure') === 'True',
    'pid-pressure': condition('PIDPressure') === 'True',
    'network-unavailable': condition('NetworkUnavailable') === 'True',
  };
  const keys = (spec?.taints ?? []).filter(({ effect }) => effect === 'NoSchedule').map(({ key }) => key);
  return Object.entries(expected).every(([name, present]) => keys.includes(`node.kubernetes.io/${name}`) === present);
}
