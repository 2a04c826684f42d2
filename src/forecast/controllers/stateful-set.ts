import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { isLive, isPlaced, isReady, type Replica } from './controller.js';
import { ordinalOf } from './replacer.js';
import { Updater } from './updater.js';

export class StatefulSetUpdater extends Updater {
  /** By ordinal. */
  private readonly places: (Replica | undefined)[];
  private readonly surplus: Replica[];
  /** Pods below it keep the old template. */
  private readonly partition: number;

  constructor(run: Run, update: Update) {
    super(run, update);
    const byOrdinal = new Map(this.replicas.map((replica) => [ordinalOf(replica), replica]));
    this.places = Array.from({ length: this.wanted }, (_none, ordinal) => byOrdinal.get(ordinal));
    this.surplus = this.replicas.filter((replica) => ordinalOf(replica) >= this.wanted);
    this.partition = Number(update.workload.rollout?.rollingUpdate?.['partition'] ?? 0);
  }

  override scheduled(): number {
    return this.places.filter((replica) => replica?.isCurrent && isPlaced(replica)).length;
  }

  override isDone(): boolean {
    const done = this.places.filter((replica, ordinal) => replica && isPlaced(replica) && !this.isDue(ordinal));
    return done.length === this.wanted;
  }

  protected override act(): void {
    const { isOrdered } = this.update.workload.rollout!;
    for (let ordinal = 0; ordinal < this.wanted; ordinal++) {
      const replica = this.places[ordinal];
      if (!replica || replica.state === 'gone') this.places[ordinal] = this.createAt(ordinal) ?? replica;
      if (this.refused || (isOrdered && !isReady(this.places[ordinal]))) return;
    }
    for (const replica of this.surplus.filter(isLive)) this.run.delete(replica);
    // One at a time, from the top, each once the last is ready.
    const next = this.places.findLastIndex((replica, ordinal) => this.isDue(ordinal) || !isReady(replica));
    if (next >= 0 && this.isDue(next)) this.run.delete(this.places[next]!);
  }

  private isDue(ordinal: number): boolean {
    const isManual = this.update.workload.rollout!.strategy === 'OnDelete';
    return !isManual && ordinal >= this.partition && this.places[ordinal]?.isCurrent === false;
  }

  private createAt(ordinal: number): Replica | undefined {
    const earlier = this.places[ordinal];
    return earlier && ordinal < this.partition
      ? this.createLike(earlier)
      : this.createNew(`${this.subject.name}-${ordinal}`);
  }
}
