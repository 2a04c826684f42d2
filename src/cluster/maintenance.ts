import { weaklyMemoized } from '../common/collections.js';
import type { Cluster } from './cluster.js';
import type { Node } from './model/node.js';
import { taintOwner } from './owned-keys.js';
import { managedPool, poolNameOf } from './pools.js';

const OPENSHIFT = 'machineconfiguration.openshift.io';

/** On a node. The value `pool` marks its whole pool. */
const MAINTENANCE_ANNOTATION = 'unpend.dev/maintenance';

const isMarked = (value: string | undefined): boolean => value !== undefined && value.toLowerCase() !== 'false';

/** The key that says a node is being drained, rebooted or upgraded. Some markers outlast the work, so count only beside a cordon. */
export const maintenanceMarker = weaklyMemoized((node: Node): string | undefined => {
  const { annotations, labels, taints, cordon } = node;
  const condition = node.maintenanceConditions.find((type) => cordon ?? type !== 'MaintenancePlanned');
  if (condition) return condition;
  if (isMarked(annotations.get(MAINTENANCE_ANNOTATION))) return MAINTENANCE_ANNOTATION;
  const leaving = taints.find(({ key }) => /^(scale-down|termination|fencing)$/.test(taintOwner(key) ?? ''));
  if (leaving) return leaving.key;
  for (const key of annotations.keys()) {
    if (key.endsWith('/kured-reboot-in-progress') || (cordon && key.endsWith('/kured-most-recent-reboot-needed')))
      return key;
  }
  const openshift = (name: string): string | undefined => annotations.get(`${OPENSHIFT}/${name}`);
  if ((openshift('state') ?? 'Done') !== 'Done') return `${OPENSHIFT}/state`;
  if (openshift('desiredConfig') !== openshift('currentConfig')) return `${OPENSHIFT}/desiredConfig`;
  if (openshift('desiredDrain') !== openshift('lastAppliedDrain')) return `${OPENSHIFT}/desiredDrain`;
  return cordon && [...labels.keys()].find((key) => key.startsWith('plan.upgrade.cattle.io/'));
});

/** Returns what gives a node's marker, or its pool's. */
export function markerFinder(cluster: Cluster): (node: Node) => string | undefined {
  const markedNodes = [...cluster.nodes.values()].filter(
    ({ annotations }) => annotations.get(MAINTENANCE_ANNOTATION)?.toLowerCase() === 'pool',
  );
  // Two providers may each have a pool of one name.
  const poolOf = (node: Node): string | undefined =>
    poolNameOf(node) && `${managedPool(node)?.owner} ${poolNameOf(node)}`;
  const pools = new Set(markedNodes.flatMap((node) => poolOf(node) ?? []));
  return (node) =>
    maintenanceMarker(node) ?? (pools.size > 0 && pools.has(poolOf(node) ?? '') ? MAINTENANCE_ANNOTATION : undefined);
}

/** A person's word, as opposed to a controller's. */
export const isDeclared = (marker: string): boolean =>
  marker === MAINTENANCE_ANNOTATION || !/[/.]|^ToBeDeleted/.test(marker);
