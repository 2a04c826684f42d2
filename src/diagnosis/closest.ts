import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { isControlPlane, labelOwner, reservesNode, taintOwner } from '../cluster/owned-keys.js';
import { groupBy, sortBy, uniqueBy, type NonEmpty } from '../common/collections.js';
import type { Plan } from '../remedies/fixes/plan.js';
import { isNodeSetting } from '../remedies/fixes/proposals.js';
import { blockerKey, type Blocker } from '../scheduler/blocker.js';
import { obstaclesOf, type Verdict } from '../scheduler/verdicts.js';
import type { Finding, NodeGroup } from './diagnosis.js';

export interface Ranked {
  node: Node;
  obstacles: readonly Blocker[];
  /** The node matches the pod's selector and is not reserved against it. */
  meant: boolean;
}

const isPin = (blocker: Blocker): boolean =>
  blocker.cause === 'node-selector' && blocker.unmet.some(({ key }) => key === 'metadata.name');

/** Whether no step that Unpend may take clears it. */
function isLasting(blocker: Blocker): boolean {
  if (blocker.cause === 'taint') return taintOwner(blocker.taint.key) !== undefined;
  if (blocker.cause === 'pvc-unbound' || !isNodeSetting(blocker) || isPin(blocker)) return true;
  return (
    'unmet' in blocker &&
    blocker.unmet.some(({ key, operator }) => labelOwner(key) || /^(NotIn|DoesNotExist)$/.test(operator))
  );
}

const shortfallOf = (blocker: Blocker): number =>
  blocker.cause === 'insufficient-resource'
    ? Number(blocker.requested - blocker.allocatable + blocker.used) / Number(blocker.requested)
    : 0;

/** Closest first: among the nodes that the pod is meant for, the one with the best fix, else the least blocked. */
export function rankNodes(pod: Pod, verdicts: readonly Verdict[], { fixes }: Pick<Plan, 'fixes'>): Ranked[] {
  const ranked = verdicts.map((verdict): Ranked => {
    const obstacles = obstaclesOf(verdict);
    const meant = !obstacles.some(
      (one) => one.cause === 'node-selector' || (one.cause === 'taint' && reservesNode(one.taint)),
    );
    return { node: verdict.node, obstacles, meant };
  });
  return sortBy(ranked, ({ node, obstacles, meant }) => {
    const fixRank = fixes.findIndex((fix) => fix.node === node.name);
    return [
      node.name !== pod.trouble?.nominatedNode,
      obstacles.some(isPin),
      !meant,
      fixRank < 0 ? Infinity : fixRank,
      // An idle master is never the story while there are workers.
      !meant &&
        isControlPlane(node) &&
        (pod.spec.nodeSelector.length === 0 || obstacles.some(({ cause }) => cause === 'node-selector')),
      obstacles.length,
      obstacles.filter(isLasting).length,
      obstacles.reduce((sum, blocker) => sum + shortfallOf(blocker), 0),
      node.name,
    ];
  });
}

export function groupNodes(ranked: readonly Ranked[]): NodeGroup[] {
  // A DaemonSet's pod was never meant for the other nodes, so what else they lack is noise.
  const shown = ranked.map(({ node, obstacles }) => ({
    node,
    obstacles: obstacles.some(isPin) ? obstacles.filter(isPin) : obstacles,
  }));
  return Array.from(groupBy(shown, ({ obstacles }) => obstacles.map(blockerKey).join('\n')).values(), (alike) => ({
    nodes: alike.map(({ node }) => node.name) as NonEmpty<string>,
    obstacles: alike[0].obstacles,
  }));
}

/** A node's blockers in the order to tell them: what no fix can clear, then the scheduler's order. */
export const inTellingOrder = (obstacles: readonly Blocker[], hasFix: boolean): Blocker[] =>
  sortBy(obstacles, (blocker) => [hasFix || !isLasting(blocker)]);

/** One finding per cause, from the closest node outwards. */
export function blockerFindings(
  ranked: readonly Ranked[],
  groups: readonly NodeGroup[],
  { fixes }: Pick<Plan, 'fixes'>,
): Finding[] {
  const pinnedNodeExists = ranked.some(({ obstacles }) => !obstacles.some(isPin));
  const nodes = new Map(ranked.map(({ node }) => [node.name, node]));
  const firsts = groups
    .filter(({ obstacles }) => !pinnedNodeExists || !obstacles.some(isPin))
    .flatMap(({ nodes: [name], obstacles }) =>
      inTellingOrder(
        obstacles,
        fixes.some(({ node }) => node === name),
      ).map((blocker) => ({ blocker, node: nodes.get(name)! })),
    );
  return uniqueBy(firsts, ({ blocker }) => blocker.cause).map(({ blocker, node }) => {
    const key = blockerKey(blocker);
    const sharing = groups.filter(({ obstacles }) => obstacles.some((other) => blockerKey(other) === key));
    return {
      kind: 'blocker',
      cause: blocker.cause,
      blocker,
      node,
      nodes: sharing.reduce((sum, group) => sum + group.nodes.length, 0),
    };
  });
}
