import type { Change } from '../cluster/change.js';
import type { Node } from '../cluster/model/node.js';
import { DEFAULT_SCHEDULER, type Pod } from '../cluster/model/pod.js';
import { subjectKey } from '../cluster/model/workload.js';
import { isSuperseded } from '../cluster/rollouts.js';
import { areSiblings, siblingsIn, subjectOf } from '../cluster/subjects.js';
import { groupBy, sortBy, uniqueBy, type NonEmpty } from '../common/collections.js';
import { constraintsKey } from '../scheduler/constraints-key.js';
import type { Verdict } from '../scheduler/verdicts.js';
import { Snapshot } from '../simulation/snapshot.js';
import type { PlanContext } from './context.js';
import type { Outcome } from './remedy.js';

const MOST_GROUPS_SIMULATED = 200;
/**
 * Preparing the filters for one kind of pod goes over every node. Past this many nodes in all, further kinds get only
 * the cheap filters. That can count too many as admitted, which errs towards more approval.
 */
const MOST_NODES_VISITED = 100_000;

/** The other waiting pods that the same scheduler will try, grouped by their constraints, the most important first. */
export function rivalsOf({ cluster, replicas }: PlanContext): NonEmpty<Pod>[] {
  const own = new Set(replicas);
  const waiting = [...cluster.pods.pending].filter(
    (pod) =>
      !pod.nodeName &&
      !own.has(pod) &&
      !pod.trouble?.nominatedNode &&
      pod.spec.source.gates.length === 0 &&
      [DEFAULT_SCHEDULER, replicas[0].spec.schedulerName].includes(pod.spec.schedulerName),
  );
  return sortBy(groupBy(waiting, (pod) => constraintsKey(pod, cluster)).values(), ([pod]) => [-pod.spec.priority]);
}

/** A change to one node, tried out. Each question costs more than the one before, and most trials end at the first. */
export class NodeTrial {
  /** Whether the diagnosed pod gets the node, after pods of higher priority have had their turn. */
  readonly placesPod: boolean;
  private readonly changed: Snapshot;
  private readonly played: Snapshot;
  private placed?: number;

  constructor(
    private readonly context: PlanContext,
    private readonly rivals: readonly NonEmpty<Pod>[],
    private readonly node: Node,
    change: Change,
  ) {
    const [pod] = context.replicas;
    this.changed = new Snapshot(context.cluster).apply(change);
    this.played = this.changed.fork();
    // A pod of a replaced template has waited longer, so the scheduler tries it first.
    const goesAhead = ([other]: NonEmpty<Pod>): boolean =>
      other.spec.priority > pod.spec.priority ||
      (areSiblings(context.cluster, other, pod) && isSuperseded(context.cluster, other));
    const ahead = rivals.slice(0, MOST_GROUPS_SIMULATED).filter(goesAhead);
    this.played.placeAll(ahead.flat(), [node]);
    this.placesPod = this.played.place(pod, [node]) !== undefined;
  }

  /** Nodes that only a spread or affinity rule closes may open once a replica is placed. */
  get schedules(): number {
    const { replicas, verdicts } = this.context;
    const mayOpen = ({ blockers }: Verdict): boolean =>
      blockers.every(({ cause }) => cause === 'topology-spread' || cause === 'pod-affinity');
    const nodes = (): Node[] => [this.node, ...verdicts.filter(mayOpen).map(({ node }) => node)];
    return (this.placed ??= replicas.length === 1 ? 1 : 1 + this.played.placeAll(replicas.slice(1), nodes()).length);
  }

  outcome(): Outcome {
    const {
      cluster,
      replicas: [pod],
    } = this.context;
    const { schedules, node } = this;
    const before = new Snapshot(cluster);
    const exact = Math.min(MOST_GROUPS_SIMULATED, MOST_NODES_VISITED / cluster.nodes.size);
    const admitted = this.rivals.filter(([other], at) =>
      at < exact
        ? this.changed.fits(other, node) && !before.fits(other, node)
        : this.changed.mayFit(other, node) && !before.mayFit(other, node),
    );
    const subjects = admitted.flatMap(siblingsIn).map(([other]) => subjectOf(cluster, other));
    const equals = admitted
      .filter(([other]) => other.spec.priority === pod.spec.priority)
      .slice(0, MOST_GROUPS_SIMULATED);
    return {
      schedules,
      admits: uniqueBy(subjects, subjectKey).filter(
        (subject) => subjectKey(subject) !== subjectKey(this.context.origin.subject),
      ),
      contested: !equals.every((group) => group.every((other) => this.played.place(other, [node]))),
      restarts: 0,
      toDelete: [],
    };
  }
}
