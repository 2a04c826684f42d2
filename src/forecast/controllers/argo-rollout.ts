import { subjectKey, type Canary } from '../../cluster/model/workload.js';
import { mostUnavailable, podCountOf } from '../../cluster/rollouts.js';
import { workloadTraits } from '../../cluster/workload-traits.js';
import { sortBy } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { basicSizes, routedSizes, type Sizes } from './canary-sizes.js';
import { isLive, isReady, type Replica } from './controller.js';
import { DeploymentUpdater } from './deployment.js';
import { Updater } from './updater.js';

/** Follows an Argo Rollout to its end. Every pause is taken to be promoted, and every analysis to pass. */
export class ArgoRolloutUpdater extends DeploymentUpdater {
  private readonly canary: Canary;
  private readonly sizes: Sizes;
  private step: number;
  /** A pod of the stable ReplicaSet. There is none if the new one is stable itself, and then no step applies. */
  private stableModel?: Replica;
  /** The pods of ReplicaSets that are neither new nor stable, such as a canary that was given up. */
  private others: Replica[];

  constructor(run: Run, update: Update) {
    super(run, update);
    const { rollout, progress } = update.workload;
    const { hashLabel = '' } = workloadTraits(update.workload);
    const hasStableHash = ({ pod }: Replica): boolean => pod.labels.get(hashLabel) === progress?.stableHash;
    const old = [...this.old.live];
    const stable = new Set(this.live().some(hasStableHash) ? old.filter(hasStableHash) : old);
    [this.stableModel] = stable;
    this.others = old.filter((replica) => !stable.has(replica));
    this.canary = rollout!.canary!;
    this.sizes = { canary: this.current.live.size, stable: stable.size };
    this.step = this.sizes.canary > 0 ? Math.min(progress?.step ?? 0, this.canary.steps.length) : 0;
  }

  /** A step may ask for more pods than the Rollout keeps. */
  override isDone(): boolean {
    return super.isDone() && this.current.placed.size === this.current.live.size && !this.refused;
  }

  protected override *act(): Work {
    const state = (): string => [this.step, this.sizes.canary, this.sizes.stable, this.others.length].join();
    for (let before = ''; before !== state();) {
      before = state();
      this.refused = undefined;
      yield* this.stopOthers();
      const goal = this.goal();
      if (this.canary.isRouted) Object.assign(this.sizes, goal);
      else this.approach(goal);
      const oldSize = this.sizes.stable + this.others.length;
      yield* this.scale(
        this.old,
        oldSize,
        () => this.stableModel && this.createLike(this.stableModel, { name: this.nextName() }),
      );
      yield* this.scale(this.current, this.sizes.canary, () => this.createNew());
      if (this.stableModel) this.advance(goal);
    }
    yield* this.scaleDownSource();
  }

  private surge(): number {
    return podCountOf(this.update.workload.rollout!.rollingUpdate?.['maxSurge'] ?? '25%', this.wanted);
  }

  private leastAvailable(): number {
    return this.wanted - mostUnavailable({ ...this.update.workload, desired: this.wanted });
  }

  private goal(): Sizes {
    const { steps, maxWeight, isRouted } = this.canary;
    if (!this.stableModel) return { canary: this.wanted, stable: 0 };
    if (isRouted) return routedSizes(this.wanted, this.canary, this.step);
    return basicSizes(this.wanted, steps[this.step]?.weight ?? maxWeight, maxWeight, this.surge() > 0);
  }

  /** Grows within `maxSurge`, the stable side first, and shrinks within `maxUnavailable`. */
  private approach(goal: Sizes): void {
    const { sizes } = this;
    for (const side of ['stable', 'canary'] as const) {
      const room = this.wanted + this.surge() - sizes.canary - sizes.stable - this.others.length;
      sizes[side] += Math.max(0, Math.min(room, goal[side] - sizes[side]));
    }
    if (this.others.length > 0) return;
    // Argo counts every pod of the side that shrinks as available, ready or not.
    const [side, staying] =
      goal.canary < sizes.canary ? (['canary', this.old] as const) : (['stable', this.current] as const);
    const spare = sizes[side] + staying.ready.size - this.leastAvailable();
    sizes[side] -= Math.max(0, Math.min(spare, sizes[side] - goal[side]));
  }

  /** Those that are not ready go at once, and the rest as far as enough pods stay available. */
  private *stopOthers(): Work {
    const others = sortBy(this.others.filter(isLive), (replica) => [isReady(replica)]);
    const spare = this.current.ready.size + this.old.ready.size - this.leastAvailable();
    const count = others.filter((replica) => !isReady(replica)).length + Math.max(0, spare);
    this.others = others.slice(count);
    yield* this.deleteAll(others.slice(0, count));
  }

  /** Ends a step whose pods are ready. After the last, the new ReplicaSet becomes the stable one, and the old may go. */
  private advance(goal: Sizes): void {
    const { steps, isRouted, isDynamic } = this.canary;
    const isWaiting =
      this.current.ready.size !== goal.canary || (this.step < steps.length && this.old.live.size < goal.stable);
    if (isWaiting || this.step > steps.length || ++this.step <= steps.length) return;
    const release = (): void => {
      this.stableModel = undefined;
      this.run.wake(this);
    };
    if (isRouted && !isDynamic) this.run.afterDelay(release);
    else release();
  }

  /** A Rollout that takes over from a Deployment may scale that down, as its own pods get ready or once all are. */
  private *scaleDownSource(): Work {
    const { templateFrom } = this.update.workload;
    const source = templateFrom && this.run.controllers.get(subjectKey(templateFrom));
    const lacking = Math.max(0, this.wanted - this.current.ready.size);
    const isDue = { progressively: lacking < this.wanted, onsuccess: lacking === 0 }[templateFrom?.scaleDown ?? ''];
    if (!(source instanceof Updater) || !isDue || source.wanted <= lacking) return;
    source.resize(lacking);
    yield* source.sync();
  }
}
