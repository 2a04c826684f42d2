import { isOfNode, type Change } from '../cluster/change.js';
import { isEquivalent } from '../cluster/compare.js';
import { keyOf, type Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject, type Workload } from '../cluster/model/workload.js';
import { changedNode } from '../cluster/node-change.js';
import { isOutdated, revisionOf } from '../cluster/rollouts.js';
import { shortWorkloads, subjectOf, topOwner, workloadOf } from '../cluster/subjects.js';
import { changedWorkload, changesTemplate, templateChange } from '../cluster/template-change.js';
import { workloadTraits } from '../cluster/workload-traits.js';
import { getOrCreate, uniqueBy } from '../common/collections.js';
import type { Work } from '../common/work.js';
import { isPlaced, type Replica } from '../forecast/controllers/controller.js';
import { DeploymentUpdater } from '../forecast/controllers/deployment.js';
import { Updater } from '../forecast/controllers/updater.js';
import { startUpdater } from '../forecast/controllers/updaters.js';
import type { Run } from '../forecast/run.js';
import { putNewNodes } from '../simulation/node-plan.js';
import type { WorkloadContext } from './context.js';
import type { Dip, Outcome, Share } from './remedy.js';
import { Resumer } from './resume.js';
import type { RemedyStep, Stage } from './stage.js';

const isReadyPod = ({ isReady }: Pod): boolean => isReady === true;

/** The other workloads of the namespace whose pods cannot be made, and that may be first to a quota. */
export function refusedBeside({ cluster, origin: { subject } }: WorkloadContext): Subject[] {
  const refused = shortWorkloads(cluster).filter((one) => one.namespace === subject.namespace && one.createFailure);
  return uniqueBy(refused.map(topOwner), subjectKey).filter((other) => subjectKey(other) !== subjectKey(subject));
}

/** One run of a remedy's steps, in one order. */
export class Rehearsal {
  private readonly subject: Subject;
  /** How many ready pods each workload has gained, now and at its lowest. */
  private readonly gains = new Map<string, { subject: Subject; now: number; least: number }>();
  private readonly resumer: Resumer;
  private isNewTemplate = false;
  private isWorkloadChanged = false;

  constructor(
    private readonly stage: Stage,
    private readonly run: Run,
    private readonly context: WorkloadContext,
  ) {
    this.subject = context.origin.subject;
    this.resumer = new Resumer(this.run, new Set([subjectKey(this.subject)]), context);
    this.run.onMoved = (replica, before) => this.onMoved(replica, before);
  }

  *outcome(refused: readonly Subject[]): Work<Outcome> {
    const { run, resumer, subject, stage } = this;
    const { alongWith = [], replicas, workload } = this.context;
    const others = alongWith.filter((other) => subjectKey(other) !== subjectKey(subject));
    const [first] = stage.steps;
    // An edit takes the place of whatever the workload's controller was doing.
    const startsWithEdit = first && ('rollBackTo' in first || ('change' in first && !isOfNode(first.change)));
    yield this.letStartingPodsStart();
    for (const other of refused) resumer.resume(workloadOf(stage.baseline.cluster, other));
    if ((stage.isRolled || replicas.length === 0) && !startsWithEdit) resumer.resume(workload);
    yield;
    for (const step of stage.steps) {
      yield* this.take(step);
      yield;
      yield* resumer.settle();
    }
    if (stage.steps.length === 0) yield* resumer.settle();
    const controller = run.controllerFor(subject);
    const old = controller.live().filter((replica) => !replica.isCurrent && isPlaced(replica));
    const before = stage.baseline.podsOf(subject);
    const serving = this.servingBefore(subject);
    const stopped = before.filter((pod) => pod.phase === 'Running' && this.hasLeft(pod));
    const isDone = controller instanceof Updater && controller.isDone();
    // A rollout that only waits for a pod to become ready is not for want of room.
    const lacksRoom = controller.refused ?? controller.live().some((replica) => !isPlaced(replica));
    const isHalted = !isDone && lacksRoom;
    const share = this.shareOf(subject, replicas.length > 0 ? replicas : undefined);
    return {
      ...share,
      schedules: isDone && replicas.length > 0 ? replicas.length : share.schedules,
      alongWith: others.map((other) => ({ subject: other, ...this.shareOf(other) })),
      takers: [...resumer.takers.values()],
      // Only a run in any order lets the next pods of another's rollout overtake these.
      contested:
        run.order.queue === 'by-age' &&
        [...resumer.takers.keys()].some((key) => run.controllers.get(key) instanceof Updater),
      strands: [...run.controllers.values()]
        .filter(
          (one) => one !== controller && !(one instanceof Updater) && one.scheduled() < this.placedBefore(one.subject),
        )
        .map((one) => one.subject),
      dips: this.dips(),
      admits: [],
      toDelete: [],
      leastServing:
        serving && Math.min(serving.wanted, serving.ready + (this.gains.get(subjectKey(subject))?.least ?? 0)),
      restarts: this.isWorkloadChanged ? stopped.length : 0,
      blocked: isHalted && old.length > 0 && workload?.rollout?.strategy !== 'OnDelete' ? this.oldPods() : undefined,
    };
  }

