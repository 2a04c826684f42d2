import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { createTempFolder, freePort, LOOPBACK, startProcess } from './processes.js';
import { startRedis, type RedisServer } from './redis.js';
import type { Servers } from './servers.js';
import { eventually, until } from './wait.js';

type Program = Pick<Servers, 'redis-server'>;

export interface ReplicatedRedis {
  url: string;
  /** Kills the primary that holds this key, once its replica has caught up. */
  killPrimaryOf(key: string): Promise<void>;
  stop(): Promise<void>;
}

/** One command, on a connection of its own. */
export async function command({ port }: { port: number }, name: string, ...args: (string | number)[]): Promise<string> {
  const redis = new Redis(port, LOOPBACK, { retryStrategy: () => null }).on('error', () => {});
  return String(await redis.call(name, ...args).finally(() => redis.disconnect()));
}

const SYNC_AT_ONCE = ['--repl-diskless-sync-delay', '0'];

/** A server whose replicas need not wait for others to join. */
export const startPrimary = (program: Program): Promise<RedisServer> => startRedis(program, SYNC_AT_ONCE);

const untilLinked = (replica: RedisServer): Promise<unknown> =>
  until(async () => (await command(replica, 'INFO', 'replication')).includes('master_link_status:up'));

export async function startReplica(program: Program, primary: RedisServer): Promise<RedisServer> {
  const replica = await startRedis(program, [...SYNC_AT_ONCE, '--replicaof', LOOPBACK, String(primary.port)]);
  await untilLinked(replica);
  return replica;
}

/** Replication is asynchronous, and what a failover loses is not the bot's to keep. */
async function killWhenReplicated(primary: RedisServer): Promise<void> {
  await command(primary, 'CLIENT', 'PAUSE', 5000, 'WRITE');
  await until(async () => {
    const info = await command(primary, 'INFO', 'replication');
    return info.includes(`,offset=${/master_repl_offset:(\d+)/.exec(info)?.[1]},`);
  });
  await primary.kill();
}

/** A primary, a replica and one Sentinel. */
export async function startSentinel(program: Program): Promise<ReplicatedRedis> {
  const primary = await startPrimary(program);
  const replica = await startReplica(program, primary);
  const [folder, port] = [createTempFolder('sentinel'), await freePort()];
  const settings = join(folder.path, 'sentinel.conf');
  const lines = [
    `bind ${LOOPBACK}`,
    `port ${port}`,
    `dir ${folder.path}`,
    `sentinel monitor main ${LOOPBACK} ${primary.port} 1`,
    'sentinel down-after-milliseconds main 1500',
    'sentinel failover-timeout main 5000',
  ];
  writeFileSync(settings, lines.join('\n'));
  const sentinel = startProcess(program['redis-server'], [settings, '--sentinel'], {
    logFile: join(folder.path, 'sentinel.log'),
  });
  await sentinel.waitUntilReady(async () =>
    (await command({ port }, 'SENTINEL', 'REPLICAS', 'main')).includes('master-link-status,ok'),
  );
  return {
    // The first Sentinel in the list is down, as one may be.
    url: `redis+sentinel://${LOOPBACK}:${await freePort()},${LOOPBACK}:${port}/main`,
    killPrimaryOf: () => killWhenReplicated(primary),
    async stop() {
      await Promise.all([sentinel.end(), primary.stop(), replica.stop()]);
      await folder.remove();
    },
  };
}

const SLOTS = 16_384;
const SHARDS = 3;
const shardOf = (slot: number): number => Math.floor((slot * SHARDS) / SLOTS);

/** Three primaries with a replica each. */
export async function startRedisCluster(program: Program): Promise<ReplicatedRedis> {
  const start = async (): Promise<RedisServer & { busPort: number }> => {
    const busPort = await freePort();
    const clustered = ['--cluster-enabled', 'yes', '--cluster-node-timeout', '2000', '--cluster-port', String(busPort)];
    return { ...(await startRedis(program, [...SYNC_AT_ONCE, ...clustered])), busPort };
  };
  const all = await Promise.all(Array.from({ length: 2 * SHARDS }, start));
  const [primaries, replicas] = [all.slice(0, SHARDS), all.slice(SHARDS)];
  const slots = Array.from({ length: SLOTS }, (_, slot) => slot);
  for (const [at, primary] of primaries.entries())
    await command(primary, 'CLUSTER', 'ADDSLOTS', ...slots.filter((slot) => shardOf(slot) === at));
  for (const one of all)
    for (const other of all) await command(one, 'CLUSTER', 'MEET', LOOPBACK, other.port, other.busPort);
  for (const [at, replica] of replicas.entries()) {
    const id = await command(primaries[at]!, 'CLUSTER', 'MYID');
    await eventually(() => command(replica, 'CLUSTER', 'REPLICATE', id));
    await untilLinked(replica);
  }
  for (const one of all)
    await until(async () => {
      const [info, nodes] = await Promise.all([command(one, 'CLUSTER', 'INFO'), command(one, 'CLUSTER', 'NODES')]);
      return info.includes('cluster_state:ok') && nodes.match(/slave/g)?.length === SHARDS;
    });
  return {
    url: `redis+cluster://${primaries.map(({ port }) => `${LOOPBACK}:${port}`).join()}`,
    killPrimaryOf: async (key) =>
      killWhenReplicated(primaries[shardOf(Number(await command(all[0]!, 'CLUSTER', 'KEYSLOT', key)))]!),
    stop: async () => {
      await Promise.all(all.map((one) => one.stop()));
    },
  };
}
