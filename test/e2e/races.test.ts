import { describe, expect, test } from '@jest/globals';
import { CHANNELS, textOf } from '../../sandbox/slack/index.js';
import { eventually } from '../../sandbox/wait.js';
import { type Exchange, isWrite } from '../../sandbox/cluster/api-proxy.js';
import { Lab, type SlackThread } from '../support/lab.js';
import { deployment, node, taint } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const KINDS = [
  {
    name: 'node',
    settings: '',
    target: 'a',
    path: '/api/v1/nodes/a',
    offer: 'Remove the taint',
    done: 'was removed from `a`',
    theirs: {
      metadata: { labels: { theirs: 'kept' } },
      spec: { taints: [taint('theirs:PreferNoSchedule'), taint('x')] },
    },
    merged: { metadata: { labels: { theirs: 'kept' } }, spec: { taints: [{ key: 'theirs' }] } },
    spoiler: { spec: { taints: [taint('x'), taint('y')] } },
  },
  {
    name: 'workload',
    settings: 'fixes: { workloads: true }',
    target: 'app',
    path: '/apis/apps/v1/namespaces/default/deployments/app',
    offer: '+   - key: x',
    done: 'was added to `app`',
    theirs: { metadata: { labels: { theirs: 'kept' } }, spec: { revisionHistoryLimit: 3 } },
    merged: {
      metadata: { labels: { theirs: 'kept' } },
      spec: { revisionHistoryLimit: 3, template: { spec: { tolerations: [{ key: 'x' }] } } },
    },
    spoiler: { metadata: { annotations: { 'meta.helm.sh/release-name': 'app' } } },
  },
];

describeWithServers('races and crashes around a write', (servers) => {
  const lab = new Lab(servers);

  test('two different fixes for one workload, approved at once on two replicas, are one write', async () => {
    await lab.given([node('a', { taints: ['x'] }), deployment('app')]);
    await lab.start({}, { replicas: 2, settings: 'fixes: { workloads: true }' });
    const both = [await lab.ask('app'), await lab.ask('app', { channel: CHANNELS.team })];
    await Promise.all(both.map((one) => one.expand()));
    await eventually(() => expect(both.map((one) => one.buttons('approve').length)).toEqual([2, 2]));
    await Promise.all(both.map((one, index) => one.click('approve', { index })));
    const outcomes = () => both.map(({ text }) => /now Running|Nothing was changed/.exec(text)?.[0] ?? text);
    await eventually(() => expect(outcomes().sort()).toEqual(['Nothing was changed', 'now Running']));
    expect((await lab.botWrites('a')) + (await lab.botWrites('app'))).toBe(1);
  });

  describe.each(KINDS)('to a $name', (kind) => {
    async function offered(replicas = 1) {
      await lab.given([node('a', { taints: ['x'] }), deployment('app')]);
      const proxy = await lab.proxy();
      const bot = await lab.start({ KUBECONFIG: proxy.kubeconfig }, { replicas, settings: kind.settings });
      return { proxy, bot, thread: await lab.ask('app') };
    }

    async function expectOneWriteAndOutcome(thread: SlackThread) {
      await thread.says('now Running', 60_000);
      expect(await lab.botWrites(kind.target)).toBe(1);
      expect(thread.replies.slice(1).map(textOf)).toEqual([expect.stringContaining(kind.done)]);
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
        both.map(({ text }) => /now Running|Nothing was changed|same fix was applied/.exec(text)?.[0] ?? text);
      await eventually(() => expect(outcomes().sort()).toEqual(['now Running', 'same fix was applied']));
      for (const { detail } of both) expect(textOf(detail)).toContain(kind.offer);
      expect(await lab.botWrites(kind.target)).toBe(1);
    });

    test("someone else's edit between the read and the write is kept", async () => {
      const { thread, proxy } = await offered();
      proxy.next(isWrite, async ({ pass }) => {
        await lab.cluster.request('PATCH', kind.path, kind.theirs);
        await pass();
      });
      await thread.click('approve');
      await expectOneWriteAndOutcome(thread);
      expect(await lab.cluster.request('GET', kind.path)).toMatchObject(kind.merged);
    });

    test.each([
      ['changes', () => lab.cluster.request('PATCH', kind.path, kind.spoiler), /no longer holds/],
      ['loses its pod', () => lab.cluster.kubectl('delete', 'deploy,rs,pod', '--all'), /scheduled or deleted/],
    ])('nothing is written if it %s at the last moment', async (_name, change, outcome) => {
      const { thread, proxy } = await offered();
      proxy.next(
        ({ url }) => url === kind.path,
        ({ pass }) => change().then(pass),
      );
      await thread.click('approve');
      await thread.says(outcome);
      expect(await lab.botWrites(kind.target)).toBe(0);
    });

    test('the answer to the write is lost', async () => {
      const { thread, proxy } = await offered();
      proxy.next(isWrite, ({ send, response }) => send().then(() => response.destroy()));
      await thread.click('approve');
      await expectOneWriteAndOutcome(thread);
    });

    test.each([
      ['before it reads the object', ({ url }: Exchange) => url === kind.path, false],
      ['before its write arrives', isWrite, false],
      ['after its write has landed', isWrite, true],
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
});
