import type { V1APIGroupList } from '@kubernetes/client-node';
import queue from 'p-queue';
import { emptyCluster, type Cluster, type Kind } from '../cluster.js';
import { ALL_KINDS, groupOf, isEssential, KINDS, put } from '../kinds.js';
import type { KubeClient, ListOptions } from './client.js';
import { hasStatus } from './errors.js';

/** A connection costs several times as much as a small list, so the kinds share a few. */
const CONNECTIONS = 6;

interface Listing {
  /** Reads only these pods, unless that is denied. */
  pods?: Promise<ListOptions | undefined>;
  onRead?: (count: number) => void;
}

/** Adds some objects of a kind to the cluster. */
export const listInto = (
  cluster: Cluster,
  client: KubeClient,
  kind: Kind,
  selection?: ListOptions,
  onRead?: Listing['onRead'],
): Promise<string> =>
  client.list(
    kind,
    (items) => {
      for (const item of items) put(cluster, kind, item);
      onRead?.(items.length);
    },
    selection,
  );

/** Reads the cluster once. A kind that is denied or fails cluster-wide is tried in `namespace`, and marked as hidden. */
export async function listCluster(
  client: KubeClient,
  namespace: string,
  { pods, onRead }: Listing = {},
): Promise<Cluster> {
  const cluster = emptyCluster();
  const turns = new queue.default({ concurrency: CONNECTIONS });
  // Most clusters lack most of the optional APIs, and one request says which. If it fails, each is asked for.
  const served = turns.add(() => client.request<Partial<V1APIGroupList>>('GET', '/apis')).catch(() => undefined);
  const isRead = async (kind: Kind, selection: ListOptions = {}): Promise<boolean> => {
    try {
      await turns.add(() => listInto(cluster, client, kind, selection, onRead));
      return true;
    } catch (error) {
      // An older cluster does not serve every kind.
      if (hasStatus(error, 404) && kind !== 'Pod') return true;
      if (hasStatus(error, 403) && !(kind === 'Pod' && selection.namespace)) return false;
      if (!isEssential(kind) && !hasStatus(error, 401)) return false;
      throw error;
    }
  };
  await Promise.all(
    ALL_KINDS.map(async (kind) => {
      if (KINDS[kind].versions && (await served)?.groups?.every(({ name }) => name !== groupOf(kind))) return;
      if (await isRead(kind, kind === 'Pod' ? await pods : undefined)) return;
      const within = KINDS[kind].only?.usualNamespace ?? namespace;
      const seenThere = KINDS[kind].namespaced && (await isRead(kind, { namespace: within }));
      cluster.hidden.set(kind, new Set(seenThere ? [within] : []));
    }),
  ).finally(() => turns.clear());
  return cluster;
}
