import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { groupBy, sortBy, type NonEmpty } from '../../common/collections.js';
import type { Verdict } from '../../scheduler/verdicts.js';
import type { FixPolicy } from '../policy.js';
import type { Fix, Objection } from './fix.js';
import { proposer, type Proposal } from './proposals.js';
import { otherPendingOf, Simulation, type SimulationInput } from './simulate.js';
import { formatSteps } from './step.js';

const MOST_FIXES = 3;
/** Slack's limit for the options of a menu. */
const MOST_CANDIDATES = 100;
/** Bounds on simulations, since each one copies the node index. */
const MOST_COMPARED = 5;
const MOST_FAILURES = 200;

export interface PlanOptions {
  policy: FixPolicy;
  now: number;
  /** Plan for this node alone, as when an approval is checked again. */
  onlyNode?: string;
}

export interface Plan {
  /** Best first, each with different steps. */
  fixes: Fix[];
  objections: ReadonlyMap<string, Objection>;
}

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

const namesVolumeHost = ({ hazards }: Proposal): boolean => hazards.some(({ kind }) => kind === 'volume-label');

/** Finds fixes on paper for every node, then simulates the most promising until it has the best of each kind. */
export function planFixes(
  replicas: NonEmpty<Pod>,
  verdicts: readonly Verdict[],
  cluster: Cluster,
  options: PlanOptions,
): Plan {
  const propose = proposer(replicas[0], verdicts, cluster, options.policy, options.now);
  const objections = new Map<string, Objection>();
  const byNode = new Map<string, Proposal[]>();
  for (const verdict of verdicts) {
    if (options.onlyNode && verdict.node.name !== options.onlyNode) continue;
    const { proposals, objection } = propose(verdict);
    if (objection) objections.set(verdict.node.name, objection);
    if (proposals.length > 0) byNode.set(verdict.node.name, proposals);
  }
  if (byNode.size === 0) return { fixes: [], objections };

  const spills = ({ blockers }: Verdict): boolean =>
    blockers.every(({ cause }) => cause === 'topology-spread' || cause === 'pod-affinity');
  const input: SimulationInput = {
    cluster,
    replicas,
    otherPending: otherPendingOf(cluster, replicas),
    spillNodes: verdicts.filter(spills).map(({ node }) => node),
  };
  const works = ({ node, steps }: Pick<Proposal, 'node' | 'steps'>): boolean =>
    new Simulation(input, node, steps).placesPod();
  const isSmallest = (proposal: Proposal): boolean =>
    !byNode.get(proposal.node.name)!.some((other) => other.steps.length < proposal.steps.length && works(other)) &&
    !proposal.steps.some(
      (step, at) =>
        step.action === 'label-node' &&
        proposal.steps.length > 1 &&
        works({ ...proposal, steps: proposal.steps.toSpliced(at, 1) }),
    );

  let failures = 0;
  const simulate = (
    proposal: Proposal,
  ): { proposal: Proposal; simulation: Simulation; schedules: number } | undefined => {
    const simulation = new Simulation(input, proposal.node, proposal.steps);
    const placed = simulation.placesPod();
    if (placed && isSmallest(proposal)) return { proposal, simulation, schedules: simulation.placeOtherReplicas() };
    if (!placed) objections.set(proposal.node.name, { kind: 'would-not-help' });
    failures++;
    return undefined;
  };

  const ceiling = ({ node }: Proposal): number => Math.min(replicas.length, roomFor(replicas[0], node, cluster));
  const rank = (proposal: Proposal, schedules: number): (string | number | boolean)[] => [
    proposal.hazards.length > 0,
    -schedules,
    proposal.steps.length,
    proposal.node.name,
  ];
  const promising = sortBy([...byNode.values()].flat(), (proposal) => rank(proposal, ceiling(proposal)));

  const winners = [];
  for (const alike of groupBy(promising, ({ steps }) => formatSteps(steps)).values()) {
    if (winners.length >= (options.onlyNode ? MOST_CANDIDATES : MOST_COMPARED)) break;
    const proven = [];
    for (const proposal of alike) {
      if (failures >= MOST_FAILURES || proven.length >= MOST_COMPARED) break;
      const result = simulate(proposal);
      if (result) proven.push(result);
      if (result && result.schedules >= ceiling(proposal)) break;
    }
    const [best] = sortBy(proven, ({ proposal, schedules }) => rank(proposal, schedules));
    if (best) winners.push({ ...best, alike });
  }

  const fixes = sortBy(winners, ({ proposal, schedules }) => rank(proposal, schedules))
    .slice(0, options.onlyNode ? undefined : MOST_FIXES)
    .map(({ proposal, simulation, schedules, alike }): Fix => {
      const { node, steps, hazards } = proposal;
      const hosts = (): string[] =>
        alike.length > MOST_CANDIDATES
          ? []
          : alike
              .filter(works)
              .map((other) => other.node.name)
              .sort();
      return {
        node: node.name,
        steps,
        risk: hazards.length > 0 ? 'high' : 'low',
        hazards,
        schedules,
        ...simulation.effectOnOthers(),
        candidates: namesVolumeHost(proposal) ? hosts() : undefined,
      };
    });
  for (const { node } of fixes) objections.delete(node);
  return { fixes, objections };
}
