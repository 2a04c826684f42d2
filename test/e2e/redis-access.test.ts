import { afterEach, expect, test } from '@jest/globals';
import { freePort, LOOPBACK, startProcess } from '../../sandbox/processes.js';
import { startRedis } from '../../sandbox/redis.js';
import { command } from '../../sandbox/replicated-redis.js';
import { until } from '../../sandbox/wait.js';
import { checkRedis } from '../../src/cli/doctor/redis.js';
import { connectRedis } from '../../src/app/connect-redis.js';
import { FleetStore } from '../../src/store/fleet-store.js';
import { unpend } from '../support/cli.js';
import { certificateFor } from '../support/network.js';
import { describeWithServers } from '../support/servers.js';
import { tempFile } from '../support/temp-files.js';

const BY_NAME = 'DNS:localhost';
const BY_ADDRESS = `IP:${LOOPBACK}`;

describeWithServers("Redis's certificates and ACLs", (servers) => {
  const cleanUps: (() => Promise<unknown>)[] = [];
  afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));
  const start = async (more: string[]) => {
    const server = await startRedis(servers, more);
    cleanUps.push(() => server.stop());
    return server;
  };

  /** The URL names one server as `localhost`. That leads to another, announced by address, with this certificate. */
  async function doctorThrough(mode: string, name: string) {
    const [first, second] = [certificateFor(servers, BY_NAME), certificateFor(servers, name)];
    const trusted = tempFile('trusted.crt', first.cert + second.cert);
    const [firstPort, secondPort] = [await freePort(), await freePort()];
    const tls = ({ file, keyFile }: typeof first, port: number) =>
      Object.entries({
        port,
        'cert-file': file,
        'key-file': keyFile,
        'ca-cert-file': trusted,
        'auth-clients': 'no',
      }).flatMap(([option, value]) => [`--tls-${option}`, String(value)]);

    if (mode === 'sentinel') {
      await start(tls(second, secondPort));
      const port = await freePort();
      const settings = `bind ${LOOPBACK}\nport ${port}\ntls-replication yes\nsentinel monitor main ${LOOPBACK} ${secondPort} 1`;
      const args = [tempFile('sentinel.conf', settings), '--sentinel', ...tls(first, firstPort)];
      const sentinel = startProcess(servers['redis-server'], args, { logFile: tempFile('sentinel.log', '') });
      cleanUps.push(() => sentinel.end());
      await sentinel.waitUntilReady(async () => (await command({ port }, 'PING')) === 'PONG');
    } else {
      const clustered = (busPort: number) => ['--cluster-enabled', 'yes', '--cluster-port', String(busPort)];
      const busPort = await freePort();
      const seed = await start([...tls(first, firstPort), ...clustered(await freePort())]);
      const owner = await start([...tls(second, secondPort), ...clustered(busPort)]);
      await command(owner, 'CLUSTER', 'ADDSLOTS', ...Array.from({ length: 16_384 }, (_, slot) => slot));
      await command(seed, 'CLUSTER', 'MEET', LOOPBACK, owner.port, busPort);
      for (const one of [seed, owner])
        await until(async () => (await command(one, 'CLUSTER', 'INFO')).includes('cluster_state:ok'));
    }
    const REDIS_URL = `rediss+${mode}://localhost:${firstPort}${mode === 'sentinel' ? '/main' : ''}`;
    const { stdout } = await unpend(['doctor'], { env: { REDIS_URL, NODE_EXTRA_CA_CERTS: trusted } });
    return stdout.slice(stdout.indexOf('\nRedis\n'));
  }

  test.each(['sentinel', 'cluster'])("with %s, a server's certificate is its own or a shared one", async (mode) => {
    for (const name of [BY_ADDRESS, BY_NAME])
      expect(await doctorThrough(mode, name)).toMatch(/✓ takes writes\n.*✓ may publish and subscribe/);
    expect(await doctorThrough(mode, 'DNS:other.invalid')).toContain('✗ REDIS_URL cannot be used');
  });

  test('the doctor warns of a user without channels, fails it in a fleet, and its remedy works', async () => {
    const server = await start([]);
    const setUser = (...rules: string[]) => command(server, 'ACL', 'SETUSER', 'bot', ...rules);
    await setUser('on', '>secret', '~*', '+@all', 'resetchannels');
    const env = { REDIS_URL: server.url.replace('//', '//bot:secret@') };
    const problems = async () =>
      (await checkRedis(env, { clusterName: 'prod', owner: { app: 'A1' } })).checks.filter(
        ({ state }) => state !== 'ok',
      );
    expect(await problems()).toMatchObject([{ state: 'warning', finding: expect.stringContaining('NOPERM') }]);

    const redis = await connectRedis(server.url, {});
    await new FleetStore(redis, 'A1').save({ name: 'edge' } as any).finally(() => redis.disconnect());
    await setUser('allchannels', '-subscribe');
    const [problem] = await problems();
    expect(problem.state).toBe('failure');
    await setUser('resetchannels', .../`(.*)`/.exec(problem.remedy!)![1].split(' '));
    expect(await problems()).toEqual([]);
  });
});
