import { withNode, type Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import { DEFAULT_SCHEDULER, type Pod } from '../../cluster/model/pod.js';
import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { siblingsIn, subjectOf } from '../../cluster/subjects.js';
import { groupBy, uniqueBy, type NonEmpty } from '../../common/collections.js';
import { FILTERS } from '../../scheduler/blocker.js';
import { constraintsKey } from '../../scheduler/constraints-key.js';
import type { AssumedPod } from '../../scheduler/filter.js';
import { fitOf, type Fit } from '../../scheduler/verdicts.js';
import { afterSteps, type Step } from './step.js';

/** Bounds the work of following replicas onto other nodes; past it, the count is a lower bound. */
const MOST_SPILL_CHECKS = 2000;
/** Beyond this many kinds of other waiting pods, only the filters that look at no other pod are run for them. */
const MOST_GROUPS_SIMULATED = 200;
const NODE_FILTERS = [
  FILTERS.NodeUnschedulable,
  FILTERS.TaintToleration,
  FILTERS.NodeAffinity,
  FILTERS.NodeResourcesFit,
];

export interface SimulationInput {
  cluster: Cluster;
  /** The stuck pods of one workload, the diagnosed one first. */
  replicas: NonEmpty<Pod>;
  /** Nodes that only a spread or affinity rule closes, and that may open once a replica is placed. */
  spillNodes: readonly Node[];
  /** Other waiting pods, grouped by their constraints. */
  otherPending: readonly NonEmpty<Pod>[];
}

export function otherPendingOf(cluster: Cluster, replicas: NonEmpty<Pod>): NonEmpty<Pod>[] {
  const own = new Set(replicas);
  const waiting = [...cluster.pods.pending].filter(
    (pod) =>
      !pod.nodeName &&
      !own.has(pod) &&
      !pod.trouble?.nominatedNode &&
      pod.spec.source.gates.length === 0 &&
      [DEFAULT_SCHEDULER, replicas[0].spec.schedulerName].includes(pod.spec.schedulerName),
  );
  return [...groupBy(waiting, (pod) => constraintsKey(pod, cluster)).values()].sort(
    (a, b) => b[0].spec.priority - a[0].spec.priority,
  );
}

/** A copy of the cluster with the steps applied, on which pods are placed one by one. */
export class Simulation {
  private readonly cluster: Cluster;
  private readonly changed: Node;
  private readonly fits = new Map<string, Fit>();
  private readonly assumedPods: AssumedPod[] = [];
  private admittedPods?: NonEmpty<Pod>[];

  constructor(
    private readonly input: SimulationInput,
    private readonly node: Node,
    steps: readonly Step[],
  ) {
    this.changed = afterSteps(node, steps);
    this.cluster = withNode(input.cluster, this.changed);
  }

  /** Whether the diagnosed pod gets the node, after pods of higher priority have had their turn. */
  placesPod(): boolean {
    const [pod] = this.input.replicas;
    for (const group of this.input.otherPending.slice(0, MOST_GROUPS_SIMULATED)) {
      if (group[0].spec.priority <= pod.spec.priority) break;
      group.every((other) => this.place(other, this.changed));
    }
    return this.place(pod, this.changed);
  }

  /** Call after `placesPod`. Counts the diagnosed pod too. */
  placeOtherReplicas(): number {
    const { replicas, spillNodes } = this.input;
    let spillChecks = 0;
    let placed = 1;
    const refused = new Set<string>();
    for (const pod of replicas.slice(1)) {
      if (refused.has(constraintsKey(pod, this.cluster))) continue;
      const spills = (other: Node): boolean => ++spillChecks <= MOST_SPILL_CHECKS && this.place(pod, other);
      if (this.place(pod, this.changed) || spillNodes.some(spills)) placed++;
      else refused.add(constraintsKey(pod, this.cluster));
    }
    return placed;
  }

  /** The other workloads that the change lets in. */
  admitted(): Subject[] {
    const { cluster, replicas } = this.input;
    const own = subjectKey(subjectOf(cluster, replicas[0]));
    const subjects = this.admittedGroups()
      .flatMap(siblingsIn)
      .map(([pod]) => subjectOf(cluster, pod));
    return uniqueBy(subjects, subjectKey).filter((subject) => subjectKey(subject) !== own);
  }

  /** Call last. Whether there is too little room for all the pods of equal priority that the change lets in. */
  isContested(): boolean {
    const { priority } = this.input.replicas[0].spec;
    const equals = this.admittedGroups().filter(([pod]) => pod.spec.priority === priority);
    return !equals
      .slice(0, MOST_GROUPS_SIMULATED)
      .every((group) => group.every((pod) => this.place(pod, this.changed)));
  }

  private admittedGroups(): NonEmpty<Pod>[] {
    const { cluster, otherPending } = this.input;
    const isAdmitted = ([pod]: NonEmpty<Pod>, at: number): boolean => {
      // Fewer filters can only count too many, which errs towards asking for more approval.
      const filters = at < MOST_GROUPS_SIMULATED ? undefined : NODE_FILTERS;
      return fitOf(pod, this.cluster, filters)(this.changed) && !fitOf(pod, cluster, filters)(this.node);
    };
    return (this.admittedPods ??= otherPending.filter(isAdmitted));
  }

  private fitOf(pod: Pod): Fit {
    const key = constraintsKey(pod, this.cluster);
    if (!this.fits.has(key)) this.fits.set(key, fitOf(pod, this.cluster));
    return this.fits.get(key)!;
  }

  private place(pod: Pod, node: Node): boolean {
    const fits = this.fitOf(pod)(node, this.assumedPods);
    if (fits) this.assumedPods.push({ pod, node });
    return fits;
  }
}
