import type { Change } from '../cluster/change.js';
import { subjectKey } from '../cluster/model/workload.js';
import { siblingsIn, subjectOf } from '../cluster/subjects.js';
import { groupBy, uniqueBy } from '../common/collections.js';
import { pausingMap, type Work } from '../common/work.js';
import { constraintsKey } from '../scheduler/constraints-key.js';
import { Snapshot } from '../simulation/snapshot.js';
import type { PlanContext } from './context.js';
import type { Outcome } from './remedy.js';
import { queueOf } from './stage.js';

const MOST_GROUPS_FILTERED = 200;
/**
 * Preparing the filters for one kind of pod goes over every node. Past this many nodes in all, further kinds get only
 * the cheap filters. That can count too many as admitted, which errs towards more approval.
 */
const MOST_NODES_VISITED = 100_000;

/** The other waiting workloads that a change opens its node to. An approver must know of those that find no room as well. */
export function* admittedBy(change: Change, context: PlanContext): Work<Outcome['admits']> {
  const { cluster, origin, replicas } = context;
  const node = cluster.nodes.get(change.target.name)!;
  const [before, changed] = [new Snapshot(cluster), new Snapshot(cluster).apply(change)];
  const own = new Set(replicas.map(({ uid }) => uid));
  const rivals = queueOf(cluster, context).filter(({ uid }) => !uid || !own.has(uid));
  const keys = new Map(yield* pausingMap(rivals, (pod) => [pod, constraintsKey(pod, cluster)] as const));
  const groups = [...groupBy(rivals, (pod) => keys.get(pod)).values()];
  const exact = Math.min(MOST_GROUPS_FILTERED, MOST_NODES_VISITED / cluster.nodes.size);
  const isAdmitted = yield* pausingMap(groups.entries(), ([at, [other]]) =>
    at < exact
      ? changed.fits(other, node) && !before.fits(other, node)
      : changed.mayFit(other, node) && !before.mayFit(other, node),
  );
  const admitted = groups.filter((_group, at) => isAdmitted[at]).flatMap(siblingsIn);
  const subjects = admitted.map(([other]) => subjectOf(cluster, other));
  return uniqueBy(subjects, subjectKey).filter((subject) => subjectKey(subject) !== subjectKey(origin.subject));
}
