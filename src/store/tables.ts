import type { RedisClient } from './redis-client.js';

/** JSON values that expire, one key each. */
export class Records<T> {
  constructor(
    private readonly redis: RedisClient,
    private readonly prefix: string,
    private readonly lifetimeMs: number,
  ) {}

  async get(id: string): Promise<T | undefined> {
    const json = await this.redis.get(`${this.prefix}:${id}`);
    return json ? (JSON.parse(json) as T) : undefined;
  }

  async getAll(ids: readonly string[]): Promise<T[]> {
    const values = ids.length > 0 ? await this.redis.mget(ids.map((id) => `${this.prefix}:${id}`)) : [];
    return values.flatMap((json) => (json ? [JSON.parse(json) as T] : []));
  }

  async set(id: string, value: T, lifetimeMs = this.lifetimeMs): Promise<void> {
    await this.redis.set(`${this.prefix}:${id}`, JSON.stringify(value), 'PX', Math.ceil(lifetimeMs));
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

/** One JSON value that expires. */
export class Single<T> {
  constructor(
    private readonly redis: RedisClient,
    private readonly key: string,
    private readonly lifetimeMs: number,
  ) {}

  async get(): Promise<T | undefined> {
    const json = await this.redis.get(this.key);
    return json ? (JSON.parse(json) as T) : undefined;
  }

  async set(value: T): Promise<void> {
    await this.redis.set(this.key, JSON.stringify(value), 'PX', this.lifetimeMs);
  }

  async delete(): Promise<void> {
    await this.redis.del(this.key);
  }
}
