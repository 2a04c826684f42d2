import type { V1Pod } from '@kubernetes/client-node';
import type { KubeClient, ListOptions } from '../../cluster/api/client.js';
import type { Cluster } from '../../cluster/cluster.js';
import type { PodIndex } from '../../cluster/pod-index.js';
import { isSameJson } from '../../common/json.js';
import { readTarget } from '../../queries/target.js';

/** Past this many, one list of all pods is the quicker way. */
const MOST_LISTS = 8;

const PENDING: ListOptions = { fieldSelector: 'status.phase=Pending' };

/** The Pending pods are the ones to begin with if those that the target seems to name have nodes. Otherwise all are. */
export async function firstPodsFor(target: string, client: KubeClient): Promise<ListOptions | undefined> {
  const name = readTarget(target.trim())[0]?.name ?? target;
  const named: V1Pod[] = [];
  const take = (pods: V1Pod[]): unknown =>
    named.push(...pods.filter(({ metadata }) => metadata?.name?.startsWith(name)));
  await client.list('Pod', take, PENDING).catch(() => (named.length = 0));
  return named.length > 0 && named.every(({ spec }) => spec?.nodeName) ? PENDING : undefined;
}

/** An answer read pods that have not been listed. Without a selection, only all of them will do. */
class Unlisted extends Error {
  constructor(readonly selection?: ListOptions) {
    super();
  }
}

/** The pods as an index that holds only the Pending ones and `listed`. It throws rather than answer for any other. */
function guarded(pods: PodIndex, listed: readonly ListOptions[]): PodIndex {
  const needing = <T>(selection: ListOptions, result: T): T => {
    if (!listed.some((one) => isSameJson(one, selection))) throw new Unlisted(selection);
    return result;
  };
  const { pending, pinned, nominated, changes } = pods;
  const known = {
    pending,
    pinned,
    nominated,
    changes,
    on: (node: string) => needing({ fieldSelector: `spec.nodeName=${node}` }, pods.on(node)),
    cohorts: { get: (namespace: string) => needing({ namespace }, pods.cohorts.get(namespace)) },
  };
  return new Proxy(pods, {
    get(_pods, name) {
      if (name in known) return known[name as keyof typeof known];
      throw new Unlisted();
    },
  });
}

/**
 * Given the Pending pods, lists those of each namespace and node that `answer` turns out to read, so that it is the
 * same as on the whole cluster. Returns false if it needs every pod, as a simulation does.
 */
export async function listNeighbours(
  cluster: Cluster,
  answer: (cluster: Cluster) => void,
  list: (selection: ListOptions) => Promise<unknown>,
): Promise<boolean> {
  for (const listed: ListOptions[] = []; ;) {
    try {
      answer({ ...cluster, pods: guarded(cluster.pods, listed) });
      return true;
    } catch (error) {
      // Whatever else went wrong may not do so on the whole cluster.
      if (!(error instanceof Unlisted && error.selection) || listed.length === MOST_LISTS) return false;
      await list(error.selection);
      listed.push(error.selection);
    }
  }
}
