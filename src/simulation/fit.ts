import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { spend } from '../common/work.js';
import type { Blocker } from '../scheduler/blocker.js';
import type { Check, Filter, PlacedPod } from '../scheduler/filter.js';
import { blockersOf } from '../scheduler/verdicts.js';
import { weightOf } from '../scheduler/weight.js';

/** Some filters, made ready for one kind of pod. Each is prepared only once a node gets that far, and then kept current. */
export class Fit {
  private readonly checks: (Check | undefined)[] = [];
  private readonly weight: number;

  constructor(
    private readonly pod: Pod,
    private readonly cluster: Cluster,
    private readonly filters: readonly Filter[],
  ) {
    this.weight = weightOf(pod);
  }

  firstBlocker(node: Node): Blocker | undefined {
    const { pod, cluster, filters, checks } = this;
    spend(this.weight);
    for (let at = 0; at < filters.length; at++) {
      if (at === checks.length) checks.push(filters[at]!(pod, cluster));
      const check = checks[at];
      const blocker = check && blockersOf(check, pod, node, cluster)[0];
      if (blocker) return blocker;
    }
    return undefined;
  }

  onMove(moved: PlacedPod, step: 1 | -1): void {
    spend(this.weight / 2);
    for (const check of this.checks) check?.onMove?.(moved, step);
  }
}
