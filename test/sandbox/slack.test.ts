import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { App } from '@slack/bolt';
import { APP, CHANNELS, controlsOf, startSlack, textOf, USERS } from '../../sandbox/slack/index.js';

// Bolt logs the dropped sockets and late acknowledgements that these tests cause on purpose.
const silent = new Proxy({}, { get: () => () => undefined });
const plain = (text) => ({ type: 'plain_text', text });
const controls = {
  type: 'actions',
  elements: [
    { type: 'button', action_id: 'approve:1', text: plain('Approve'), value: 'offer-1' },
    { type: 'static_select', action_id: 'snooze', options: [{ text: plain('An hour'), value: '1h' }] },
  ],
};
const form = {
  type: 'modal',
  callback_id: 'paste',
  title: plain('Paste'),
  submit: plain('Explain'),
  blocks: [
    { type: 'input', block_id: 'b', label: plain('Text'), element: { type: 'plain_text_input', action_id: 'text' } },
  ],
};

async function until(read) {
  for (let tries = 0; tries < 1000 && !read(); tries++) await sleep(10);
  expect(read()).toBeTruthy();
  return read();
}

/** A Bolt app that records what it hears. */
async function startApp(slack) {
  const { SLACK_API_URL, SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_SIGNING_SECRET } = slack.env;
  const app = new App({
    token: SLACK_BOT_TOKEN,
    appToken: SLACK_APP_TOKEN,
    socketMode: Boolean(SLACK_APP_TOKEN),
    signingSecret: SLACK_SIGNING_SECRET,
    clientOptions: { slackApiUrl: SLACK_API_URL },
    deferInitialization: true,
    logger: silent,
  });
  const heard = [];
  app.use(async (args) => {
    heard.push(args);
    await args.next();
  });
  app.command('/pending', async ({ command, ack }) => {
    if (command.text === 'slow') await sleep(3050);
    await ack(command.text === 'help' ? 'Try a &lt;name&gt;' : undefined);
  });
  app.action(/./, ({ ack }) => ack());
  app.shortcut('explain_message', ({ ack }) => ack());
  app.view('paste', ({ ack, view }) =>
    view.state.values.b.text.value === '?' ? ack({ response_action: 'errors', errors: { b: 'More' } }) : ack(),
  );
  await app.init();
  const server = await (SLACK_APP_TOKEN ? app.start() : app.start({ port: 0, host: '127.0.0.1' }));
  if (!SLACK_APP_TOKEN) slack.addEndpoint(`http://127.0.0.1:${server.address().port}`);
  return { client: app.client, heard, stop: () => app.stop() };
}

