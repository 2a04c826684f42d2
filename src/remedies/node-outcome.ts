import type { Change } from '../cluster/change.js';
import type { Node } from '../cluster/model/node.js';
import { DEFAULT_SCHEDULER, type Pod } from '../cluster/model/pod.js';
import { subjectKey } from '../cluster/model/workload.js';
import { isSuperseded } from '../cluster/rollouts.js';
import { areSiblings, siblingsIn, subjectOf } from '../cluster/subjects.js';
import { groupBy, sortBy, uniqueBy, type NonEmpty } from '../common/collections.js';
import { pausingEvery, pausingMap, type Work } from '../common/work.js';
import { constraintsKey } from '../scheduler/constraints-key.js';
import type { Verdict } from '../scheduler/verdicts.js';
import { Snapshot } from '../simulation/snapshot.js';
import type { PlanContext } from './context.js';
import { placing, type Outcome } from './remedy.js';

const MOST_GROUPS_SIMULATED = 200;
/**
 * Preparing the filters for one kind of pod goes over every node. Past this many nodes in all, further kinds get only
 * the cheap filters. That can count too many as admitted, which errs towards more approval.
 */
const MOST_NODES_VISITED = 100_000;

/** The other waiting pods that the same scheduler will try, grouped by their constraints, the most important first. */
export function* rivalsOf({ cluster, replicas }: PlanContext): Work<NonEmpty<Pod>[]> {
  const own = new Set(replicas);
  const waiting = [...cluster.pods.pending].filter(
    (pod) =>
      !pod.nodeName &&
      !own.has(pod) &&
      !pod.trouble?.nominatedNode &&
      pod.spec.source.gates.length === 0 &&
      [DEFAULT_SCHEDULER, replicas[0].spec.schedulerName].includes(pod.spec.schedulerName),
  );
  const keys = new Map(yield* pausingMap(waiting, (pod) => [pod, constraintsKey(pod, cluster)] as const));
  return sortBy(groupBy(waiting, (pod) => keys.get(pod)).values(), ([pod]) => [-pod.spec.priority]);
}

/** A change to one node, tried out. Each question costs more than the one before, and most trials end at the first. */
export class NodeTrial {
  private readonly changed: Snapshot;
  private readonly played: Snapshot;
  private placed?: number;

  constructor(
    private readonly context: PlanContext,
    private readonly rivals: readonly NonEmpty<Pod>[],
    private readonly node: Node,
    change: Change,
  ) {
    this.changed = new Snapshot(context.cluster).apply(change);
    this.played = this.changed.fork();
  }

  /** Whether the diagnosed pod gets the node, after pods of higher priority have had their turn. It is asked first, once. */
  *placesPod(): Work<boolean> {
    const { cluster, pod } = this.context;
    // A pod of a replaced template has waited longer, so the scheduler tries it first.
    const goesAhead = ([other]: NonEmpty<Pod>): boolean =>
      other.spec.priority > pod.spec.priority || (areSiblings(cluster, other, pod) && isSuperseded(cluster, other));
    const ahead = this.rivals.slice(0, MOST_GROUPS_SIMULATED).filter(goesAhead);
    yield* this.played.placeAll(ahead.flat(), [this.node]);
    return this.played.place(pod, [this.node]) !== undefined;
  }

  /** Nodes that only a spread or affinity rule closes may open once a replica is placed. */
  *schedules(): Work<number> {
    const { replicas, verdicts } = this.context;
    if (replicas.length === 1) return 1;
    const mayOpen = ({ blockers }: Verdict): boolean =>
      blockers.every(({ cause }) => cause === 'topology-spread' || cause === 'pod-affinity');
    const nodes = (): Node[] => [this.node, ...verdicts.filter(mayOpen).map(({ node }) => node)];
    return (this.placed ??= 1 + (yield* this.played.placeAll(replicas.slice(1), nodes())).length);
  }

  *outcome(): Work<Outcome> {
    const { cluster, replicas, origin } = this.context;
    const { node, changed, played } = this;
    const schedules = yield* this.schedules();
    const before = new Snapshot(cluster);
    const exact = Math.min(MOST_GROUPS_SIMULATED, MOST_NODES_VISITED / cluster.nodes.size);
    const isAdmitted = yield* pausingMap(this.rivals.entries(), ([at, [other]]) =>
      at < exact
        ? changed.fits(other, node) && !before.fits(other, node)
        : changed.mayFit(other, node) && !before.mayFit(other, node),
    );
    const admitted = this.rivals.filter((_group, at) => isAdmitted[at]);
    const subjects = admitted.flatMap(siblingsIn).map(([other]) => subjectOf(cluster, other));
    const equals = admitted
      .filter(([other]) => other.spec.priority === replicas[0].spec.priority)
      .slice(0, MOST_GROUPS_SIMULATED)
      .flat();
    return {
      ...placing(schedules),
      admits: uniqueBy(subjects, subjectKey).filter((subject) => subjectKey(subject) !== subjectKey(origin.subject)),
      contested: !(yield* pausingEvery(equals, (other) => played.place(other, [node]) !== undefined)),
    };
  }
}
