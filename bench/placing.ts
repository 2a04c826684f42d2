import type { V1Pod } from '@kubernetes/client-node';
import type { ControlPlane } from '../sandbox/cluster/control-plane.js';
import { put } from '../src/cluster/kinds.js';
import { finish } from '../src/common/work.js';
import { Snapshot } from '../src/simulation/snapshot.js';
import { deletePod, inParallel, PODS, replica, spreadOver, ZONE } from './large-cluster.js';
import { clusterInMemory } from './memory-cluster.js';
import { PATIENCE } from './rig.js';

export const REPLICAS = 1000;
const app = 'spread';

const replicaAt = (at: number): V1Pod => replica(app, `${app}-${at}`, '10m', spreadOver(ZONE, app));

/** From the first binding to the last, so that neither creating the pods nor the scheduler's start counts. */
async function watchBindingMs(plane: ControlPlane): Promise<number> {
  const bound = new Set<string | undefined>();
  let firstAt: number | undefined;
  const path = `${PODS}?watch=true&labelSelector=app%3D${app}`;
  for await (const { object } of plane.watch<V1Pod>(path, AbortSignal.timeout(PATIENCE.timeoutMs))) {
    if (!object.spec?.nodeName) continue;
    firstAt ??= performance.now();
    if (bound.add(object.metadata?.name).size === REPLICAS) return performance.now() - firstAt;
  }
  throw new Error(`The watch ended when ${bound.size} of ${REPLICAS} replicas were bound.`);
}

/** Takes a cluster with no scheduler running, and leaves it as it was. */
export async function schedulerBindingMs(plane: ControlPlane): Promise<number> {
  await inParallel(REPLICAS, (at) => plane.request('POST', PODS, replicaAt(at)));
  const [bindingMs] = await Promise.all([watchBindingMs(plane), plane.startScheduler()]);
  await plane.stopScheduler();
  await inParallel(REPLICAS, (at) => deletePod(plane, `${app}-${at}`));
  return bindingMs;
}

/** One run, with nothing warmed up, on a copy of the same cluster. */
export function simulatedPlacingMs(nodes: number): number {
  const cluster = clusterInMemory(nodes);
  for (let at = 0; at < REPLICAS; at++) put(cluster, 'Pod', replicaAt(at));
  const startedAt = performance.now();
  const placed = finish(new Snapshot(cluster).placeAll([...cluster.pods.pending]));
  const placingMs = performance.now() - startedAt;
  if (placed.length !== REPLICAS) throw new Error(`The simulation placed ${placed.length} of ${REPLICAS} replicas.`);
  return placingMs;
}
