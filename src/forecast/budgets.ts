import type { Cluster } from '../cluster/cluster.js';
import type { DisruptionBudget } from '../cluster/model/admission.js';
import type { Pod } from '../cluster/model/pod.js';
import { matches } from '../cluster/model/selectors.js';
import { subjectKey } from '../cluster/model/workload.js';
import { subjectOf, workloadOf } from '../cluster/subjects.js';
import { workloadTraits } from '../cluster/workload-traits.js';
import { groupBy } from '../common/collections.js';
import { spend } from '../common/work.js';
import { countOf } from './controllers/controller.js';

function* placedUnder({ namespace, selector }: DisruptionBudget, { pods }: Cluster): Generator<Pod> {
  const cohorts = pods.cohorts.get(namespace);
  spend((cohorts?.size ?? 0) / 8);
  for (const [labels, cohort] of cohorts ?? []) if (matches(selector, labels)) yield* cohort;
}

export const readyUnder = (budget: DisruptionBudget, cluster: Cluster): number =>
  [...placedUnder(budget, cluster)].filter(({ isReady, deleting }) => isReady && !deleting).length;

/**
 * How many of its pods must stay ready. A share or a `maxUnavailable` is of what their controllers want, and a budget
 * that cannot work that out, as for Jobs and lone pods, lets none go.
 */
export function neededBy(budget: DisruptionBudget, cluster: Cluster): number {
  const { minAvailable, maxUnavailable } = budget;
  if (typeof minAvailable === 'number') return minAvailable;
  const owned = [...placedUnder(budget, cluster)].filter(({ owner }) => owner);
  if (owned.some(({ owner }) => (workloadTraits(owner).sizedBy ?? 'replicas') !== 'replicas')) return Infinity;
  const expected = [...groupBy(owned, (pod) => subjectKey(subjectOf(cluster, pod))).values()].reduce(
    (sum, pods) => sum + (workloadOf(cluster, subjectOf(cluster, pods[0]))?.desired ?? pods.length),
    0,
  );
  if (expected === 0) return Infinity;
  if (maxUnavailable !== undefined) return Math.max(0, expected - countOf(maxUnavailable, expected));
  return minAvailable === undefined ? Infinity : countOf(minAvailable, expected);
}
