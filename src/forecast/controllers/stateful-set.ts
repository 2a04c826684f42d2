import { keepIf } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { isPlaced, isReady, type Replica } from './controller.js';
import { ordinalOf, Slots } from './replacer.js';
import { Updater } from './updater.js';

export class StatefulSetUpdater extends Updater {
  private readonly slots: Slots;
  private readonly surplus: Replica[];
  /** Pods below it keep the old template. */
  private readonly partition: number;
  /** The ordinals whose pod has a node and is not to be replaced. */
  private readonly finished = new Set<number>();
  /** Every pod above this ordinal is ready and is not to be replaced. */
  private highest: number;

  constructor(run: Run, update: Update) {
    super(run, update);
    const { isOrdered, rollingUpdate } = update.workload.rollout!;
    const replicas = this.live();
    const byOrdinal = new Map(replicas.map((replica) => [ordinalOf(replica), replica]));
    const inOrder = Array.from({ length: this.wanted }, (_none, ordinal) => byOrdinal.get(ordinal));
    this.slots = new Slots(inOrder, isOrdered);
    this.surplus = replicas.filter((replica) => ordinalOf(replica) >= this.wanted);
    this.partition = Number(rollingUpdate?.['partition'] ?? 0);
    this.highest = this.wanted - 1;
    for (const replica of replicas) this.onMoved(replica);
  }

  override scheduled(): number {
    return this.slots.replicas.filter((replica) => replica?.isCurrent && isPlaced(replica)).length;
  }

  override isDone(): boolean {
    return this.finished.size === this.wanted;
  }

  override onMoved(replica: Replica): void {
    super.onMoved(replica);
    const ordinal = this.slots.onMoved(replica);
    if (ordinal === undefined) return;
    keepIf(this.finished, ordinal, isPlaced(replica) && !this.isDue(ordinal));
    this.highest = Math.max(this.highest, ordinal);
  }

  protected override *act(): Work {
    this.slots.growTo(this.wanted);
    if (!(yield* this.slots.fill((ordinal, earlier) => this.createAt(ordinal, earlier)))) return;
    yield* this.deleteAll(this.surplus.splice(0));
    // One at a time, from the top, each once the last is ready.
    const { replicas } = this.slots;
    while (this.highest >= 0 && !this.isDue(this.highest) && isReady(replicas[this.highest])) this.highest--;
    if (this.isDue(this.highest)) this.run.delete(replicas[this.highest]!);
  }

  private isDue(ordinal: number): boolean {
    const isManual = this.update.workload.rollout!.strategy === 'OnDelete';
    return !isManual && ordinal >= this.partition && this.slots.replicas[ordinal]?.isCurrent === false;
  }

  private createAt(ordinal: number, earlier: Replica | undefined): Replica | undefined {
    this.highest = Math.max(this.highest, ordinal);
    return earlier && ordinal < this.partition
      ? this.createLike(earlier)
      : this.createNew(`${this.subject.name}-${ordinal}`);
  }
}
