import { expect, test } from '@jest/globals';
import { CHANNELS, textOf } from '../../sandbox/slack/index.js';
import { eventually } from '../../sandbox/wait.js';
import { type Exchange, isNodeWrite } from '../../sandbox/cluster/api-proxy.js';
import { Lab, type SlackThread } from '../support/lab.js';
import { deployment, node, taint } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('races and crashes around a write', (servers) => {
  const lab = new Lab(servers);

  async function offered(replicas = 1) {
    await lab.given([node('a', { taints: ['x'] }), deployment('app')]);
    const proxy = await lab.proxy();
    const bot = await lab.start({ KUBECONFIG: proxy.kubeconfig }, { replicas });
    return { proxy, bot, thread: await lab.ask('app') };
  }

  async function expectOneWriteAndOutcome(thread: SlackThread) {
    await thread.says('now Running', 60_000);
    expect(await lab.botWrites('a')).toBe(1);
    expect(thread.replies.slice(1).map(textOf)).toEqual([expect.stringContaining('was removed from `a`')]);
  }

  test('ten clicks on two replicas, each delivered twice', async () => {
    const { thread } = await offered(2);
    const { detail } = thread;
    await Promise.all(Array.from({ length: 10 }, async () => (await lab.slack.click(detail, 'approve')).redeliver()));
    await expectOneWriteAndOutcome(thread);
  });

  test('the same fix approved in two threads at once', async () => {
    const { thread } = await offered(2);
    const both = [thread, await lab.ask('app', { channel: CHANNELS.team })];
    await Promise.all(both.map((one) => one.click('approve')));
    const outcomes = () =>
      both.map(({ text }) => /was removed|Nothing was changed|same fix was applied/.exec(text)?.[0] ?? text);
    await eventually(() => expect(outcomes().sort()).toEqual(['same fix was applied', 'was removed']));
    for (const { detail } of both) expect(textOf(detail)).toContain('Remove the taint');
    expect(await lab.botWrites('a')).toBe(1);
  });

  test("someone else's edit between the read and the write is kept", async () => {
    const { thread, proxy } = await offered();
    proxy.next(isNodeWrite, async ({ pass }) => {
      await lab.patchNode('a', {
        metadata: { labels: { theirs: 'kept' } },
        spec: { taints: [taint('theirs:PreferNoSchedule'), taint('x')] },
      });
      await pass();
    });
    await thread.click('approve');
    await expectOneWriteAndOutcome(thread);
    expect(await lab.cluster.node('a')).toMatchObject({
      metadata: { labels: { theirs: 'kept' } },
      spec: { taints: [{ key: 'theirs' }] },
    });
  });

  test.each([
    [
      'gains another taint',
      () => lab.patchNode('a', { spec: { taints: [taint('x'), taint('y')] } }),
      /no longer holds/,
    ],
    ['loses its pod', () => lab.cluster.kubectl('delete', 'deploy,rs,pod', '--all'), /scheduled or deleted/],
  ])('nothing is written if the node %s at the last moment', async (_name, change, outcome) => {
    const { thread, proxy } = await offered();
    proxy.next(
      ({ url }) => url === '/api/v1/nodes/a',
      ({ pass }) => change().then(pass),
    );
    await thread.click('approve');
    await thread.says(outcome);
    expect(await lab.botWrites('a')).toBe(0);
  });

  test('the answer to the write is lost', async () => {
    const { thread, proxy } = await offered();
    proxy.next(isNodeWrite, ({ send, response }) => send().then(() => response.destroy()));
    await thread.click('approve');
    await expectOneWriteAndOutcome(thread);
  });

  test.each([
    ['before it reads the node', ({ url }: Exchange) => url === '/api/v1/nodes/a', false],
    ['before its write arrives', isNodeWrite, false],
    ['after its write has landed', isNodeWrite, true],
    ['after it has recorded the Event', ({ method }: Exchange) => method === 'POST', true],
  ])('the worker is killed %s', async (_name, moment, arrives) => {
    const { thread, proxy, bot } = await offered();
    proxy.next(moment, async ({ send }) => {
      if (arrives) await send();
      await bot.kill();
    });
    await thread.click('approve');
    await bot.exited;
    await lab.addBot();
    await expectOneWriteAndOutcome(thread);
    expect((await lab.cluster.kubectl('get', 'events')).match(/UnpendFixApplied/g)).toHaveLength(1);
  });
});
