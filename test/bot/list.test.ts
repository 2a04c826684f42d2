import { expect, test } from '@jest/globals';
import { CHANNELS, textOf } from '../../sandbox/slack/index.js';
import { Translator } from '../../src/i18n/translator.js';
import { namespace, node, pod } from '../support/objects.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('the list of a fleet of one', (servers) => {
  const rig = new Rig(servers);
  const english = new Translator({ language: 'en' });
  const reply = async (text: string, channel?: string) => {
    await rig.ask(text, channel);
    return textOf(rig.slack.privateMessages().at(-1)!);
  };

  test("it keeps to the channel's namespaces", async () => {
    rig.start(`channels: {${CHANNELS.team}: {namespaces: default}, ${CHANNELS.ops}: {}}`);
    rig.cluster.put(node('a', { cordoned: true }), namespace('shop'), pod('api'), pod('cart', { namespace: 'shop' }));
    expect(await reply('')).toMatch(/api[^]*cart/);
    const limited = await reply('', CHANNELS.team);
    expect([limited.includes('api'), limited.includes('cart')]).toEqual([true, false]);
  });

  test('it does not call a cluster clear that is stale or still unread', async () => {
    const cannotTell = english.plain('reply.cannot-tell');
    expect(await reply('')).not.toContain(cannotTell);
    rig.cluster.staleSince = rig.clock.now();
    expect(await reply('')).toContain(cannotTell);
    rig.cluster.synced = false;
    const silence = await reply('');
    expect(silence).toContain('⚠️');
    expect(await reply('api')).toBe(silence);
  });
});
