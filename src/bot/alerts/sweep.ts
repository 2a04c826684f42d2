import { setTimeout as sleep } from 'node:timers/promises';
import { findStuck } from '../../diagnosis/stuck.js';
import type { Incident } from '../../store/incident.js';
import { RevertedFixes } from '../approvals/reverted.js';
import type { Bot } from '../bot.js';
import { restoreSpares } from '../pull-requests/keep.js';
import { DiagnosisCache } from './diagnosis-cache.js';
import { isFinished } from './lifecycle.js';
import { nextIncidents, Settling } from './next-incidents.js';
import { findProblems } from './problems.js';
import { WorkloadClock } from './workload-clock.js';

/** With thousands of stuck pods even a sweep that finds nothing new takes a while, so it rests this many times as long. */
const REST_FACTOR = 4;
const LONGEST_REST_MS = 5000;
const WARN_WHEN_BEHIND_MS = 30_000;
/** By then the thread's own record has expired. */
const GIVE_UP_MS = 8 * 24 * 60 * 60_000;

/** Compares the cluster with the incidents in Redis, about once a second on every replica. One at a time writes. */
export class Sweeper {
  private readonly diagnoses: DiagnosisCache;
  private readonly waits: WorkloadClock;
  private readonly revertedFixes = new RevertedFixes();
  private readonly settling: Settling;
  /** Those with an open alert that Slack did not take, as of the last sweep. */
  private failingChannels = new Set<string>();
  /** When a sweep last got through every stuck pod. */
  private completeAt: number;
  private fleetVersion?: string;

  constructor(private readonly bot: Bot) {
    this.completeAt = bot.clock.now();
    this.diagnoses = new DiagnosisCache(bot);
    this.waits = new WorkloadClock(bot.timings.clearForMs);
    this.settling = new Settling(bot.timings);
    bot.metrics.watchSweep(() => (this.bot.clock.now() - this.completeAt) / 1000);
  }

  async run(signal: AbortSignal): Promise<void> {
    let lastTrouble = '';
    while (!signal.aborted) {
      const startedAt = this.bot.clock.now();
      const trouble = await this.sweep().then(
        () =>
          this.diagnoses.skipped > 0 && this.bot.clock.now() - this.completeAt > WARN_WHEN_BEHIND_MS
            ? 'it cannot keep up with the stuck pods'
            : '',
        (error: Error) => error.message,
      );
      this.diagnoses.release();
      if (trouble && trouble !== lastTrouble)
        this.bot.log.warn({ reason: trouble, undiagnosed: this.diagnoses.skipped }, 'The sweep is behind');
      lastTrouble = trouble;
      const restMs =
        this.diagnoses.skipped > 0 ? 0 : Math.min(LONGEST_REST_MS, REST_FACTOR * (this.bot.clock.now() - startedAt));
      await sleep(Math.max(this.bot.timings.betweenSweepsMs, restMs), undefined, { signal }).catch(() => {});
    }
  }

  private async sweep(): Promise<void> {
    const { live, clock, store, metrics, eventLoop, fleet, quarantine } = this.bot;
    const { diagnoses, settling, waits } = this;
    // The metrics below need no Redis. If it is away, reading the incidents says so.
    await Promise.allSettled([fleet.sync(), quarantine.sync()]);
    await eventLoop.nextTurn();
    if (live.staleSince !== undefined) return;
    diagnoses.beginSweep();
    settling.beginSweep();
    const surveyedAt = clock.clusterNow();
    const allStuck = findStuck(live.cluster);
    waits.observe(allStuck, live.cluster, surveyedAt);
    const { problems, stuckPods } = await findProblems(this.bot, allStuck, diagnoses, waits, this.failingChannels);
    metrics.stuckPods.reset();
    for (const [cause, count] of stuckPods) metrics.stuckPods.set({ cause }, count);

    const { version } = fleet;
    if (version !== this.fleetVersion) await restoreSpares(this.bot);
    this.fleetVersion = version;
    const [stored, languages] = await Promise.all([store.incidents.all(), store.channelLanguages.all()]);
    await eventLoop.nextTurn();
    if (live.staleSince !== undefined) return;
    const sweep = { problems, stuck: findStuck(live.cluster), diagnoses, settling, now: clock.clusterNow() };
    const next = await nextIncidents(this.bot, [...stored.values()], languages, sweep);
    const changed = next.filter(({ id, revision }) => revision !== stored.get(id)?.revision);
    // The lock is a write too, so a sweep that changes nothing does not take it.
    const isSaved =
      changed.length === 0 ||
      (await store.locked(
        'sweep',
        () => this.save(changed, stored, surveyedAt),
        () => false,
      ));
    if (isSaved) await this.refreshThreads(next, sweep.now);
    if (diagnoses.skipped === 0) this.completeAt = this.bot.clock.now();
    await this.revertedFixes.note(this.bot);
  }

  /** Saves nothing if another replica has since changed an incident, or has recorded a later view. */
  private async save(
    changed: readonly Incident[],
    read: ReadonlyMap<string, Incident>,
    surveyedAt: number,
  ): Promise<boolean> {
    const { incidents, lastSweep } = this.bot.store;
    const [current, last] = await Promise.all([incidents.all(), lastSweep.get()]);
    const revisionsOf = (all: ReadonlyMap<string, Incident>): string =>
      [...all.values()]
        .filter(({ id, kind }) => kind !== 'question' || read.has(id))
        .map(({ id, revision }) => id + revision)
        .sort()
        .join();
    if (revisionsOf(current) !== revisionsOf(read) || surveyedAt < (last?.surveyedAt ?? 0)) return false;
    await lastSweep.set({ surveyedAt });
    await Promise.all(changed.map((incident) => incidents.set(incident.id, incident)));
    return true;
  }

  /** Asks for the refreshes that are due, and forgets the incidents whose threads have shown their end. */
  private async refreshThreads(incidents: readonly Incident[], now: number): Promise<void> {
    const { store, queues, clock } = this.bot;
    const [shown, looks] = await Promise.all([store.shown.all(), store.nextLooks.all()]);
    const failing = incidents.filter(({ id, resolvedAt }) => !resolvedAt && looks.get(id)?.failingSince);
    this.failingChannels = new Set(failing.map(({ channel }) => channel));

    for (const incident of incidents) {
      const { id, revision, resolvedAt } = incident;
      const { at = 0, failingSince, isEndingDue } = looks.get(id) ?? {};
      const isBehind = shown.get(id) !== revision;
      const isDue = failingSince ? at <= clock.now() : isBehind || ((!resolvedAt || isEndingDue) && at <= clock.now());
      const isHopeless = failingSince !== undefined && resolvedAt !== undefined && now - resolvedAt > GIVE_UP_MS;
      if (isHopeless || (!isBehind && (await this.isFinished(incident, now))))
        await Promise.all([store.incidents, store.shown, store.nextLooks].map((table) => table.delete(id)));
      else if (isDue) await queues.add({ type: 'refresh', threadId: id });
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