  private *take(step: RemedyStep): Work {
    const { run } = this;
    const { cluster } = run.snapshot;
    const workload = workloadOf(cluster, this.subject)!;
    if ('addNodes' in step) run.putNodes(yield* putNewNodes(step.addNodes, run.snapshot));
    else if ('deletePods' in step) {
      for (const pod of step.deletePods) if (this.isStillThere(pod)) yield run.displace(pod);
    } else if ('scaleDown' in step) {
      const controller = run.controllerFor(this.subject);
      if (controller instanceof DeploymentUpdater) yield* controller.scaleDown(step.scaleDown, step.to);
      this.isWorkloadChanged = true;
    } else if ('rollBackTo' in step) this.rollBack(workload, step.rollBackTo);
    else if ('restart' in step) this.edit(workload, true);
    else if ('restartOwnerOf' in step) {
      const owner = workloadOf(cluster, subjectOf(cluster, step.restartOwnerOf))!;
      startUpdater(this.resumer.updateTo(owner, true, step.restartOwnerOf), run);
    } else if (isOfNode(step.change))
      run.putNodes([changedNode(cluster.nodes.get(step.change.target.name)!, step.change)]);
    else this.edit(changedWorkload(workload, step.change), changesTemplate(step.change), step.change);
  }

  /** A pod that has a node is taken to be on its way, unless it is one of those that are stuck. */
  private letStartingPodsStart(): void {
    const stuck = new Set(this.context.replicas.map(keyOf));
    for (const pod of this.stage.baseline.podsOf(this.subject)) {
      if (!pod.nodeName || pod.phase !== 'Pending') continue;
      const becomesReady = !stuck.has(keyOf(pod));
      Object.assign(this.run.replicaOf(pod), { becomesReady, pod: { ...pod, isReady: becomesReady } });
      if (becomesReady) this.gainOf(this.subject).now++;
    }
  }

  private gainOf(subject: Subject): { now: number; least: number } {
    return getOrCreate(this.gains, subjectKey(subject), () => ({ subject, now: 0, least: 0 }));
  }

  private edit(workload: Workload, isNewTemplate: boolean, change?: Change): void {
    const { replicas } = this.context;
    const restored = change && isNewTemplate && this.podMadeFrom(workload);
    if (restored) return this.rollBack(workload, restored);
    const update = this.resumer.updateTo(workload, isNewTemplate, change && replicas[0], change);
    this.isNewTemplate ||= isNewTemplate;
    this.isWorkloadChanged = true;
    startUpdater(update, this.run);
  }

  /** A Deployment makes no new ReplicaSet for a template that one already has, and keeps that one's pods. */
  private podMadeFrom({ fingerprint, template, isDraft }: Workload): Pod | undefined {
    const { baseline } = this.stage;
    return baseline.podsOf(this.subject).find(({ owner, namespace, phase }) => {
      const own =
        owner && workloadTraits(owner).isRevision && workloadOf(baseline.cluster, { ...owner, namespace })?.fingerprint;
      if (!own || isDraft || phase !== 'Running' || own.rest !== fingerprint?.rest) return false;
      const { edits } = templateChange(this.subject, own.source, template!.spec.source);
      // Keys are compared too, since a label whose value is empty still selects nodes.
      const whole = (value: unknown): unknown => [value, Object.keys(value ?? {}).sort()];
      return edits.every(({ before, after }) => isEquivalent(whole(before), whole(after)));
    });
  }

