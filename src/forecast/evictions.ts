import type { DisruptionBudget } from '../cluster/model/admission.js';
import type { Pod } from '../cluster/model/pod.js';
import { getOrCreate } from '../common/collections.js';
import type { Work } from '../common/work.js';
import { readyUnder } from '../simulation/budgets.js';
import { budgetsOf } from '../simulation/preemption.js';
import type { Run } from './run.js';

/** The pods that wait for one budget. One that is not ready takes nothing from it, so it need not wait for the others. */
interface Line {
  unready: Pod[];
  ready: Pod[];
}

/** Stands in for the eviction API: it lets the pods of a drain go as their disruption budgets allow. */
export class Evictions {
  private readonly free: Pod[] = [];
  /** The eviction API refuses a pod that two budgets cover. */
  private readonly refused: Pod[] = [];
  private readonly lines = new Map<DisruptionBudget, Line>();
  /** The budgets that may allow more than when they were last asked. */
  private readonly changed = new Set<DisruptionBudget>();
  private readonly readyCounts = new Map<DisruptionBudget, number>();

  constructor(private readonly run: Run) {
    run.onMoved = ({ pod, state }, before) => {
      const step = Number(state === 'placed') - Number(before === 'placed');
      if (step === 0 || !pod.isReady || pod.deleting || this.readyCounts.size === 0) return;
      for (const budget of budgetsOf(run.baseline.cluster, pod)) {
        if (this.readyCounts.has(budget)) this.readyCounts.set(budget, this.readyCounts.get(budget)! + step);
        if (this.lines.has(budget)) this.changed.add(budget);
      }
    };
  }

  add(pod: Pod): void {
    const [budget, ...others] = pod.phase === 'Pending' ? [] : budgetsOf(this.run.baseline.cluster, pod);
    if (!budget || others.length > 0) return void (budget ? this.refused : this.free).push(pod);
    const line = getOrCreate(this.lines, budget, (): Line => ({ unready: [], ready: [] }));
    line[pod.isReady ? 'ready' : 'unready'].push(pod);
    this.changed.add(budget);
  }

  *evictWhatMayGo(): Work {
    for (const pod of this.free.splice(0)) yield this.evict(pod);
    for (const budget of this.changed) {
      const { unready, ready } = this.lines.get(budget)!;
      for (const line of [unready, ready])
        while (line.length > 0 && this.allows(budget, line.at(-1)!)) yield this.evict(line.pop()!);
      this.changed.delete(budget);
      if (unready.length + ready.length === 0) this.lines.delete(budget);
    }
  }

  /** The pods that have not been let go. */
  held(): Pod[] {
    const waiting = [...this.lines.values()].flatMap(({ unready, ready }) => [...unready, ...ready]);
    return [...this.refused, ...waiting].filter((pod) => this.isThere(pod));
  }

  readyUnder(budget: DisruptionBudget): number {
    return getOrCreate(this.readyCounts, budget, () => readyUnder(budget, this.run.snapshot.cluster));
  }

  private allows(budget: DisruptionBudget, pod: Pod): boolean {
    const needed = this.run.baseline.neededBy(budget);
    const spare = this.readyUnder(budget) - needed;
    return spare > 0 || (!pod.isReady && (budget.releasesUnready || (spare === 0 && needed > 0)));
  }

  private evict(pod: Pod): void {
    if (this.isThere(pod)) this.run.displace(pod);
  }

  /** It may have been preempted meanwhile. */
  private isThere(pod: Pod): boolean {
    const { state, pod: latest } = this.run.replicaOf(pod);
    return state === 'placed' && latest.nodeName === pod.nodeName;
  }
}
