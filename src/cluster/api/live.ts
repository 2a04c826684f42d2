import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { TIMINGS, type Timings } from '../../common/timings.js';
import { emptyCluster } from '../cluster.js';
import { ALL_KINDS, isEssential } from '../kinds.js';
import type { KubeClient } from './client.js';
import { hasStatus } from './errors.js';
import { Mirror, type MirrorListener } from './mirror.js';

/** A server that has listed nothing by now is not merely slow. */
const SILENCE_MS = 3000;

/** The bot's cache: every kind, mirrored from watches. */
export class LiveCluster {
  readonly cluster = emptyCluster();
  /** Rises with every change, so that results can be reused while it stands still. */
  revision = 0;
  readonly mirrors: readonly Mirror[];
  private readonly stopping = new AbortController();
  private essentialFailures = 0;

  constructor(
    private readonly client: KubeClient,
    log: Logger,
    private readonly timings: Timings = TIMINGS,
  ) {
    const listener: MirrorListener = {
      onChange: () => this.revision++,
      onFailure: (mirror) => void (isEssential(mirror.kind) ? this.essentialFailures++ : this.setAsideIfAlone(mirror)),
    };
    this.mirrors = ALL_KINDS.map((kind) => new Mirror(kind, this.cluster, client, log, listener, timings));
    setMaxListeners(0, this.stopping.signal);
  }

  /**
   * Resolves once every kind is listed or set aside. Rejects on wrong credentials, or if the server never answers,
   * unless `carriesOn` says otherwise. That is asked again and again while the server is out of reach.
   */
  async start(carriesOn?: () => Promise<boolean>): Promise<void> {
    const startedAt = Date.now();
    for (const mirror of this.mirrors) void mirror.run(this.stopping.signal);
    while (!this.synced) {
      const denied = this.mirrors.find(({ failure }) => hasStatus(failure, 401, 403));
      const failure = (denied ?? this.mirrors.find((mirror) => mirror.failure))?.failure;
      const silentMs = this.mirrors.every(({ confirmedAt }) => confirmedAt === 0) ? Date.now() - startedAt : 0;
      const isOutOfReach = denied || this.lacksEssentials || silentMs > SILENCE_MS;
      if (isOutOfReach && (await carriesOn?.())) await sleep(500);
      else if (denied || silentMs > this.timings.firstContactMs) throw failure ?? new Error('no answer');
      else await sleep(50);
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  /** The API server's time in epoch milliseconds, to compare with the times in its objects. Each new watch renews it. */
  now(): number {
    return this.client.clock.now();
  }

  get synced(): boolean {
    return this.awaited.every(({ confirmedAt }) => confirmedAt > 0);
  }

  get ageMs(): number {
    return this.synced
      ? Date.now() - Math.min(...this.awaited.map(({ confirmedAt }) => confirmedAt))
      : process.uptime() * 1000;
  }

  /** When the cache was last known to be current, if it is not now. Events only add detail, so they do not count. */
  get staleSince(): number | undefined {
    const behind = this.awaited.filter(
      ({ kind, failure, confirmedAt }) => confirmedAt === 0 || (failure && kind !== 'Event'),
    );
    return behind.length > 0 ? Math.min(...behind.map(({ confirmedAt }) => confirmedAt)) : undefined;
  }

  private get lacksEssentials(): boolean {
    return this.mirrors.some(({ kind, failure }) => failure && isEssential(kind));
  }

  private get awaited(): Mirror[] {
    return this.mirrors.filter(({ isSetAside }) => !isSetAside);
  }

  /** In an outage of the whole server nothing is set aside: the cache is stale, and answers say that instead. */
  private async setAsideIfAlone(mirror: Mirror): Promise<void> {
    const [{ confirmedAt }, failuresBefore] = [mirror, this.essentialFailures];
    const isAlone = (): boolean =>
      !this.stopping.signal.aborted &&
      !mirror.isSetAside &&
      mirror.confirmedAt === confirmedAt &&
      this.essentialFailures === failuresBefore &&
      !this.lacksEssentials;
    if (!isAlone()) return;
    await sleep(this.timings.blipMs, undefined, { ref: false });
    // The watches of pods and nodes take a while to notice a server that has gone silent, so it is asked.
    if (isAlone() && (await this.client.isUp()) && isAlone()) mirror.setAside();
  }
}