describe.each(['socket', 'http'])('a Bolt app over %s', (transport) => {
  let slack, app;
  const last = () => app.heard.at(-1);
  const postControls = async () => {
    await app.client.chat.postMessage({ channel: CHANNELS.ops, text: 'Fix', blocks: [controls] });
    return slack.messages(CHANNELS.ops).at(-1);
  };

  beforeAll(async () => {
    slack = await startSlack({ transport });
    app = await startApp(slack);
  });
  beforeEach(() => {
    slack.reset();
    app.heard.length = 0;
  });
  afterAll(async () => {
    await app.stop();
    await slack.stop();
  });

  test('hears a command, and its acknowledgement is a private message', async () => {
    const { ack } = await slack.command('help', { user: USERS.member, channel: CHANNELS.closed });
    expect(ack).toEqual({ text: 'Try a &lt;name&gt;' });
    expect(last().body).toMatchObject({ text: 'help', user_id: USERS.member, channel_id: CHANNELS.closed });
    expect(slack.privateMessages(USERS.member).map(textOf)).toEqual(['Try a <name>']);
    expect(slack.messages()).toEqual([]);
  });

  test('hears clicks, also on a message that has since been edited', async () => {
    const stale = await postControls();
    await app.client.chat.update({ channel: stale.channel, ts: stale.ts, text: 'Done' });
    expect(controlsOf(slack.messages()[0])).toEqual([]);

    await slack.click(stale, 'approve', { user: USERS.outsider });
    expect(last().action).toMatchObject({ action_id: 'approve:1', value: 'offer-1' });
    expect(last().body.user.team_id).not.toBe(last().body.team.id);
    await slack.click(stale, 'snooze', { option: '1h' });
    expect(last().action.selected_option.value).toBe('1h');
  });

  test('answers a click through its response URL, five times at most', async () => {
    const message = await postControls();
    await slack.click(message, 'approve');
    const { respond } = last();
    await respond({ text: 'Private', replace_original: false });
    await respond({ text: 'Reply', replace_original: false, response_type: 'in_channel', thread_ts: message.ts });
    await respond({ text: 'Replaced' });
    expect([slack.privateMessages(), slack.replies(message), slack.messages()].flat().map(textOf)).toEqual([
      'Private',
      'Reply',
      'Replaced',
    ]);
    await respond({ text: 'Replaced again', replace_original: true });
    await respond({ delete_original: true });
    expect(slack.messages()).toEqual([]);
    await expect(respond('Sixth')).rejects.toThrow();
    expect(slack.rejections).toMatchObject([{ method: 'response_url', error: 'used_url' }]);
  });

  test('hears a click on a private message, without the message', async () => {
    await app.client.chat.postEphemeral({
      channel: CHANNELS.ops,
      user: USERS.member,
      text: 'Pick',
      blocks: [controls],
    });
    await slack.click(slack.privateMessages()[0], 'approve');
    expect(last().body).toMatchObject({ user: { id: USERS.member }, container: { is_ephemeral: true } });
    expect(last().body.message).toBeUndefined();
  });

  test('hears mentions and shortcuts, with text as Slack stores it', async () => {
    const parent = await slack.say('<none> & kubernetes.io/os, see https://example.com/a?b&c.');
    await slack.shortcut('explain_message', parent);
    expect(last().body.message.text).toBe(
      '&lt;none&gt; &amp; <http://kubernetes.io/os|kubernetes.io/os>, see <https://example.com/a?b&amp;c>.',
    );
    await slack.mention('api', { threadTs: parent.ts });
    const { event } = await until(() => app.heard[1]);
    expect(event).toMatchObject({ type: 'app_mention', text: `<@${APP.userId}> api`, thread_ts: parent.ts });
  });

  test('opens a modal once per trigger, and hears its submission', async () => {
    await slack.command('paste');
    const open = { trigger_id: last().body.trigger_id, view: form };
    await app.client.views.open(open);
    await expect(app.client.views.open(open)).rejects.toThrow('exchanged_trigger_id');
    await slack.submit({ text: '?' });
    expect(slack.openView().errors).toEqual({ b: 'More' });
    await slack.submit({ text: '0/1 nodes are available' });
    expect(slack.openView()).toBeUndefined();
  });

  test('has three seconds to acknowledge, and to use a trigger', async () => {
    await expect(slack.command('slow')).rejects.toThrow('operation_timeout');
    await sleep(100);
    const open = app.client.views.open({ trigger_id: last().body.trigger_id, view: form });
    await expect(open).rejects.toThrow('expired_trigger_id');
    expect(slack.rejections.map(({ error }) => error)).toEqual(['operation_timeout', 'expired_trigger_id']);
  });

  test('shares payloads with a second replica, and takes them all once that stops', async () => {
    const second = await startApp(slack);
    await (await slack.command('api')).redeliver();
    expect(second.heard.map(({ body }) => body)).toEqual([last().body]);
    await second.stop();
    await until(() => slack.connections() < 2);
    await (await slack.command('api')).redeliver();
    expect(app.heard).toHaveLength(3);
  });

  if (transport === 'socket') {
    test('misses commands until it has reconnected', async () => {
      slack.dropSockets();
      await expect(slack.command('api')).rejects.toThrow('dispatch_failed');
      await until(() => slack.connections() === 1);
      await slack.command('api');
    });
  }
});
