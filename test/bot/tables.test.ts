import { expect, jest, test } from '@jest/globals';
import { CHANNELS, controlsOf, textOf, USERS, type Message } from '../../sandbox/slack/index.js';
import { running } from '../support/forecasts.js';
import { deployment, node } from '../support/objects.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const hasTable = ({ blocks }: Message) => blocks.some(({ type }) => type === 'table');
const inPool = (pool: string) => ({ labels: { 'eks.amazonaws.com/nodegroup': pool } });

describeWithServers('a table', (servers) => {
  const rig = new Rig(servers);
  const given = () =>
    rig.cluster.put(
      node('a', inPool('general')),
      node('b', inPool('batch')),
      ...running(deployment('web', { requests: { cpu: '1' } }), ['a']),
      ...running(deployment('api', { requests: { cpu: '2' } }), ['a']),
    );

  /** As a workspace would that knows no such block. */
  function refuseTables() {
    for (const method of ['postMessage', 'update']) {
      const { chat } = rig.bot.slack.web;
      const call = chat[method];
      jest.spyOn(chat, method).mockImplementation((message: any) => {
        if (hasTable(message)) rig.slack.fail(`chat.${method}`, { error: 'invalid_blocks' });
        return call(message);
      });
    }
  }

  test('shows the pools, and the workloads of a forecast, in either language', async () => {
    given();
    const capacity = await rig.ask('capacity');
    expect(capacity.text).toMatch(/Pool \| CPU \| Memory\ngeneral \| 75% \| 0%\nbatch \| 0% \| 0%/);
    expect(capacity.text).not.toContain('░');
    await rig.click(capacity, 'language');
    expect(capacity.text).toContain('节点池 | CPU | 内存');
    expect((await rig.ask('drain a')).text).toMatch(/Workload \| Scheduled \| Result\n\S*(api|web) \| 1 of 1 \| Fits/);
    expect(rig.slack.calls.filter((call) => 'plainBlocks' in call.arguments)).toEqual([]);
  });

  test('that Slack refuses gives way to lines, when it is posted and when its language is switched', async () => {
    given();
    refuseTables();
    const thread = await rig.ask('capacity');
    expect([thread.replies.map(hasTable), thread.text]).toEqual([[false], expect.stringContaining('75% of CPU')]);
    expect(thread.replies[0].blocks[0].block_id).toMatch(/^unpend-/);
    await rig.click(thread, 'language');
    expect([thread.replies.map(hasTable), thread.text]).toEqual([[false], expect.stringContaining('CPU 75%')]);
    rig.slack.rejections.length = 0;
  });

  test('that Slack refuses in a private reply gives way too', async () => {
    const subject = { namespace: 'default', kind: 'Pod', name: 'api' };
    const now = rig.clock.now();
    await rig.bot.store.addPastAlert(
      { id: 'old', cluster: 'lab', since: now - 1, resolvedAt: now, workloads: [subject] },
      60_000,
    );
    await rig.ask('incidents');
    expect(hasTable(rig.slack.privateMessages().at(-1)!)).toBe(true);
    rig.slack.fail('chat.postEphemeral', { error: 'invalid_blocks' });
    await rig.ask('incidents');
    const reply = rig.slack.privateMessages()[1];
    expect([hasTable(reply), textOf(reply)]).toEqual([false, expect.stringMatching(/The latest[^]*default\/api/)]);

    const responseUrl = (rig.slack as any).workspace.responseUrls.issue({ user: USERS.member, channel: CHANNELS.ops });
    const [blocks, plainBlocks] = rig.slack.privateMessages().map((message) => message.blocks);
    rig.slack.fail('response_url', { error: 'invalid_blocks' });
    await rig.bot.slack.replyPrivately(
      { user: USERS.member, channel: CHANNELS.ops, responseUrl },
      { text: 'Alerts', blocks, plainBlocks },
    );
    expect(rig.slack.privateMessages().map(hasTable)).toEqual([true, false, false]);
    rig.slack.rejections.length = 0;
  });
});

describeWithServers('a forecast that has said all in the channel', (servers) => {
  const rig = new Rig(servers);
  const labelsOn = (message: Message) => controlsOf(message).map(({ label }) => label);
  // The rig's cluster is a dump, and an answer notes the kinds that a dump has none of.
  const elsewhere = [
    ['v1', 'ResourceQuota'],
    ['v1', 'LimitRange'],
    ['policy/v1', 'PodDisruptionBudget'],
  ].map(([apiVersion, kind]) => ({ apiVersion, kind, metadata: { name: 'other', namespace: 'other' }, spec: {} }));
  const given = () =>
    rig.cluster.put(
      ...elsewhere,
      node('a', inPool('general')),
      node('b', inPool('general')),
      ...running(deployment('web', { replicas: 2 }), ['a', 'b']),
    );

  test('gets no reply, and has the language button itself', async () => {
    given();
    const thread = await rig.ask('check web --replicas 3');
    expect([thread.replies, labelsOn(thread.head)]).toEqual([[], ['中文']]);
    await rig.click(thread.head, 'language');
    expect([thread.replies, labelsOn(thread.head)]).toEqual([[], ['English']]);
    expect(textOf(thread.head)).toContain('可以。');
  });

  test('hands its buttons to a reply once there is more to say', async () => {
    given();
    const thread = await rig.ask('drain general');
    expect(thread.replies).toEqual([]);
    await rig.click(thread.head, 'details_open');
    expect([thread.head, ...thread.replies].map(labelsOn)).toEqual([[], ['中文']]);
    expect(thread.text).toMatch(/out at once.*\n.*\nAdd (1|a) node/);
  });
});
