import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { QUEUE_NAMES } from '../src/queue/queues.js';

/** Idle workers poll their queues with commands that count as writes. A job that is added has a key of its own. */
const QUEUE_UPKEEP = new RegExp(
  `:(${QUEUE_NAMES.join('|')}):(marker|events|wait|active|prioritized|pc|delayed|stalled|stalled-check)$`,
);

/** The write commands that Redis gets in this time, those of scripts and locks included. */
export async function countWrites(url: string, duringMs: number): Promise<number> {
  const redis = new Redis(url);
  const writing = new Set((await redis.call('ACL', 'CAT', 'write')) as string[]);
  const monitor = await redis.monitor();
  const writes: string[] = [];
  monitor.on('monitor', (_time: string, [command = '', key = '']: string[]) => {
    if (writing.has(command.toLowerCase()) && !QUEUE_UPKEEP.test(key)) writes.push(`${command} ${key}`);
  });
  await sleep(duringMs);
  monitor.disconnect();
  redis.disconnect();
  if (writes.length > 0) console.log('Written while idle:', [...new Set(writes)]);
  return writes.length;
}
