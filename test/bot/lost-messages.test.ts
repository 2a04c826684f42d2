import { beforeEach, expect, jest, test } from '@jest/globals';
import { CHANNELS, DEFAULT_SCOPES, textOf } from '../../sandbox/slack/index.js';
import { refreshThread } from '../../src/bot/threads/refresh.js';
import { hashOf } from '../../src/common/ids.js';
import { lastingError } from '../../src/slack/errors.js';
import { node, pod } from '../support/objects.js';
import { DAY, MINUTE, SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('messages that are deleted, lost or out of reach', (servers) => {
  const rig = new Rig(servers);
  const shown = (channel?: string) =>
    rig.threads(channel).map((thread) => [textOf(thread.head).split('\n')[0], thread.buttons('approve').length]);
  const OPEN = [[expect.stringContaining('api is Pending'), 1]];
  const RESOLVED = [[expect.stringContaining('Resolved: api'), 0]];
  const archive = (isArchived: boolean) => rig.slack.directory.setChannel(CHANNELS.alerts, { isArchived });
  const resolve = () => {
    rig.cluster.remove('api');
    return rig.settle();
  };

  beforeEach(() => rig.cluster.put(node('a', { taints: ['x'] }), pod('api')));

  test.each(['head', 'detail'] as const)('a deleted %s is posted again, though nothing changes', async (which) => {
    await rig.settle();
    rig.slack.deleteMessage(rig.threads()[0][which]);
    await rig.pass(40 * MINUTE);
    expect(shown()).toEqual(OPEN);
    await resolve();
    expect(shown()).toEqual(RESOLVED);
  });

  test('a deleted alert is posted again as soon as a workload joins it', async () => {
    await rig.settle();
    rig.slack.deleteMessage(rig.threads()[0].head);
    rig.cluster.put(pod('web'));
    await rig.settle();
    expect(shown()).toEqual([[expect.stringContaining('2 workloads'), 1]]);
  });

  test('a deleted alert is not posted again to say that it is over, but is if it returns', async () => {
    await rig.settle();
    rig.slack.deleteMessage(rig.threads()[0].head);
    await resolve();
    expect(shown()).toEqual([]);
    rig.cluster.put(pod('api'));
    await rig.settle();
    expect(shown()).toEqual(OPEN);
  });

  test('a replica whose lock ran out leaves the post to the one that has taken it', async () => {
    const { store } = rig.bot;
    const save = store.answers.set.bind(store.answers);
    // Redis was away for longer than a lock lasts, and the other replica got there first when it came back.
    jest.spyOn(store.answers, 'set').mockImplementationOnce(async (id: any, posted) => {
      await save(id, posted);
      const lock = `mutex:${store.prefix}:thread:${id}`;
      expect(await store.redis.del(lock)).toBe(1);
      const blocks = [
        { type: 'section', block_id: `unpend-${hashOf([id, 'head'])}`, text: { type: 'plain_text', text: 'api' } },
      ];
      await rig.bot.slack.post(CHANNELS.alerts, { text: 'api', blocks }, undefined, true);
    });
    await rig.settle();
    await rig.pass(MINUTE);
    expect(shown()).toEqual(OPEN);
  });

  test('a deleted question stays deleted', async () => {
    rig.slack.deleteMessage((await rig.ask('api')).head);
    rig.cluster.put(node('a', { taints: ['y'] }));
    await rig.pass(40 * MINUTE);
    expect(shown(CHANNELS.ops)).toEqual([]);
  });

  test.each([
    ['an alert', async () => (await rig.settle(), rig.threads()[0])],
    ['a question', () => rig.ask('api')],
  ])('no reply is left loose in the channel once %s is deleted', async (_what, open) => {
    const thread = await open();
    const { head, detail } = thread;
    rig.slack.deleteMessage(head);
    await rig.click(detail, 'reject');
    await rig.pass(40 * MINUTE);
    expect(rig.slack.messages(head.channel).filter((message) => !textOf(message).startsWith('🔴'))).toEqual([]);
    expect(rig.slack.calls.filter(({ method }) => method === 'chat.delete')).toHaveLength(1);
  });

  test('a lost post is found in a busy channel', async () => {
    rig.slack.fail('chat.postMessage', { loseAnswer: true });
    while (shown().length === 0) await rig.pass(5 * SECOND, 1);
    for (let other = 0; other < 450; other++)
      await rig.bot.slack.web.chat.postMessage({ channel: CHANNELS.alerts, text: 'chatter' });
    await rig.settle();
    expect(shown().filter(([title]) => title !== 'chatter')).toEqual(OPEN);
  });

  test.each(['team_added_to_org', 'org_login_required', 'update_failed'])('%s is worth another try', async (error) => {
    rig.slack.fail('auth.test', { error });
    expect(lastingError(await rig.bot.slack.web.auth.test().catch((failure: Error) => failure))).toBeUndefined();
  });

  test('what resolved while its channel was archived is shown resolved once it is not', async () => {
    await rig.settle();
    archive(true);
    await resolve();
    await rig.pass(2 * DAY);
    archive(false);
    await rig.pass(12 * MINUTE);
    expect(shown()).toEqual(RESOLVED);
  });

  test('a refresh that keeps failing is tried ever less often, and still gets through', async () => {
    const tries = () => rig.slack.calls.filter(({ method }) => method === 'chat.postMessage').length;
    archive(true);
    await rig.pass(10 * MINUTE, 300);
    expect(tries()).toBeGreaterThan(5);
    expect(tries()).toBeLessThan(15);
    archive(false);
    await rig.pass(10 * MINUTE);
    expect(shown()).toEqual(OPEN);
  });

  test('a post whose answer is lost gets no twin', async () => {
    rig.slack.fail('chat.postMessage', { loseAnswer: true });
    await rig.settle();
    expect(shown()).toEqual(OPEN);
  });

  test('an edit whose answer is lost is taken back if the thread returns to what it said before', async () => {
    await rig.settle();
    const before = textOf(rig.threads()[0].head);
    const [id] = (await rig.bot.store.incidents.all()).keys();
    rig.cluster.staleSince = rig.clock.now();
    rig.slack.fail('chat.update', { loseAnswer: true });
    await expect(refreshThread(rig.bot, id, { priority: 'click' })).rejects.toBeDefined();
    expect(textOf(rig.threads()[0].head)).not.toBe(before);
    rig.cluster.staleSince = undefined;
    await refreshThread(rig.bot, id, { priority: 'click' });
    expect(textOf(rig.threads()[0].head)).toBe(before);
  });

  test('a post whose answer is lost is resolved, though the problem ends before the next try', async () => {
    rig.slack.fail('chat.postMessage', { loseAnswer: true });
    while (shown().length === 0) await rig.pass(5 * SECOND, 1);
    await resolve();
    expect(shown()).toEqual(RESOLVED);
  });

  test('without the scopes to read history, it is posted again rather than lost', async () => {
    rig.slack.setScopes(DEFAULT_SCOPES.filter((scope) => !scope.endsWith(':history')));
    rig.slack.fail('chat.postMessage', { loseAnswer: true });
    await rig.settle();
    expect(shown().slice(1)).toEqual(OPEN);
  });

  test.each([
    ['a rate limit', { status: 429, retryAfter: 1 }, 2],
    ['a lost answer', { loseAnswer: true }, 2],
    ['a lasting refusal', { error: 'is_archived' }, 1],
  ] as const)('the weekly summary goes on after %s', async (_what, fault, summaries) => {
    await rig.ask('incidents weekly on');
    for (const isFaulty of [true, false]) {
      rig.cluster.put(pod('api'));
      await rig.settle();
      await resolve();
      if (isFaulty) rig.slack.fail('chat.postMessage', fault);
      await rig.pass(7 * DAY, 1);
      await rig.settle();
    }
    expect(rig.slack.messages(CHANNELS.ops).map(textOf)).toEqual(
      Array(summaries).fill(expect.stringMatching(/1 alert/)),
    );
    rig.slack.rejections.length = 0;
  });

  test('a question says after seven days that it is no longer followed, and loses its buttons', async () => {
    const thread = await rig.ask('api');
    await rig.pass(7 * DAY + MINUTE);
    await rig.settle();
    expect(shown(CHANNELS.ops)).toEqual([[expect.stringContaining('no longer followed'), 0]]);
    expect(thread.buttons('recheck')).toEqual([]);
  });
});
