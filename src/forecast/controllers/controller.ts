import type { Pod } from '../../cluster/model/pod.js';
import type { Claim } from '../../cluster/model/storage.js';
import type { Subject } from '../../cluster/model/workload.js';
import { isOnePerNode } from '../../cluster/workload-traits.js';
import { keepIf } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import { claimsOf } from '../../scheduler/claims.js';
import type { AdmissionRefusal } from '../refusals.js';
import type { Run } from '../run.js';

/** A pod, as a run follows it. */
export interface Replica {
  pod: Pod;
  state: 'waiting' | 'placed' | 'leaving' | 'gone';
  /** It is of its workload's newest template. */
  isCurrent: boolean;
  /** Once it has a node. A forecast takes it that new pods start and pass their probes. */
  becomesReady: boolean;
  /** The only node that it may go to, as for a DaemonSet's. */
  node?: string;
  /** The scheduler refused its pod, which keeps that verdict but may now take room that was free from the start. */
  isRetried?: boolean;
  /** Who hears of what happens to it. */
  controller?: Controller;
}

export const isLive = ({ state }: Replica): boolean => state === 'waiting' || state === 'placed';
export const isPlaced = ({ state }: Replica): boolean => state === 'placed';
export const isReady = (replica: Replica | undefined): boolean => replica?.state === 'placed' && replica.becomesReady;

/** The pods of one template, by what has become of them. A step of a long rollout must not count them all again. */
export class Tally {
  readonly live = new Set<Replica>();
  readonly placed = new Set<Replica>();
  readonly ready = new Set<Replica>();
  readonly leaving = new Set<Replica>();

  update(replica: Replica): void {
    keepIf(this.live, replica, isLive(replica));
    keepIf(this.placed, replica, isPlaced(replica));
    keepIf(this.ready, replica, isReady(replica));
    keepIf(this.leaving, replica, replica.state === 'leaving');
  }
}

/** What stands in for one workload's controller. */
export abstract class Controller {
  protected readonly current = new Tally();
  protected readonly old = new Tally();
  /** A pod that could not be made at the last try, and why. */
  refused?: { model: Pod; refusal: AdmissionRefusal };
  abstract readonly wanted: number;

  constructor(
    protected readonly run: Run,
    readonly subject: Subject,
  ) {}

  *sync(): Work {
    this.refused = undefined;
    yield* this.act();
  }

  /** One of its pods has got a node, been told to stop, or gone. */
  onMoved(replica: Replica): void {
    this.tallyOf(replica).update(replica);
  }

  /** Its pods that wait or have a node, the old ones first. */
  live(): Replica[] {
    return [...this.old.live, ...this.current.live];
  }

  /** The pods of the newest template that have a node. */
  scheduled(): number {
    return this.current.placed.size;
  }

  isDone(): boolean {
    return this.scheduled() >= this.wanted;
  }

  /** Makes and deletes the pods that the real controller would now. */
  protected abstract act(): Work;

  protected adopt(replica: Replica): Replica {
    replica.controller = this;
    this.tallyOf(replica).update(replica);
    return replica;
  }

  protected *deleteAll(replicas: readonly Replica[]): Work {
    for (const replica of replicas) yield this.run.delete(replica);
  }

  protected create(wanted: Omit<Replica, 'state'>, claims?: readonly Claim[]): Replica | undefined {
    const made = this.run.create(wanted, claims);
    if ('cause' in made) return void (this.refused = { model: wanted.pod, refusal: made });
    // Making a pod may leave room for another step.
    this.run.wake(this);
    return this.adopt(made);
  }

  /** Makes another pod like one that there is or was. Its ephemeral volumes start afresh. */
  protected createLike({ pod, isCurrent, becomesReady }: Replica, changes: Partial<Pod> = {}): Replica | undefined {
    const fresh = { nodeName: undefined, phase: 'Pending', isReady: false, trouble: undefined, startedAt: undefined };
    const ephemeral = claimsOf(this.run.snapshot.cluster, pod)
      .filter(({ ownerUid }) => ownerUid === pod.uid)
      .map((claim) => ({ ...claim, bound: false, volumeName: undefined, selectedNode: undefined }));
    return this.create(
      {
        // Node 20 gives each object its own hidden class if a key is added after a leading spread, which slows every reader.
        pod: { isImagined: true, ...pod, ...fresh, ...changes },
        isCurrent,
        // A pod that was not ready may or may not be cured by a restart.
        becomesReady: becomesReady || this.run.order.chance(),
        node: isOnePerNode(pod.owner) ? pod.nodeName : undefined,
      },
      ephemeral,
    );
  }

  private tallyOf({ isCurrent }: Replica): Tally {
    return isCurrent ? this.current : this.old;
  }
}
