import { expect, test } from '@jest/globals';
import { CHANNELS, directChannelOf, textOf, USERS } from '../../sandbox/slack/index.js';
import { showHome } from '../../src/bot/overview/home.js';
import { claim, node, pod, storageClass, volume } from '../support/objects.js';
import { offer, SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const TAINTED = [node('a', { taints: ['x'] }), pod('api')];
const leaving = (name: string) => pod(name, { nodeName: 'a', metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } });

describeWithServers('what a decision covers', (servers) => {
  const rig = new Rig(servers);
  const offered = (...objects: object[]) => {
    rig.cluster.put(...objects);
    return rig.ask('api');
  };

  test('an approval waits for a cache that has yet to hear of a drain, and then writes nothing', async () => {
    const thread = await offered(node('a', { cordoned: true }), pod('api'), pod('old', { nodeName: 'a' }));
    rig.cluster.putUnwatched(leaving('old'));
    await rig.click(thread, 'approve');
    rig.cluster.catchUp();
    await rig.pass(8 * SECOND);
    expect([rig.cluster.writes, thread.text]).toEqual([[], expect.stringMatching(/a drain may be[^]*was not shown/)]);

    await rig.click(thread, 'approve');
    expect(rig.cluster.writes).toEqual(['a']);
  });

  test('a taint is not removed for a namespace that the offer did not name', async () => {
    const thread = await offered(...TAINTED);
    rig.cluster.put(pod('ledger', { namespace: 'billing' }));
    await rig.click(thread, 'approve');
    expect([rig.cluster.writes, thread.text]).toEqual([[], expect.stringMatching(/billing\/ledger[^]*was not shown/)]);
  });

  test('a channel that may no longer see a namespace gets no new diagnosis or offer in its old thread', async () => {
    const thread = await offered(...TAINTED);
    rig.start(`channels: {${CHANNELS.ops}: {namespaces: [shop]}}`);
    rig.cluster.put(node('a', { cordoned: true }));
    await rig.settle();
    await rig.click(thread, 'recheck');
    expect(textOf(rig.slack.privateMessages().at(-1)!)).toContain('limited to its own namespaces');
    expect([thread.buttons('approve'), thread.text + textOf(thread.head)]).toEqual([
      [],
      expect.not.stringMatching(/cordon/),
    ]);
  });

  test("the Home tab shows a namespace's approver the fix that they may approve, though it is not the first", async () => {
    rig.start(`fixes: {lowRiskKeys: [x], namespaceApprovers: {default: [${USERS.member}]}}`);
    await offered(node('a', { cordoned: true }), node('b', { taints: ['x'] }), pod('api'), leaving('old'));
    await showHome(rig.bot, { user: USERS.member, channel: directChannelOf(USERS.member) });
    expect(textOf(rig.slack.home(USERS.member)!)).toMatch(/^Waiting for your decision\n.*low risk\nRemove the taint/);
  });

  test('a decided offer is not edited to show a warning that came later', async () => {
    const thread = await offered(node('a', { cordoned: true }), pod('api'));
    await rig.click(thread, 'reject');
    rig.cluster.put(leaving('old'));
    await rig.settle();
    expect(thread.text).not.toContain('a drain may be');
    await rig.click(thread, 'recheck');
    expect(thread.text).toContain('a drain may be');
  });

  test('each node to choose from has its own warnings and its own dry run', async () => {
    rig.cluster.guarded.add('c');
    const thread = await offered(
      node('a'),
      node('b', { labels: { data: 'other' } }),
      node('c'),
      storageClass('local', { provisioner: 'kubernetes.io/no-provisioner', volumeBindingMode: 'WaitForFirstConsumer' }),
      volume('pv', { needs: 'data In here', storageClassName: 'local', status: { phase: 'Available' } }),
      claim('data', { storageClassName: 'local' }),
      pod('api', { claims: ['data'] }),
    );
    expect(rig.cluster.dryRuns).toEqual(['a', 'b', 'c']);
    expect(thread.buttons('approve').map(({ label }) => label)).toEqual(['Approve for a', 'Approve for b']);
    expect(thread.text).toMatch(/On `b`: This replaces `data=other`[^]*denied the request for c/);
  });

  test('only an approver can bring back a rejected offer', async () => {
    const thread = await offered(...TAINTED);
    await rig.click(thread, 'reject');
    await rig.click(thread, 'recheck', { user: USERS.member });
    expect([thread.buttons('approve'), thread.text]).toEqual([[], expect.stringContaining('An approver can offer it')]);
    await rig.click(thread, 'recheck');
    expect(thread.buttons('approve')).toHaveLength(1);
  });

  test('a fix is not offered again while its approval waits to be applied', async () => {
    const thread = await offered(node('a', { cordoned: true }), pod('api'), pod('old', { nodeName: 'a' }));
    rig.cluster.putUnwatched(leaving('old'));
    await rig.click(thread, 'approve');
    rig.cluster.catchUp();
    await rig.click(thread, 'recheck');
    expect(thread.buttons('approve')).toEqual([]);
  });

  test.each([
    ['its own thread', false],
    ['another thread', true],
  ])('a fix that a lagging cache offers again in %s is not then denied', async (_where, isOther) => {
    const first = await offered(...TAINTED);
    await rig.click(first, 'approve');
    rig.cluster.put(...TAINTED);
    await rig.pass(SECOND, 1);
    const second = isOther ? await rig.ask('api', CHANNELS.team) : first;
    await rig.click(second, 'recheck');
    rig.cluster.putUnwatched(node('a'), pod('api', { nodeName: 'a' }));
    await rig.click(second, 'approve');
    rig.cluster.catchUp();
    await rig.settle();
    expect(rig.cluster.writes).toEqual(['a']);
    expect(second.text).toContain('The same fix was applied');
    expect(second.text).not.toContain('Nothing was changed');
  });

  test.each([
    ['reject', 'after'],
    ['approve', 'after'],
    ['reject', 'before'],
  ])(
    'a thread whose %s comes %s the fix from another says who applied it, and keeps its explanation',
    async (button, when) => {
      const [first, second] = [await offered(...TAINTED), await rig.ask('api', CHANNELS.team)];
      if (when === 'before') await rig.click(second, button);
      await rig.click(first, 'approve');
      // The scheduler has yet to try the pod again.
      rig.cluster.put(node('a'));
      if (when === 'after') await rig.click(second, button);
      await rig.pass(4 * SECOND);
      rig.cluster.put(pod('api', { nodeName: 'a' }));
      await rig.settle();
      expect(rig.cluster.writes).toEqual(['a']);
      expect(textOf(second.detail)).toContain('Remove the taint');
      expect(second.replies.slice(1).map(textOf)).toEqual([
        expect.stringContaining(`from a thread in <#${CHANNELS.ops}>, approved by <@${USERS.approver}>`),
      ]);
      expect(second.text).not.toContain('Nothing was changed');
    },
  );

  test('it says so too if it is over before the other thread has confirmed its write', async () => {
    const [first, second] = [await offered(...TAINTED), await rig.ask('api', CHANNELS.team)];
    await rig.click(second, 'reject');
    rig.cluster.losesAnswers = true;
    await expect(rig.click(first, 'approve')).rejects.toThrow('socket hang up');
    rig.cluster.put(node('a'), pod('api', { nodeName: 'a' }));
    await rig.settle();
    // The queue's retry.
    const offerId = (await rig.bot.store.readAudit()).at(-1).offer;
    await rig.bot.queues.add({ type: 'apply', offerId });
    await rig.settle();
    expect([rig.cluster.writes, second.text]).toEqual([['a'], expect.stringContaining('The same fix was applied')]);
  });

  test('after a fix that had room for only some, the rest are not called scheduled', async () => {
    const big = { requests: { cpu: '3' } };
    rig.cluster.put(node('a', { taints: ['x'] }), pod('api', big), pod('web', big));
    await rig.settle();
    const [thread] = rig.threads();
    await rig.click(thread, 'approve');
    rig.cluster.put(node('a'), pod('api', { ...big, nodeName: 'a', status: { phase: 'Pending' } }));
    for (let step = 0; step < 30; step++) {
      await rig.pass(SECOND, 1);
      expect(textOf(thread.head)).not.toContain('scheduled and starting');
    }
    expect(textOf(thread.head)).toMatch(/`web` is Pending[^]*CPU/);
  });

  test('fifteen refused clicks are one line of the history, under the decision', async () => {
    const thread = await offered(...TAINTED);
    for (let click = 0; click < 15; click++) await rig.click(thread, 'approve', { user: USERS.member });
    await rig.click(thread, 'approve');
    await rig.ask('history');
    expect(textOf(rig.slack.privateMessages().at(-1)!)).toMatch(
      /15 clicks by <@\w+> were refused: not an approver.\n.*Approved by.*\n.*It was applied/,
    );
  });

  test('the history has ten fixes to a page, the latest first', async () => {
    const thread = await offered(...TAINTED);
    for (let fix = 0; fix < 11; fix++) {
      rig.cluster.put(node('a', { taints: [`taint-${fix}`] }));
      await rig.click(thread, 'recheck');
      await rig.click(thread, 'reject');
    }
    const page = () => rig.slack.privateMessages().at(-1)!;
    const fixes = () =>
      textOf(page())
        .match(/(?<=taint-)\d+/g)!
        .map(Number);
    await rig.ask('history');
    expect(fixes()).toEqual([10, 9, 8, 7, 6, 5, 4, 3, 2, 1]);
    await rig.click(page(), 'history');
    expect([fixes(), textOf(page())]).toEqual([[0], expect.stringContaining('page 2 of 2')]);
  });

  test('no number of refusals pushes a write out of the stored audit', async () => {
    const { store } = rig.bot;
    await store.addAudit({ ...offer(), event: 'applied', at: 0 });
    await Promise.all(
      Array.from({ length: 10_001 }, (_, at) => store.addAudit({ ...offer(), event: 'refused', at: at + 1 })),
    );
    const audit = await store.readAudit();
    expect([audit[0].event, audit.length]).toEqual(['applied', 10_001]);
  });
});
