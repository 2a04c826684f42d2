import { HOSTNAME, type Node } from '../cluster/model/node.js';
import type { Pod, PodSpec } from '../cluster/model/pod.js';
import { getOrCreate, unique } from '../common/collections.js';
import { claimsOf } from '../scheduler/claims.js';
import { equallyHarmless, preemptionsFor, type Preemption } from '../simulation/preemption.js';
import type { Snapshot } from '../simulation/snapshot.js';
import type { Replica } from './controllers/controller.js';
import type { Order } from './order.js';
import type { Scene } from './scene.js';

/** In a large cluster, so that a hundred pods that preempt do not each weigh a hundred nodes. */
const FEW_PREEMPTIONS = { fromNodes: 100, candidates: 2 };

/** How much had happened when pods of a kind last found nothing. */
interface Failure {
  freed: number;
  moves: number;
}

/** Whether a pod that comes or goes on one node can open another. */
const looksAtOtherNodes = ({ spec, claims }: Pod): boolean =>
  claims.length + spec.spread.length + spec.podAffinity.length > 0 ||
  spec.podAntiAffinity.some(({ topologyKey }) => topologyKey !== HOSTNAME);

/** Finds nodes for a run's pods. A pod that has failed is tried again only where something has changed. */
export class Placer {
  private nodes: Node[];
  /** The nodes on which room came free, in turn. */
  private readonly freed: string[] = [];
  private moves = 0;
  private lowestPlaced = Infinity;
  private readonly failures = new Map<PodSpec, Map<string, Failure>>();
  private readonly failedPreemptions = new Map<PodSpec, Map<string, Failure>>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly scene: Scene,
    private readonly order: Order,
  ) {
    this.nodes = [...snapshot.cluster.nodes.values()];
  }

  onNodesChanged(changed: readonly Node[]): void {
    this.nodes = [...this.snapshot.cluster.nodes.values()];
    this.freed.push(...changed.map(({ name }) => name));
    this.moves++;
  }

  onPlaced({ spec }: Pod): void {
    this.lowestPlaced = Math.min(this.lowestPlaced, spec.priority);
    this.moves++;
  }

  onLeft({ nodeName, spec }: Pod): void {
    if (nodeName) this.freed.push(nodeName);
    // It may have kept others out of a whole zone.
    if (spec.podAntiAffinity.some(({ topologyKey }) => topologyKey !== HOSTNAME)) this.failures.clear();
    this.moves++;
  }

  nodeFor(replica: Replica): Node | undefined {
    const { pod } = replica;
    return this.unlessFailed(this.failures, replica, (nodes) => {
      const blockerOn = this.snapshot.blockerFinder(pod);
      return this.order.choose(pod, nodes, (node) => !blockerOn(node), this.snapshot.cluster);
    });
  }

  preemptionFor(replica: Replica): Preemption | undefined {
    const { pod } = replica;
    if (pod.spec.priority <= Math.min(this.lowestPlaced, this.scene.survey().lowestPriority)) return undefined;
    return this.unlessFailed(this.failedPreemptions, replica, (nodes) => {
      const start = Math.floor(this.order.random() * nodes.length);
      const enough = nodes.length > FEW_PREEMPTIONS.fromNodes ? FEW_PREEMPTIONS.candidates : undefined;
      const found = preemptionsFor(pod, this.snapshot, [...nodes.slice(start), ...nodes.slice(0, start)], enough);
      return this.order.shuffled(equallyHarmless(found))[0];
    });
  }

  private unlessFailed<T>(
    failures: Map<PodSpec, Map<string, Failure>>,
    { pod, node }: Replica,
    search: (nodes: readonly Node[]) => T | undefined,
  ): T | undefined {
    const { cluster } = this.snapshot;
    const volumes = claimsOf(cluster, pod).map((claim) => claim.volumeName ?? claim.selectedNode ?? claim.className);
    const kind = `${pod.owner?.name ?? pod.name} ${node} ${volumes.join()}`;
    const ofSpec = getOrCreate(failures, pod.spec, () => new Map<string, Failure>());
    // The scheduler has tried it on the cluster as it was.
    const isRejected = pod.trouble?.scheduled?.status === 'False' && !pod.trouble.nominatedNode;
    const failure = ofSpec.get(kind) ?? (isRejected ? { freed: 0, moves: 0 } : undefined);
    if (failure?.moves === this.moves) return undefined;
    const onlyWhereFreed = failure && (isRejected || !looksAtOtherNodes(pod));
    const names = onlyWhereFreed ? unique(this.freed.slice(failure.freed)) : undefined;
    const allowed = node === undefined ? names : (names ?? [node]).filter((name) => name === node);
    const nodes = allowed?.flatMap((name) => cluster.nodes.get(name) ?? []) ?? this.nodes;
    const found = nodes.length > 0 ? search(nodes) : undefined;
    if (!found) ofSpec.set(kind, { freed: this.freed.length, moves: this.moves });
    return found;
  }
}
