import { expect, test } from '@jest/globals';
import { CHANNELS, GROUPS, textOf, USERS } from '../../sandbox/slack/index.js';
import { namespace, node, pod } from '../support/objects.js';
import { MINUTE } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const choosing = (name: string, channel?: string, mention?: string) =>
  namespace(name, { annotations: { 'unpend.dev/channel': channel, 'unpend.dev/mention': mention } });

describeWithServers("a namespace's annotations", (servers) => {
  const rig = new Rig(servers);
  const heads = (channel: string) => rig.threads(channel).map(({ head }) => textOf(head));
  async function alertWith(settings: string, shop: object) {
    rig.start(settings);
    rig.cluster.put(node('a', { cordoned: true }), shop, namespace('bank'));
    rig.cluster.put(pod('cart', { namespace: 'shop' }), pod('ledger', { namespace: 'bank' }));
    await rig.settle();
  }

  test('route its alerts, and the channel sees that namespace alone', async () => {
    await alertWith(
      'namespaceRouting: {enabled: true}',
      choosing('shop', ` ${CHANNELS.team} `, `${GROUPS.sre}, U0MEMBER001`),
    );
    expect(heads(CHANNELS.team)).toEqual([expect.stringMatching(/`cart`[^]*<!subteam\^S0SRE000001> <@U0MEMBER001>/)]);
    expect(heads(CHANNELS.alerts)).toEqual([expect.stringContaining('`ledger` is Pending')]);

    await rig.click(rig.threads(CHANNELS.team)[0], 'details');
    for (const text of ['', 'ledger', '-n bank']) await rig.ask(text, CHANNELS.team);
    const seen = rig.slack.seenBy(USERS.approver, CHANNELS.team).map(textOf).join('\n');
    expect(seen).toMatch(/1 workload is Pending[^]*No pod or workload[^]*limited to its own namespaces/);
    expect(seen).not.toContain('bank');
  });

  test.each([
    ['the settings do not allow it', '', CHANNELS.team],
    ['this namespace may not choose', 'namespaceRouting: {enabled: true, namespaces: [team-*]}', CHANNELS.team],
    ['that channel may not be chosen', `namespaceRouting: {enabled: true, channels: [${CHANNELS.ops}]}`, CHANNELS.team],
    ['the channel is given by name', 'namespaceRouting: {enabled: true}', '#shop'],
    [
      'the channel may not see it',
      `{namespaceRouting: {enabled: true}, channels: {${CHANNELS.team}: {namespaces: [bank]}}}`,
      CHANNELS.team,
    ],
  ])('lose no alert where %s', async (_why, settings, channel) => {
    await alertWith(settings, choosing('shop', channel));
    expect(rig.slack.messages().map((message) => message.channel)).toEqual([CHANNELS.alerts]);
    expect(rig.threads()[0].text + heads(CHANNELS.alerts).join()).toContain('cart');
  });

  test("cannot narrow the operators' channel, nor mention everyone", async () => {
    await alertWith('namespaceRouting: {enabled: true}', choosing('shop', CHANNELS.alerts, '<!channel>'));
    expect(heads(CHANNELS.alerts).join()).toMatch(/^(?![^]*!channel)[^]*ledger/);
  });

  test('lose no alert to a channel that the bot cannot post in, and reach it once it can', async () => {
    await alertWith('namespaceRouting: {enabled: true}', choosing('shop', 'C0MISSING01'));
    rig.cluster.remove('ledger');
    await rig.settle();
    expect(heads(CHANNELS.alerts)).toEqual([expect.stringMatching(/🔴 `cart` is Pending/)]);

    rig.slack.directory.setChannel('C0MISSING01');
    await rig.pass(10 * MINUTE);
    expect(heads('C0MISSING01')).toEqual([expect.stringMatching(/🔴 `cart` is Pending/)]);
    expect(heads(CHANNELS.alerts)).toEqual([expect.not.stringContaining('✅')]);
    rig.cluster.remove('cart');
    await rig.settle();
    expect(rig.slack.messages().map(textOf)).toEqual([expect.stringContaining('✅'), expect.stringContaining('✅')]);
  });
});
