import type { RedisClient } from './redis-client.js';
import type { Seal } from './seal.js';

export interface Single<T> {
  get(): Promise<T | undefined>;
  set(value: T): Promise<void>;
}

/** JSON values that expire, one key each. With a seal, one that somebody else has written counts as absent. */
export class Records<T> {
  constructor(
    private readonly redis: RedisClient,
    private readonly prefix: string,
    private readonly lifetimeMs: number,
    private readonly seal?: Seal,
  ) {}

  async get(id: string): Promise<T | undefined> {
    return (await this.getAll([id]))[0];
  }

  async getAll(ids: readonly string[]): Promise<T[]> {
    const keys = ids.map((id) => `${this.prefix}:${id}`);
    const values = keys.length > 0 ? await this.redis.mget(keys) : [];
    return values.flatMap((json, at) => {
      const value = json && (this.seal ? this.seal.open(keys[at]!, json) : JSON.parse(json));
      return json && value !== undefined ? [value as T] : [];
    });
  }

  /** The same records, of which those of another sort count as absent. */
  only<Some extends T>(isWanted: (value: T) => value is Some): Pick<Records<Some>, 'get' | 'getAll' | 'set'> {
    const getAll = async (ids: readonly string[]): Promise<Some[]> => (await this.getAll(ids)).filter(isWanted);
    return { getAll, get: async (id) => (await getAll([id]))[0], set: (id, value) => this.set(id, value) };
  }

  /** The record of a name that never varies. */
  at(id: string): Single<T> {
    return { get: () => this.get(id), set: (value) => this.set(id, value) };
  }

  async has(id: string): Promise<boolean> {
    return (await this.redis.exists(`${this.prefix}:${id}`)) > 0;
  }

  async set(id: string, value: T, lifetimeMs = this.lifetimeMs): Promise<void> {
    const key = `${this.prefix}:${id}`;
    const json = this.seal ? this.seal.close(key, value as object) : JSON.stringify(value);
    await this.redis.set(key, json, 'PX', Math.ceil(lifetimeMs));
  }

  /** Sets a value unless there is one. True if the key now holds this value, as it does again for a retried job. */
  async claim(id: string, value: T): Promise<boolean> {
    await this.redis.set(`${this.prefix}:${id}`, JSON.stringify(value), 'PX', this.lifetimeMs, 'NX');
    return (await this.get(id)) === value;
  }
}

/** JSON values in one hash, for what is read all together. */
export class Table<T> {
  constructor(
    private readonly redis: RedisClient,
    private readonly key: string,
    private readonly lifetimeMs: number,
  ) {}

  async get(id: string): Promise<T | undefined> {
    const json = await this.redis.hget(this.key, id);
    return json ? (JSON.parse(json) as T) : undefined;
  }

  async all(): Promise<Map<string, T>> {
    return new Map(Object.entries(await this.redis.hgetall(this.key)).map(([id, json]) => [id, JSON.parse(json) as T]));
  }

  async set(id: string, value: T): Promise<void> {
    await Promise.all([
      this.redis.hset(this.key, id, JSON.stringify(value)),
      this.redis.pexpire(this.key, this.lifetimeMs),
    ]);
  }

  async delete(id: string): Promise<void> {
    await this.redis.hdel(this.key, id);
  }
}
