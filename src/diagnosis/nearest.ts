import type { Cluster } from '../cluster/cluster.js';
import { maintenanceMarker } from '../cluster/maintenance.js';
import type { Pod } from '../cluster/model/pod.js';
import { labelOwner, taintOwner } from '../cluster/owned-keys.js';
import { willLeave } from '../cluster/rollouts.js';
import { sortBy, type NonEmpty } from '../common/collections.js';
import { blockerKey, type Blocker } from '../scheduler/blocker.js';
import type { BlockedNode } from './candidates.js';
import { freeOf } from './evidence/resources.js';
import { isAboutWholePod, isLargerThanNode, isPin, isUnknown } from './requirements.js';

/** Whether no cordon, taint or label that Unpend may change clears it. */
function isLasting(blocker: Blocker): boolean {
  if (blocker.cause === 'cordoned') return false;
  if (blocker.cause === 'taint') return taintOwner(blocker.taint.key) !== undefined;
  if (blocker.cause !== 'node-selector' && blocker.cause !== 'volume-node-affinity') return true;
  return (
    isPin(blocker) ||
    blocker.unmet.some(({ key, operator }) => labelOwner(key) || /^(NotIn|DoesNotExist)$/.test(operator))
  );
}

/** What holds on every node, then a node's ill health, then what no node edit could clear, then the scheduler's order. */
export const inTellingOrder = (blockers: readonly Blocker[]): readonly Blocker[] =>
  blockers.length < 2
    ? blockers
    : sortBy(blockers, (blocker) => [
        isUnknown(blocker),
        !isAboutWholePod(blocker),
        blocker.cause !== 'node-unhealthy',
        !isLasting(blocker),
      ]);

const isOwnState = ({ cause }: Blocker): boolean =>
  cause === 'cordoned' || cause === 'taint' || cause === 'node-unhealthy';

/** A node that is down or still starting gets several taints from its controllers, and they are one problem. */
function countProblems(blockers: readonly Blocker[]): number {
  const owned = blockers.filter((blocker) => 'taint' in blocker && taintOwner(blocker.taint.key)).length;
  return blockers.length - Math.max(0, owned - 1);
}

/** A rule between pods has no measure, and is further than any lack of room: with room elsewhere it would not matter. */
const UNMEASURED = 100;

/** The share of a request that is missing. A node too small even when empty is further than any that is merely full. */
function shortfallOf(blocker: Blocker, pod: Pod, cluster: Cluster): number {
  if (blocker.cause === 'insufficient-resource') {
    const missing = Number(blocker.requested - freeOf(blocker)) / Number(blocker.requested);
    return isLargerThanNode(blocker)
      ? 10 + Number(blocker.requested - blocker.allocatable) / Number(blocker.requested)
      : missing;
  }
  if (blocker.cause === 'too-many-pods' || blocker.cause === 'volume-limit') return 1 / 2;
  if (blocker.cause === 'resource-claim' && !isAboutWholePod(blocker))
    return blocker.why === 'held' ? 1 / (1 + blocker.free) : 2;
  const holderWillLeave = 'holder' in blocker && willLeave(cluster, blocker.holder, pod);
  return holderWillLeave || isOwnState(blocker) || isAboutWholePod(blocker) ? 0 : UNMEASURED;
}

export function nearestFirst(nodes: NonEmpty<BlockedNode>, pod: Pod, cluster: Cluster): NonEmpty<BlockedNode> {
  return sortBy(nodes, ({ node, blockers }) => {
    const own = blockers.filter((blocker) => !isAboutWholePod(blocker));
    const isNominated = node.name === pod.trouble?.nominatedNode;
    const wouldFitButForItsState = own.every(isOwnState);
    const isLeaving = wouldFitButForItsState && (node.deleting || maintenanceMarker(node) !== undefined);
    const shortfall = own.reduce((sum, blocker) => sum + shortfallOf(blocker, pod, cluster), 0);
    const story = own.map(blockerKey).join('\n');
    return [
      !isNominated,
      countProblems(own),
      !wouldFitButForItsState,
      isLeaving,
      shortfall,
      own.filter(isLasting).length,
      story,
      node.name,
    ];
  }) as NonEmpty<BlockedNode>;
}
