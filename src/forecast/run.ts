import type { Node } from '../cluster/model/node.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import type { Claim } from '../cluster/model/storage.js';
import { subjectKey } from '../cluster/model/workload.js';
import { subjectOf } from '../cluster/subjects.js';
import { getOrCreate, isNonEmpty, sortBy } from '../common/collections.js';
import { QuotaLedger } from '../simulation/quota.js';
import { Snapshot } from '../simulation/snapshot.js';
import type { Controller, Replica } from './controllers/controller.js';
import { Replacer } from './controllers/replacer.js';
import type { Order } from './order.js';
import { Placer } from './placer.js';
import type { Refusal } from './refusals.js';
import type { Scene } from './scene.js';

/** With more controllers than this, the scheduler is not given a turn after each. */
const MOST_TAKING_TURNS = 30;

/** A change played through once, in one order: controllers make and delete pods, and the filters place them. */
export class Run {
  readonly snapshot: Snapshot;
  readonly quota: QuotaLedger;
  private readonly placer: Placer;
  /** By `subjectKey`. */
  readonly controllers = new Map<string, Controller>();
  readonly preempted: Pod[] = [];
  private readonly replicas = new Map<string, Replica>();
  private readonly waiting = new Set<Replica>();
  private leaving: Replica[] = [];
  private changes = 0;
  private hasSeenTerminating = false;

  constructor(
    readonly scene: Scene,
    readonly order: Order,
  ) {
    this.snapshot = new Snapshot(scene.cluster);
    this.quota = new QuotaLedger(scene.cluster, scene.quota);
    this.placer = new Placer(this.snapshot, scene, order);
    for (const pod of scene.rivals) this.waiting.add(this.replicaOf(pod));
  }

  /** For a pod of the cluster as it was, or one that this run made. */
  replicaOf(pod: Pod): Replica {
    return getOrCreate(this.replicas, keyOf(pod), () => ({
      pod,
      state: pod.nodeName ? 'placed' : 'waiting',
      isCurrent: true,
      // One that has only just been given a node is on its way.
      becomesReady: pod.isReady === true || (pod.phase === 'Pending' && this.order.chance()) || !pod.nodeName,
    }));
  }

  add(controller: Controller): void {
    this.controllers.set(subjectKey(controller.subject), controller);
  }

  /** Makes a pod and the claims that it lacks, unless a quota forbids it. */
  create(wanted: Omit<Replica, 'state'>, claims: readonly Claim[] = []): Replica | Refusal {
    const { pod } = wanted;
    for (const object of [...claims, pod]) {
      const isReplaced = !('spec' in object) && this.snapshot.cluster.claims.has(keyOf(object));
      const excesses = isReplaced ? [] : this.quota.excessesOf(object);
      if (isNonEmpty(excesses)) {
        this.letTerminatingGo();
        return { cause: 'quota', why: 'exceeded', excesses };
      }
      if (!isReplaced) this.quota.charge(object, 1n);
      if (!('spec' in object)) this.snapshot.putClaim(object);
    }
    const replica: Replica = { ...wanted, state: 'waiting' };
    this.replicas.set(keyOf(pod), replica);
    this.waiting.add(replica);
    this.snapshot.putPod(pod);
    this.changes++;
    return replica;
  }

  /** The pod holds its place for a moment yet, as it shuts down. */
  delete(replica: Replica): void {
    if (replica.state === 'leaving' || replica.state === 'gone') return;
    this.waiting.delete(replica);
    this.snapshot.putPod({ ...replica.pod, deleting: true });
    replica.state = 'leaving';
    this.leaving.push(replica);
    this.changes++;
  }

  /** The controller that will answer for a pod that is evicted or preempted. */
  controllerOf(pod: Pod): Controller {
    const subject = subjectOf(this.scene.cluster, pod);
    return getOrCreate(this.controllers, subjectKey(subject), () => new Replacer(this, subject));
  }

  displace(pod: Pod): void {
    if (!pod.deleting) this.controllerOf(pod);
    this.delete(this.replicaOf(pod));
  }

  /** Goes on until nothing more happens. `also` is anyone else who acts, such as a drain. */
  settle(also?: () => void): void {
    for (let before = -1; before !== this.changes;) {
      before = this.changes;
      also?.();
      for (const controller of this.order.shuffled(this.controllers.values())) {
        controller.sync();
        if (this.controllers.size <= MOST_TAKING_TURNS && this.order.chance()) this.schedule();
      }
      if (this.order.chance()) this.schedule();
      this.finishLeaving();
      this.schedule();
    }
  }

  putNodes(nodes: readonly Node[]): void {
    for (const node of nodes) this.snapshot.addNode(node);
    this.placer.onNodesChanged(nodes);
  }

  private finishLeaving(): void {
    for (const replica of this.leaving.splice(0)) {
      this.snapshot.evict(replica.pod);
      this.quota.charge(replica.pod, -1n);
      this.placer.onLeft(replica.pod);
      replica.state = 'gone';
      this.changes++;
    }
  }

  private schedule(): void {
    const queue = this.order.chance() ? this.order.shuffled(this.waiting) : this.waiting;
    for (const replica of sortBy(queue, ({ pod }) => [-pod.spec.priority])) {
      const node = this.placer.nodeFor(replica) ?? this.nodeOnceOthersLeave(replica);
      if (!node) continue;
      replica.pod = this.snapshot.bind({ ...replica.pod, isReady: replica.becomesReady }, node);
      replica.state = 'placed';
      this.waiting.delete(replica);
      this.placer.onPlaced(replica.pod);
      this.changes++;
    }
  }

  private nodeOnceOthersLeave(replica: Replica): Node | undefined {
    // The scheduler has found nothing for it, by preemption either.
    if (replica.pod.trouble?.scheduled && !replica.pod.trouble.nominatedNode) return undefined;
    if (this.letTerminatingGo()) return undefined;
    const preemption = this.placer.preemptionFor(replica);
    if (!preemption) return undefined;
    this.preempted.push(...preemption.victims.filter(({ deleting }) => !deleting));
    for (const victim of preemption.victims) this.displace(victim);
    this.finishLeaving();
    return preemption.node;
  }

  /** The pods that were shutting down already. They are looked for only once their room is missed. */
  private letTerminatingGo(): boolean {
    if (this.hasSeenTerminating) return false;
    this.hasSeenTerminating = true;
    const { terminating } = this.scene.survey();
    for (const pod of terminating) this.delete(this.replicaOf(pod));
    return terminating.length > 0;
  }
}
