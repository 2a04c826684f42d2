import { Cluster, type Redis } from 'ioredis';
import { connectRedis } from '../../app/connect-redis.js';
import { isMigrated, isOlderRunning } from '../../app/migration.js';
import { findRedisServer } from '../../app/private-redis.js';
import { byRelease } from '../../cluster/version.js';
import { uniqueBy } from '../../common/collections.js';
import { reasonOf } from '../../common/errors.js';
import { Calls } from '../../queue/calls.js';
import { FleetStore, type FleetMember } from '../../store/fleet-store.js';
import { clashBetween, idOfOwner, ownerRecord, type StateOwner } from '../../store/owner.js';
import { writeProblem, type RedisClient } from '../../store/redis-client.js';
import { prefixFor } from '../../store/store.js';
import { failure, ok, warning, type Check } from './check.js';

const OLDEST_VERSION = '6.2';
const NO_PERSISTENCE = 'append-only persistence is off, so a crash loses approvals and the audit log';

/** Managed services take CONFIG away, and many keep data by replicas and snapshots alone. */
const isManaged = (server: Redis): Promise<boolean> =>
  server.config('GET', 'appendonly').then(
    (answer) => Object.keys(answer as object).length === 0,
    () => true,
  );

async function checkPersistence(server: Redis, field: (name: string) => string | undefined): Promise<Check> {
  if (field('aof_enabled') === '1') return ok('append-only persistence');
  return Number(field('connected_slaves')) > 0 || (await isManaged(server))
    ? warning(NO_PERSISTENCE, 'On a managed Redis, keep a replica with automatic failover, or turn its persistence on.')
    : failure(NO_PERSISTENCE, 'Set `appendonly yes`.');
}

function checkEviction(policy: string | undefined): Check {
  const remedy = 'Set `maxmemory-policy noeviction`.';
  if (!policy) return warning('the server does not tell its eviction policy', remedy);
  return policy === 'noeviction'
    ? ok('eviction policy noeviction')
    : failure(`the eviction policy ${policy} can drop jobs and offers`, remedy);
}

/** From INFO, which every service allows. */
async function checkServer(server: Redis): Promise<Check[]> {
  const info = await server.info();
  const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)`, 'm').exec(info)?.[1];
  const version = field('redis_version') ?? 'unknown';
  return [
    byRelease(version, OLDEST_VERSION) >= 0
      ? ok(`version ${version}`)
      : failure(`version ${version} is too old`, `Use Redis ${OLDEST_VERSION} or later, or Valkey.`),
    await checkPersistence(server, field),
    checkEviction(field('maxmemory_policy')),
  ];
}

async function checkOwner(redis: RedisClient, { clusterName, owner, replaces }: Claimant): Promise<Check[]> {
  const recorded = await ownerRecord(redis, clusterName).get();
  const clash = recorded && idOfOwner(recorded) !== replaces && clashBetween(recorded, owner, clusterName);
  return clash ? [failure(`the name ${clusterName} is taken`, clash)] : [];
}

async function checkRelease(redis: RedisClient, { clusterName }: Claimant): Promise<Check[]> {
  if (!(await isOlderRunning(redis, clusterName))) return [];
  const remedy = (await isMigrated(redis, clusterName))
    ? 'It takes no more work, so stop it. To go back to it instead, see docs/upgrading.md.'
    : 'This release takes over its state and its work when it starts; see docs/upgrading.md.';
  return [warning(`an instance of ${clusterName} is behind: it runs 0.3.0 or earlier`, remedy)];
}

/** A cluster on its own asks nobody. */
async function checkChannels(redis: RedisClient, prefix: string, isInFleet: boolean): Promise<Check> {
  const refusal = await Calls.probe(redis, prefix).then(() => undefined, reasonOf);
  if (!refusal) return ok('may publish and subscribe');
  return (isInFleet ? failure : warning)(
    `the clusters of a fleet cannot ask each other: ${refusal}`,
    "Let Redis's user publish and subscribe: add `&unpend:* +publish +subscribe` to its ACL.",
  );
}

/** The bot that would use this Redis, as far as Slack and the cluster could tell. */
export interface Claimant {
  clusterName: string;
  owner: StateOwner;
  replaces?: string;
}

export interface RedisChecks {
  checks: Check[];
  /** The rest of the claimant's fleet. */
  others?: FleetMember[];
}

async function checkConnected(redis: RedisClient, claimant: Claimant | undefined): Promise<RedisChecks> {
  const servers = await Promise.all((redis instanceof Cluster ? redis.nodes('master') : [redis]).map(checkServer));
  const ownership = claimant ? [...(await checkOwner(redis, claimant)), ...(await checkRelease(redis, claimant))] : [];
  const fleet = new FleetStore(redis, claimant?.owner.app ?? 'doctor');
  const others =
    claimant && [...(await fleet.members.all()).values()].filter(({ name }) => name !== claimant.clusterName);
  const channels = await checkChannels(redis, fleet.prefix, Boolean(others?.length));
  // Last, since a replica's refusal closes the connection.
  const problem = await writeProblem(redis, prefixFor(claimant?.clusterName ?? 'doctor'));
  const checks = [
    ...uniqueBy(servers.flat(), ({ finding }) => finding),
    problem
      ? failure(`Redis ${problem}`, 'Point REDIS_URL at the primary, not a replica, and see that it has memory left.')
      : ok('takes writes'),
    channels,
    ...ownership,
  ];

  return { checks, others };
}

function checkPrivateRedis(env: NodeJS.ProcessEnv): Check {
  const program = findRedisServer(env);
  return program
    ? ok(`REDIS_URL is not set, so the bot starts ${program}, append-only and without eviction`)
    : failure('REDIS_URL is not set and there is no redis-server on PATH', 'Install Redis, or set REDIS_URL.');
}

export async function checkRedis(env: NodeJS.ProcessEnv, claimant: Claimant | undefined): Promise<RedisChecks> {
  const url = env['REDIS_URL']?.trim();
  if (!url) return { checks: [checkPrivateRedis(env)] };
  try {
    const redis = await connectRedis(url, env);
    return await checkConnected(redis, claimant).finally(() => redis.disconnect());
  } catch (error) {
    const remedy = 'Check its host, port and password, and that Redis runs.';
    return { checks: [failure(`REDIS_URL cannot be used: ${reasonOf(error)}`, remedy)] };
  }
}
