import { beforeEach, expect, test } from '@jest/globals';
import { CHANNELS, directChannelOf, GROUPS, TEAM, textOf, USERS } from '../../sandbox/slack/index.js';
import { jobRunner } from '../../src/app/run-job.js';
import { askableClusters } from '../../src/bot/fleet/clusters.js';
import { readPasted } from '../../src/queries/parse/read-message.js';
import { FleetStore } from '../../src/store/fleet-store.js';
import { node, pod } from '../support/objects.js';
import { MINUTE } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const GUEST = 'U0GUEST0001';
const REFUSAL = 'does not answer guests';

describeWithServers('guests', (servers) => {
  const rig = new Rig(servers);
  let requests = 0;
  const send = (what: object, user = GUEST, channel: string = CHANNELS.ops) =>
    jobRunner(rig.bot).run({
      ...what,
      id: `r${++requests}`,
      at: rig.clock.now(),
      from: { user, channel, team: TEAM.id },
    } as any);
  const ask = (user?: string, channel?: string) => send({ type: 'command', text: 'api' }, user, channel);
  const told = () => rig.slack.privateMessages().map(textOf);

  beforeEach(() => {
    rig.slack.directory.setUser(GUEST, { guest: 'multi-channel' });
    rig.cluster.put(node('a', { taints: ['x'] }), pod('api'));
  });

  test.each(['multi-channel', 'single-channel'] as const)('a %s guest is refused at every entrance', async (guest) => {
    rig.slack.directory.setUser(GUEST, { guest });
    const texts = ['', 'api', 'why is api pending', 'help', 'history', 'capacity', 'incidents', 'lang zh', 'drain a'];
    for (const text of texts) await send({ type: 'command', text });
    await send(readPasted('0/3 nodes are available: 3 Insufficient memory.', {}));
    await send({ type: 'manifest', manifest: { drafts: [], unread: [] } });
    expect(rig.threads(CHANNELS.ops)).toEqual([]);

    await rig.settle();
    const [alert] = rig.threads();
    const before = alert.text;
    const buttons = ['details', 'language', 'recheck'];
    for (const button of buttons) await rig.click(alert, button, { user: GUEST });
    expect(alert.text).toBe(before);
    expect(told()).toEqual(Array(texts.length + 2 + buttons.length).fill(expect.stringContaining(REFUSAL)));

    const direct = directChannelOf(GUEST);
    await ask(GUEST, direct);
    expect(rig.slack.messages(direct).map(textOf)).toEqual([expect.stringContaining(REFUSAL)]);
    await send({ type: 'home' }, GUEST, direct);
    expect(textOf(rig.slack.home(GUEST)!)).toContain(REFUSAL);
  });

  test.each([
    ['the channel is listed', `channels: {${CHANNELS.ops}: {}}`],
    ['they approve for a namespace', `fixes: {namespaceApprovers: {default: [${GUEST}]}}`],
    ['their group approves', `fixes: {namespaceApprovers: {default: [${GROUPS.sre}]}}`],
  ])('a guest is answered if %s', async (_why, settings) => {
    rig.slack.directory.setGroup(GROUPS.sre, { users: [GUEST] });
    rig.start(settings);
    await ask();
    expect(rig.threads(CHANNELS.ops)).toHaveLength(1);
  });

  test('in a fleet, a channel that one agent lists opens that cluster alone', async () => {
    const edge = { ...rig.bot.fleet.own, name: 'edge', isReceiver: false, channels: { [CHANNELS.ops]: {} } };
    await new FleetStore(rig.bot.store.redis, 'app').save(edge);
    await rig.bot.fleet.sync();
    const namesFor = async (user: string) =>
      (await askableClusters(rig.bot, { user, channel: CHANNELS.ops, team: TEAM.id })).askable.map(({ name }) => name);
    expect(await namesFor(GUEST)).toEqual(['edge']);
    expect(await namesFor(USERS.member)).toEqual(['edge', 'lab']);
  });

  test('while Slack cannot look people up, only approvers and recent colleagues are answered', async () => {
    await send({ type: 'command', text: 'help' }, USERS.member);
    await rig.pass(2 * MINUTE, 1);
    rig.slack.fail('users.info', { status: 500 }, Infinity);
    for (const user of [USERS.member, USERS.approver, GUEST]) await ask(user);
    expect(rig.threads(CHANNELS.ops)).toHaveLength(2);
    expect(told().at(-1)).toContain('could not confirm');
  });
});
