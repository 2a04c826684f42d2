import type { Node } from '../cluster/model/node.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import type { Claim } from '../cluster/model/storage.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { subjectOf } from '../cluster/subjects.js';
import { getOrCreate, keepIf } from '../common/collections.js';
import { spend, type Work } from '../common/work.js';
import { QuotaLedger } from '../simulation/quota.js';
import { Snapshot } from '../simulation/snapshot.js';
import type { Baseline } from './baseline.js';
import type { Controller, Replica } from './controllers/controller.js';
import { Replacer } from './controllers/replacer.js';
import type { Order } from './order.js';
import { Placer } from './placer.js';
import { isRejected, PodQueue, type Batch } from './pod-queue.js';
import { quotaRefusal, type AdmissionRefusal } from './refusals.js';

/** With more controllers than this, the scheduler is not given a turn after each. */
const MOST_TAKING_TURNS = 30;

/** What the run and a controller spend on following one pod from one state to the next. */
const MOVE_UNITS = 12;
const RIVALS_BETWEEN_PAUSES = 500;

/** One simulation of a change, in one order: controllers make and delete pods, and the filters place them. */
export class Run {
  readonly snapshot: Snapshot;
  readonly quota: QuotaLedger;
  private readonly placer: Placer;
  /** By `subjectKey`. */
  readonly controllers = new Map<string, Controller>();
  readonly preempted: Pod[] = [];
  private readonly replicas = new Map<string, Replica>();
  /** Hears of every pod that gets a node or is told to stop, with its state before. */
  onMoved?: (replica: Replica, before: Replica['state']) => void;
  private readonly waiting: PodQueue;
  /** The controllers that have something to react to. The others would do nothing. */
  private readonly awake = new Set<Controller>();
  /** Those that were refused a pod, and may be allowed it once another has gone. */
  private readonly refused = new Set<Controller>();
  /** Those that were not done when last asked, or have been woken since. */
  private readonly unchecked = new Set<Controller>();
  private leaving: Replica[] = [];
  private readonly delayed: (() => void)[] = [];
  private changes = 0;
  private hasSeenTerminating = false;

  private constructor(
    readonly baseline: Baseline,
    readonly order: Order,
  ) {
    this.snapshot = new Snapshot(baseline.cluster);
    this.quota = new QuotaLedger(baseline.cluster, baseline.quota);
    this.placer = new Placer(this.snapshot, baseline, order);
    this.waiting = new PodQueue(this.snapshot.cluster, order);
  }

  /** Lines up the pods that wait already, of which there may be thousands. */
  static *begin(baseline: Baseline, order: Order): Work<Run> {
    const run = new Run(baseline, order);
    for (const [at, pod] of baseline.rivals.entries()) {
      if (at % RIVALS_BETWEEN_PAUSES === 0) yield;
      const replica = Object.assign(run.replicaOf(pod), { isRetried: baseline.retried.has(pod) });
      if (!baseline.isBackingOff(pod, order)) run.waiting.add(replica);
      else run.afterDelay(() => replica.state === 'waiting' && run.waiting.add(replica));
    }
    return run;
  }

  waitingPods(): Pod[] {
    return [...this.replicas.values()].flatMap(({ state, pod }) => (state === 'waiting' ? pod : []));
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
    this.wake(controller);
  }

  wake(controller: Controller): void {
    this.awake.add(controller);
    this.unchecked.add(controller);
  }

  /** For what a controller does after a delay, which is long beside the time that scheduling takes. */
  afterDelay(action: () => void): void {
    this.delayed.push(action);
  }

  /** Makes a pod and the claims that it lacks, unless a quota forbids it. */
  create(wanted: Omit<Replica, 'state'>, claims: readonly Claim[] = []): Replica | AdmissionRefusal {
    const { pod } = wanted;
    for (const object of [...claims, pod]) {
      const isReplaced = !('spec' in object) && this.snapshot.cluster.claims.has(keyOf(object));
      const refusal = !isReplaced && quotaRefusal(this.quota, object);
      if (refusal) {
        this.letTerminatingGo();
        return refusal;
      }
      if (!isReplaced) this.quota.charge(object, 1n);
      if (!('spec' in object)) this.snapshot.putClaim(object);
    }
    const replica: Replica = { state: 'waiting', ...wanted };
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
    this.placer.onLeaving(replica.pod);
    this.leaving.push(replica);
    this.move(replica, 'leaving');
  }

