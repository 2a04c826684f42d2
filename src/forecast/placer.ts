import { HOSTNAME, type Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { getOrCreate } from '../common/collections.js';
import { NODES_BETWEEN_PAUSES, spend, type Work } from '../common/work.js';
import type { Blocker } from '../scheduler/blocker.js';
import { constraintsKey } from '../scheduler/constraints-key.js';
import { claimProblem } from '../scheduler/filters/volume-binding.js';
import { weightOf } from '../scheduler/weight.js';
import {
  isEnoughChoice,
  leastHarmful,
  MOST_CANDIDATES,
  preemptionOn,
  type Preemption,
} from '../simulation/preemption.js';
import type { Snapshot } from '../simulation/snapshot.js';
import type { Baseline } from './baseline.js';
import type { Replica } from './controllers/controller.js';
import type { Order } from './order.js';
import { isRejected, type Batch } from './pod-queue.js';

/** In a large cluster or a long run, a pod gets the best of a few nodes, as the scheduler too does not score them all. */
const SAMPLE = { fromNodes: 100, fromMoves: 500, fitting: 8, preemptions: 2 };

/** These follow from the node and its pods alone. */
const OF_THE_NODE: readonly Blocker['cause'][] = [
  'cordoned',
  'taint',
  'node-unhealthy',
  'node-selector',
  'host-port',
  'insufficient-resource',
  'too-many-pods',
];

/** Only a change on the node itself clears these. */
const LOCAL: readonly Blocker['cause'][] = [...OF_THE_NODE, 'volume-node-affinity', 'volume-zone', 'volume-limit'];

const isLocal = (blocker: Blocker): boolean =>
  blocker.cause === 'pod-anti-affinity' ? blocker.term.topologyKey === HOSTNAME : LOCAL.includes(blocker.cause);

/** Whether a pod that comes or goes on one node can open another. */
const looksAtOtherNodes = ({ spec, claims }: Pod): boolean =>
  claims.length + spec.spread.length + spec.podAffinity.length > 0 ||
  spec.podAntiAffinity.some(({ topologyKey }) => topologyKey !== HOSTNAME);

/** The scheduler, too, looks at no node for such a pod. */
const lacksClaim = (pod: Pod, { cluster }: Snapshot): boolean =>
  pod.claims.some((use) => claimProblem(cluster, pod, use));

/** Goes round the nodes for one batch of pods. It returns to a node that is closed only once something frees it. */
class NodeScan {
  /** Visited and not closed, the longest ago first. */
  readonly open = new Set<string>();
  private visited = 0;

  /** The first round visits `names`, from `start`. The first `freedSeen` of the freed nodes need no visit of their own. */
  constructor(
    /** The nodes that the run has added or changed, or on which room came free, in turn. */
    private readonly freed: readonly string[],
    private readonly names: readonly string[],
    private readonly start: number,
    private freedSeen: number,
  ) {}

  /** Visits nodes until `isEnough`, and each at most once. `visit` returns whether the node stays open. */
  *search(visit: (name: string) => boolean, isEnough: (seen: number) => boolean): Work {
    const { freed } = this;
    for (; this.freedSeen < freed.length; this.freedSeen++) this.open.add(freed[this.freedSeen]!);
    const stayOpen: string[] = [];
    const revisits = this.open.values();
    for (let seen = 0; !isEnough(seen); seen++) {
      const isFirstRound = this.visited < this.names.length;
      const name = isFirstRound ? this.names[(this.start + this.visited++) % this.names.length] : revisits.next().value;
      if (name === undefined) break;
      this.open.delete(name);
      if (visit(name)) stayOpen.push(name);
      if (seen % NODES_BETWEEN_PAUSES === NODES_BETWEEN_PAUSES - 1) yield;
    }
    for (const name of stayOpen) this.open.add(name);
  }
}

/** What is known of the nodes for one batch of pods. */
interface Searches {
  forRoom: NodeScan;
  forVictims: NodeScan;
  closed: Set<string>;
  /** The nodes on which the claims of `lastTried` can get no volume. No move frees one, but the next pod has other claims. */
  withoutVolume: string[];
  lastTried?: Replica;
  /** The last way found on each node, with the move after which it was found. */
  preemptions: Map<string, { found: Preemption | undefined; at: number }>;
  /** How many moves had been made when the batch last found nothing, and last found no victims. */
  failedAt?: number;
  foundNoVictimsAt?: number;
}

/** Finds nodes for a run's pods. Pods that have failed are tried again only where something has changed. */
export class Placer {
  private readonly freed: string[] = [];
  private moves = 0;
  private readonly lastMoveOn = new Map<string, number>();
  private lowestPlaced = Infinity;
  private readonly searches = new Map<Batch, Searches>();
  /** The rejected batches that must look at every node again. */
  private readonly widened = new Set<Batch>();
  private nodeNames: readonly string[];

  constructor(
    private readonly snapshot: Snapshot,
    private readonly baseline: Baseline,
    private readonly order: Order,
  ) {
    this.nodeNames = baseline.nodeNames;
  }

  onNodesChanged(changed: readonly Node[]): void {
    const names = this.order.mixed(changed.map(({ name }) => name));
    const added = names.filter((name) => !this.lastMoveOn.has(name) && !this.baseline.cluster.nodes.has(name));
    if (added.length > 0) this.nodeNames = this.nodeNames.concat(added);
    for (const name of names) this.onChanged(name, true);
  }

  /** `waited` is the pod as it was before it had a node. The room that preemption had promised it is free again. */
  onPlaced(waited: Pod, node: Node): void {
    this.lowestPlaced = Math.min(this.lowestPlaced, waited.spec.priority);
    this.onChanged(node.name, false);
    this.onChanged(waited.trouble?.nominatedNode, true);
  }

  onLeaving({ nodeName }: Pod): void {
    this.onChanged(nodeName, false);
  }

  onLeft({ nodeName, trouble }: Pod): void {
    this.onChanged(nodeName ?? trouble?.nominatedNode, true);
  }

  *nodeFor(replica: Replica, batch: Batch): Work<Node | undefined> {
    const { pod } = replica;
    const searches = this.searchesFor(replica, batch);
    if (searches.failedAt === this.moves || lacksClaim(pod, this.snapshot)) return undefined;
    const [{ forRoom, closed, withoutVolume }, weight] = [searches, weightOf(pod)];
    if (searches.lastTried !== replica) for (const name of withoutVolume.splice(0)) forRoom.open.add(name);
    searches.lastTried = replica;
    const fitting: Node[] = [];
    const isSampled = this.isLarge || this.moves > SAMPLE.fromMoves;
    let blockerOn: ((node: Node) => Blocker | undefined) | undefined;
    yield* forRoom.search(
      (name) => {
        const isAsItWas = !this.lastMoveOn.has(name);
        if (name !== (replica.node ?? name)) return false;
        if (isAsItWas && closed.has(name)) {
          // It counts as a test, so that a run costs the same whichever runs came before it.
          spend(weight);
          return false;
        }
        const node = this.snapshot.cluster.nodes.get(name)!;
        const blocker = (blockerOn ??= this.snapshot.blockerFinder(pod))(node);
        if (!blocker) fitting.push(node);
        else if (isAsItWas && OF_THE_NODE.includes(blocker.cause)) closed.add(name);
        else if (blocker.cause === 'pvc-unbound') withoutVolume.push(name);
        return !blocker || !(isLocal(blocker) || blocker.cause === 'pvc-unbound');
      },
      (seen) => isSampled && fitting.length >= (seen > SAMPLE.fromNodes ? 1 : SAMPLE.fitting),
    );
    if (fitting.length === 0) searches.failedAt = this.moves;
    // Under a spread rule, a sibling that is placed on a new node can open an old one.
    else if (isRejected(replica) && pod.spec.spread.length > 0 && !this.widened.has(batch)) {
      this.widened.add(batch);
      this.searches.delete(batch);
    }
    return this.order.choose(pod, fitting, this.snapshot.cluster);
  }

  *preemptionFor(replica: Replica, batch: Batch): Work<Preemption | undefined> {
    const { pod } = replica;
    if (pod.spec.priority <= Math.min(this.lowestPlaced, this.baseline.cluster.pods.lowestPriority())) return undefined;
    const searches = this.searchesFor(replica, batch);
    if (searches.foundNoVictimsAt === this.moves || lacksClaim(pod, this.snapshot)) return undefined;
    const isFarSighted = looksAtOtherNodes(pod);
    const ways: Preemption[] = [];
    yield* searches.forVictims.search(
      (name) => {
        if (name !== (replica.node ?? name)) return false;
        let known = searches.preemptions.get(name);
        if (!known || isFarSighted || known.at < (this.lastMoveOn.get(name) ?? 0))
          known = { found: preemptionOn(this.snapshot.cluster.nodes.get(name)!, pod, this.snapshot), at: this.moves };
        searches.preemptions.set(name, known);
        if (known.found) ways.push(known.found);
        return isFarSighted || known.found !== undefined;
      },
      () => isEnoughChoice(ways, this.isLarge ? SAMPLE.preemptions : MOST_CANDIDATES),
    );
    if (ways.length === 0) searches.foundNoVictimsAt = this.moves;
    return this.order.shuffled(leastHarmful(ways))[0];
  }

  get hasOpenedNode(): boolean {
    return this.freed.length > 0;
  }

  private get isLarge(): boolean {
    return this.nodeNames.length > SAMPLE.fromNodes;
  }

  private onChanged(nodeName: string | undefined, mayFreeRoom: boolean): void {
    this.moves++;
    if (nodeName === undefined || !this.snapshot.cluster.nodes.has(nodeName)) return;
    this.lastMoveOn.set(nodeName, this.moves);
    if (mayFreeRoom) this.freed.push(nodeName);
  }

  private searchesFor(replica: Replica, batch: Batch): Searches {
    return getOrCreate(this.searches, batch, () => {
      const { cluster } = this.snapshot;
      const { node } = replica;
      const own = node === undefined ? this.nodeNames : [node].filter((name) => cluster.nodes.has(name));
      const isClosedToIt = isRejected(replica) && replica.pod.spec.podAffinity.length === 0 && !this.widened.has(batch);
      const [untried, freedSeen] = isClosedToIt ? [[], 0] : [own, this.freed.length];
      const start = Math.floor(this.order.random() * untried.length);
      const scan = (): NodeScan => new NodeScan(this.freed, untried, start, freedSeen);
      const closed = this.baseline.closedTo(replica.pod, constraintsKey(replica.pod, cluster));
      return { forRoom: scan(), forVictims: scan(), closed, withoutVolume: [], preemptions: new Map() };
    });
  }
}
