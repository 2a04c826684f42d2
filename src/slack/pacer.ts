import type { RedisClient } from '../store/redis-client.js';

/** Slack allows about one post a second in a channel, and 50 edits a minute in all. Alerts leave some for people. */
const POST_INTERVAL_MS = 1100;
const BACKGROUND_EDITS_PER_MINUTE = 40;

/** Shares Slack's rate limits between replicas. A lane is a channel's posts, or all edits. */
export class Pacer {
  constructor(
    private readonly redis: RedisClient,
    private readonly prefix: string,
  ) {}

  /** How long to wait before a call. Zero also takes the turn. */
  async waitFor(lane: string, urgent: boolean): Promise<number> {
    const paused = await this.redis.pttl(`${this.prefix}:pause:${lane}`);
    if (paused > 0) return paused;
    const key = `${this.prefix}:pace:${lane}`;
    if (lane === 'edits') {
      const [, used] = await Promise.all([this.redis.set(key, 0, 'PX', 60_000, 'NX'), this.redis.incr(key)]);
      if (used === 1) await this.redis.pexpire(key, 60_000);
      if (urgent || used <= BACKGROUND_EDITS_PER_MINUTE) return 0;
    } else if (urgent) {
      await this.redis.set(key, 1, 'PX', POST_INTERVAL_MS);
      return 0;
    } else if (await this.redis.set(key, 1, 'PX', POST_INTERVAL_MS, 'NX')) {
      return 0;
    }
    return Math.max(1, await this.redis.pttl(key));
  }

  async pause(lane: string, ms: number): Promise<void> {
    await this.redis.set(`${this.prefix}:pause:${lane}`, 1, 'PX', Math.max(1, Math.ceil(ms)));
  }
}
