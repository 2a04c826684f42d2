import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { startControlPlane } from '../../sandbox/cluster/control-plane.js';
import { startRedis } from '../../sandbox/redis.js';
import {
  command,
  startPrimary,
  startRedisCluster,
  startReplica,
  startSentinel,
} from '../../sandbox/replicated-redis.js';
import { startSlack } from '../../sandbox/slack/index.js';
import { eventually } from '../../sandbox/wait.js';
import { prefixFor } from '../../src/store/store.js';
import { unpend } from '../support/cli.js';
import { Lab, SlackThread } from '../support/lab.js';
import { localhostCertificate, startForwarder, startTlsFront } from '../support/network.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const STUCK = [node('a', { taints: ['x'] }), deployment('app')];

describeWithServers("on a company's Redis", (servers) => {
  const lab = new Lab(servers);
  const doctor = (env = {}) => unpend(['doctor'], { env: { ...lab.env, ...env } });
  const readiness = async () => (await fetch(`${lab.bots[0].url}/readyz`)).text();
  const untilReadiness = (text: string) =>
    eventually(async () => expect(await readiness()).toContain(text), { timeoutMs: 60_000 });
  const stopping = <Server extends { stop(): Promise<void> }>(server: Server) => {
    lab.onCleanUp(() => server.stop());
    return server;
  };

  async function expectFixWorks(thread: SlackThread) {
    await untilReadiness('ok');
    await thread.click('approve');
    await thread.says('now Running', 60_000);
    expect(await lab.botWrites('a')).toBe(1);
  }

  /** Refused ones too. */
  async function commandsInTwoSeconds(server: { port: number }) {
    await command(server, 'CONFIG', 'RESETSTAT');
    await sleep(2000);
    const counts = (await command(server, 'INFO', 'commandstats')).matchAll(
      /cmdstat_eval\w*:calls=(\d+).*rejected_calls=(\d+)/g,
    );
    return [...counts].reduce((sum, [, calls, rejected]) => sum + Number(calls) + Number(rejected), 0);
  }

  test('after a failover that leaves connections open, it is unready and calm until its address leads to the primary', async () => {
    await lab.given(STUCK);
    const old = stopping(await startPrimary(servers));
    const promoted = stopping(await startReplica(servers, old));
    const address = stopping(await startForwarder(old.port));
    await lab.start({ REDIS_URL: `redis://127.0.0.1:${address.port}` });
    const thread = await lab.ask('app');

    await command(old, 'FAILOVER');
    await untilReadiness('redis:');
    expect(await commandsInTwoSeconds(old)).toBeLessThan(100);
    expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringMatching(/✗ .*READONLY/) });
    address.leadTo(promoted.port);
    await expectFixWorks(thread);
  });

  test('while Redis is full it is unready and calm', async () => {
    await lab.given(STUCK);
    await lab.start();
    const thread = await lab.ask('app');
    await command(lab.redis, 'CONFIG', 'SET', 'maxmemory', 1);
    await untilReadiness('OOM');
    expect(await lab.whispered('help')).toContain('try again');
    expect(await commandsInTwoSeconds(lab.redis)).toBeLessThan(100);
    await command(lab.redis, 'CONFIG', 'SET', 'maxmemory', 0);
    await expectFixWorks(thread);
  });

  test.each([
    ['Sentinel', startSentinel],
    ['Redis Cluster', startRedisCluster],
  ])('with %s, a button works after the primary has died', async (_name, start) => {
    await lab.given(STUCK);
    const redis = stopping(await start(servers));
    await lab.start({ REDIS_URL: redis.url });
    expect(await doctor()).toMatchObject({ code: 0 });
    const thread = await lab.ask('app');
    await redis.killPrimaryOf(prefixFor('lab'));
    await untilReadiness('redis:');
    await expectFixWorks(thread);
  });

  test('rediss:// names the server, and a managed Redis without appendonly is only warned of', async () => {
    await lab.given(STUCK);
    const managed = stopping(await startRedis(servers, ['--appendonly', 'no', '--rename-command', 'CONFIG', '']));
    const certificate = localhostCertificate(servers);
    const front = stopping(await startTlsFront(certificate, managed.port));
    await lab.start({
      REDIS_URL: `rediss://localhost:${front.port}`,
      NODE_EXTRA_CA_CERTS: certificate.file,
    });
    await lab.ask('app');
    expect(await doctor()).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('! append-only persistence is off'),
    });
  });

  test('a second cluster or app under one name is refused, and a rebuilt cluster can take the state over', async () => {
    await lab.given(STUCK);
    const first = await lab.start();
    const thread = await lab.ask('app');
    const other = stopping(await startControlPlane(servers, { controllers: false, scheduler: false }));
    const otherApp = stopping(await startSlack({ botId: 'B0ANOTHER01' }));
    const serve = async (env: object) => unpend(['serve'], { env: { ...lab.env, PORT: '0', ...env } });

    expect(await serve(otherApp.env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('belongs to another Slack app'),
    });
    const { code, stderr } = await serve({ KUBECONFIG: other.kubeconfig });
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^unpend: On this Redis the name "lab" belongs to another cluster.*\n$/),
    ]);
    expect((await doctor({ KUBECONFIG: other.kubeconfig })).stdout).toContain('✗ the name lab is taken');

    Object.assign(lab.env, { KUBECONFIG: other.kubeconfig, UNPEND_REPLACES: /UNPEND_REPLACES=(\w+)/.exec(stderr)![1] });
    await lab.addBot();
    expect(await first.exited).toBe(1);
    await thread.click('language');
    await thread.says(/\p{sc=Han}/u);
  });

  test("a cluster that moves to another Slack app leaves the first one's fleet", async () => {
    await (await lab.start()).stop();
    const otherApp = stopping(await startSlack({ botId: 'B0ANOTHER01' }));
    const { stderr } = await unpend(['serve'], { env: { ...lab.env, PORT: '0', ...otherApp.env } });
    await lab.addBot({ ...lab.env, ...otherApp.env, UNPEND_REPLACES: /UNPEND_REPLACES=(\w+)/.exec(stderr)![1] });
    expect((await unpend(['forget', 'lab'], { env: lab.env })).stderr).toContain('It has: none.');
  });
});
