import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { emptyCluster } from '../cluster.js';
import { ALL_KINDS } from '../kinds.js';
import { hasStatus, type KubeClient } from './client.js';
import { Mirror } from './mirror.js';

const FIRST_CONTACT_MS = 15_000;

/** The bot's cache: every kind, mirrored from watches. */
export class LiveCluster {
  readonly cluster = emptyCluster();
  /** Rises with every change, so that results can be reused while it stands still. */
  revision = 0;
  private readonly mirrors: Mirror[];
  private readonly stopping = new AbortController();

  constructor(
    private readonly client: KubeClient,
    log: Logger,
  ) {
    this.mirrors = ALL_KINDS.map((kind) => new Mirror(kind, this.cluster, client, log, () => this.revision++));
    setMaxListeners(0, this.stopping.signal);
  }

  /** Resolves once everything has been listed. Rejects on wrong credentials, or if the server never answers. */
  async start(): Promise<void> {
    const giveUpAt = Date.now() + FIRST_CONTACT_MS;
    for (const mirror of this.mirrors) void mirror.run(this.stopping.signal);
    while (!this.synced) {
      const denied = this.mirrors.find(({ failure }) => hasStatus(failure, 401, 403));
      if (denied) throw denied.failure;
      const failure = this.mirrors.find((mirror) => mirror.failure)?.failure;
      if (Date.now() > giveUpAt && this.mirrors.every(({ confirmedAt }) => confirmedAt === 0))
        throw failure ?? new Error('no answer');
      await sleep(50);
    }
  }

  now(): number {
    return Date.now();
  }

  stop(): void {
    this.stopping.abort();
  }

  /** The API server's time in epoch milliseconds, to compare with the times in its objects. Each new watch renews it. */
  now(): number {
    return this.client.clock.now();
  }

  get synced(): boolean {
    return this.mirrors.every(({ confirmedAt }) => confirmedAt > 0);
  }

  get ageMs(): number {
    return this.synced
      ? Date.now() - Math.min(...this.mirrors.map(({ confirmedAt }) => confirmedAt))
      : process.uptime() * 1000;
  }

  /** When the cache was last known to be current, if it is not now. Events only add detail, so they do not count. */
  get staleSince(): number | undefined {
    const behind = this.mirrors.filter(
      ({ kind, failure, confirmedAt }) => confirmedAt === 0 || (failure && kind !== 'Event'),
    );
    return behind.length > 0 ? Math.min(...behind.map(({ confirmedAt }) => confirmedAt)) : undefined;
  }
}
