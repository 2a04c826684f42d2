import { connectRedis, findRedisServer } from '../../app/redis.js';
import { reasonOf } from '../../common/errors.js';
import { failure, ok, type Check } from './check.js';

const OLDEST_VERSION = '6.2';

/** From INFO, since managed services disable CONFIG. */
async function checkServer(url: string): Promise<Check[]> {
  const redis = await connectRedis(url);
  const info = await redis.info().finally(() => redis.disconnect());
  const field = (name: string): string => new RegExp(`^${name}:(.*)`, 'm').exec(info)?.[1] ?? 'unknown';
  const [version, policy] = [field('redis_version'), field('maxmemory_policy')];
  return [
    version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) >= 0
      ? ok(`version ${version}`)
      : failure(`version ${version} is too old`, `Use Redis ${OLDEST_VERSION} or later, or Valkey.`),
    field('aof_enabled') === '1'
      ? ok('append-only persistence')
      : failure(
          'append-only persistence is off, so a crash loses approvals and the audit log',
          'Set `appendonly yes`.',
        ),
    policy === 'noeviction'
      ? ok('eviction policy noeviction')
      : failure(`the eviction policy ${policy} can drop jobs and offers`, 'Set `maxmemory-policy noeviction`.'),
  ];
}

export async function checkRedis(env: NodeJS.ProcessEnv): Promise<Check[]> {
  const url = env['REDIS_URL']?.trim();
  if (url)
    return checkServer(url).catch((error: unknown) => [
      failure(
        `REDIS_URL cannot be used: ${reasonOf(error)}`,
        'Check its host, port and password, and that Redis runs.',
      ),
    ]);
  const program = findRedisServer(env);
  return [
    program
      ? ok(`REDIS_URL is not set, so the bot starts ${program}, append-only and without eviction`)
      : failure('REDIS_URL is not set and there is no redis-server on PATH', 'Install Redis, or set REDIS_URL.'),
  ];
}
