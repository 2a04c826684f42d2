import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Work } from '../common/work.js';

/** Testing a node costs about as much as a pause does, so the scan does not offer one after each. */
const NODES_BETWEEN_PAUSES = 8;

/** What a run has done so far that a scan must know of. */
export interface RunProgress {
  cluster: Cluster;
  /** The nodes that were added or changed, or on which room came free, in turn. */
  freed: readonly string[];
}

/** Goes round the nodes for one batch of pods. It returns to a node that is closed only once something frees it. */
export class NodeScan {
  /** Visited and not closed, the longest ago first. */
  private readonly open = new Set<string>();
  private visited = 0;

  /** The first round visits `names`, from `start`. The first `freedSeen` of the freed nodes need no visit of their own. */
  constructor(
    private readonly progress: RunProgress,
    private readonly names: readonly string[],
    private readonly start: number,
    private freedSeen: number,
  ) {}

  /** Visits nodes until `isEnough`, and each at most once. `visit` returns whether the node stays open. */
  *search(visit: (node: Node) => boolean, isEnough: (seen: number) => boolean): Work {
    const { cluster, freed } = this.progress;
    for (; this.freedSeen < freed.length; this.freedSeen++) this.open.add(freed[this.freedSeen]!);
    const stayOpen: string[] = [];
    const revisits = this.open.values();
    for (let seen = 0; !isEnough(seen); seen++) {
      const isFirstRound = this.visited < this.names.length;
      const name = isFirstRound ? this.names[(this.start + this.visited++) % this.names.length] : revisits.next().value;
      if (name === undefined) break;
      this.open.delete(name);
      if (visit(cluster.nodes.get(name)!)) stayOpen.push(name);
      if (seen % NODES_BETWEEN_PAUSES === NODES_BETWEEN_PAUSES - 1) yield;
    }
    for (const name of stayOpen) this.open.add(name);
  }
}
