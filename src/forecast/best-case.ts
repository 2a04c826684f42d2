import { HOSTNAME, type Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { pruneNode } from '../cluster/prune/node.js';
import { zoneOf } from '../cluster/pools.js';
import { unique } from '../common/collections.js';
import type { Work } from '../common/work.js';
import { FILTERS } from '../scheduler/blocker.js';
import { Fit } from '../simulation/fit.js';
import { addNodeFrom, type NodeTemplate } from '../simulation/node-groups.js';
import type { Addition } from '../simulation/node-plan.js';
import { listedIn, onKey, ZONE } from '../simulation/pools/labels.js';
import type { PoolVerdict, Pool } from '../simulation/pools/pool.js';
import { unplacedIn, type ScaleUpForecast, type WorkloadForecast } from './forecast.js';
import { isCopied, isWithinLimits, leastShareOf, looksAtZones, SAFE_SHARE, templatesOf } from './pool-limits.js';
import type { RunningChange } from './simulate.js';

/** The pools that would add a node for a pod, or may. */
export type OpenPools = (pod: Pod) => PoolVerdict[];

/** Grows the pools of one run as well as they possibly could, so that what is stuck even then is stuck for certain. */
export class BestCase {
  /** The answer of each pool that has added a node. */
  readonly used = new Map<Pool, PoolVerdict>();
  /** The pools whose limit has left a pod without a node. */
  readonly exhausted = new Map<Pod, Pool[]>();
  why: ScaleUpForecast['why'];
  private readonly added: Addition[] = [];
  private readonly spent = new Map<string, bigint>();

  constructor(
    private readonly change: RunningChange,
    private readonly open: OpenPools,
    private readonly templates: readonly NodeTemplate[],
    private readonly mayAdd: (place: { zone?: string }) => boolean,
  ) {}

  *play(): Work<WorkloadForecast[]> {
    const { change } = this;
    for (let hasGrown = true; hasGrown;) {
      yield* change.advance();
      hasGrown = false;
      for (const workload of change.workloads())
        for (const pod of unplacedIn([workload])) {
          yield;
          if (change.run.replicaOf(pod).state !== 'waiting') continue;
          const isCopy = this.addCopyFor(pod);
          if (!isCopy && !this.addMadeToFit(pod)) break;
          hasGrown = true;
          if (isCopy) yield* change.advance();
        }
    }
    return change.workloads();
  }

  private addCopyFor(pod: Pod): boolean {
    const { run } = this.change;
    for (const answer of this.open(pod)) {
      const own = templatesOf(answer.pool, this.templates);
      for (const template of isCopied(answer, pod, own) ? own.filter(this.mayAdd) : []) {
        const probe = run.snapshot.fork();
        if (!probe.fits(pod, addNodeFrom(template, probe))) continue;
        if (!isWithinLimits([...this.added, { template, count: 1 }])) {
          this.exhausted.set(pod, [answer.pool]);
          continue;
        }
        this.added.push({ template, count: 1 });
        this.used.set(answer.pool, answer);
        run.putNodes([addNodeFrom(template, run.snapshot)]);
        return true;
      }
    }
    return false;
  }

  /** Such a node has no room of its own, and counts against the limits with just what its pods request. */
  private addMadeToFit(pod: Pod): boolean {
    const { run } = this.change;
    const { cluster } = run.snapshot;
    const answers = this.open(pod).filter((one) => !isCopied(one, pod, templatesOf(one.pool, this.templates)));
    if (answers.length === 0) return false;
    const pools = answers.map(({ pool }) => pool);
    const keyOf = (resource: string): string => [resource, ...pools.map(({ name }) => name)].join();
    const spentWith = (resource: string): bigint =>
      (this.spent.get(keyOf(resource)) ?? 0n) + (pod.spec.requests.get(resource) ?? 0n);
    const share = leastShareOf(pools, spentWith);
    const node = this.placeFor(pod, pools);
    if (node && share > 1) this.exhausted.set(pod, pools);
    if (!node || share > 1) return false;
    for (const resource of pod.spec.requests.keys()) this.spent.set(keyOf(resource), spentWith(resource));
    if (share > SAFE_SHARE || pools[0]!.limits.some(({ resource }) => resource === 'nodes')) this.why = 'near-limit';
    else if (looksAtZones(pod) || !this.mayAdd({ zone: zoneOf(node) })) this.why ??= 'placement';
    if (this.used.get(pools[0]!)?.verdict !== 'unknown') this.used.set(pools[0]!, answers[0]!);
    if (!cluster.nodes.has(node.name)) run.putNodes([node]);
    run.bind(run.replicaOf(pod), node);
    return true;
  }

  /** A node, made already or new, that the pod's rules about other pods and its claims do not rule out. */
  private placeFor(pod: Pod, pools: readonly Pool[]): Node | undefined {
    const { cluster } = this.change.run.snapshot;
    const nodes = [...cluster.nodes.values()];
    const anyZone = [...unique(nodes.flatMap((node) => zoneOf(node) ?? [])), `zone ${nodes.length}`];
    const zones = pools.flatMap(({ nodePool }) => listedIn(onKey(ZONE, nodePool?.requirements ?? [])) ?? anyZone);
    const name = `made to fit ${nodes.length}`;
    const made = unique(zones).map((zone) =>
      pruneNode({ metadata: { name, labels: { [HOSTNAME]: name, [ZONE]: zone } } }),
    );
    const earlier = nodes.filter((node) => node.name.startsWith('made to fit ') && zones.includes(zoneOf(node)!));
    const terms = [...pod.spec.podAffinity, ...pod.spec.podAntiAffinity];
    const isKnown = terms.every(({ topologyKey }) => topologyKey === HOSTNAME || topologyKey === ZONE);
    const rules = new Fit(pod, cluster, [FILTERS.VolumeRestrictions, ...(isKnown ? [FILTERS.InterPodAffinity] : [])]);
    // The pools have answered for where a volume is, so only a fault that no place mends counts here.
    const claim = new Fit(pod, cluster, [FILTERS.VolumeBinding]).firstBlocker(made[0] ?? nodes[0]!);
    if (claim && 'why' in claim && !/topology|capacity|other-node/.test(claim.why)) return undefined;
    return [...earlier, ...made].find((node) => !rules.firstBlocker(node));
  }
}
