import type { Cluster } from '../cluster/cluster.js';
import { CORDON_TAINT, type Node } from '../cluster/model/node.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import { NONE } from '../cluster/prune/common.js';
import { uniqueBy } from '../common/collections.js';
import { finish, NODES_BETWEEN_PAUSES, pausingMap, spend, type Work } from '../common/work.js';
import { ALL_FILTERS, blockerKey, type Blocker } from './blocker.js';
import { endsAttempt } from './devices/problem.js';
import type { NodeCheck } from './filter.js';
import { weightOf } from './weight.js';

export interface Verdict {
  node: Node;
  blockers: readonly Blocker[];
}

/** A pod must fit both with and without the pods of equal or higher priority that are nominated to the node. */
export function blockersOf(check: NodeCheck, pod: Pod, node: Node, cluster: Cluster): readonly Blocker[] {
  const { nominated } = cluster.pods;
  const nominees = nominated.size > 0 && nominated.get(node.name);
  if (!nominees) return check(node, NONE);
  const ahead = [...nominees].filter(
    (other) => other.spec.priority >= pod.spec.priority && keyOf(other) !== keyOf(pod),
  );
  return uniqueBy([...check(node, ahead), ...check(node, NONE)], blockerKey);
}

/** Devices are allocated last. An error there, on a node that has passed all else, fails the pod on every node. */
function withAttemptEnded(verdicts: Verdict[]): Verdict[] {
  const firsts = verdicts.map(({ blockers }) => blockers[0]).filter((first) => first?.cause === 'resource-claim');
  const error = firsts.find(endsAttempt) ?? firsts.find((first) => first.why === 'unknown' && first.mayEndAttempt);
  if (!error) return verdicts;
  const isError = (one: Blocker): boolean =>
    one.cause === 'resource-claim' && (endsAttempt(one) || one.why === error.why);
  return verdicts.map(({ node, blockers }) => ({
    node,
    blockers: blockers.some(isError) ? blockers : [...blockers, error],
  }));
}

/** Every filter on every node. The scheduler stops at a node's first failure; we keep them all. */
export function* verdictsFor(pod: Pod, cluster: Cluster, filters = ALL_FILTERS): Work<Verdict[]> {
  const checks = filters.flatMap((filter) => filter(pod, cluster) ?? []);
  spend(cluster.nodes.size * weightOf(pod));
  const verdicts = yield* pausingMap(
    cluster.nodes.values(),
    (node) => {
      let blockers: readonly Blocker[] = NONE;
      for (const check of checks) {
        const found = blockersOf(check, pod, node, cluster);
        if (found.length > 0) blockers = blockers.length > 0 ? blockers.concat(found) : found;
      }
      return { node, blockers };
    },
    NODES_BETWEEN_PAUSES,
  );
  return withAttemptEnded(verdicts);
}

export const runFilters = (...about: Parameters<typeof verdictsFor>): Verdict[] => finish(verdictsFor(...about));

/** Each blocker once: the taint that mirrors a cordon goes with the cordon, and replicas repel each other both ways. */
export function distinctBlockers({ node, blockers }: Verdict): readonly Blocker[] {
  if (blockers.length < 2 && !node.cordon) return blockers;
  const hasOwnCause = ({ cause }: Blocker, at: number): boolean =>
    blockers.findIndex((one) => one.cause === cause) === at;
  if (!node.cordon && blockers.every(hasOwnCause)) return blockers;
  const mirrorsCordon = (blocker: Blocker): boolean =>
    blocker.cause === 'taint' && blocker.taint.key === CORDON_TAINT.key && node.cordon !== undefined;
  return uniqueBy(
    blockers.filter((blocker) => !mirrorsCordon(blocker)),
    blockerKey,
  );
}