  /** The controller that will answer for a pod that is evicted or preempted. */
  controllerOf(pod: Pod): Controller {
    return this.controllerFor(subjectOf(this.baseline.cluster, pod));
  }

  controllerFor(subject: Subject): Controller {
    if (!this.controllers.has(subjectKey(subject))) this.add(new Replacer(this, subject));
    return this.controllers.get(subjectKey(subject))!;
  }

  displace(pod: Pod): void {
    if (!pod.deleting) this.controllerOf(pod);
    this.delete(this.replicaOf(pod));
  }

  /** Goes on until nothing more happens. `also` is anyone else who acts, such as a drain. */
  *settle(also?: () => Work): Work {
    for (let before = -1; before !== this.changes;) {
      before = this.changes;
      if (also) yield* also();
      const awake = this.order.shuffled(this.awake);
      for (const controller of awake) {
        this.awake.delete(controller);
        spend(1);
        yield* controller.sync();
        keepIf(this.refused, controller, controller.refused !== undefined);
        if (awake.length <= MOST_TAKING_TURNS && this.order.chance()) yield* this.schedule();
      }
      if (this.order.chance()) yield* this.schedule();
      yield* this.finishLeaving();
      yield* this.schedule();
      if (before !== this.changes) continue;
      this.changes += this.delayed.length;
      for (const action of this.delayed.splice(0)) action();
    }
  }

  /** Whether every controller has what it wants. It is for a run that has settled. */
  isDone(): boolean {
    for (const controller of this.unchecked) keepIf(this.unchecked, controller, !controller.isDone());
    return this.unchecked.size === 0;
  }

  putNodes(nodes: readonly Node[]): void {
    for (const node of nodes) {
      this.snapshot.addNode(node);
      if (this.baseline.cluster.nodes.has(node.name)) continue;
      // The DaemonSets' pods on a new node use up their namespaces' quotas.
      for (const pod of this.snapshot.cluster.pods.on(node.name).pods) this.quota.charge(pod, 1n);
    }
    this.placer.onNodesChanged(nodes);
  }

  private move(replica: Replica, state: Replica['state']): void {
    const before = replica.state;
    spend(MOVE_UNITS);
    replica.state = state;
    this.changes++;
    this.onMoved?.(replica, before);
    replica.controller?.onMoved(replica);
    if (replica.controller) this.wake(replica.controller);
  }

  private *finishLeaving(): Work {
    if (this.leaving.length > 0) for (const controller of this.refused) this.wake(controller);
    for (const replica of this.leaving.splice(0)) {
      this.snapshot.evict(replica.pod);
      this.quota.charge(replica.pod, -1n);
      this.placer.onLeft(replica.pod);
      yield this.move(replica, 'gone');
    }
  }

  private schedule(): Work {
    return this.waiting.serve((replica, batch) => this.place(replica, batch));
  }

  private *place(replica: Replica, batch: Batch): Work<boolean> {
    const node = (yield* this.placer.nodeFor(replica, batch)) ?? (yield* this.nodeOnceOthersLeave(replica, batch));
    if (node) this.bind(replica, node);
    return node !== undefined;
  }

  /** Gives a waiting pod a node, without asking whether it fits. */
  bind(replica: Replica, node: Node): void {
    this.placer.onPlaced(replica.pod, node);
    replica.pod = this.snapshot.bind({ ...replica.pod, isReady: replica.becomesReady }, node);
    this.waiting.delete(replica);
    this.move(replica, 'placed');
  }

  private *nodeOnceOthersLeave(replica: Replica, batch: Batch): Work<Node | undefined> {
    // The scheduler has found nothing for a rejected pod, by preemption either, but tries again where a node has opened.
    if (isRejected(replica) ? !this.placer.hasOpenedNode : this.letTerminatingGo()) return undefined;
    const preemption = yield* this.placer.preemptionFor(replica, batch);
    if (!preemption) return undefined;
    this.preempted.push(...preemption.victims.filter(({ deleting }) => !deleting));
    for (const victim of preemption.victims) this.displace(victim);
    yield* this.finishLeaving();
    return preemption.node;
  }

  /** The pods that were shutting down already. They are looked for only once their room is missed. */
  private letTerminatingGo(): boolean {
    if (this.hasSeenTerminating || this.baseline.holdsTerminating) return false;
    this.hasSeenTerminating = true;
    const terminating = this.baseline.terminating();
    for (const pod of terminating) this.delete(this.replicaOf(pod));
    return terminating.length > 0;
  }
}
