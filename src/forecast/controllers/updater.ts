import { keyOf } from '../../cluster/model/pod.js';
import type { Work } from '../../common/work.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { Controller, type Replica, type Tally } from './controller.js';

/** For a workload that is applied. By itself it keeps a number of pods, as for a Job or a lone pod. */
export class Updater extends Controller {
  wanted: number;
  private named = 0;

  constructor(
    run: Run,
    readonly update: Update,
  ) {
    const { namespace, kind, name, desired } = update.workload;
    super(run, { namespace, kind, name });
    this.wanted = desired;
    for (const pod of update.pods) this.adopt(Object.assign(run.replicaOf(pod), { isCurrent: update.isCurrent(pod) }));
  }

  /** As when an autoscaler acts, or a Job ends. */
  resize(wanted: number): void {
    this.wanted = wanted;
    this.run.wake(this);
  }

  protected *act(): Work {
    yield* this.scale(this.current, this.wanted, () => this.createNew());
  }

  /** Brings the new or the old pods to a number. */
  protected *scale(tally: Tally, count: number, make: () => Replica | undefined): Work {
    while (tally.live.size < count && make()) yield;
    if (tally.live.size > count) yield* this.deleteAll(this.firstToGo(tally, tally.live.size - count));
  }

  protected firstToGo({ live }: Tally, count: number): Replica[] {
    return [...live].slice(0, count);
  }

  protected nextName(): string {
    const { kind, namespace } = this.subject;
    if (kind === 'Pod') return this.subject.name;
    const name = `${this.subject.name}-new-${++this.named}`;
    // The cluster may be one that an earlier run has left.
    return this.run.snapshot.cluster.pods.get(keyOf({ namespace, name })) ? this.nextName() : name;
  }

  /** From the new template, with the claims that it does not find waiting. */
  protected createNew(name = this.nextName(), node = this.update.workload.template!.nodeName): Replica | undefined {
    const { model, refusal, workload } = this.update;
    if (refusal) return void (this.refused = { model, refusal });
    const { claimNames, claimTemplates } = workload.template!;
    const uid = `new ${name}`;
    const own = claimTemplates.map((claim) =>
      claim.ephemeral
        ? { ...claim, name: `${name}-${claim.name}`, ownerUid: uid }
        : { ...claim, name: `${claim.name}-${name}` },
    );
    const claims = [
      ...claimNames.map((shared) => ({ name: shared, ephemeral: false })),
      ...own.map((claim) => ({ name: claim.name, ephemeral: claim.ephemeral })),
    ];
    return this.create(
      { pod: { ...model, name, uid, claims }, isCurrent: true, becomesReady: true, node },
      own.filter((claim) => claim.ephemeral || !this.run.snapshot.cluster.claims.has(keyOf(claim))),
    );
  }
}
