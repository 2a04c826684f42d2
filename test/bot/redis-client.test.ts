import { expect, test } from '@jest/globals';
import { Cluster } from 'ioredis';
import { freePort, LOOPBACK } from '../../sandbox/processes.js';
import { startRedis } from '../../sandbox/redis.js';
import { command } from '../../sandbox/replicated-redis.js';
import { patientCopyOf } from '../../src/store/redis-client.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers("a worker's connection to Redis Cluster", (servers) => {
  test('connects while a slot has no primary, as in a failover, and leaves no worker waiting', async () => {
    const bus = ['--cluster-port', String(await freePort()), '--cluster-announce-ip', LOOPBACK];
    const server = await startRedis(servers, ['--cluster-enabled', 'yes', ...bus]);
    const copy = patientCopyOf(new Cluster([{ host: LOOPBACK, port: server.port }], { lazyConnect: true }));
    try {
      await command(server, 'CLUSTER', 'ADDSLOTS', 0);
      expect(await command(server, 'CLUSTER', 'INFO')).toContain('cluster_state:fail');
      await copy.connect();
      expect(copy.status).toBe('ready');
    } finally {
      copy.disconnect();
      await server.stop();
    }
  }, 30_000);
});
