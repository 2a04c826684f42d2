import type { Subject } from '../../cluster/model/workload.js';
import { isSuperseded } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { workloadTraits } from '../../cluster/workload-traits.js';
import { sortBy } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import { successorSpec } from '../../simulation/successor.js';
import type { Run } from '../run.js';
import { Controller, type Replica } from './controller.js';
import { Slots } from './slots.js';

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
