import type { Cluster } from '../../cluster/cluster.js';
import { isWindows, type Node, type Taint } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatRequirement, type Requirement } from '../../cluster/model/selectors.js';
import { isControlPlane, reservesAgainst } from '../../cluster/reservations.js';
import { groupBy, sortBy, type NonEmpty } from '../../common/collections.js';
import { NODES_BETWEEN_PAUSES, pausingMap, type Work } from '../../common/work.js';
import { blockerKey, type Blocker, type BlockerOf } from '../../scheduler/blocker.js';
import { distinctBlockers, type Verdict } from '../../scheduler/verdicts.js';
import type { BlockedNodes } from '../diagnosis.js';
import { leavingPodFor } from '../rollouts/leaving-pod.js';
import { inTellingOrder, nearestFirst } from './nearest.js';
import {
  hasTooFewDevices,
  isManualTaint,
  missesPin,
  isSelector,
  isVolumePlace,
  lacksDevice,
  lacksFreeVolume,
  lacksSelectedDevice,
} from './requirements.js';
import { rightShortageFirst } from './shortage.js';

export interface BlockedNode {
  node: Node;
  /** Each once, in the order to tell them. */
  blockers: readonly Blocker[];
  /** The taint that keeps the node for others. */
  reservedBy?: Taint;
}

export interface Candidates {
  /** The nodes that the pod asks for, nearest first. If there is none, those that meet its requirements up to `unmet`. */
  nodes: NonEmpty<BlockedNode>;
  /** The requirement that nothing meets. */
  unmet?: Blocker;
  /** The rest, each with only what rules it out. */
  others: BlockedNode[];
}

type Test = (blocker: Blocker) => boolean;

/** The most deliberate comes first. The first one that leaves no node is blamed, as it contradicts those before it. */
const REQUIREMENTS: readonly Test[] = [
  missesPin,
  isSelector,
  isVolumePlace,
  lacksDevice,
  lacksSelectedDevice,
  hasTooFewDevices,
];

/** How many requirements a node meets before the first that it fails. */
function requirementsMet({ blockers }: BlockedNode): number {
  let met = REQUIREMENTS.length;
  for (const blocker of blockers) for (let at = 0; at < met; at++) if (REQUIREMENTS[at]!(blocker)) met = at;
  return met;
}

interface Preference {
  /** Picks the blockers for which a node drops out, as long as others remain. */
  rulesOut: (blocker: Blocker, node: BlockedNode) => boolean;
  appliesIf?: (known: { pod: Pod; cluster: Cluster; nodes: NonEmpty<BlockedNode>; isUnmet: boolean }) => boolean;
}

const isReservation: Preference['rulesOut'] = (blocker, { reservedBy }) =>
  blocker.cause === 'taint' && blocker.taint === reservedBy;

/** Which of the nodes that meet the requirements the pod was meant for. Each rule narrows what the one before has left. */
const PREFERENCES: Record<string, Preference> = {
  whereItsVolumeCouldBe: { rulesOut: lacksFreeVolume, appliesIf: ({ isUnmet }) => !isUnmet },
  notReservedForOthers: { rulesOut: isReservation },
  // Where every node is reserved, the control plane is still the last place for a workload.
  notTheControlPlane: { rulesOut: (blocker, one) => isControlPlane(one.node) && isReservation(blocker, one) },
  // A pod that is meant for Windows says so, and then only such nodes are left.
  notWindows: { rulesOut: (_blocker, { node }) => isWindows(node) },
  besideItsCompanion: { rulesOut: ({ cause }) => cause === 'pod-affinity', appliesIf: ({ isUnmet }) => !isUnmet },
  // A rollout that blocks itself is stuck on the nodes where it runs, and has no need of one that it never used.
  whereItsRolloutRuns: {
    rulesOut: isManualTaint,
    appliesIf: ({ pod, cluster, nodes }) =>
      nodes.some(({ blockers }) => blockers.some(isManualTaint)) &&
      leavingPodFor(pod, { nodes }, cluster)?.kind === 'rollout',
  },
};

