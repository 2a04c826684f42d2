import type { Job } from '../../queue/job.js';
import { jobFromV1 } from '../../store/migrate.js';
import type { OldKeys } from './keys.js';

/** An old receiver checks for five minutes that an approval which it queued has not vanished. */
export const COMPLETED_KEPT_MS = 10 * 60_000;

// Every release of format v1 used BullMQ 6.9, so its keys are read directly, whichever version is installed now.
const QUEUES = ['people', 'fixes', 'alerts', 'home', 'proofs', 'pull-requests'];
const DELAY_SCORE_PER_MS = 4096;

/** One key of each old queue, such as its `meta`. */
export const ofQueues = (old: string, ...keys: string[]): string[] =>
  keys.flatMap((key) => QUEUES.map((queue) => `${old}:${queue}:${key}`));

export const jobLists = (old: string): string[] => ofQueues(old, 'active', 'wait', 'delayed');

export async function hasJobInHand({ redis, old }: OldKeys): Promise<boolean> {
  const locks = QUEUES.map(async (queue) =>
    (await redis.lrange(`${old}:${queue}:active`, 0, -1)).map((id) => `${old}:${queue}:${id}:lock`),
  );
  const keys = (await Promise.all(locks)).flat();
  return keys.length > 0 && (await redis.exists(keys)) > 0;
}

/** A job is queued anew before it is taken out here, and its id keeps a second copy out of the new queue. */
async function forwardQueue(keys: OldKeys, name: string): Promise<void> {
  const { redis, bot } = keys;
  const queue = `${keys.old}:${name}`;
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
    if (data) await keys.unlessMalformed(name, () => add(data));
    await keys.runUnless(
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

/** Moves whatever an old instance has queued to the current queues. */
export async function forwardJobs(keys: OldKeys): Promise<void> {
  if (await keys.redis.exists(jobLists(keys.old))) for (const queue of QUEUES) await forwardQueue(keys, queue);
}
