import type { Cluster } from '../cluster/cluster.js';
import type { DisruptionBudget } from '../cluster/model/admission.js';
import type { Pod } from '../cluster/model/pod.js';
import { matches } from '../cluster/model/selectors.js';
import { subjectKey } from '../cluster/model/workload.js';
import { podCountOf, podsIn } from '../cluster/rollouts.js';
import { subjectOf, workloadOf } from '../cluster/subjects.js';
import { workloadTraits } from '../cluster/workload-traits.js';
import { groupBy } from '../common/collections.js';
import { spend } from '../common/work.js';

function placedUnder({ namespace, selector }: DisruptionBudget, { pods }: Cluster): Pod[] {
  const cohorts = pods.cohorts.get(namespace);
  const placed: Pod[] = [];
  for (const [labels, cohort] of cohorts ?? [])
    if (matches(selector, labels)) for (const pod of cohort) placed.push(pod);
  spend(((cohorts?.size ?? 0) + placed.length) / 8);
  return placed;
}

export const readyUnder = (budget: DisruptionBudget, cluster: Cluster): number =>
  placedUnder(budget, cluster).filter(({ isReady, deleting }) => isReady && !deleting).length;

/** What the controllers of its pods want. That is zero where it cannot be worked out, as for Jobs and lone pods. */
function wantedUnder(budget: DisruptionBudget, cluster: Cluster): number {
  // Replicas share their owner as an object, so each owner is looked up once, however many pods it has.
  const byOwner = groupBy(placedUnder(budget, cluster), ({ owner }) => owner);
  byOwner.delete(undefined);
  if ([...byOwner.keys()].some((owner) => (workloadTraits(owner).sizedBy ?? 'replicas') !== 'replicas')) return 0;
  const bySubject = groupBy(byOwner.values(), ([pod]) => subjectKey(subjectOf(cluster, pod)));
  return [...bySubject.values()].reduce(
    (sum, groups) => sum + (workloadOf(cluster, subjectOf(cluster, groups[0][0]))?.desired ?? groups.flat().length),
    0,
  );
}

/** How many of `expected` pods must stay ready. A budget that needs that figure and has none lets no pod go. */
function neededOf({ minAvailable, maxUnavailable }: DisruptionBudget, expected: number): number {
  if (typeof minAvailable === 'number') return minAvailable;
  if (expected === 0) return Infinity;
  if (maxUnavailable !== undefined) return Math.max(0, expected - podCountOf(maxUnavailable, expected));
  return minAvailable === undefined ? Infinity : podCountOf(minAvailable, expected);
}

export const neededBy = (budget: DisruptionBudget, cluster: Cluster): number =>
  neededOf(budget, wantedUnder(budget, cluster));

/** Whether the budget would allow no eviction even with all of its pods ready. */
export function neverAllowsEviction(budget: DisruptionBudget, cluster: Cluster): boolean {
  const { namespace, selector } = budget;
  const pods = podsIn(cluster, namespace, ({ labels, deleting }) => !deleting && matches(selector, labels)).length;
  return neededOf(budget, pods) >= pods;
}
