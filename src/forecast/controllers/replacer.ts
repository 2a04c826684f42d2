import type { Subject } from '../../cluster/model/workload.js';
import { isSuperseded } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { sortBy } from '../../common/collections.js';
import { successorSpec } from '../../simulation/successor.js';
import type { Run } from '../run.js';
import { Controller, isPlaced, isReady, type Replica } from './controller.js';

export const ordinalOf = ({ pod }: Replica): number => Number(pod.name.split('-').at(-1));

/** For a workload that is not being changed, and only makes again the pods that it loses. */
export class Replacer extends Controller {
  readonly wanted: number;
  private readonly placedBefore: number;
  private readonly isOrdered: boolean;
  /** The latest pod in each place. */
  private readonly places: Replica[];

  constructor(run: Run, subject: Subject) {
    super(run, subject);
    const workload = workloadOf(run.scene.cluster, subject);
    const pods = run.scene.podsOf(subject);
    this.replicas = pods.map((pod) => run.replicaOf(pod));
    this.isOrdered = workload?.rollout?.isOrdered ?? false;
    this.places = this.isOrdered ? sortBy(this.replicas, (replica) => [ordinalOf(replica)]) : [...this.replicas];
    this.placedBefore = pods.filter(({ nodeName }) => nodeName).length;
    this.wanted = workload?.desired || pods.length;
  }

  override scheduled(): number {
    return Math.min(this.wanted, super.scheduled());
  }

  /** Pods that waited before are not this change's doing, and a pod with no controller is lost but never waits. */
  override isDone(): boolean {
    return !this.places[0]?.pod.owner || this.places.filter(isPlaced).length >= this.placedBefore;
  }

  protected act(): void {
    const { cluster } = this.run.scene;
    for (const [at, replica] of this.places.entries()) {
      const { pod, state } = replica;
      if (state === 'gone' && pod.owner) {
        // A ReplicaSet keeps its own template, however the Deployment has moved on.
        const isRenewed = pod.owner.kind !== 'ReplicaSet' && isSuperseded(cluster, pod);
        this.places[at] = this.createLike(replica, isRenewed ? { spec: successorSpec(cluster, pod) } : {}) ?? replica;
      }
      if (this.isOrdered && !isReady(this.places[at])) return;
    }
  }
}
