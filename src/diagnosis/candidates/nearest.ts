import type { Cluster } from '../../cluster/cluster.js';
import { maintenanceMarker } from '../../cluster/maintenance.js';
import type { Pod } from '../../cluster/model/pod.js';
import { labelOwner, taintOwner } from '../../cluster/owned-keys.js';
import { willLeave } from '../../cluster/rollouts.js';
import { sumBy, type NonEmpty } from '../../common/collections.js';
import { ranked, type Ranking } from '../../common/ranking.js';
import { blockerKey, type Blocker } from '../../scheduler/blocker.js';
import { freeOf } from '../evidence/resources.js';
import type { BlockedNode } from './candidates.js';
import { isAboutWholePod, isLargerThanNode, isManualTaint, missesPin, isUnknown } from './requirements.js';

/** Whether no cordon, taint or label that Unpend may change clears it. */
function isLasting(blocker: Blocker): boolean {
  if (blocker.cause === 'cordoned') return false;
  if (blocker.cause === 'taint') return !isManualTaint(blocker);
  if (blocker.cause !== 'node-selector' && blocker.cause !== 'volume-node-affinity') return true;
  return (
    missesPin(blocker) ||
    blocker.unmet.some(({ key, operator }) => labelOwner(key) || /^(NotIn|DoesNotExist)$/.test(operator))
  );
}

/** First comes what holds on every node, then ill health, then what no edit of a node clears. Ties keep their order. */
function turnOf(blocker: Blocker): number {
  if (isUnknown(blocker)) return 4;
  if (isAboutWholePod(blocker)) return 0;
  if (blocker.cause === 'node-unhealthy') return 1;
  return isLasting(blocker) ? 2 : 3;
}

export const inTellingOrder = (blockers: readonly Blocker[]): readonly Blocker[] =>
  blockers.length < 2 ? blockers : blockers.toSorted((a, b) => turnOf(a) - turnOf(b));

const isOwnState = ({ cause }: Blocker): boolean =>
  cause === 'cordoned' || cause === 'taint' || cause === 'node-unhealthy';

/** A node that is down or still starting gets several taints from its controllers, and they are one problem. */
function countProblems(blockers: readonly Blocker[]): number {
  const owned = blockers.filter((blocker) => 'taint' in blocker && taintOwner(blocker.taint.key)).length;
  return blockers.length - Math.max(0, owned - 1);
}

/** The share of a request that is missing, for a blocker that is a lack of room. */
function shortfallOf(blocker: Blocker): number {
  if (blocker.cause === 'resource-claim') return blocker.why === 'held' ? 1 / (1 + blocker.free) : 0;
  if (blocker.cause !== 'insufficient-resource') return 0;
  const available = isLargerThanNode(blocker) ? blocker.allocatable : freeOf(blocker);
  return Number(blocker.requested - available) / Number(blocker.requested);
}

const isCountLimit = ({ cause }: Blocker): boolean => cause === 'too-many-pods' || cause === 'volume-limit';

const isLackOfRoom = (blocker: Blocker): boolean =>
  blocker.cause === 'insufficient-resource' || blocker.cause === 'resource-claim' || isCountLimit(blocker);

/** A candidate with the blockers that are its own, and not every node's. */
interface Contender {
  candidate: BlockedNode;
  own: readonly Blocker[];
}

const counting =
  (test: (blocker: Blocker) => boolean) =>
  ({ own }: Contender): number => {
    let count = 0;
    for (const blocker of own) if (test(blocker)) count++;
    return count;
  };

const nearestRules = (pod: Pod, cluster: Cluster): Ranking<Contender> => ({
  nominated: ({ candidate }) => candidate.node.name !== pod.trouble?.nominatedNode,
  fewestProblems: ({ own }) => countProblems(own),
  wouldFitButForItsState: ({ own }) => !own.every(isOwnState),
  notLeaving: ({ candidate: { node }, own }) =>
    own.every(isOwnState) && (node.deleting || maintenanceMarker(node) !== undefined),
  // With room elsewhere such a rule would not matter, so a lack of room is the better story.
  noRuleBetweenPods: counting(
    (blocker) =>
      !isLackOfRoom(blocker) &&
      !isOwnState(blocker) &&
      !('holder' in blocker && willLeave(cluster, blocker.holder, pod)),
  ),
  largeEnoughWhenEmpty: counting(isLargerThanNode),
  hasSuitableDevices: counting((blocker) => blocker.cause === 'resource-claim' && blocker.why !== 'held'),
  // A limit on pods or disks has no measure, and stands between lacking a little and lacking most.
  hasMostOfTheRequest: counting((blocker) => shortfallOf(blocker) > 0.5),
  belowItsLimits: counting(isCountLimit),
  smallestShortfall: ({ own }) => sumBy(own, shortfallOf),
  couldBeEdited: counting(isLasting),
  sameStoryWhateverTheNames: ({ own }) => own.map(blockerKey).join('\n'),
  alwaysTheSameNode: ({ candidate }) => candidate.node.name,
});

export function nearestFirst(nodes: NonEmpty<BlockedNode>, pod: Pod, cluster: Cluster): NonEmpty<BlockedNode> {
  const contenders = nodes.map((candidate) => ({
    candidate,
    own: candidate.blockers.filter((one) => !isAboutWholePod(one)),
  }));
  return ranked(contenders, nearestRules(pod, cluster)).map(({ candidate }) => candidate) as NonEmpty<BlockedNode>;
}
