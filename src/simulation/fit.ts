import type { Cluster } from '../cluster/cluster.js';
import { HOSTNAME, type Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { matches } from '../cluster/model/selectors.js';
import { spend } from '../common/work.js';
import type { Blocker } from '../scheduler/blocker.js';
import type { NodeCheck, Filter, PlacedPod } from '../scheduler/filter.js';
import { blockersOf } from '../scheduler/verdicts.js';
import { weightOf } from '../scheduler/weight.js';

const wantsNodeToItself = ({ spec, labels }: Pod): boolean =>
  spec.hostPorts.length > 0 ||
  spec.podAntiAffinity.some(({ topologyKey, selector }) => topologyKey === HOSTNAME && matches(selector, labels));

/** The most pods like this one that a node has room for. `freeOf` is also asked about `pods`. */
export function copiesThatFit(pod: Pod, freeOf: (resource: string) => bigint): number {
  let copies = Math.min(wantsNodeToItself(pod) ? 1 : Infinity, Number(freeOf('pods')));
  for (const [resource, amount] of pod.spec.requests)
    if (amount > 0n) copies = Math.min(copies, Number(freeOf(resource) / amount));
  return copies;
}

/** Some filters, made ready for one kind of pod. Each is prepared only once a node gets that far, and then kept current. */
export class Fit {
  private readonly checks: (NodeCheck | undefined)[] = [];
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
