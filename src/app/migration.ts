import { setTimeout as sleep } from 'node:timers/promises';
import { chunked } from '../common/collections.js';
import type { RedisClient } from '../store/redis-client.js';
import type { Seal } from '../store/seal.js';
import { prefixFor } from '../store/store.js';
import { COMPLETED_KEPT_MS, forwardJobs, hasJobInHand, jobLists, ofQueues } from './v1/jobs.js';
import { BATCH, markOf, OldKeys } from './v1/keys.js';
import { copyRecords } from './v1/records.js';

const INTERVAL_MS = 500;
/** A job of the old release that takes longer than this is ended by stopping its pod. */
const HELD_UP_AFTER_MS = 30_000;

export const isMigrated = async (redis: RedisClient, clusterName: string): Promise<boolean> =>
  (await redis.exists(markOf(clusterName))) > 0;

/** Whether a worker of an earlier release is running. Each renews these keys every few seconds, even while paused. */
export const isOlderRunning = async (redis: RedisClient, clusterName: string): Promise<boolean> =>
  (await redis.exists(ofQueues(prefixFor(clusterName, 1), 'stalled-check'))) > 0;

/**
 * Takes over from a release of format v1: it pauses that release, has its records copied and its jobs forwarded, and
 * removes what is left. Every step can be repeated, so replicas need no lock.
 */
export class Migration {
  private readonly keys: OldKeys;
  private waitingSince?: number;
  private lastTrouble?: string;

  constructor(
    private readonly bot: OldKeys['bot'],
    private readonly seal?: Seal,
  ) {
    this.keys = new OldKeys(bot);
  }

  /** A rollout stops the old pod only once this one is ready, so readiness must not wait for that pod's jobs for ever. */
  get isHeldUp(): boolean {
    return this.waitingSince !== undefined && this.bot.clock.now() - this.waitingSince > HELD_UP_AFTER_MS;
  }

  /** Whether an earlier release has worked here, and its state has yet to be moved. */
  async isPending(): Promise<boolean> {
    const { redis, old, mark } = this.keys;
    return (await redis.exists(ofQueues(old, 'meta'))) > 0 && !(await redis.exists(mark));
  }

  /** Resolves once this release may work. From then on it forwards whatever an old instance queues. */
  async run(signal: AbortSignal, checkOwner: () => Promise<void>): Promise<void> {
    for (await checkOwner(); !(await this.tryStep()); await checkOwner())
      await sleep(INTERVAL_MS, undefined, { signal });
    void this.keepForwarding(signal);
  }

  /** Does all that can be done now, and only reads if that is nothing. False while a job of the old release runs. */
  async step(): Promise<boolean> {
    const { redis, old, mark, remainsFlag } = this.keys;
    if (!(await redis.exists(mark))) {
      // The pause stays for good. An old instance writes to Slack, a forge or the cluster only from a job.
      await Promise.all(ofQueues(old, 'meta').map((meta) => redis.hset(meta, 'paused', 1)));
      if (await hasJobInHand(this.keys)) {
        if (!this.waitingSince) this.bot.log.info('Waiting for the jobs that an earlier release is running');
        this.waitingSince ??= this.bot.clock.now();
        return false;
      }
      this.waitingSince = undefined;
      await copyRecords(this.keys, this.seal);
    }
    await forwardJobs(this.keys);
    // An old sweep goes on writing its incidents, and would open them all again if they were removed under it.
    const hasRemains = await redis.exists(remainsFlag, `${old}:incidents`, ...ofQueues(old, 'id'));
    if (hasRemains && !(await isOlderRunning(redis, this.bot.rules.clusterName))) await this.removeRemains();
    return true;
  }

  private async keepForwarding(signal: AbortSignal): Promise<void> {
    while (await sleep(INTERVAL_MS, true, { signal }).catch(() => false)) await this.tryStep();
  }

  private tryStep(): Promise<boolean> {
    return this.step().catch(({ message: reason }: Error) => {
      const isNews = reason !== this.lastTrouble && !this.bot.queues.isWorking;
      if (isNews) this.bot.log.warn({ reason }, 'The stored format cannot be brought up to date yet');
      this.lastTrouble = reason;
      return false;
    });
  }

  /** Stops if a job has been queued meanwhile, since that job's keys are among them. */
  private async removeRemains(): Promise<void> {
    const { old, remainsFlag } = this.keys;
    const completed = ofQueues(old, 'completed');
    const kept = new Set([`${old}:owner`, remainsFlag, ...ofQueues(old, 'meta'), ...completed]);
    const keys = (await this.keys.names()).map((name) => `${old}:${name}`).filter((key) => !kept.has(key));
    const commands = [
      ['set', remainsFlag, 1],
      ...completed.map((key) => ['pexpire', key, COMPLETED_KEPT_MS]),
      ...[...keys, remainsFlag].map((key) => ['del', key]),
    ];
    for (const batch of chunked(commands, BATCH)) if (!(await this.keys.runUnless(jobLists(old), batch))) return;
  }
}
