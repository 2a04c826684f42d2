import { isWindows } from '../../cluster/model/node.js';
import type { Volume } from '../../cluster/model/storage.js';
import { taintOwner } from '../../cluster/owned-keys.js';
import { isControlPlaneKey } from '../../cluster/reservations.js';
import { getOrCreate } from '../../common/collections.js';
import type { BlockedNode } from '../../diagnosis/candidates.js';
import { isReachedByANode, isVolumePlace } from '../../diagnosis/requirements.js';
import type { Blocker } from '../../scheduler/blocker.js';
import type { Verdict } from '../../scheduler/verdicts.js';
import type { PlanContext } from '../context.js';
import type { Objection } from './fix.js';

const onlyLacksToleration = ({ blockers }: BlockedNode): boolean =>
  blockers.every((blocker) => blocker.cause === 'taint' && !taintOwner(blocker.taint.key));

/** Whether every node is kept for the same purpose, as in a lab that has only its control plane. */
function isOneKindOfNode(nodes: readonly BlockedNode[]): boolean {
  const purposes = nodes.map(
    ({ reservedBy }) => reservedBy && (isControlPlaneKey(reservedBy.key) ? 'control plane' : reservedBy.key),
  );
  return new Set(purposes).size === 1;
}

/** Returns the check of whether a node is a fit place to send this pod at all, whatever the steps. */
export function placeObjections({
  placement: { candidates },
  verdicts,
}: PlanContext): (verdict: Verdict) => Objection | undefined {
  const all = [...candidates.nodes, ...candidates.others];
  const reservations = new Map(all.map(({ node, reservedBy }) => [node, reservedBy]));
  const mayOpenReserved = isOneKindOfNode(all);
  const kept = candidates.unmet ? [] : candidates.nodes;
  const keptNodes = new Set(kept.map(({ node }) => node));
  const hasOwnPool = kept.some(onlyLacksToleration);

  const reached = new Map<Volume, boolean>();
  const isDataElsewhere = (blocker: Blocker): boolean =>
    isVolumePlace(blocker) && getOrCreate(reached, blocker.volume, () => isReachedByANode(blocker.volume, verdicts));

  return (verdict) => {
    if (keptNodes.has(verdict.node)) return undefined;
    if (isWindows(verdict.node) && !isWindows(candidates.nodes[0].node)) return { kind: 'windows' };
    const taint = reservations.get(verdict.node);
    if (taint && !mayOpenReserved) return { kind: 'reserved', taint };
    // The data is on the node that matches, and a label would not move it.
    if (verdict.blockers.some(isDataElsewhere)) return { kind: 'data-elsewhere' };
    return hasOwnPool ? { kind: 'has-own-pool' } : undefined;
  };
}
