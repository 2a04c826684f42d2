import { startBot, type Bot } from '../sandbox/bot.js';
import { answersOk } from '../sandbox/processes.js';
import { startRedis } from '../sandbox/redis.js';
import type { Servers } from '../sandbox/servers.js';
import { startSlack, USERS, type LocalSlack } from '../sandbox/slack/index.js';
import { until } from '../sandbox/wait.js';

export const PATIENCE = { timeoutMs: 600_000, intervalMs: 100 };

export interface Rig {
  bot: Bot;
  slack: LocalSlack;
  redisUrl: string;
  /** Since the bot was started. */
  seconds: () => number;
}

export const untilReady = (bot: Bot): Promise<unknown> => until(() => answersOk(`${bot.url}/readyz`), PATIENCE);

/** A bot with a Redis and a Slack of its own. It is handed over at once, so that its start can be measured. */
export async function withBot<T>(
  servers: Servers,
  env: Record<string, string>,
  measure: (rig: Rig) => Promise<T>,
): Promise<T> {
  const [slack, redis] = await Promise.all([startSlack(), startRedis(servers)]);
  const startedAt = performance.now();
  const bot = await startBot(
    { ...slack.env, REDIS_URL: redis.url, UNPEND_APPROVERS: USERS.approver, ...env },
    { waitUntilReady: false },
  );
  try {
    return await measure({ bot, slack, redisUrl: redis.url, seconds: () => (performance.now() - startedAt) / 1000 });
  } finally {
    await bot.kill();
    await Promise.all([slack.stop(), redis.stop()]);
  }
}
