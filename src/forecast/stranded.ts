import type { Cluster } from '../cluster/cluster.js';
import { isWindows, type Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { zoneOf } from '../cluster/pools.js';
import { reservesAgainst } from '../cluster/reservations.js';
import { unique } from '../common/collections.js';
import type { Work } from '../common/work.js';
import type { Cause } from '../kube-messages/wordings.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { claimsOf } from '../scheduler/claims.js';
import { selectsNode } from '../scheduler/filters/node-affinity.js';
import { FILTERS } from '../scheduler/blocker.js';
import { untoleratedTaints } from '../scheduler/tolerations.js';
import { Fit } from '../simulation/fit.js';
import { Snapshot } from '../simulation/snapshot.js';

/** So that a diagnosis does not take the cordons of the drain for the cause. */
export function* withoutNodes(cluster: Cluster, names: readonly string[]): Work<Snapshot> {
  const snapshot = new Snapshot(cluster);
  for (const name of names) yield snapshot.removeNode(name);
  return snapshot;
}

/** What ties a pod to the drained nodes, which a cluster without them would not show. No new node undoes a tie to data. */
export function tieToDrained(
  pod: Pod,
  cluster: Cluster,
  remaining: Snapshot,
): { cause: Cause; says: Phrase; isToData?: boolean } | undefined {
  const all = [...cluster.nodes.values()];
  const others = [...remaining.cluster.nodes.values()];
  const byVolume = new Fit(pod, cluster, [FILTERS.VolumeBinding, FILTERS.VolumeZone]);
  const reaches = (node: Node): boolean => !byVolume.firstBlocker(node);
  const claims = claimsOf(cluster, pod).filter(({ bound }) => bound);
  const homes = claims.length > 0 && !others.some(reaches) ? all.filter(reaches) : [];
  if (homes.length > 0) {
    const elsewhere = {
      ...homes[0]!,
      name: '',
      labels: new Map([...homes[0]!.labels].filter(([key]) => /zone$|region$/.test(key))),
    };
    const zones = unique(homes.flatMap((node) => zoneOf(node) ?? []));
    const values = {
      claims: claims.map(({ name }) => name),
      count: claims.length,
      zones,
      nodes: homes.map(({ name }) => name),
    };
    const isToData = zones.length === 0 || !reaches(elsewhere);
    return {
      cause: byVolume.firstBlocker(others[0] ?? elsewhere)?.cause ?? 'volume-node-affinity',
      says: phrase(isToData ? 'forecast.stranded.node' : 'forecast.stranded.zone', values),
      isToData,
    };
  }
  if (others.length === 0) return { cause: 'cordoned', says: phrase('forecast.stranded.no-other') };
  if (!others.some((node) => selectsNode(pod.spec, node)))
    return { cause: 'node-selector', says: phrase('forecast.stranded.selector') };
  const isFor = (node: Node): boolean => selectsNode(pod.spec, node) && !isWindows(node) && reaches(node);
  const isReserved = (node: Node): boolean =>
    untoleratedTaints(pod.spec.tolerations, node).some((taint) => reservesAgainst(pod, taint, node, cluster));
  const left = others.filter(isFor);
  if (left.length > 0 && left.every(isReserved) && !all.filter(isFor).every(isReserved)) {
    const values = { nodes: left.map(({ name }) => name).sort(), count: left.length };
    return { cause: 'taint', says: phrase('forecast.stranded.reserved', values) };
  }
  const blockerOn = remaining.blockerFinder(pod);
  if (pod.spec.spread.length > 0 && others.some((node) => !blockerOn(node)))
    return { cause: 'topology-spread', says: phrase('forecast.stranded.spread') };
  return undefined;
}
