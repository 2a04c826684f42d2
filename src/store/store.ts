import { LRUCache } from 'lru-cache';
import { Mutex } from 'redis-semaphore';
import type { Change } from '../cluster/change.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { sortBy, unique } from '../common/collections.js';
import { TIMINGS, type Timings } from '../common/timings.js';
import type { Language } from '../i18n/language.js';
import { MOST_PAST_ALERTS, wholeAlerts, type PastAlert } from '../report/past-alert.js';
import type { AuditEntry } from './audit-entry.js';
import type { Incident, NextLook } from './incident.js';
import { isFixOffer, isPullRequestOffer, type FixOffer, type Offer } from './offer.js';
import { isThread, type PostedAnswer } from './posted-answer.js';
import { isOpened, isUnderWay, type OpenedPullRequest, type PullRequest } from './pull-request.js';
import type { RedisClient } from './redis-client.js';
import { Seal } from './seal.js';
import { Records, Table } from './tables.js';
import type { Thread } from './thread.js';

/** The version of what is stored and queued. `migrate.ts` converts the one before. */
export const FORMAT = 2;
const DAY_MS = 24 * 60 * 60_000;
/** A day longer than a fix can be undone. */
const RECORD_LIFETIME_MS = 8 * DAY_MS;
export const LONG_LIFETIME_MS = 400 * DAY_MS;
const MOST_AUDIT_ENTRIES = 10_000;
const MOST_PULL_REQUESTS = 200;
/** No runbook is waited for longer than this. */
const FIX_MATTERS_MS = 60 * 60_000;

/** The braces keep all of a cluster's keys in one Redis Cluster slot. */
export const prefixFor = (clusterName: string, format = FORMAT): string =>
  `unpend:v${format}:{${encodeURIComponent(clusterName)}}`;

type Summary = { dueAt: number; language: Language; namespace?: string; clusters: string[] };

type NodeFix = { change: Change; write: { at: number }; isReverted?: boolean; revertedAt?: number };

type Spare = { thread: Thread; incident?: Incident; pulls: OpenedPullRequest[] };

const parseAll = <T>(texts: readonly string[]): T[] => texts.map((json) => JSON.parse(json) as T);

/** The library renews from a timer, where a Redis error would go unhandled. The next renewal shows whether the lock held. */
class Lock extends Mutex {
  protected override _refresh(): Promise<boolean> {
    return this.renew().catch(() => true);
  }

  /** Says whether the lock was still held. */
  renew(): Promise<boolean> {
    return super._refresh();
  }
}

/** Makes the records whose keys share a prefix. */
class Keyspace {
  constructor(
    readonly redis: RedisClient,
    readonly prefix: string,
    protected readonly seal?: Seal,
    protected readonly timings: Timings = TIMINGS,
  ) {}

  protected records<T>(name: string, lifetimeMs = RECORD_LIFETIME_MS, seal?: Seal): Records<T> {
    return new Records(this.redis, `${this.prefix}:${name}`, lifetimeMs, seal);
  }

  protected table<T>(name: string, lifetimeMs = RECORD_LIFETIME_MS): Table<T> {
    return new Table(this.redis, `${this.prefix}:${name}`, lifetimeMs);
  }

  /** Adds a text to a sorted set, unless it is there already. Says whether it did. */
  protected async append(name: string, text: string, at: number, lifetimeMs = RECORD_LIFETIME_MS): Promise<boolean> {
    const key = `${this.prefix}:${name}`;
    const [added] = await Promise.all([this.redis.zadd(key, 'NX', at, text), this.redis.pexpire(key, lifetimeMs)]);
    return added > 0;
  }

  /** Reads a sorted set, or its last `most` members. */
  protected list(name: string, most = 0): Promise<string[]> {
    return this.redis.zrange(`${this.prefix}:${name}`, String(-most), '-1');
  }
}

