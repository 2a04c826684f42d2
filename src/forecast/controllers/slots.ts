import type { Work } from '../../common/work.js';
import { isReady, type Replica } from './controller.js';

const isVacant = (replica: Replica | undefined): boolean => !replica || replica.state === 'gone';

/** A fixed row of pods, such as a StatefulSet's ordinals. It knows which need seeing to, without going over them all. */
export class Slots {
  private readonly slotOf = new Map<Replica, number>();
  /** Those that lack a pod or, if the row is ordered, whose pod is not ready. */
  private readonly unsettled = new Set<number>();
  /** No unsettled slot is below this one. */
  private lowest = 0;

  /** `replicas` has the latest pod of each slot. In an ordered row, none is made until all before it are ready. */
  constructor(
    readonly replicas: (Replica | undefined)[],
    private readonly isOrdered: boolean,
  ) {
    for (const [slot, replica] of replicas.entries()) this.put(slot, replica);
  }

  /** Returns the pod's slot, if it has one. */
  onMoved(replica: Replica): number | undefined {
    const slot = this.slotOf.get(replica);
    if (slot !== undefined) this.put(slot, replica);
    return slot;
  }

  growTo(count: number): void {
    while (this.replicas.length < count) this.put(this.replicas.length, undefined);
  }

  /** Fills the vacant slots from the bottom. Returns false if it has to wait, or if a pod cannot be made. */
  *fill(make: (slot: number, earlier: Replica | undefined) => Replica | undefined): Work<boolean> {
    while (this.unsettled.size > 0) {
      while (!this.unsettled.has(this.lowest)) this.lowest++;
      const earlier = this.replicas[this.lowest];
      const made = isVacant(earlier) && make(this.lowest, earlier);
      if (!made) return false;
      this.put(this.lowest, made);
      yield;
    }
    this.lowest = Infinity;
    return true;
  }

  private put(slot: number, replica: Replica | undefined): void {
    this.replicas[slot] = replica;
    if (replica) this.slotOf.set(replica, slot);
    if (this.isOrdered ? isReady(replica) : !isVacant(replica)) return void this.unsettled.delete(slot);
    this.unsettled.add(slot);
    this.lowest = Math.min(this.lowest, slot);
  }
}
