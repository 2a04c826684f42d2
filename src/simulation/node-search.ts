import type { Cluster } from '../cluster/cluster.js';
import { HOSTNAME, type Node } from '../cluster/model/node.js';
import type { PodSpec } from '../cluster/model/pod.js';
import { groupBy } from '../common/collections.js';
import { spend } from '../common/work.js';
import type { Blocker } from '../scheduler/blocker.js';
import { Fit } from './fit.js';

/** The topology key of a blocker that placing other pods may clear. Any other blocker only gets worse. */
export function passingKey(blocker: Blocker): string | undefined {
  if (blocker.cause === 'topology-spread') return blocker.skew && blocker.constraint.topologyKey;
  return blocker.cause === 'pod-affinity' ? blocker.term.topologyKey : undefined;
}

/** Nodes that are in the same zone, or whatever else the pod's rules count in, with the one to try next. */
interface Domain {
  nodes: (Node | undefined)[];
  at: number;
}

/**
 * Finds a node for each of some pods that are alike, without going over all the nodes for each. It takes the domains
 * in turn, passes over a domain that a rule closes for now, and never returns to a node that has failed for good.
 */
export class NodeSearch {
  private readonly domains: Domain[];
  private at = 0;
  /** How many pods had been placed when it last found no node. Only another placement can change that. */
  private exhaustedAt?: number;

  constructor(
    { spread, podAffinity }: PodSpec,
    nodes: readonly Node[],
    private readonly cluster: Cluster,
  ) {
    const keys = [...spread, ...podAffinity].map(({ topologyKey }) => topologyKey).filter((key) => key !== HOSTNAME);
    spend(nodes.length / (keys.length > 0 ? 2 : 32));
    const alike =
      keys.length > 0
        ? groupBy(nodes, ({ labels }) => JSON.stringify(keys.map((key) => labels.get(key)))).values()
        : [[...nodes]];
    this.domains = Array.from(alike, (inDomain) => ({ nodes: inDomain, at: 0 }));
  }

  /** `own` has the filters on which this pod differs from the others. */
  next(placedSoFar: number, shared: Fit, own?: Fit): Node | undefined {
    if (this.exhaustedAt === placedSoFar) return undefined;
    for (let tried = 0; tried < this.domains.length; tried++) {
      const node = nextIn(this.domains[this.at++ % this.domains.length]!, this.cluster, shared, own);
      if (node) return node;
    }
    if (!own) this.exhaustedAt = placedSoFar;
    return undefined;
  }
}

function nextIn(domain: Domain, { pods }: Cluster, shared: Fit, own?: Fit): Node | undefined {
  for (let left = domain.nodes.length; left > 0; left--) {
    if (domain.at >= domain.nodes.length) {
      domain.nodes = domain.nodes.filter(Boolean);
      domain.at = 0;
    }
    const node = domain.nodes[domain.at];
    const blocker = node && shared.firstBlocker(node);
    const key = blocker && passingKey(blocker);
    // A nominee counts against its own node alone.
    if (key && key !== HOSTNAME && !pods.nominated.has(node.name)) return undefined;
    if (blocker && !key) domain.nodes[domain.at] = undefined;
    domain.at++;
    if (node && !blocker && !own?.firstBlocker(node)) return node;
  }
  return undefined;
}
