import { Cluster, type ClusterOptions, type Redis, type RedisOptions } from 'ioredis';

export type RedisClient = Redis | Cluster;

const PATIENT: RedisOptions = { maxRetriesPerRequest: null, enableOfflineQueue: true, commandTimeout: undefined };
/**
 * If the ready check fails, as it does during a failover, ioredis connects again but never settles the first attempt's
 * promise. A BullMQ worker that awaits it would take no job again.
 */
const PATIENT_CLUSTER: ClusterOptions = { enableOfflineQueue: true, enableReadyCheck: false };

/** Another connection, for blocking or subscribing, that waits for Redis where the first gives up. */
export function patientCopyOf(redis: RedisClient): RedisClient {
  const copy =
    redis instanceof Cluster
      ? redis.duplicate([], { ...PATIENT_CLUSTER, redisOptions: { ...redis.options.redisOptions, ...PATIENT } })
      : redis.duplicate(PATIENT);
  copy.on('error', () => {});
  return copy;
}

/** Why Redis takes no write, if it takes none. A replica and a full server still answer a ping. */
export const writeProblem = (redis: RedisClient, prefix: string): Promise<string | undefined> =>
  redis.set(`${prefix}:probe`, 1, 'PX', 1000).then(
    () => undefined,
    ({ name, message }: Error) => (name === 'ReplyError' ? `takes no writes: ${message}` : 'unreachable'),
  );
