import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import type { Bot } from '../../sandbox/bot.js';
import { answerGone, isPodWatch } from '../../sandbox/cluster/api-proxy.js';
import { CHANNELS, textOf } from '../../sandbox/slack/index.js';
import { until } from '../../sandbox/wait.js';
import { ALERTING, Lab } from '../support/lab.js';
import { deployment, node, pod } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const readiness = async (bot: Bot) => (await fetch(`${bot.url}/readyz`)).text();

describeWithServers('when the API server fails', (servers) => {
  const lab = new Lab(servers);

  async function watching(objects: object[] = [], timings = {}) {
    await lab.given([node('a', { taints: ['x'] }), ...objects], objects.length);
    const proxy = await lab.proxy();
    return { proxy, bot: await lab.start({ ...ALERTING, KUBECONFIG: proxy.kubeconfig }, { timings }) };
  }
  const expectAlertAbout = async (name: string) =>
    (await lab.threadAt(CHANNELS.alerts, 0, 60_000)).headSays(`\`${name}\` is Pending`);

  test('while cut off it says so, writes nothing and resolves nothing; a 410 then makes it list again', async () => {
    const { proxy, bot } = await watching([deployment('app')]);
    const thread = await lab.threadAt(CHANNELS.alerts, 0);
    proxy.handle = async ({ response }) => response.destroy();
    proxy.cutWatches();
    await until(async () => (await readiness(bot)).includes('the cache is stale'));
    expect(textOf(await lab.whisperAfter(() => thread.click('approve')))).toContain('lost contact');
    await lab.cluster.kubectl('delete', 'deploy/app');
    await lab.given([pod('missed', { nodeSelector: { 'kubernetes.io/os': 'plan9' } })]);
    expect(await lab.whispered('-n kube-system')).toMatch(/lost contact[^]*cannot tell/);
    await lab.settled({ isCutOff: true });
    expect(textOf(thread.head)).not.toContain('Resolved');

    const lists = (await lab.cluster.lists()).length;
    proxy.next(isPodWatch, answerGone);
    await thread.headSays('Resolved', 60_000);
    await (await lab.threadAt(CHANNELS.alerts, 1)).headSays('`missed` is Pending');
    expect((await lab.cluster.lists()).slice(lists)).toContainEqual(
      expect.objectContaining({ resource: 'pods', userAgent: 'unpend' }),
    );
    expect([await readiness(bot), await lab.botWrites('a')]).toEqual(['ok\n', 0]);
  });

  test('while ReplicaSets answer 503 it starts, alerts and stays ready', async () => {
    await lab.given([node('a', { taints: ['x'] }), pod('early')]);
    const proxy = await lab.proxy();
    proxy.handle = async ({ url, response, pass }) =>
      url.includes('/replicasets?') ? response.writeHead(503).end() : pass();
    const bot = await lab.start({ ...ALERTING, KUBECONFIG: proxy.kubeconfig });
    await expectAlertAbout('early');
    expect(await readiness(bot)).toBe('ok\n');
    proxy.heal();
    await until(() => bot.output().includes('A kind can be read again'));
    expect(bot.output().match(/A kind cannot be read/g)).toHaveLength(1);
  });

  test('it backs off on 429, and needs no list afterwards', async () => {
    const { proxy } = await watching();
    const lists = (await lab.cluster.lists()).length;
    let attempts = 0;
    proxy.handle = async (exchange) => {
      if (isPodWatch(exchange)) attempts++;
      exchange.response.writeHead(429, { 'Retry-After': '1' }).end();
    };
    proxy.cutWatches();
    await lab.given([pod('late')]);
    await sleep(4000);
    proxy.heal();
    await expectAlertAbout('late');
    expect(attempts).toBeGreaterThan(0);
    expect(attempts).toBeLessThan(10);
    expect(await lab.cluster.lists()).toHaveLength(lists);
  });

  test('it recovers from a watch that is cut while still opening', async () => {
    const proxy = await lab.proxy();
    let wasCut = false;
    proxy.next(isPodWatch, async ({ pass, response }) => {
      const opening = pass();
      proxy.cutWatches();
      wasCut = response.destroyed;
      await opening;
    });
    await lab.start({ ...ALERTING, KUBECONFIG: proxy.kubeconfig });
    await lab.given([node('a', { taints: ['x'] }), pod('late')]);
    await expectAlertAbout('late');
    expect(wasCut).toBe(true);
  });

  test('it notices a watch that is open and silent', async () => {
    const { proxy, bot } = await watching([], { watchSeconds: 4, watchGraceMs: 2000 });
    await lab.settled();
    proxy.silenceWatches();
    await lab.given([pod('unheard')]);
    await expectAlertAbout('unheard');
    expect(bot.output()).toContain('The watch went silent');
  });

  test('a malformed object stops nothing else', async () => {
    const { proxy, bot } = await watching();
    proxy.next(isPodWatch, async ({ response }) =>
      response.end('not json\n{"type":"ADDED","object":{"metadata":{"name":"broken"},"spec":{"containers":7}}}\n'),
    );
    proxy.cutWatches();
    await lab.given([pod('sound')]);
    await expectAlertAbout('sound');
    expect(bot.output()).toContain('Skipped a malformed object');
  });

  test('it carries on after a restart of the API server', async () => {
    await lab.given([node('a', { taints: ['x'] })], 0);
    const bot = await lab.start(ALERTING);
    await lab.cluster.stopApiServer();
    await until(async () => (await readiness(bot)).includes('stale'));
    await lab.cluster.startApiServer();
    await lab.cluster.create(pod('after'));
    await expectAlertAbout('after');
    expect(bot.output()).not.toMatch(/RBAC hides|A kind cannot be read/);
  });
});
