import { setTimeout as sleep } from 'node:timers/promises';
import { hashOf, newId } from '../../common/ids.js';
import { findStuck, type Stuck } from '../../diagnosis/stuck.js';
import type { Incident, Member } from '../../store/incident.js';
import type { Bot } from '../bot.js';
import { podOf, waitingOf } from '../members.js';
import { DiagnosisCache, type DiagnosisSummary } from './diagnosis-cache.js';
import { clearing, isFinished } from './lifecycle.js';
import { findProblems, type FoundProblems } from './problems.js';
import { reconcile } from './reconcile.js';

const INTERVAL_MS = 1000;
/** How long a new cause must last before it is told. The scheduler can take ten seconds to retry a pod that now fits. */
const SETTLE_MS = 2500;
const SETTLE_IF_MAY_PASS_MS = 15_000;
/** Open threads are also looked at this often, for what only time changes: expiry, a snooze's end, a cordon's age. */
const LOOK_AGAIN_MS = 60_000;
/** Remembers since when each new cause has been seen without a break. */
class FirstSeen {
  readonly current: Record<string, number> = {};

  constructor(
    private readonly earlier: Record<string, number>,
    private readonly now: number,
  ) {}

  isSettled(key: string, { mayPass }: Pick<DiagnosisSummary, 'mayPass'>): boolean {
    this.current[key] = this.earlier[key] ?? this.now;
    return this.now - this.current[key] >= (mayPass ? SETTLE_IF_MAY_PASS_MS : SETTLE_MS);
  }
}

/** Compares the cluster with the incidents in Redis, once a second on every replica, one replica at a time. */
export class Sweeper {
  private readonly diagnoses: DiagnosisCache;

  constructor(private readonly bot: Bot) {
    this.diagnoses = new DiagnosisCache(bot);
  }

  async run(signal: AbortSignal): Promise<void> {
    let lastFailure = '';
    while (!signal.aborted) {
      const failure = await this.sweep().then(
        () => '',
        (error: Error) => error.message,
      );
      if (failure && failure !== lastFailure) this.bot.log.warn({ reason: failure }, 'A sweep failed');
      lastFailure = failure;
      await sleep(INTERVAL_MS, undefined, { signal }).catch(() => {});
    }
  }

  private async sweep(): Promise<void> {
    const { live, store, metrics } = this.bot;
    await this.bot.eventLoop.nextTurn();
    if (live.staleSince !== undefined) return;
    this.diagnoses.beginSweep();
    const startedAt = Date.now();
    const { problems, stuckPods } = await findProblems(this.bot, findStuck(live.cluster), this.diagnoses);
    metrics.stuckPods.reset();
    for (const [cause, count] of stuckPods) metrics.stuckPods.set({ cause }, count);
    await store.locked(
      'sweep',
      () => this.record(problems, startedAt),
      () => {},
    );
  }

  /** A question's incident with its present cause, and what else its thread should be refreshed for. */
  private async follow(
    incident: Incident,
    stuck: ReadonlyMap<string, Stuck>,
    firstSeen: FirstSeen,
  ): Promise<[Incident, unknown]> {
    const now = Date.now();
    const [member] = incident.members;
    const waiting = member && !incident.resolvedAt ? waitingOf(stuck, member, incident.onlyPod) : undefined;
    const next = clearing(incident, { now, isWaiting: () => Boolean(waiting) });
    const pod = waiting && podOf(waiting, member!, incident);
    const summary = waiting && (await this.diagnoses.summaryOf(waiting, pod));
    if (!summary) return [next, undefined];
    const isStarting = pod?.nodeName !== undefined && summary.expectedWait !== undefined;
    const hasChanged =
      !isStarting &&
      !Object.hasOwn(incident.causes, summary.causeKey) &&
      firstSeen.isSettled(`${incident.id} ${summary.causeKey}`, summary);
    return [
      { ...next, pods: waiting.pods.length, causes: hasChanged ? { [summary.causeKey]: now } : next.causes },
      [summary, pod?.uid],
    ];
  }

  private async record(found: FoundProblems['problems'], surveyedAt: number): Promise<void> {
    const { live, store, queues } = this.bot;
    const [incidents, shown, earlier = {}, languages] = await Promise.all([
      store.incidents.all(),
      store.shown.all(),
      store.sightings.get('causes'),
      store.channelLanguages.all(),
    ]);
    await this.bot.eventLoop.nextTurn();
    // An older view than another replica has already recorded would undo its work.
    if (live.staleSince !== undefined || surveyedAt < (earlier['surveyedAt'] ?? 0)) return;
    const now = Date.now();
    const stuck = findStuck(live.cluster);
    const firstSeen = new FirstSeen(earlier, now);
    const isWaiting = (member: Member): boolean => Boolean(waitingOf(stuck, member));
    const problems = found.map((problem) => ({
      ...problem,
      language: languages.get(problem.channel) ?? problem.language,
      settled: firstSeen.isSettled(`${problem.channel} ${problem.causeKey}`, problem),
    }));

    const all = [...incidents.values()];
    const updated = reconcile(
      all.filter(({ kind }) => kind !== 'question'),
      problems,
      { now, isWaiting, newId },
    ).map((incident): [Incident, unknown] => [
      incident,
      problems
        .filter(({ channel, causeKey }) => channel === incident.channel && Object.hasOwn(incident.causes, causeKey))
        .map(({ blockersHash }) => blockersHash),
    ]);
    for (const incident of all)
      if (incident.kind === 'question') updated.push(await this.follow(incident, stuck, firstSeen));
    await store.sightings.set('causes', { ...firstSeen.current, surveyedAt });

    for (const [incident, detail] of updated) {
      const { id, openedAt, resolvedAt } = incident;
      const round = resolvedAt ? 0 : Math.floor((now - openedAt) / LOOK_AGAIN_MS);
      const revision = hashOf([{ ...incident, revision: '', causes: Object.keys(incident.causes) }, detail, round]);
      if (revision !== incidents.get(id)?.revision) await store.incidents.set(id, { ...incident, revision });
      if (shown.get(id) !== revision) await queues.add({ type: 'refresh', threadId: id });
      else if (await this.isFinished(incident, now))
        await Promise.all([store.incidents.delete(id), store.shown.delete(id)]);
    }
  }

  private async isFinished(incident: Incident, now: number): Promise<boolean> {
    // The thread is read only once nothing but a snooze could keep the incident.
    return (
      isFinished(incident, now) &&
      isFinished(incident, now, (await this.bot.store.threads.get(incident.id))?.snooze?.until)
    );
  }
}
