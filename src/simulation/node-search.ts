import { HOSTNAME, type Node } from '../cluster/model/node.js';
import type { PodSpec } from '../cluster/model/pod.js';
import { groupBy } from '../common/collections.js';
import type { Blocker } from '../scheduler/blocker.js';
import { Fit } from './fit.js';

/** The topology key of a blocker that placing other pods may clear. Any other blocker only gets worse. */
function passingKey(blocker: Blocker): string | undefined {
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
  private isExhausted = false;

  constructor({ spread, podAffinity }: PodSpec, nodes: readonly Node[]) {
    const keys = [...spread, ...podAffinity].map(({ topologyKey }) => topologyKey).filter((key) => key !== HOSTNAME);
    const alike =
      keys.length > 0
        ? groupBy(nodes, ({ labels }) => keys.map((key) => labels.get(key)).join()).values()
        : [[...nodes]];
    this.domains = Array.from(alike, (inDomain) => ({ nodes: inDomain, at: 0 }));
  }

  /** `own` has the filters on which this pod differs from the others. */
  next(shared: Fit, own?: Fit): Node | undefined {
    for (let tried = 0; tried < this.domains.length && !this.isExhausted; tried++) {
      const node = nextIn(this.domains[this.at++ % this.domains.length]!, shared, own);
      if (node) return node;
    }
    this.isExhausted ||= !own;
    return undefined;
  }
}

function nextIn(domain: Domain, shared: Fit, own?: Fit): Node | undefined {
  for (let left = domain.nodes.length; left > 0; left--) {
    if (domain.at >= domain.nodes.length) {
      domain.nodes = domain.nodes.filter(Boolean);
      domain.at = 0;
    }
    const node = domain.nodes[domain.at];
    const blocker = node && shared.firstBlocker(node);
    const key = blocker && passingKey(blocker);
    if (key && key !== HOSTNAME) return undefined;
    if (blocker && !key) domain.nodes[domain.at] = undefined;
    domain.at++;
    if (node && !blocker && !own?.firstBlocker(node)) return node;
  }
  return undefined;
}
