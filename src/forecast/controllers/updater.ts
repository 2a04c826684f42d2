import { keyOf } from '../../cluster/model/pod.js';
import type { Run } from '../run.js';
import type { Update } from '../updates.js';
import { Controller, isLive, type Replica } from './controller.js';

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
    this.replicas = update.pods.map((pod) => Object.assign(run.replicaOf(pod), { isCurrent: update.isCurrent(pod) }));
  }

  protected act(): void {
    this.scale(true, this.wanted, () => this.createNew());
  }

  protected live(isCurrent: boolean): Replica[] {
    return this.replicas.filter((replica) => replica.isCurrent === isCurrent && isLive(replica));
  }

  /** Brings the new or the old pods to a number. */
  protected scale(isCurrent: boolean, count: number, make: () => Replica | undefined): void {
    const live = this.live(isCurrent);
    for (let have = live.length; have < count && make(); have++);
    if (live.length > count)
      for (const replica of this.firstToGo(live).slice(0, live.length - count)) this.run.delete(replica);
  }

  protected firstToGo(replicas: Replica[]): Replica[] {
    return replicas;
  }

  protected nextName(): string {
    const { kind, name } = this.subject;
    return kind === 'Pod' ? name : `${name}-new-${++this.named}`;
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
