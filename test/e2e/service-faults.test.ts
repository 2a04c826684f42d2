import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { isWrite } from '../../sandbox/cluster/api-proxy.js';
import { CHANNELS, type Fault, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually, until } from '../../sandbox/wait.js';
import { prefixFor } from '../../src/store/store.js';
import { ALERTING, Lab } from '../support/lab.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const STUCK = [node('a', { taints: ['x'] }), deployment('app')];

describeWithServers('when Redis, Slack or the bot itself fails', (servers) => {
  const lab = new Lab(servers);
  const untilReady = () => until(async () => (await fetch(`${lab.bots[0].url}/readyz`)).ok);

  async function offered() {
    await lab.given(STUCK);
    const proxy = await lab.proxy();
    const bot = await lab.start({ KUBECONFIG: proxy.kubeconfig });
    return { proxy, bot, thread: await lab.ask('app') };
  }

  // The stand-in, like Slack, fails a command that is not acknowledged within three seconds.
  test.each([
    ['is down', () => lab.redis.kill(), () => lab.redis.restart()],
    ['is frozen', async () => lab.redis.freeze(), async () => lab.redis.thaw()],
  ])('while Redis %s a command is told to try again, and afterwards the button works', async (_name, fail, recover) => {
    const { thread, bot } = await offered();
    await fail();
    expect(await lab.whispered('help')).toContain('try again');
    expect(await (await fetch(`${bot.url}/readyz`)).text()).toContain('redis: unreachable');
    await recover();
    await untilReady();
    await thread.click('approve');
    await thread.says('scheduled on `a`');
  });

  test('an approval survives a crash of Redis in the middle of its write', async () => {
    const { thread, proxy } = await offered();
    proxy.next(isWrite, async ({ pass }) => {
      await lab.redis.kill();
      await pass();
      await sleep(1000);
      await lab.redis.restart();
    });
    await thread.click('approve');
    await thread.says('now Running', 60_000);
    expect([await lab.botWrites('a'), thread.replies.length]).toEqual([1, 2]);
  });

  test('when Redis comes back empty, a lost approval is told and a button says that its offer is gone', async () => {
    const { thread, proxy } = await offered();
    const { detail } = thread;
    proxy.next(
      ({ url }) => url === '/api/v1/nodes/a',
      ({ response }) => lab.redis.restart({ empty: true }).then(() => response.writeHead(500).end()),
    );
    expect(textOf(await lab.whisperAfter(() => thread.click('approve')))).toContain('lost its records');
    await untilReady();
    expect(textOf(await lab.whisperAfter(() => lab.slack.click(detail, 'approve')))).toContain('This offer is gone');
    expect(await lab.botWrites('a')).toBe(0);
    expect((await lab.ask('app')).buttons('approve')).toHaveLength(1);
  });

  test('an alert outlasts 429, 500, a time-out and a lost answer, and is posted once', async () => {
    await lab.start(ALERTING);
    const faults: Fault[] = [{ status: 429, retryAfter: 3 }, { status: 500 }, { hang: true }, { loseAnswer: true }];
    for (const fault of faults) lab.slack.fail('chat.postMessage', fault);
    await lab.given(STUCK);
    await lab.threadAt(CHANNELS.alerts, 0, 60_000);
    const posts = lab.slack.calls.filter(({ method }) => method === 'chat.postMessage');
    expect(posts[1].time - posts[0].time).toBeGreaterThanOrEqual(3000);
    expect([posts.length, lab.slack.messages().length]).toEqual([5, 1]);
  });

  test('the socket comes back after a drop and refused connections', async () => {
    const bot = await lab.start();
    lab.slack.fail('apps.connections.open', { status: 500 }, 2);
    lab.slack.fail('apps.connections.open', { error: 'invalid_auth' }, 2);
    lab.slack.dropSockets();
    await until(async () => (await (await fetch(`${bot.url}/readyz`)).text()).includes('slack: not connected'));
    await untilReady();
    expect(await lab.whispered('help')).toContain('lists what is stuck');
  });

  test('SIGTERM lets a running job finish', async () => {
    const { thread, proxy, bot } = await offered();
    proxy.next(isWrite, async ({ pass }) => {
      void bot.stop();
      await sleep(1500);
      await pass();
    });
    await thread.click('approve');
    expect([await bot.exited, bot.output()]).toEqual([0, expect.stringContaining('"event":"applied"')]);
    await lab.addBot();
    await thread.says('now Running');
    expect(await lab.botWrites('a')).toBe(1);
  });

  test('a job that throws and a flood from one person stop nobody else, and leave no key without a bound', async () => {
    const { thread, bot } = await offered();
    const redis = new Redis(lab.redis.url);
    lab.onCleanUp(async () => redis.disconnect());
    await new Queue('people', { connection: redis, prefix: prefixFor('lab') }).add(
      'odd',
      { type: 'command', id: 'odd', text: 7 },
      { removeOnFail: true },
    );
    await until(() => bot.output().includes('Job given up'));
    lab.expectErrorsInLog();

    for (let count = 0; count < 61; count++) await lab.slack.command('help', { user: USERS.member });
    await eventually(() => expect(lab.slack.privateMessages(USERS.member)).toHaveLength(61));
    expect(
      lab.slack
        .privateMessages()
        .map(textOf)
        .filter((text) => text.includes('the limit is 60 a minute')),
    ).toHaveLength(1);
    await thread.click('approve');
    await thread.says('now Running');

    // BullMQ's own keys are fixed in number, but for jobs, which it removes by age and count.
    const ours = (await redis.keys('*')).filter(
      (key) => !/\}:(people|fixes|alerts|home|proofs|pull-requests):/.test(key),
    );
    const lifetimes = await Promise.all(ours.map(async (key) => [key, await redis.ttl(key)]));
    expect(ours.length).toBeGreaterThan(3);
    expect(lifetimes.filter(([, seconds]) => seconds === -1)).toEqual([]);
  });
});