/** All that the bot remembers, as JSON that expires. A record may gain optional fields; anything else needs a migration. */
export class Store extends Keyspace {
  readonly incidents = this.table<Incident>('incidents', LONG_LIFETIME_MS);
  /** The revision of each incident that its thread last caught up with. */
  readonly shown = this.table<string>('shown');
  readonly channelLanguages = this.table<Language>('languages', LONG_LIFETIME_MS);
  readonly answers = this.records<PostedAnswer>('thread');
  readonly threads = this.answers.only(isThread);
  /** By the channel that has asked for a weekly summary. */
  readonly summaries = this.table<Summary>('summaries', LONG_LIFETIME_MS);
  readonly offers = this.records<Offer>('offer', RECORD_LIFETIME_MS, this.seal);
  readonly fixOffers = this.offers.only(isFixOffer);
  readonly pullRequestOffers = this.offers.only(isPullRequestOffer);
  /** Write with `setPullRequest`. */
  readonly pullRequests = this.records<PullRequest>('pull-request', LONG_LIFETIME_MS, this.seal);
  /** In this process's memory, the threads that follow a pull request. Each is refreshed at least once a day. */
  readonly spares = new LRUCache<string, Spare>({ max: MOST_PULL_REQUESTS, ttl: 2 * DAY_MS });
  readonly nextLooks = this.table<NextLook>('next-looks');
  /** When the sweep that last changed an incident looked at the cluster. */
  readonly lastSweep = new Records<{ surveyedAt: number }>(this.redis, this.prefix, 60_000).at('last-sweep');
  /** The offer that last set out to make a given change, or to set a given field, on a node or workload. */
  readonly writers = this.records<string>('writer');
  /** By their offers, the fixes to nodes that can still be undone. */
  readonly nodeFixes = this.table<NodeFix>('node-fixes');
  /** The first of a person's clicks on one Explain button, for as long as another would be a double click. */
  readonly recentClicks = this.records<string>('click', 10_000);
  /** Those who have opened their Home tab in the last hour. */
  readonly homes = this.records<{ user: string; channel: string; team?: string }>('home-of', 60 * 60_000);

  /** Lists an answer under the Slack thread that it is in, once that thread exists. */
  async listAnswer({ id, channel, parentTs, posts }: PostedAnswer, at: number): Promise<void> {
    const ts = parentTs ?? posts['head']?.ts;
    if (ts) await this.append(`answers-at:${channel}:${ts}`, id, at);
  }

  /** The answers in the Slack thread under a message, oldest first. */
  async answersIn(channel: string, ts: string): Promise<PostedAnswer[]> {
    const at = `${channel}:${ts}`;
    // Format 1 noted only the latest thread and the latest paste there.
    const latest = await Promise.all(['thread-at', 'paste-at'].map((name) => this.records<string>(name).getAll([at])));
    const listed = await this.list(`answers-at:${at}`);
    return this.answers.getAll([...latest.flat().filter((id) => !listed.includes(id)), ...listed]);
  }

  /** Keeps an offer in its thread for good, whatever the diagnosis later becomes. */
  async addDecision({ threadId, id }: Offer, at: number): Promise<void> {
    await this.append(`decisions:${threadId}`, id, at);
  }

  async decisionsIn(threadId: string): Promise<FixOffer[]> {
    return this.fixOffers.getAll(await this.list(`decisions:${threadId}`));
  }

  /** Notes that the offer sets out to find these workloads' pods a place. */
  async addFixFor(subjects: readonly Subject[], { id }: Offer, at: number): Promise<void> {
    const writes = subjects
      .map(subjectKey)
      .flatMap((key) => [
        this.append(`fixes:${key}`, id, at, FIX_MATTERS_MS),
        this.redis.zremrangebyscore(`${this.prefix}:fixes:${key}`, '-inf', at - FIX_MATTERS_MS),
      ]);
    await Promise.all(writes);
  }

  /** The ids that are listed under `name` for any of the subjects, or in one of the `others` lists. */
  private async listedFor(name: string, subjects: readonly Subject[], ...others: string[]): Promise<string[]> {
    const lists = [...others, ...subjects.map((subject) => `${name}:${subjectKey(subject)}`)];
    return unique((await Promise.all(lists.map((list) => this.list(list)))).flat());
  }

  async recentFixesFor(subjects: readonly Subject[]): Promise<FixOffer[]> {
    return this.fixOffers.getAll(await this.listedFor('fixes', subjects));
  }

  /** Lists it in its threads, for its workload, and among the open ones. The lists come first, since they are checked against the record. */
  async setPullRequest(pull: PullRequest): Promise<void> {
    const { id, threads, asked } = pull;
    await Promise.all(threads.map((threadId) => this.append(`pull-requests:${threadId}`, id, asked.at)));
    await this.append(`pull-requests-for:${subjectKey(pull.offer.subject)}`, id, asked.at);
    if (pull.state === 'open' && isUnderWay(pull))
      await this.append('open-pull-requests', id, asked.at, LONG_LIFETIME_MS);
    else await this.redis.zrem(`${this.prefix}:open-pull-requests`, id);
    await this.pullRequests.set(pull.id, pull);
  }