  private rollBack(workload: Workload, running: Pod): void {
    const { cluster } = this.stage.baseline;
    const shared = running.claims.filter(({ ephemeral, name }) => !ephemeral && !name.endsWith(`-${running.name}`));
    const template = { ...workload.template!, spec: running.spec, claimNames: shared.map(({ name }) => name) };
    const revision = revisionOf(cluster, running);
    const update = this.resumer.updateTo({ ...workload, template, revision }, false);
    const { labels, owner, spec } = running;
    const isCurrent = (pod: Pod): boolean => revisionOf(cluster, pod) === revision;
    this.isNewTemplate = this.isWorkloadChanged = true;
    startUpdater(
      { ...update, isCurrent, refusal: undefined, model: { ...update.model, labels, owner, spec } },
      this.run,
    );
  }

  private onMoved(replica: Replica, before: Replica['state']): void {
    const step = Number(isPlaced(replica)) - Number(before === 'placed');
    if (step === 0 || replica.pod.deleting) return;
    const subject = replica.controller?.subject ?? subjectOf(this.stage.baseline.cluster, replica.pod);
    const gain = this.gainOf(subject);
    if (isReadyPod(replica.pod)) gain.least = Math.min(gain.least, (gain.now += step));
    this.resumer.onMoved(replica);
  }

  /** A StatefulSet may have made another of the same name. */
  private isStillThere(pod: Pod): boolean {
    const [then, now] = [this.stage.baseline, this.run.snapshot].map(({ cluster }) => cluster.pods.get(keyOf(pod)));
    return now !== undefined && now.uid === then?.uid;
  }

  private hasLeft(pod: Pod): boolean {
    return this.run.snapshot.cluster.pods.get(keyOf(pod)) !== pod;
  }

  private placedBefore(subject: Subject): number {
    return this.stage.baseline.podsOf(subject).filter(({ nodeName }) => nodeName).length;
  }

  private servingBefore(subject: Subject): { ready: number; wanted: number } | undefined {
    const { baseline } = this.stage;
    const workload = workloadOf(baseline.cluster, subject);
    const wanted = workloadTraits(subject).runsToCompletion
      ? 0
      : (workload?.desired ?? baseline.podsOf(subject).length);
    return wanted ? { wanted, ready: baseline.podsOf(subject).filter(isReadyPod).length } : undefined;
  }

  /** Another workload dips too if the remedy lets its own rollout go on. */
  private dips(): Dip[] {
    return [...this.gains.values()].flatMap(({ subject, least }) => {
      const serving = least < 0 && this.servingBefore(subject);
      if (!serving) return [];
      const [from, to] = [Math.min(serving.wanted, serving.ready), serving.ready + least];
      return to < from ? { subject, from, to, wanted: serving.wanted } : [];
    });
  }

  private oldPods(): Pod[] {
    return this.run
      .controllerFor(this.subject)
      .live()
      .flatMap(({ isCurrent, pod }) => (isCurrent ? [] : pod));
  }

  /** A pod that gets a node only in place of one that had one is no gain, unless the remedy lets a rollout go on. */
  private shareOf(subject: Subject, stuck?: readonly Pod[]): Share {
    const { cluster } = this.context;
    const controller = this.run.controllerFor(subject);
    const before = this.stage.baseline.podsOf(subject);
    const workload = workloadOf(cluster, subject);
    const isNew = this.isNewTemplate && subject === this.subject;
    const counts = (pod: Pod): boolean =>
      isNew || !(controller instanceof Updater) || !isOutdated(cluster, pod, workload!);
    const unstarted = new Set(stuck?.map(keyOf));
    const had = before.filter((pod) => pod.nodeName && counts(pod) && !unstarted.has(keyOf(pod))).length;
    const placed = controller.live().filter(isPlaced);
    const has = isNew ? placed.length : placed.filter(({ isCurrent }) => isCurrent).length;
    const wanted = controller instanceof Updater ? controller.wanted : Math.max(controller.wanted, before.length);
    const waiting = stuck?.length ?? Math.max(0, wanted - had);
    const schedules = Math.max(0, Math.min(waiting, Math.min(wanted, has) - had));
    return { schedules, waiting, placed: Math.min(wanted, placed.length), wanted };
  }
}
