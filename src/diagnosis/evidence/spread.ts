import type { Node } from '../../cluster/model/node.js';
import type { Blocker } from '../../scheduler/blocker.js';
import type { Candidates } from '../candidates/candidates.js';
import { isSelector } from '../candidates/requirements.js';

/** A spread rule counts nodes that are kept for others. Returns one, if such nodes alone make up the emptiest domain. */
export function closedDomainNode(blocker: Blocker, { nodes, others }: Candidates): Node | undefined {
  if (blocker.cause !== 'topology-spread' || blocker.skew?.emptiest === undefined || blocker.constraint.honorTaints)
    return undefined;
  const { constraint, skew } = blocker;
  const inDomain = [...nodes, ...others].filter(
    ({ node, blockers }) => node.labels.get(constraint.topologyKey) === skew.emptiest && !blockers.some(isSelector),
  );
  return inDomain.every(({ reservedBy }) => reservedBy) ? inDomain[0]?.node : undefined;
}
