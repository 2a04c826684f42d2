import type { Redis } from 'ioredis';

/** JSON inside Redis is kept parsed, so that a diff can show it. */
type Value = string | object;

type Content =
  | { string: Value }
  | { hash: Record<string, Value> }
  | { list: Value[] }
  | { set: Value[] }
  | { zset: { score: number; member: Value }[] };

export type RedisDump = Record<string, Content & { ttlMs?: number }>;

const parsed = (text: string): Value => (/^[[{]/.test(text) ? (JSON.parse(text) as object) : text);
const stored = (value: Value): string => (typeof value === 'string' ? value : JSON.stringify(value));

const mapValues = <From, To>(fields: Record<string, From>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(fields).map(([field, value]) => [field, change(value)]));

async function contentOf(redis: Redis, key: string): Promise<Content | undefined> {
  const type = await redis.type(key);
  switch (type) {
    case 'string': {
      const text = await redis.get(key);
      return text === null ? undefined : { string: parsed(text) };
    }
    case 'hash':
      return { hash: mapValues(await redis.hgetall(key), parsed) };
    case 'list':
      return { list: (await redis.lrange(key, 0, -1)).map(parsed) };
    case 'set':
      return { set: (await redis.smembers(key)).map(parsed) };
    case 'zset': {
      const entries = (await redis.zrange(key, '0', '-1')).map(async (member) => ({
        score: Number(await redis.zscore(key, member)),
        member: parsed(member),
      }));
      return { zset: await Promise.all(entries) };
    }
    // The only streams are BullMQ's logs of events, which the bot never reads.
    case 'stream':
    case 'none':
      return undefined;
    default:
      throw new Error(`${key} is a ${type}, which cannot be recorded yet.`);
  }
}

export async function dumpRedis(redis: Redis): Promise<RedisDump> {
  const dump: RedisDump = {};
  for (const key of (await redis.keys('*')).sort()) {
    const ttlMs = await redis.pttl(key);
    const content = await contentOf(redis, key);
    if (content) dump[key] = { ttlMs: ttlMs === -1 ? undefined : Math.max(1, ttlMs), ...content };
  }
  return dump;
}

const isOfQueue = (key: string): boolean => /\}:(people|fixes|alerts|home|proofs|pull-requests):/.test(key);

export async function dumpRecordsAndJobs(redis: Redis): Promise<{ records: RedisDump; jobs: RedisDump }> {
  const keys = Object.entries(await dumpRedis(redis));
  return {
    records: Object.fromEntries(keys.filter(([key]) => !isOfQueue(key))),
    jobs: Object.fromEntries(keys.filter(([key]) => isOfQueue(key))),
  };
}

export async function restoreRedis(redis: Redis, dump: RedisDump): Promise<void> {
  for (const [key, entry] of Object.entries(dump)) {
    if ('string' in entry) await redis.set(key, stored(entry.string));
    else if ('hash' in entry) await redis.hset(key, mapValues(entry.hash, stored));
    else if ('list' in entry) await redis.rpush(key, ...entry.list.map(stored));
    else if ('set' in entry) await redis.sadd(key, ...entry.set.map(stored));
    else await redis.zadd(key, ...entry.zset.flatMap(({ score, member }) => [score, stored(member)]));
    if (entry.ttlMs) await redis.pexpire(key, entry.ttlMs);
  }
}

/** The values of the string keys that hold one kind of record, such as `offer`, without their locks. */
export const recordsOf = <T>(dump: RedisDump, kind: string): T[] =>
  Object.entries(dump).flatMap(([key, entry]) =>
    key.startsWith('unpend:') && key.includes(`}:${kind}:`) && 'string' in entry ? [entry.string as T] : [],
  );

const UNFINISHED_STATES = ['wait', 'active', 'delayed', 'failed'];
const JOB_LIST_KEY = new RegExp(`:([\\w-]+):(${UNFINISHED_STATES.join('|')})$`);

/** The jobs that have not completed, as in `fixes delayed verify-1f3…`. */
export function unfinishedJobs(dump: RedisDump): string[] {
  return Object.entries(dump).flatMap(([key, entry]) => {
    const [, queue, state] = JOB_LIST_KEY.exec(key) ?? [];
    const ids = 'list' in entry ? entry.list : 'zset' in entry ? entry.zset.map(({ member }) => member) : [];
    return state ? ids.map((id) => `${queue} ${state} ${stored(id)}`) : [];
  });
}

const READ_JOB_LISTS = `
  local lists = {}
  for _, state in ipairs(ARGV) do
    for _, key in ipairs(redis.call('keys', '*:' .. state)) do
      local read = redis.call('type', key).ok == 'list' and 'lrange' or 'zrange'
      table.insert(lists, { key, redis.call(read, key, 0, -1) })
    end
  end
  return lists`;

/** Read by one script, since a dump made key by key can miss a job that moves from one list to another. */
export async function unfinishedJobsNow(redis: Redis): Promise<string[]> {
  const lists = (await redis.eval(READ_JOB_LISTS, 0, ...UNFINISHED_STATES)) as [string, string[]][];
  return unfinishedJobs(Object.fromEntries(lists.map(([key, list]) => [key, { list }])));
}
