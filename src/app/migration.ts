import { setTimeout as sleep } from 'node:timers/promises';
import type { Bot } from '../bot/bot.js';
import { chunked } from '../common/collections.js';
import { parseIfJson } from '../common/json.js';
import type { Job } from '../queue/job.js';
import { jobFromV1, migrationOf, type Past } from '../store/migrate.js';
import type { RedisClient } from '../store/redis-client.js';
import type { Seal } from '../store/seal.js';
import { LONG_LIFETIME_MS, prefixFor } from '../store/store.js';

const INTERVAL_MS = 500;
/** A job of the old release that takes longer than this is ended by stopping its pod. */
const HELD_UP_AFTER_MS = 30_000;
/** An old receiver checks for five minutes that an approval which it queued has not vanished. */
const COMPLETED_KEPT_MS = 10 * 60_000;
const BATCH = 500;

// Every release of format v1 used BullMQ 6.9, so its keys are read directly, whichever version is installed now.
const QUEUES = ['people', 'fixes', 'alerts', 'home', 'proofs', 'pull-requests'];
const DELAY_SCORE_PER_MS = 4096;

/** Runs commands together, unless one of the keys after the first exists. The first names the slot, which both formats share. */
const RUN_UNLESS = `
  if #KEYS > 1 and redis.call('exists', unpack(KEYS, 2)) > 0 then return 0 end
  for _, command in ipairs(cjson.decode(ARGV[1])) do redis.call(unpack(command)) end
  return 1`;
/** In a Redis Cluster, the key sends the scan to the server that has the slot. */
const SCAN = `return redis.call('scan', ARGV[1], 'match', ARGV[2], 'count', 2000)`;

type Command = (string | number)[];

const markOf = (clusterName: string): string => `${prefixFor(clusterName)}:migrated`;

export const isMigrated = async (redis: RedisClient, clusterName: string): Promise<boolean> =>
  (await redis.exists(markOf(clusterName))) > 0;

/** Whether a worker of an earlier release is running. Each renews these keys every few seconds, even while paused. */
export const isOlderRunning = async (redis: RedisClient, clusterName: string): Promise<boolean> =>
  (await redis.exists(QUEUES.map((queue) => `${prefixFor(clusterName, 1)}:${queue}:stalled-check`))) > 0;

/**
 * Moves a cluster's state from format v1 to the current one, as `store/migrate.ts` converts it. Every step can be
 * repeated, and no copy lands once one replica has marked the copying done, so replicas need no lock.
 */
export class Migration {
  private readonly redis: RedisClient;
  private readonly old: string;
  private readonly mark: string;
  private waitingSince?: number;
  private lastTrouble?: string;

  constructor(
    private readonly bot: Pick<Bot, 'rules' | 'store' | 'queues' | 'live' | 'clock' | 'log'>,
    private readonly seal?: Seal,
  ) {
    this.redis = bot.store.redis;
    this.old = prefixFor(bot.rules.clusterName, 1);
    this.mark = markOf(bot.rules.clusterName);
  }

  /** A rollout stops the old pod only once this one is ready, so readiness must not wait for that pod's jobs for ever. */
  get isHeldUp(): boolean {
    return this.waitingSince !== undefined && this.bot.clock.now() - this.waitingSince > HELD_UP_AFTER_MS;
  }

  /** Whether an earlier release has worked here, and its state has yet to be moved. */
  async isPending(): Promise<boolean> {
    return (await this.redis.exists(this.ofQueues('meta'))) > 0 && !(await this.redis.exists(this.mark));
  }

  /** Resolves once this release may work. From then on it forwards whatever an old instance queues. */
  async run(signal: AbortSignal, checkOwner: () => Promise<void>): Promise<void> {
    for (await checkOwner(); !(await this.tryStep()); await checkOwner())
      await sleep(INTERVAL_MS, undefined, { signal });
    void this.keepForwarding(signal);
  }