  async pullRequestsIn(threadId: string): Promise<PullRequest[]> {
    const ids = await this.list(`pull-requests:${threadId}`);
    return (await this.pullRequests.getAll(ids)).filter(({ threads }) => threads.includes(threadId));
  }

  /** A thread's own, and those that were opened elsewhere for its workloads. */
  async pullRequestsFor({ id, members }: Thread): Promise<PullRequest[]> {
    const subjects = members.map(({ subject }) => subject);
    return this.pullRequests.getAll(await this.listedFor('pull-requests-for', subjects, `pull-requests:${id}`));
  }

  async openPullRequests(): Promise<OpenedPullRequest[]> {
    const ids = await this.list('open-pull-requests', MOST_PULL_REQUESTS);
    return (await this.pullRequests.getAll(ids)).filter(isOpened).filter(({ state }) => state === 'open');
  }

  /** Returns false for an entry that a retried job has already added. */
  async addAudit(entry: AuditEntry): Promise<boolean> {
    // Anyone can cause a refusal, so those are kept apart, where they cannot push out a decision or a write.
    const list = entry.event === 'refused' ? 'refusals' : 'audit';
    const [isAdded] = await Promise.all([
      this.append(list, JSON.stringify(entry), entry.at, LONG_LIFETIME_MS),
      this.redis.zremrangebyrank(`${this.prefix}:${list}`, 0, -MOST_AUDIT_ENTRIES - 1),
    ]);
    return isAdded;
  }

  /** Oldest first: the latest `most` decisions, writes and events of pull requests, and as many refusals. */
  async readAudit(most = MOST_AUDIT_ENTRIES): Promise<AuditEntry[]> {
    const lists = await Promise.all([this.list('audit', most), this.list('refusals', most)]);
    return sortBy(parseAll<AuditEntry>(lists.flat()), ({ at }) => [at]);
  }

  async addPastAlert(alert: PastAlert, keptForMs: number): Promise<void> {
    const key = `${this.prefix}:past-alerts`;
    // It may have been kept before its ending was known.
    const endedThen = await this.redis.zrangebyscore(key, alert.resolvedAt, alert.resolvedAt);
    const earlier = endedThen.filter((json) => (JSON.parse(json) as PastAlert).id === alert.id);
    await Promise.all([
      ...earlier.map((json) => this.redis.zrem(key, json)),
      this.append('past-alerts', JSON.stringify(alert), alert.resolvedAt, keptForMs),
      this.redis.zremrangebyscore(key, '-inf', alert.resolvedAt - keptForMs),
      this.redis.zremrangebyrank(key, 0, -MOST_PAST_ALERTS - 1),
    ]);
  }

  /** Those that ended since then, the latest first. All are read, since an alert's first spell may be much older. */
  async pastAlerts(from: number): Promise<PastAlert[]> {
    const stored = await this.list('past-alerts');
    return wholeAlerts(parseAll<PastAlert>(stored)).filter(({ resolvedAt }) => resolvedAt >= from);
  }

  private readonly held = new Map<string, Lock>();

  /** A lock runs out while Redis is away, so a step that cannot be repeated asks this first. */
  async stillHolds(name: string): Promise<boolean> {
    return (await this.held.get(name)?.renew()) ?? false;
  }

  /** Runs `work` while no other replica does under this name. `onBusy` answers in its place if the lock stays taken. */
  async locked<T>(name: string, work: () => Promise<T>, onBusy?: () => T): Promise<T> {
    const { recordLockMs } = this.timings;
    const mutex = new Lock(this.redis, `${this.prefix}:${name}`, {
      lockTimeout: recordLockMs,
      refreshInterval: recordLockMs / 4,
      retryInterval: 25,
      acquireTimeout: 2 * recordLockMs,
      acquireAttemptsLimit: onBusy ? 1 : Infinity,
      // Writes to the cluster are guarded by the object's version as well, and posts by `stillHolds`.
      onLockLost: () => {},
    });
    // A holder in this process whose lock ran out is still at work.
    if (!(await mutex.tryAcquire()) || this.held.has(name)) {
      await mutex.release();
      if (onBusy) return onBusy();
      throw new Error(`Timed out waiting for the lock ${name}`);
    }
    this.held.set(name, mutex);
    try {
      return await work();
    } finally {
      this.held.delete(name);
      await mutex.release().catch(() => {});
    }
  }
}
