import type { Subject } from '../../cluster/model/workload.js';
import { isSuperseded } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { workloadTraits } from '../../cluster/workload-traits.js';
import { sortBy } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import { successorSpec } from '../../simulation/successor.js';
import type { Run } from '../run.js';
import { Controller, isReady, type Replica } from './controller.js';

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

export const ordinalOf = ({ pod }: Replica): number => Number(pod.name.split('-').at(-1));

/** For a workload that is not being changed, and only makes again the pods that it loses. */
export class Replacer extends Controller {
  readonly wanted: number;
  private readonly placedBefore: number;
  private readonly isOwned: boolean;
  private readonly slots: Slots;

  constructor(run: Run, subject: Subject) {
    super(run, subject);
    const workload = workloadOf(run.baseline.cluster, subject);
    const pods = run.baseline.podsOf(subject);
    const replicas = pods.map((pod) => this.adopt(run.replicaOf(pod)));
    const isOrdered = workload?.rollout?.isOrdered ?? false;
    this.slots = new Slots(isOrdered ? sortBy(replicas, (replica) => [ordinalOf(replica)]) : replicas, isOrdered);
    this.isOwned = pods[0]?.owner !== undefined;
    this.placedBefore = pods.filter(({ nodeName }) => nodeName).length;
    this.wanted = workload?.desired || pods.length;
  }

  override scheduled(): number {
    return Math.min(this.wanted, super.scheduled());
  }

  /** Pods that waited before are not this change's doing, and a pod with no controller is lost but never waits. */
  override isDone(): boolean {
    return !this.isOwned || super.scheduled() >= this.placedBefore;
  }

  override onMoved(replica: Replica): void {
    super.onMoved(replica);
    this.slots.onMoved(replica);
  }

  protected *act(): Work {
    if (this.isOwned) yield* this.slots.fill((_slot, earlier) => this.replace(earlier!));
  }

  private replace(replica: Replica): Replica | undefined {
    const { cluster } = this.run.baseline;
    const { pod } = replica;
    // A ReplicaSet keeps its own template, however the Deployment has moved on.
    const isRenewed = !workloadTraits(pod.owner).isRevision && isSuperseded(cluster, pod);
    return this.createLike(replica, isRenewed ? { spec: successorSpec(cluster, pod) } : {});
  }
}
