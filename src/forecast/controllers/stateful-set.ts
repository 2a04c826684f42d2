import { keepIf } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { isLive, isPlaced, isReady, type Replica } from './controller.js';
import { ordinalOf, Slots } from './replacer.js';
import { Updater } from './updater.js';

/** A pod's slot is its ordinal less the first one. The partition counts slots too. */
export class StatefulSetUpdater extends Updater {
  private readonly slots: Slots;
  private readonly surplus: Replica[];
  private readonly firstOrdinal: number;
  /** Pods below it keep the old template. */
  private readonly partition: number;
  /** The slots whose pod has a node and is not to be replaced. */
  private readonly finished = new Set<number>();
  private readonly ready = new Set<number>();
  /** No pod above this slot is still to be told to stop, or holds up those below. */
  private highest: number;

  constructor(run: Run, update: Update) {
    super(run, update);
    const { isOrdered, rollingUpdate, firstOrdinal = 0 } = update.workload.rollout!;
    const lingering = update.onDownNodes
      .filter(({ deleting }) => deleting)
      .map((pod): Replica => ({ pod, state: 'leaving', isCurrent: false, becomesReady: false }));
    const replicas = [...this.live(), ...lingering];
    const bySlot = new Map(replicas.map((replica) => [ordinalOf(replica) - firstOrdinal, replica]));
    const inOrder = Array.from({ length: this.wanted }, (_none, slot) => bySlot.get(slot));
    this.slots = new Slots(inOrder, isOrdered);
    this.surplus = [...bySlot].flatMap(([slot, replica]) => (inOrder[slot] ? [] : replica));
    this.firstOrdinal = firstOrdinal;
    this.partition = Number(rollingUpdate?.['partition'] ?? 0);
    this.highest = this.wanted - 1;
    for (const replica of replicas) this.onMoved(replica);
  }

  override scheduled(): number {
    // A pod outside the ordinals stays for as long as those within them cannot be filled.
    const placed = [...this.slots.replicas, ...this.surplus].filter((one) => one?.isCurrent && isPlaced(one));
    return Math.min(this.wanted, placed.length);
  }

  override isDone(): boolean {
    return this.finished.size === this.wanted;
  }

  override onMoved(replica: Replica): void {
    super.onMoved(replica);
    const slot = this.slots.onMoved(replica);
    if (slot === undefined) return;
    keepIf(this.finished, slot, isPlaced(replica) && !this.isDue(slot));
    keepIf(this.ready, slot, isReady(replica));
    this.highest = Math.max(this.highest, slot);
  }

  protected override *act(): Work {
    const { rollingUpdate, isOrdered } = this.update.workload.rollout!;
    this.slots.growTo(this.wanted);
    if (!(yield* this.slots.fill((slot, earlier) => this.createAt(slot, earlier)))) return;
    if (isOrdered && this.surplus.some((replica) => this.isOnDownNode(replica))) return;
    yield* this.deleteAll(this.surplus.splice(0));
    // Without `maxUnavailable` it goes from the top, one at a time, each once the last is ready.
    const most = rollingUpdate?.['maxUnavailable'];
    const share = typeof most === 'string' ? Math.floor((Number.parseInt(most) * this.wanted) / 100) : most;
    let room = share === undefined ? 1 : Math.max(1, share) - (this.wanted - this.ready.size);
    for (; this.highest >= 0 && room > 0; this.highest--) {
      const replica = this.slots.replicas[this.highest]!;
      if (this.isDue(this.highest) && isLive(replica)) {
        room--;
        if (!this.isOnDownNode(replica)) yield this.run.delete(replica);
      }
      if (share === undefined && (room === 0 || !isReady(replica))) return;
    }
  }

  private isOnDownNode({ pod }: Replica): boolean {
    return this.update.onDownNodes.includes(pod);
  }

  private isDue(slot: number): boolean {
    const isManual = this.update.workload.rollout!.strategy === 'OnDelete';
    return !isManual && slot >= this.partition && this.slots.replicas[slot]?.isCurrent === false;
  }

  private createAt(slot: number, earlier: Replica | undefined): Replica | undefined {
    this.highest = Math.max(this.highest, slot);
    return earlier && slot < this.partition
      ? this.createLike(earlier)
      : this.createNew(`${this.subject.name}-${this.firstOrdinal + slot}`);
  }
}
