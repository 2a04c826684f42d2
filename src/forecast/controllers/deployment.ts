import { mostUnavailable } from '../../cluster/rollouts.js';
import { groupBy, sortBy, unique } from '../../common/collections.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { countOf, isLive, isPlaced, isReady, type Replica } from './controller.js';
import { Updater } from './updater.js';

/** Follows the sizes that a Deployment gives its new and its old ReplicaSets. */
export class DeploymentUpdater extends Updater {
  private newSize: number;
  private oldSize: number;
  private readonly oldModel?: Replica;
  private isScalingFirst: boolean;

  constructor(run: Run, update: Update) {
    super(run, update);
    const old = this.live(false);
    this.oldModel = old[0];
    this.newSize = this.live(true).length;
    // A change of size is made to the one ReplicaSet that there is, before any rollout begins.
    this.isScalingFirst = this.newSize === 0 && unique(old.map(({ pod }) => pod.owner?.name)).length === 1;
    this.oldSize = this.isScalingFirst ? this.wanted : old.length;
  }

  protected override act(): void {
    this.replicas = this.replicas.filter(({ state }) => state !== 'gone');
    const sizeBefore = this.live(false).length;
    if (this.isScalingFirst) this.scaleOld();
    const hasScaled = this.isScalingFirst && this.live(false).length !== sizeBefore;
    this.isScalingFirst = false;
    if (hasScaled && this.run.order.chance()) return;
    // A size can change without a pod changing, as when a quota refuses them, and the controller then goes on at once.
    for (let sizes = ''; sizes !== `${this.newSize} ${this.oldSize}`;) {
      sizes = `${this.newSize} ${this.oldSize}`;
      if (this.update.workload.rollout?.strategy === 'Recreate') this.recreate();
      else this.roll();
      this.scaleOld();
      this.refused = undefined;
      this.scale(true, this.newSize, () => this.createNew());
    }
  }

  private scaleOld(): void {
    this.scale(false, this.oldSize, () => this.createLike(this.oldModel!, { name: this.nextName() }));
  }

  private recreate(): void {
    this.oldSize = 0;
    if (this.replicas.every(({ isCurrent }) => isCurrent)) this.newSize = this.wanted;
  }

  private roll(): void {
    const { workload } = this.update;
    const surge = countOf(workload.rollout?.rollingUpdate?.['maxSurge'] ?? '25%', this.wanted);
    const grown = Math.min(this.wanted, Math.max(this.newSize, this.wanted + surge - this.oldSize));
    if (grown !== this.newSize) return void (this.newSize = grown);
    const [newReady, oldReady] = [true, false].map((isCurrent) => this.live(isCurrent).filter(isReady).length);
    const leastAvailable =
      this.wanted - Math.max(mostUnavailable({ ...workload, desired: this.wanted }), surge === 0 ? 1 : 0);
    const spare = this.oldSize + newReady! - leastAvailable;
    if (spare <= 0) return;
    const unready = Math.min(spare, this.oldSize - oldReady!);
    this.oldSize = Math.max(0, this.oldSize - unready - Math.max(0, newReady! + oldReady! - leastAvailable));
  }

  /** Those without a node, then those not ready, then those that share a node with the most siblings. */
  protected override firstToGo(replicas: Replica[]): Replica[] {
    const byNode = groupBy(this.replicas.filter(isLive), ({ pod }) => pod.nodeName);
    return sortBy(this.run.order.shuffled(replicas), (replica) => [
      isPlaced(replica),
      isReady(replica),
      -byNode.get(replica.pod.nodeName)!.length,
    ]);
  }
}