/** The nodes, each with only the blockers that rule it out. */
const ruledOut = (nodes: readonly BlockedNode[], rulesOut: Preference['rulesOut']): BlockedNode[] =>
  nodes.map((one) => ({ ...one, blockers: one.blockers.filter((blocker) => rulesOut(blocker, one)) }));

/** A selector as a whole: what all of the nodes lack or, if they lack different things, all of that together. */
function unmetSelector(first: BlockerOf<'node-selector'>, nodes: readonly BlockedNode[]): Blocker {
  const lacked = new Set<Requirement>();
  for (const { blockers } of nodes)
    for (const one of blockers) if (one.cause === 'node-selector') for (const each of one.unmet) lacked.add(each);
  const all = sortBy(lacked, (requirement) => [formatRequirement(requirement)]);
  const byAll = all.filter((requirement) =>
    nodes.every(({ blockers }) =>
      blockers.some((one) => one.cause === 'node-selector' && one.unmet.includes(requirement)),
    ),
  );
  return { ...first, unmet: byAll.length > 0 ? byAll : all };
}

/** Which nodes the answer is about. No remedy affects that, and names only order nodes that have the same blockers. */
export function* findCandidates(pod: Pod, verdicts: NonEmpty<Verdict>, cluster: Cluster): Work<Candidates> {
  const blockedOf = (verdict: Verdict): BlockedNode => {
    const { node } = verdict;
    const blockers = inTellingOrder(distinctBlockers(verdict));
    const reserving = blockers.find(
      (one): one is BlockerOf<'taint'> => one.cause === 'taint' && reservesAgainst(pod, one.taint, node, cluster),
    );
    return { node, blockers, reservedBy: reserving?.taint };
  };
  const blocked = (yield* pausingMap(verdicts, blockedOf, NODES_BETWEEN_PAUSES)) as NonEmpty<BlockedNode>;
  const byMet = groupBy(blocked, requirementsMet);
  const mostMet = Math.max(...byMet.keys());
  const [askedFor, isUnmet] = [byMet.get(mostMet)!, REQUIREMENTS[mostMet]];
  const others = REQUIREMENTS.slice(0, mostMet).map((requirement, met) => ruledOut(byMet.get(met) ?? [], requirement));

  let meant = askedFor;
  for (const { rulesOut, appliesIf } of Object.values(PREFERENCES)) {
    yield;
    if (appliesIf?.({ pod, cluster, nodes: meant, isUnmet: Boolean(isUnmet) }) === false) continue;
    const byFate = groupBy(meant, (one) => one.blockers.some((blocker) => rulesOut(blocker, one)));
    if (byFate.size < 2) continue;
    others.push(ruledOut(byFate.get(true)!, rulesOut));
    meant = byFate.get(false)!;
  }

  yield;
  const nearest = nearestFirst(meant, pod, cluster);
  yield;
  const nodes = pod.trouble?.nominatedNode ? nearest : rightShortageFirst(nearest);
  const unmet = isUnmet && nodes[0].blockers.find(isUnmet);
  const isLabels = unmet?.cause === 'node-selector' && isUnmet === isSelector;
  return { nodes, unmet: isLabels ? unmetSelector(unmet, askedFor) : unmet, others: others.flat() };
}

export function groupNodes(nodes: readonly BlockedNode[]): BlockedNodes[] {
  return Array.from(groupBy(nodes, ({ blockers }) => blockers.map(blockerKey).join('\n')).values(), (alike) => ({
    nodes: alike.map(({ node }) => node.name) as NonEmpty<string>,
    blockers: alike[0].blockers,
  }));
}

/** The cause: the requirement that nothing meets, else what blocks the nearest candidate. */
export const leadingBlocker = ({ unmet, nodes: [nearest] }: Candidates): Blocker => unmet ?? nearest.blockers[0]!;
