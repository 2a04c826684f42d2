import { HOSTNAME, type Node } from '../../cluster/model/node.js';
import { unique, type NonEmpty } from '../../common/collections.js';
import type { Blocker, BlockerOf } from '../../scheduler/blocker.js';
import type { BlockedNode, Candidates } from '../candidates/candidates.js';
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

/** The few zones, or the like, to which a spread rule confines the pod, with the candidates that are in them. */
export function spreadDomains({
  nodes,
  unmet,
}: Candidates): { key: string; domains: string[]; nodes: NonEmpty<BlockedNode> } | undefined {
  const isSkew = (blocker: Blocker): blocker is BlockerOf<'topology-spread'> =>
    blocker.cause === 'topology-spread' && blocker.skew !== undefined && blocker.constraint.topologyKey !== HOSTNAME;
  const key = nodes.find(({ blockers }) => blockers.some(isSkew))?.blockers.find(isSkew)?.constraint.topologyKey;
  if (key === undefined || unmet || nodes[0].blockers.some(isSkew)) return undefined;
  const allowed = nodes.filter(({ blockers }) => !blockers.some(isSkew)) as NonEmpty<BlockedNode>;
  return { key, domains: unique(allowed.flatMap(({ node }) => node.labels.get(key) ?? [])).sort(), nodes: allowed };
}
