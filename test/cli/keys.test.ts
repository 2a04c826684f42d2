import { parseEnv } from 'node:util';
import { expect, test } from '@jest/globals';
import { readSettings } from '../../src/config/settings.js';
import type { Click } from '../../src/queue/request.js';
import { isSignedBy, signed } from '../../src/queue/signature.js';
import { unpend } from '../support/cli.js';
import { tempFile } from '../support/temp-files.js';

const SLACK = { SLACK_BOT_TOKEN: 'xoxb-1', REDIS_URL: 'redis://127.0.0.1' };
const AGENT = { ...SLACK, UNPEND_ROLE: 'agent' };
const { stdout: receiverFile } = await unpend(['keys']);
const receiver = parseEnv(receiverFile) as Record<string, string>;

test.each([
  ['as printed', receiverFile],
  ['saved on Windows', Buffer.from(`\ufeff${receiverFile.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['quoted and exported', receiverFile.replace(/^(\w+)=(.*)$/gm, 'export $1="$2"')],
])("an agent gets a seal of its own and the receiver's public key, from a file %s", async (_how, content) => {
  const agent = parseEnv((await unpend(['keys', '--agent', tempFile('receiver.env', content)])).stdout) as any;
  expect(agent).toEqual({ UNPEND_RECEIVER_KEYS: receiver.UNPEND_RECEIVER_KEYS, UNPEND_SEAL_KEY: expect.any(String) });
  expect(agent.UNPEND_SEAL_KEY).not.toBe(receiver.UNPEND_SEAL_KEY);

  const { UNPEND_SIGNING_KEY } = readSettings({ ...SLACK, SLACK_APP_TOKEN: 'xapp-1', ...receiver });
  const click: Click = {
    type: 'click',
    id: 'x',
    at: 1,
    from: { user: 'U1', channel: 'C1' },
    action: 'approve',
    value: 'v',
  };
  const known = readSettings({ ...AGENT, ...agent }).UNPEND_RECEIVER_KEYS!;
  expect([isSignedBy(signed(click, UNPEND_SIGNING_KEY!), known), isSignedBy(click, known)]).toEqual([true, false]);
});

test('a file without keys is named', async () => {
  const { code, stderr } = await unpend(['keys', '--agent', tempFile('empty.env', 'A=1')]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('empty.env has no valid UNPEND_RECEIVER_KEYS')]);
});

test.each([
  ['UNPEND_SIGNING_KEY', receiver],
  ['UNPEND_SEAL_KEY', { UNPEND_RECEIVER_KEYS: receiver.UNPEND_RECEIVER_KEYS }],
  ['UNPEND_RECEIVER_KEYS', { UNPEND_SEAL_KEY: receiver.UNPEND_SEAL_KEY }],
  [
    'UNPEND_RECEIVER_KEYS',
    { UNPEND_SEAL_KEY: receiver.UNPEND_SEAL_KEY, UNPEND_RECEIVER_KEYS: receiver.UNPEND_SIGNING_KEY },
  ],
  ['REDIS_URL', { REDIS_URL: '' }],
])('an agent with a wrong %s does not start, and no key is repeated', (name, env) => {
  const read = () => readSettings({ ...AGENT, ...env });
  expect(read).toThrow(new RegExp(`^${name} `));
  expect(read).not.toThrow(receiver.UNPEND_SIGNING_KEY);
});
