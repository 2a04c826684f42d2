import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { Bot } from '../bot/bot.js';
import type { Connection } from '../slack/connection.js';
import { writeProblem } from '../store/redis-client.js';
import type { Migration } from './migration.js';

/** Bolt's own server listens on every interface in Socket Mode, so the bot has one of its own. */
export async function listenOnHttp(
  bot: Bot,
  connection: Connection,
  migration: Migration,
  host: string,
  port: number,
): Promise<Server> {
  const { live, store, slack, queues, metrics } = bot;
  /** What is wrong, by part. Empty when the bot can do its job. */
  const findProblems = async (): Promise<string[]> => {
    const [redis, hasSlack] = await Promise.all([writeProblem(store.redis, store.prefix), slack.isReachable()]);
    const cache = live.synced ? 'kubernetes: the cache is stale' : 'kubernetes: the first list is not complete';
    return [
      ...(live.staleSince === undefined ? [] : [cache]),
      ...(live.synced && !queues.isWorking && !migration.isHeldUp ? ['workers: not started yet'] : []),
      ...(redis ? [`redis: ${redis}`] : []),
      ...(connection.isUp() && hasSlack ? [] : ['slack: not connected']),
    ];
  };
  metrics.watchReadiness(async () => (await findProblems()).length === 0);
  const answer = async (path: string): Promise<[status: number, body: string, type?: string]> => {
    if (path === '/healthz') return [200, 'ok\n'];
    if (path === '/metrics') return [200, await metrics.registry.metrics(), metrics.registry.contentType];
    if (path !== '/readyz') return [404, 'not found\n'];
    const problems = await findProblems();
    return problems.length > 0 ? [503, `${problems.join('\n')}\n`] : [200, 'ok\n'];
  };
  const listener: RequestListener = (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    if (connection.requestListener && path === '/slack/events' && request.method === 'POST')
      return connection.requestListener(request, response);
    return void answer(path).then(
      ([status, body, type = 'text/plain']) => response.writeHead(status, { 'Content-Type': type }).end(body),
      () => response.writeHead(500).end(),
    );
  };
  // Given no address, Node listens on `::`, or on `0.0.0.0` where the kernel has no IPv6.
  const server = createServer(listener).listen(port, host === '::' ? undefined : host);
  await once(server, 'listening');
  return server;
}