  /** Does all that can be done now, and only reads if that is nothing. False while a job of the old release runs. */
  async step(): Promise<boolean> {
    if (!(await this.redis.exists(this.mark))) {
      // The pause stays for good. An old instance writes to Slack, a forge or the cluster only from a job.
      await Promise.all(this.ofQueues('meta').map((meta) => this.redis.hset(meta, 'paused', 1)));
      if (await this.hasJobInHand()) {
        if (!this.waitingSince) this.bot.log.info('Waiting for the jobs that an earlier release is running');
        this.waitingSince ??= this.bot.clock.now();
        return false;
      }
      this.waitingSince = undefined;
      await this.copyRecords();
    }
    if (await this.redis.exists(this.jobLists)) for (const queue of QUEUES) await this.forwardJobs(queue);
    // An old sweep goes on writing its incidents, and would open them all again if they were removed under it.
    const hasRemains = await this.redis.exists(this.remainsFlag, `${this.old}:incidents`, ...this.ofQueues('id'));
    if (hasRemains && !(await isOlderRunning(this.redis, this.bot.rules.clusterName))) await this.removeRemains();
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

  private async hasJobInHand(): Promise<boolean> {
    const locks = QUEUES.map(async (queue) =>
      (await this.redis.lrange(`${this.old}:${queue}:active`, 0, -1)).map((id) => `${this.old}:${queue}:${id}:lock`),
    );
    const keys = (await Promise.all(locks)).flat();
    return keys.length > 0 && (await this.redis.exists(keys)) > 0;
  }

  private async copyRecords(): Promise<void> {
    const names = (await this.oldNames()).filter(migrationOf);
    for (const name of names)
      for (const commands of chunked(await this.commandsToCopy(name), BATCH))
        if (!(await this.runUnless([this.mark], commands))) return;
    const isMarked = await this.runUnless(
      [this.mark],
      [['set', this.mark, 1, 'px', LONG_LIFETIME_MS], ...(names.length > 0 ? [['set', this.remainsFlag, 1]] : [])],
    );
    if (isMarked && names.length > 0) this.bot.log.info({ records: names.length }, 'The stored format is up to date');
  }

  private async commandsToCopy(name: string): Promise<Command[]> {
    const { redis, seal } = this;
    const { rename, convert } = migrationOf(name)!;
    const from = `${this.old}:${name}`;
    const past = this.past();
    const [type, lifetimeMs] = await Promise.all([redis.type(from), redis.pttl(from)]);
    const text = type === 'string' ? await redis.get(from) : null;
    const [newName = name] = await this.unlessMalformed(name, () => rename(text && parseIfJson(text), past));
    const to = `${this.bot.store.prefix}:${newName}`;
    const converted = (json: string): Promise<string[]> =>
      this.unlessMalformed(name, async () => {
        if (!convert) return json;
        const { seal: _seal, ...record } = JSON.parse(json) as { seal?: string };
        const current = await convert(record as never, past);
        return seal?.open(from, json) ? seal.close(to, current) : JSON.stringify(current);
      });
    const commands: Command[] = text ? (await converted(text)).map((json) => ['set', to, json]) : [];
    if (type === 'hash')
      for (const [field, value] of Object.entries(await redis.hgetall(from)))
        for (const json of await converted(value)) commands.push(['hset', to, field, json]);
    if (type === 'zset')
      for (const [member, score] of chunked(await redis.zrange(from, '0', '-1', 'WITHSCORES'), 2))
        for (const json of await converted(member!)) commands.push(['zadd', to, score!, json]);
    return lifetimeMs === -1 ? commands : [...commands, ['pexpire', to, lifetimeMs]];
  }

  /** What cannot be converted could not have been used either, and must not hold up the rest. */
  private async unlessMalformed<T>(name: string, convert: () => T | Promise<T>): Promise<T[]> {
    try {
      return [await convert()];
    } catch (error) {
      if (!(error instanceof TypeError || error instanceof SyntaxError)) throw error;
      this.bot.log.warn({ key: name }, 'A malformed value of the earlier format is left out');
      return [];
    }
  }

  private past(): Past {
    return {
      cluster: this.bot.live.cluster,
      offerLifetimeMs: this.bot.rules.offerLifetimeMs,
      find: async (name) => parseIfJson((await this.redis.get(`${this.old}:${name}`)) ?? ''),
    };
  }

  /** A job is queued anew before it is taken out here, and its id keeps a second copy out of the new queue. */
  private async forwardJobs(name: string): Promise<void> {
    const { redis, bot } = this;
    const queue = `${this.old}:${name}`;
    const [active, waiting, delayed] = await Promise.all([
      redis.lrange(`${queue}:active`, 0, -1),
      redis.lrange(`${queue}:wait`, 0, -1),
      redis.zrange(`${queue}:delayed`, '0', '-1'),
    ]);
    for (const id of [...active.reverse(), ...waiting.reverse(), ...delayed]) {
      const [data, score] = await Promise.all([
        redis.hget(`${queue}:${id}`, 'data'),
        redis.zscore(`${queue}:delayed`, id),
      ]);
      const delayMs = Math.max(0, Math.floor(Number(score) / DELAY_SCORE_PER_MS) - bot.clock.now());
      const add = (json: string): Promise<void> =>
        bot.queues.add(jobFromV1(JSON.parse(json) as Job), bot.store.prefix, delayMs);
      if (data) await this.unlessMalformed(name, () => add(data));
      await this.runUnless(
        [],
        [
          ['lrem', `${queue}:active`, 0, id],
          ['lrem', `${queue}:wait`, 0, id],
          ['zrem', `${queue}:delayed`, id],
          ['del', `${queue}:${id}`],
          ['zadd', `${queue}:completed`, bot.clock.now(), id],
          ['pexpire', `${queue}:completed`, COMPLETED_KEPT_MS],
        ],
      );
    }
  }

  /** Stops if a job has been queued meanwhile, since that job's keys are among them. */
  private async removeRemains(): Promise<void> {
    const completed = this.ofQueues('completed');
    const kept = new Set([`${this.old}:owner`, this.remainsFlag, ...this.ofQueues('meta'), ...completed]);
    const keys = (await this.oldNames()).map((name) => `${this.old}:${name}`).filter((key) => !kept.has(key));
    const commands = [
      ['set', this.remainsFlag, 1],
      ...completed.map((key) => ['pexpire', key, COMPLETED_KEPT_MS]),
      ...[...keys, this.remainsFlag].map((key) => ['del', key]),
    ];
    for (const batch of chunked(commands, BATCH)) if (!(await this.runUnless(this.jobLists, batch))) return;
  }

  /** The old keys without their prefix. */
  private async oldNames(): Promise<string[]> {
    const names = new Set<string>();
    const pattern = `${this.old.replaceAll('*', '\\*')}:*`;
    let cursor = '0';
    do {
      const [next, keys] = (await this.redis.eval(SCAN, 1, this.mark, cursor, pattern)) as [string, string[]];
      for (const key of keys) names.add(key.slice(this.old.length + 1));
      cursor = next;
    } while (cursor !== '0');
    return [...names];
  }

  private async runUnless(keys: readonly string[], commands: readonly Command[]): Promise<boolean> {
    const json = JSON.stringify(commands.map((command) => command.map(String)));
    return (await this.redis.eval(RUN_UNLESS, keys.length + 1, this.mark, ...keys, json)) === 1;
  }

  private ofQueues(key: string): string[] {
    return QUEUES.map((queue) => `${this.old}:${queue}:${key}`);
  }

  private get jobLists(): string[] {
    return ['active', 'wait', 'delayed'].flatMap((state) => this.ofQueues(state));
  }

  /** It exists from the copying until the last old key has gone. */
  private get remainsFlag(): string {
    return `${this.old}:remains`;
  }
}
