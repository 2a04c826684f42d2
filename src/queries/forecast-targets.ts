import type { Cluster } from '../cluster/cluster.js';
import { KINDS } from '../cluster/kinds.js';
import type { Node } from '../cluster/model/node.js';
import type { Workload } from '../cluster/model/workload.js';
import { poolNameOf, zoneOf } from '../cluster/pools.js';
import { allWorkloads } from '../cluster/subjects.js';
import { unique } from '../common/collections.js';
import type { Drain } from '../forecast/drain.js';
import { ForecastError } from '../forecast/errors.js';
import type { Manifest } from '../forecast/manifest.js';
import { isInScope, type Extent } from './audience.js';
import { namesKind, readTarget } from './target.js';

/** The nodes that a word stands for: a node, or else a pool or a zone. */
export function drainTarget(
  name: string,
  { nodes }: Cluster,
): (Drain & { kind: 'node' | 'pool' | 'zone' }) | undefined {
  const where = (nameOf: (node: Node) => string | undefined): Node[] =>
    [...nodes.values()].filter((node) => nameOf(node)?.toLowerCase() === name.toLowerCase());
  // EKS names end in a domain that nobody types.
  const [named, pool, zone] = [where((node) => node.name.split('.')[0]), where(poolNameOf), where(zoneOf)];
  if (nodes.has(name) || named.length === 1) return { kind: 'node', nodes: [nodes.get(name) ?? named[0]!] };
  if (pool.length > 0) return { kind: 'pool', nodes: pool };
  return zone.length > 0 ? { kind: 'zone', nodes: zone, zone: zoneOf(zone[0]!) } : undefined;
}

export function unknownNode(name: string, { nodes }: Cluster): ForecastError {
  const groups = unique([...nodes.values()].flatMap((node) => [poolNameOf(node) ?? [], zoneOf(node) ?? []].flat()));
  return new ForecastError(groups.length > 0 ? 'forecast.error.unknown-node-or-pool' : 'forecast.error.unknown-node', {
    name,
    nodes: [...nodes.keys()].sort(),
    groups: groups.sort(),
  });
}

/** The workloads with replicas that a word may mean. A whole name beats a beginning. */
function scalable(typed: string, { workloads }: Cluster, extent: Extent): Workload[] {
  const all = [...workloads.Deployment.values(), ...workloads.StatefulSet.values()];
  const meant = readTarget(typed).flatMap((target) =>
    all
      .filter(
        ({ namespace, kind }) =>
          isInScope(namespace, extent, target.namespace ?? extent.namespace) &&
          (!target.kind || namesKind(target.kind, kind)),
      )
      .filter(({ name }) => name.startsWith(target.name))
      .map((workload) => ({ workload, isExact: workload.name === target.name })),
  );
  return unique(
    (meant.some(({ isExact }) => isExact) ? meant.filter(({ isExact }) => isExact) : meant).map(
      ({ workload }) => workload,
    ),
  );
}

export function scalingTarget(typed: string, cluster: Cluster, extent: Extent): Workload {
  const workloads = scalable(typed, cluster, extent);
  if (workloads.length === 1) return workloads[0]!;
  throw new ForecastError(workloads.length > 1 ? 'forecast.error.which-workload' : 'forecast.error.not-scalable', {
    name: typed,
    workloads,
  });
}

/** For objects that name none: the one that was given, or the only one that has such a workload already. */
export function namespaceForManifest({ drafts }: Manifest, cluster: Cluster, extent: Extent): string {
  const objects = drafts.map(({ object }) => object).filter(({ kind }) => KINDS[kind].namespaced);
  const homes = [...allWorkloads(cluster)]
    .filter(
      (live) =>
        isInScope(live.namespace, extent) &&
        objects.some(({ kind, metadata }) => kind === live.kind && metadata!.name === live.name),
    )
    .map(({ namespace }) => namespace);
  const namespace = extent.namespace ?? (unique(homes).length === 1 ? homes[0]! : 'default');
  if (!objects.every(({ metadata }) => isInScope(metadata!.namespace ?? namespace, extent)))
    throw new ForecastError('refusal.other-namespace');
  return namespace;
}

/** For `explain`, only a workload of just this name counts. */
export function hasTarget(verb: string, target: string, cluster: Cluster, extent: Extent): boolean {
  if (verb === 'drain') return drainTarget(target, cluster) !== undefined;
  if (verb === 'check') return scalable(target, cluster, extent).length > 0;
  return [...allWorkloads(cluster), ...cluster.pods.pending].some(
    ({ name, namespace }) => name === target && isInScope(namespace, extent, extent.namespace),
  );
}
