import { willLeave } from '../cluster/rollouts.js';
import { uniqueBy } from '../common/collections.js';
import type { BlockedNode } from '../diagnosis/candidates/candidates.js';
import type { Blocker } from '../scheduler/blocker.js';
import type { PlanContext } from './context.js';

const MOST_ADVISED = 3;

/** The candidates that get advice: the nearest one for each leading cause. There are none if no node meets a requirement. */
export function advisedNodes({ placement, cluster, replicas: [pod] }: PlanContext): {
  nearest?: BlockedNode;
  further: BlockedNode[];
} {
  const { candidates, leavingPod } = placement;
  if (candidates.unmet) return { further: [] };
  // Once a leaving pod has gone, what it held is free, so a node that only such pods block needs no advice.
  const clearsByItself = ({ blockers }: BlockedNode): boolean =>
    blockers.every((blocker) => 'holder' in blocker && willLeave(cluster, blocker.holder, pod));
  const lasting = leavingPod ? candidates.nodes.filter((node) => !clearsByItself(node)) : candidates.nodes;
  const [nearest, ...further] = uniqueBy(lasting, ({ blockers }) => blockers[0]!.cause).slice(0, MOST_ADVISED);
  return { nearest, further };
}

/** The blockers of one node that get advice, one for each cause. */
export const advisedBlockers = (blockers: readonly Blocker[]): Blocker[] =>
  uniqueBy(blockers, ({ cause }) => cause).slice(0, MOST_ADVISED);
