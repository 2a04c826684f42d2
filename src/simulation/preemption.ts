import type { Cluster } from '../cluster/cluster.js';
import type { DisruptionBudget } from '../cluster/model/admission.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { matches } from '../cluster/model/selectors.js';
import { sortBy, unique, type SortKey } from '../common/collections.js';
import { ranked, type Ranking } from '../common/ranking.js';
import { spend } from '../common/work.js';
import type { Blocker } from '../scheduler/blocker.js';
import { Snapshot } from './snapshot.js';

/** The scheduler too stops looking once it has this many nodes to choose from. */
export const MOST_CANDIDATES = 100;

export interface Preemption {
  node: Node;
  /** The most important first. */
  victims: Pod[];
  /** How many of them a disruption budget would have kept. The scheduler avoids those, and takes them if it must. */
  violations: number;
}

/** One that has not started counts as the youngest. */
const byImportance = ({ spec, startedAt = Infinity }: Pod): SortKey[] => [-spec.priority, startedAt];

export const budgetCovers = ({ namespace, selector }: DisruptionBudget, pod: Pod): boolean =>
  namespace === pod.namespace && matches(selector, pod.labels);

export function budgetsOf({ disruptionBudgets }: Cluster, pod: Pod): DisruptionBudget[] {
  const budgets = disruptionBudgets.in(pod.namespace);
  spend(budgets.length / 16);
  return budgets.filter((budget) => budgetCovers(budget, pod));
}

/** Those that would be too many for a budget, were all of the pods evicted in this order. */
function beyondBudgets(pods: readonly Pod[], cluster: Cluster): Pod[] {
  const spent = new Map<DisruptionBudget, number>();
  return pods.filter((pod) => {
    // Unlike the eviction API, preemption takes an empty selector to match nothing.
    const budgets = budgetsOf(cluster, pod).filter(
      ({ selector, disrupted }) => selector?.length && pod.labels.size > 0 && !disrupted.includes(pod.name),
    );
    for (const budget of budgets) spent.set(budget, (spent.get(budget) ?? 0) + 1);
    return budgets.some((budget) => spent.get(budget)! > budget.allowed);
  });
}

/** Takes off every pod of lower priority, then puts back as many as it can. Leaves the snapshot as it was. */
function victimsOn(node: Node, pod: Pod, snapshot: Snapshot): Preemption | undefined {
  const { cluster } = snapshot;
  spend(cluster.pods.on(node.name).pods.size / 8);
  const lower = sortBy(
    [...cluster.pods.on(node.name).pods].filter(({ spec }) => spec.priority < pod.spec.priority),
    byImportance,
  );
  for (const other of lower) snapshot.evict(other);
  const helps = lower.length > 0 && snapshot.fits(pod, node);
  const protectedPods = helps ? beyondBudgets(lower, cluster) : [];
  const victims = unique([...protectedPods, ...lower]).filter((other) => {
    snapshot.putPod(other);
    if (!helps || snapshot.fits(pod, node)) return false;
    snapshot.evict(other);
    return true;
  });
  for (const victim of victims) snapshot.putPod(victim);
  const violations = victims.filter((victim) => protectedPods.includes(victim)).length;
  return victims.length > 0 ? { node, victims: sortBy(victims, byImportance), violations } : undefined;
}

/** The scheduler's choice among nodes, the least harm first. */
export const LEAST_HARM: Ranking<Preemption> = {
  fewestBudgetsBroken: ({ violations }) => violations,
  leastImportantVictim: ({ victims }) => victims[0]!.spec.priority,
  // Priorities may be negative, and another victim must never make a node better.
  lowestSumOfPriorities: ({ victims }) => victims.reduce((sum, { spec }) => sum + spec.priority + 2 ** 31, 0),
  fewestVictims: ({ victims }) => victims.length,
  youngestVictim: ({ victims }) => -(victims[0]!.startedAt ?? Infinity),
};

/** Taking pods off a node clears no other blocker. Devices are not freed by preemption. */
const MAY_CLEAR: readonly Blocker['cause'][] = [
  'insufficient-resource',
  'too-many-pods',
  'host-port',
  'volume-in-use',
  'volume-limit',
  'topology-spread',
  'pod-anti-affinity',
];

/** How a pod that fits nowhere could take others' place on one node. */
export function preemptionOn(node: Node, pod: Pod, snapshot: Snapshot): Preemption | undefined {
  const blocker = pod.spec.source.preemptionPolicy !== 'Never' && snapshot.blockerFinder(pod)(node);
  if (!blocker || !MAY_CLEAR.includes(blocker.cause)) return undefined;
  const isTooSmall = blocker.cause === 'insufficient-resource' && blocker.requested > blocker.allocatable;
  return isTooSmall ? undefined : victimsOn(node, pod, snapshot);
}

/** The scheduler looks further while every way that it has found would break a budget. */
export const isEnoughChoice = (found: readonly Preemption[], enough: number): boolean =>
  found.length >= enough && found.some(({ violations }) => violations === 0);

/** Those that the scheduler likes best. Start times are left out, since they are known only to the second. */
export function leastHarmful(preemptions: readonly Preemption[]): Preemption[] {
  spend(preemptions.length);
  const { youngestVictim: _youngest, ...rules } = LEAST_HARM;
  const all = ranked(preemptions, rules);
  return all.filter((one) => Object.values(rules).every((rule) => rule(one) === rule(all[0]!)));
}
