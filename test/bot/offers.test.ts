import { expect, jest, test } from '@jest/globals';
import { CHANNELS, controlsOf, textOf, USERS } from '../../sandbox/slack/index.js';
import { BUDGETS } from '../../src/common/work.js';
import { FleetStore } from '../../src/store/fleet-store.js';
import { prefixFor, Store } from '../../src/store/store.js';
import { node, pod } from '../support/objects.js';
import { MINUTE, SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const replica = (name: string, fields = {}) =>
  pod(name, { ...fields, metadata: { ownerReferences: [{ kind: 'Job', name: 'api', controller: true }] } });

describeWithServers('an offer is what its approver saw', (servers) => {
  const rig = new Rig(servers);
  const offered = (...objects: object[]) => {
    rig.cluster.put(...objects);
    return rig.ask('api');
  };
  const lastPrivate = () => textOf(rig.slack.privateMessages().at(-1)!);
  const history = async (channel?: string) => {
    await rig.ask('history', channel);
    return lastPrivate();
  };

  test('ids that are swapped in the record of a thread put no other fix behind a button', async () => {
    const thread = await offered(node('a', { cordoned: true }), node('b', { taints: ['x'] }), pod('api'));
    const [{ id }] = (await rig.bot.store.incidents.all()).values();
    const record = await rig.bot.store.threads.get(id);
    [record.offerGroups[0].offers, record.offerGroups[1].offers] = [
      record.offerGroups[1].offers,
      record.offerGroups[0].offers,
    ];
    await rig.bot.store.threads.set(id, record);
    await rig.click(thread, 'details');

    const parts = textOf(thread.detail).split(/^Approve$/m);
    const promised = thread.buttons('approve').map((_button, at) => /Uncordon `a`/.test(parts[at]));
    const offers = await rig.bot.store.offers.getAll(thread.buttons('approve').map(({ value }) => value));
    expect(offers.map(({ change }: any) => change.target.name === 'a')).toEqual(promised);
    expect(promised).toEqual([true, false]);
  });

  test('an approval that is too much to plan again says so, and not that the fix no longer holds', async () => {
    const thread = await offered(node('a', { cordoned: true }), pod('api'));
    jest.replaceProperty(BUDGETS, 'slack', 0);
    await rig.click(thread, 'approve');
    expect([rig.cluster.writes, thread.text]).toEqual([[], expect.stringContaining('again would take too long')]);
    expect(await history()).toContain('would have taken too long');
  });

  test('a node that was recreated under its name is not patched', async () => {
    const thread = await offered(node('a', { taints: ['x'] }), pod('api'));
    const recreated = node('a', { taints: ['x'] });
    rig.cluster.put({ ...recreated, metadata: { ...recreated.metadata, uid: 'another' } });
    await rig.click(thread, 'approve');
    expect([rig.cluster.writes, thread.text]).toEqual([[], expect.stringContaining('deleted and created again')]);
    await rig.click(thread, 'approve');
    expect(rig.cluster.writes).toEqual(['a']);
  });

  test('new words make a new offer, which expires with the first', async () => {
    const thread = await offered(node('a', { taints: ['x'] }), replica('api-1'));
    await rig.pass(50 * MINUTE);
    rig.cluster.put(replica('api-2'));
    await rig.pass(6 * MINUTE);
    expect([thread.text, thread.buttons('approve').length]).toEqual([expect.stringContaining('2 of 2 pods'), 1]);
    await rig.pass(6 * MINUTE);
    expect(thread.text).toContain('This offer has expired');
  });

  test('a Reject on a screen that had not refreshed rejects the fix, in the words that it showed', async () => {
    const thread = await offered(node('a', { taints: ['x'] }), replica('api-1'));
    const first = structuredClone(thread.detail);
    rig.cluster.put(replica('api-2'));
    await rig.pass(6 * MINUTE);
    const second = structuredClone(thread.detail);
    expect(controlsOf(second)[0].value).not.toBe(controlsOf(first)[0].value);

    await rig.click(first, 'reject');
    expect([thread.buttons('approve'), thread.text]).toEqual([[], expect.stringMatching(/1 of 1 pod[^]*Rejected by/)]);
    await rig.click(second, 'approve');
    expect([rig.cluster.writes, lastPrivate()]).toEqual([[], expect.stringContaining('already been decided')]);

    await rig.click(thread, 'recheck');
    await rig.click(thread, 'approve');
    expect(rig.cluster.writes).toEqual(['a']);
  });

  test('the words that were clicked outlast their cause, in the thread and the history', async () => {
    const thread = await offered(node('a', { taints: ['x'] }), pod('api'), pod('ledger', { namespace: 'billing' }));
    await rig.click(thread, 'reject');
    rig.cluster.put(node('a', { cordoned: true }));
    await rig.click(thread, 'recheck');
    const words = /high risk · schedules 1 of 1 pod\*?\nRemove the taint `x:NoSchedule` from `a`[^]*billing\/ledger/;
    expect(textOf(thread.detail)).not.toMatch(words);
    expect(textOf(thread.replies[1])).toMatch(words);
    expect(await history()).toMatch(words);

    rig.start(`channels: {${CHANNELS.team}: {namespaces: [default]}}`);
    expect(await history(CHANNELS.team)).toMatch(/Remove the taint/);
    expect(lastPrivate()).not.toContain('billing');
  });

  test('an Undo does not take away what a later approval has set again', async () => {
    const wanted = { nodeSelector: { disk: 'ssd' } };
    const first = await offered(node('a'), pod('api', wanted));
    await rig.click(first, 'approve');
    rig.cluster.put(node('a', { labels: { disk: 'ssd' } }), pod('api', { ...wanted, nodeName: 'a' }));
    await rig.settle();

    rig.cluster.put(node('a', { cordoned: true }), pod('web', wanted));
    const second = await rig.ask('web');
    await rig.click(second, 'approve');
    rig.cluster.put(node('a', { labels: { disk: 'ssd' } }), pod('web', { ...wanted, nodeName: 'a' }));
    await rig.settle();

    await rig.click(first, 'undo');
    expect([rig.cluster.writes, lastPrivate()]).toEqual([['a', 'a'], expect.stringContaining('a later approval')]);
    await rig.click(second, 'undo');
    expect(rig.cluster.writes).toHaveLength(3);
  });

  test.each([false, true])(
    'a write leaves its Event though Redis fails during it (answer lost: %s)',
    async (isLost) => {
      const thread = await offered(node('a', { taints: ['x'] }), pod('api'));
      rig.cluster.losesAnswers = isLost;
      rig.cluster.onWrite = () => {
        rig.cluster.put(node('a'));
        jest.spyOn(rig.bot.store.redis, 'zadd').mockRejectedValue(new Error('READONLY'));
      };
      await expect(rig.click(thread, 'approve')).rejects.toThrow('READONLY');
      expect(rig.cluster.events).toHaveLength(1);
    },
  );

  test('a click that a failover has forgotten is not then said to have changed nothing', async () => {
    const thread = await offered(node('a', { taints: ['x'] }), pod('api'));
    const screen = structuredClone(thread.detail);
    const open = await rig.bot.store.offers.get(thread.buttons('approve')[0].value);
    await rig.click(thread, 'approve');
    rig.cluster.put(node('a'), pod('api', { nodeName: 'a' }));
    await rig.bot.store.offers.set(open.id, open);
    await rig.click(screen, 'approve');
    expect(thread.text).toContain('had already been carried out');
  });

  test('in a fleet, all that could be taken for another cluster names its own', async () => {
    const { redis } = rig.bot.store;
    await new FleetStore(redis, 'app').save({ ...rig.bot.fleet.own, name: 'edge' });
    rig.cluster.put(node('a', { taints: ['x'] }), pod('api'));
    await rig.settle();
    const [thread] = rig.threads();
    await rig.click(thread, 'details');
    expect(thread.buttons('approve')[0].confirm!.text.text).toMatch(/^This is in the cluster lab\. Remove/);
    expect(thread.text.match(/kubectl .*/g)).toEqual(thread.text.match(/kubectl --context lab .*/g));
    expect(thread.text).toContain('kubectl --context lab taint node a');

    await rig.click(thread, 'approve', { user: USERS.member });
    const [refusal] = await rig.bot.store.readAudit();
    await new Store(redis, prefixFor('edge')).addAudit({ ...refusal, cluster: 'edge', offer: 'other' });
    expect((await history()).match(/`\w+`(?= · 1 click)/g)!.sort()).toEqual(['`edge`', '`lab`']);

    await rig.click(thread, 'approve');
    rig.cluster.put(node('a'), pod('api', { nodeName: 'a' }));
    await rig.pass(20 * SECOND);
    expect([thread.head, ...thread.replies].map(({ text }) => text.slice(0, 6))).toEqual(Array(3).fill('lab · '));
    expect(textOf(thread.replies[1])).toContain('cluster `lab`');
    expect(thread.buttons('undo')[0].confirm!.text.text).toContain('cluster lab');
  });

  test.each([
    ['a long name', { kind: 'Widget', name: 'n'.repeat(5000) }],
    ['a long kind', { kind: 'K'.repeat(5000), name: 'w' }],
    ['separators in its name', { kind: 'Widget', name: 'a b/c' }],
  ])('Explain works for an owner with %s', async (_what, owner) => {
    rig.cluster.put(node('a', { taints: ['x'] }));
    rig.cluster.put(pod('api', { metadata: { ownerReferences: [{ ...owner, controller: true }] } }));
    await rig.ask('');
    await rig.click(rig.slack.privateMessages().at(-1)!, 'explain');
    expect(rig.threads(CHANNELS.ops)[0].buttons('approve')).toHaveLength(1);
  });
});
