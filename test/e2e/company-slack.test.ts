import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { APP, CHANNELS, directChannelOf, ORGANISATION, USERS } from '../../sandbox/slack/directory.js';
import { textOf } from '../../sandbox/slack/reading.js';
import { DEFAULT_SCOPES } from '../../sandbox/slack/workspace.js';
import { eventually, until } from '../../sandbox/wait.js';
import { unpend } from '../support/cli.js';
import { Lab, SlackThread } from '../support/lab.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const STUCK = [node('a', { taints: ['x'] }), deployment('app')];

describeWithServers("in a company's Slack", (servers) => {
  const lab = new Lab(servers);
  const doctor = (args: string[] = [], env = {}) => unpend(['doctor', ...args], { env: { ...lab.env, ...env } });
  const botPosts = (user: string) => lab.slack.messages(directChannelOf(user)).filter((one) => one.user === APP.userId);

  test('on Enterprise Grid, colleagues approve whatever team they come with, and another organisation does not', async () => {
    const colleagues = { U0SIBLING01: 'T0SIBLING01', U0ORGWIDE01: ORGANISATION, U0NOTEAM001: null };
    await lab.given(STUCK);
    await lab.start({ UNPEND_APPROVERS: [...Object.keys(colleagues), USERS.outsider].join() }, { replicas: 0 });
    const { directory } = lab.slack;
    directory.enterpriseId = ORGANISATION;
    directory.setUser(USERS.outsider, { enterpriseId: 'E0OUTSIDE01' });
    for (const [id, reportedTeam] of Object.entries(colleagues))
      directory.setUser(id, { teamId: 'T0SIBLING01', enterpriseId: ORGANISATION, reportedTeam });
    await lab.addBot();

    expect((await doctor()).stdout.match(/✗ .*/g)).toEqual([expect.stringContaining(USERS.outsider)]);
    const first = await lab.ask('app');
    await lab.whisperAfter(() => first.click('approve', { user: USERS.outsider }));
    await first.click('reject', { user: 'U0SIBLING01' });
    await first.says('<@U0SIBLING01>');
    expect(await lab.botWrites('a')).toBe(0);
    const second = await lab.ask('app');
    await second.click('approve', { user: 'U0ORGWIDE01' });
    await second.says('now Running');
    await second.click('undo', { user: 'U0NOTEAM001' });
    await second.says('<@U0NOTEAM001>');
    expect(await lab.botWrites('a')).toBe(2);
  });

  test('a mention that names no team is looked up, and never simply allowed', async () => {
    await lab.given(STUCK);
    await lab.start();
    const files = [{ id: 'F1', preview: 'notes' }];
    const outsider = await lab.slack.mention('app', { user: USERS.outsider, files });
    await until(() => lab.slack.privateMessages(USERS.outsider)[0]);
    const colleague = await lab.slack.mention('app', { user: USERS.member, files });
    await until(() => lab.slack.replies(colleague.message)[0]);
    expect(lab.slack.replies(outsider.message)).toEqual([]);

    lab.slack.setScopes(DEFAULT_SCOPES.filter((scope) => scope !== 'users:read'));
    const unknown = await lab.whisperAfter(() => lab.slack.mention('app', { user: USERS.chinese, files }));
    expect(textOf(unknown)).toContain('could not confirm');
  });

  test('a direct message is answered, under the limits for unlisted channels', async () => {
    await lab.given(STUCK);
    await lab.start({}, { settings: `channels: { ${CHANNELS.team}: { namespaces: [shop] } }` });
    await lab.slack.directMessage('Hi!');
    expect(textOf(await until(() => botPosts(USERS.approver)[0]))).toContain('lists what is stuck');
    await lab.slack.directMessage('why is app pending?');
    await new SlackThread(lab.slack, await until(() => botPosts(USERS.approver)[1])).says('taint');
    await lab.slack.directMessage('app', { user: USERS.member });
    expect(textOf(await until(() => botPosts(USERS.member)[0]))).not.toMatch(/taint|`app`/);
  });

  test('an app from the older manifest works, and doctor names the scope that it lacks', async () => {
    await lab.given(STUCK);
    await lab.start();
    lab.slack.setScopes(DEFAULT_SCOPES.filter((scope) => scope !== 'im:history'));
    await lab.ask('app');
    expect(await doctor()).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/! scope im:history.*direct messages/),
    });
  });

  test('no command goes unacknowledged while Slack refreshes the socket', async () => {
    await lab.start();
    lab.slack.refreshSockets(1500);
    for (let count = 0; count < 50; count++) await Promise.all([lab.slack.command('help'), sleep(60)]);
    await eventually(() => expect([lab.slack.privateMessages().length, lab.slack.connections()]).toEqual([50, 1]));
    expect(lab.slack.calls.filter(({ method }) => method === 'apps.connections.open')).toHaveLength(2);
  });

  test('reconnecting waits as long as Slack asks', async () => {
    await lab.start();
    lab.slack.fail('apps.connections.open', { status: 429, retryAfter: 3 });
    lab.slack.dropSockets();
    await until(() => lab.slack.connections() === 1);
    const [, refused, opened] = lab.slack.calls.filter(({ method }) => method === 'apps.connections.open');
    expect(opened.time - refused.time).toBeGreaterThanOrEqual(2990);
  });

  test('a message that Slack finds too long is sent shorter, and no button outlasts its warning', async () => {
    await lab.given(STUCK);
    await lab.start();
    const whole = await lab.ask('app');
    lab.expectRejections();
    lab.slack.setMessageLimit(450);
    const short = await lab.ask('app');
    expect(short.text.length).toBeLessThan(whole.text.length);
    expect([whole.buttons('approve').length, short.buttons('approve').length]).toEqual([1, 0]);
    expect(await lab.whispered('help')).toContain('…');
  });

  test('doctor --post tries each view in each language, leaves nothing, and reports what Slack refused', async () => {
    await lab.start({}, { replicas: 0 });
    const passed = await doctor(['--post', CHANNELS.ops]);
    expect(passed).toMatchObject({ code: 0, stdout: expect.stringMatching(/✓ offer \(en\)[^]*✓ offer \(zh-CN\)/) });
    const count = (method: string) => lab.slack.calls.filter((call) => call.method === method).length;
    expect(count('chat.postMessage')).toBeGreaterThanOrEqual(22);
    expect([count('chat.update'), count('chat.delete')]).toEqual(Array(2).fill(count('chat.postMessage')));

    lab.expectRejections();
    lab.slack.setMessageLimit(5000);
    lab.slack.fail('chat.update', { error: 'invalid_blocks' });
    const refused = await doctor(['--post', CHANNELS.ops]);
    expect(refused.code).toBe(1);
    expect(refused.stdout).toMatch(
      /✗ alert \(en\) could not be edited: invalid_blocks[^]*! longest message.*msg_blocks_too_long/,
    );
    expect(lab.slack.messages()).toEqual([]);
    expect((await doctor(['--post', CHANNELS.closed])).stdout).toContain('not_in_channel');
  });

  test('doctor fails a route to a channel that may not see its namespace', async () => {
    const settings = `{ routes: [{ namespaces: [pay], channel: ${CHANNELS.team} }], channels: { ${CHANNELS.team}: { namespaces: [shop] } } }`;
    await lab.start({}, { settings, replicas: 0 });
    expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringContaining('✗ routes[0] sends pay') });
  });
});
