import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { isControlPlane } from '../../cluster/reservations.js';
import { groupBy, sortBy, type SortKey } from '../../common/collections.js';
import { widthOf } from '../remedy.js';
import type { Proposal } from './proposals.js';
import { Simulation, type SimulationInput } from './simulate.js';
import { formatSteps } from './step.js';

/** Bounds on simulations, since each one copies the node index. */
export const MOST_COMPARED = 5;
const MOST_FAILURES = 200;

/** A ceiling on the replicas that a node can take, which decides the order of simulations. */
function roomFor(pod: Pod, node: Node, cluster: Cluster): number {
  const load = cluster.pods.on(node.name);
  let room = pod.spec.hostPorts.length > 0 ? 1 : Number(node.allocatable.get('pods') ?? 0) - load.pods.size;
  for (const [resource, request] of pod.spec.requests) {
    room = Math.min(
      room,
      Number(((node.allocatable.get(resource) ?? 0n) - (load.requested.get(resource) ?? 0n)) / request),
    );
  }
  return room;
}

/** A proposal that got the pod a place in simulation. */
export interface Proven {
  proposal: Proposal;
  simulation: Simulation;
  schedules: number;
}

/** Best first. */
const orderOf = ({ hazards, steps, node }: Proposal, schedules: number): SortKey[] => [
  widthOf(steps),
  hazards.length > 0,
  isControlPlane(node),
  -schedules,
  steps.length,
  node.name,
];

export const bestFirst = <T extends Proven>(proven: readonly T[]): T[] =>
  sortBy(proven, ({ proposal, schedules }) => orderOf(proposal, schedules));

/** Tries proposals in simulation, within one budget of failures. */
export class FixSearch {
  /** The nodes on which a proposal did not get the pod a place. */
  readonly unhelped = new Set<string>();
  private failures = 0;
  private readonly byNode: Map<Node, Proposal[]>;

  constructor(
    private readonly input: SimulationInput,
    private readonly proposals: readonly Proposal[],
  ) {
    this.byNode = groupBy(proposals, ({ node }) => node);
  }

  /** Proposals with the same steps on different nodes, the most promising group and node first. */
  groups(): Proposal[][] {
    const promising = sortBy(this.proposals, (proposal) => orderOf(proposal, this.ceilingOf(proposal)));
    return [...groupBy(promising, ({ steps }) => formatSteps(steps)).values()];
  }

  bestOf(group: readonly Proposal[]): Proven | undefined {
    const proven: Proven[] = [];
    for (const proposal of group) {
      if (this.failures >= MOST_FAILURES || proven.length >= MOST_COMPARED) break;
      const result = this.prove(proposal);
      if (!result) continue;
      proven.push(result);
      // No later node in the group has a higher ceiling.
      if (result.schedules >= this.ceilingOf(proposal)) break;
    }
    return bestFirst(proven)[0];
  }

  /** Nothing if the pod gets no place. */
  simulate({ node, steps }: Pick<Proposal, 'node' | 'steps'>): Simulation | undefined {
    const simulation = new Simulation(this.input, node, steps);
    return simulation.placesPod() ? simulation : undefined;
  }

  private prove(proposal: Proposal): Proven | undefined {
    const simulation = this.simulate(proposal);
    if (simulation && this.isSmallest(proposal))
      return { proposal, simulation, schedules: simulation.placeOtherReplicas() };
    if (!simulation) this.unhelped.add(proposal.node.name);
    this.failures++;
    return undefined;
  }

  private isSmallest({ node, steps }: Proposal): boolean {
    const shorter = this.byNode.get(node)!.filter((other) => other.steps.length < steps.length);
    const withoutALabel = steps.flatMap(({ action }, at) =>
      action === 'label-node' && steps.length > 1 ? [{ node, steps: steps.toSpliced(at, 1) }] : [],
    );
    return ![...shorter, ...withoutALabel].some((smaller) => this.simulate(smaller));
  }

  private ceilingOf({ node }: Proposal): number {
    const { replicas, cluster } = this.input;
    return Math.min(replicas.length, roomFor(replicas[0], node, cluster));
  }
}
