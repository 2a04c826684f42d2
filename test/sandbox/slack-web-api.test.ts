import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { LogLevel, webApi } from '@slack/bolt';
import { CHANNELS, DEFAULT_SCOPES, GROUPS, startSlack, TEAM, USERS } from '../../sandbox/slack/index.js';

let slack, client;
const channel = CHANNELS.ops;
const post = (args = {}) => client.chat.postMessage({ channel, text: 'Hello', ...args });
const section = (text) => ({ type: 'section', text: { type: 'mrkdwn', text } });

beforeAll(async () => {
  slack = await startSlack();
  client = new webApi.WebClient(slack.env.SLACK_BOT_TOKEN, {
    slackApiUrl: slack.env.SLACK_API_URL,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: 2000,
    logLevel: LogLevel.ERROR,
  });
});
beforeEach(() => slack.reset());
afterAll(() => slack.stop());

test('describes the bot, users and groups', async () => {
  expect(await client.auth.test()).toMatchObject({ team_id: TEAM.id, response_metadata: { scopes: DEFAULT_SCOPES } });
  expect((await client.users.info({ user: USERS.chinese, include_locale: true })).user.locale).toBe('zh-CN');
  expect((await client.users.info({ user: USERS.chinese })).user.locale).toBeUndefined();
  expect((await client.usergroups.users.list({ usergroup: GROUPS.sre })).users).toEqual([USERS.secondApprover]);
});

test('keeps threads and edits, and hands out copies', async () => {
  const { ts } = await post();
  await post({ thread_ts: ts, text: 'Why' });
  const [before] = slack.messages(channel);
  await client.chat.update({ channel, ts, text: 'Resolved' });
  expect(before).toMatchObject({ text: 'Hello', edits: [] });
  expect(slack.messages(channel)).toMatchObject([{ text: 'Resolved', edits: [expect.any(Number)] }]);
  expect(slack.replies(before)).toMatchObject([{ text: 'Why', threadTs: ts }]);
  expect((await client.chat.getPermalink({ channel, message_ts: ts })).permalink).toContain(ts.replace('.', ''));
});

test.each([
  ['invalid_auth', { token: 'xoxb-wrong' }, false],
  ['channel_not_found', { channel: 'C0UNKNOWN01' }, false],
  ['not_in_channel', { channel: CHANNELS.closed }, false],
  ['no_text', { text: '' }, true],
  ['invalid_blocks', { blocks: [section('')] }, true],
  ['msg_blocks_too_long', { blocks: Array(5).fill(section('x'.repeat(3000))) }, true],
])('refuses a post with %s', async (error, args, isMalformed) => {
  await expect(post(args)).rejects.toThrow(error);
  expect(slack.messages()).toEqual([]);
  expect(slack.calls).toMatchObject([{ method: 'chat.postMessage', result: { ok: false, error } }]);
  expect(slack.rejections).toHaveLength(isMalformed ? 1 : 0);
});

test('refuses edits that Slack would', async () => {
  const update = (ts, text = 'New') => client.chat.update({ channel, ts, text });
  const { message_ts } = await client.chat.postEphemeral({ channel, user: USERS.member, text: 'Private' });
  await expect(update(message_ts)).rejects.toThrow('message_not_found');
  await expect(update((await slack.say('Mine')).ts)).rejects.toThrow('cant_update_message');
  await expect(update((await post()).ts, 'x'.repeat(4001))).rejects.toThrow('msg_too_long');
});

test('names a missing scope', async () => {
  slack.setScopes(['commands']);
  await expect(post()).rejects.toMatchObject({ data: { error: 'missing_scope', needed: 'chat:write' } });
});

test.each([
  [{ status: 429, retryAfter: 7 }, { retryAfter: 7 }, 0],
  [{ status: 500 }, { statusCode: 500 }, 0],
  [{ error: 'fatal_error' }, { data: { error: 'fatal_error' } }, 0],
  [{ hang: true }, { code: 'slack_webapi_request_error' }, 0],
  [{ loseAnswer: true }, { code: 'slack_webapi_request_error' }, 1],
])('fails once with %j', async (fault, error, posted) => {
  slack.fail('chat.postMessage', fault);
  await expect(post()).rejects.toMatchObject(error);
  expect(slack.messages()).toHaveLength(posted);
  await post();
});

test('limits posts in each channel when asked to', async () => {
  slack.setRateLimit(true);
  const results = await Promise.allSettled(Array.from({ length: 8 }, () => post()));
  expect(results.find(({ status }) => status === 'rejected').reason.retryAfter).toBe(1);
  expect(slack.messages().length).toBeGreaterThanOrEqual(3);
  await post({ channel: CHANNELS.team });
});
