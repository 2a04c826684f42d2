import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { parseSettingsFile } from '../../src/config/settings-file.js';
import { readSettings } from '../../src/config/settings.js';

const TOKENS = { SLACK_BOT_TOKEN: 'xoxb-1', SLACK_APP_TOKEN: 'xapp-1' };

describe('the environment', () => {
  test('has defaults, and an empty variable counts as unset', () => {
    expect(readSettings({ ...TOKENS, REDIS_URL: '', UNPEND_LANGUAGE: ' ' })).toEqual({
      ...TOKENS,
      UNPEND_ROLE: 'receiver',
      PORT: 3000,
      HOST: '127.0.0.1',
      UNPEND_APPROVERS: [],
      UNPEND_ALERT_AFTER: 120_000,
      UNPEND_LANGUAGE: 'en',
      UNPEND_COMMAND: '/pending',
    });
  });

  test('takes values as people type them', () => {
    const typed = { UNPEND_APPROVERS: 'U1, S2，W3,', UNPEND_ALERT_AFTER: '1h 30m', UNPEND_LANGUAGE: 'zh_CN\n' };
    expect(readSettings({ ...TOKENS, ...typed })).toMatchObject({
      UNPEND_APPROVERS: ['U1', 'S2', 'W3'],
      UNPEND_ALERT_AFTER: 5_400_000,
      UNPEND_LANGUAGE: 'zh-CN',
    });
  });

  test.each([
    ['SLACK_BOT_TOKEN', ''],
    ['SLACK_BOT_TOKEN', 'xapp-swapped'],
    ['SLACK_APP_TOKEN', ''],
    ['SLACK_APP_TOKEN', 'xoxb-swapped'],
    ['SLACK_API_URL', 'localhost'],
    ['PORT', '70000'],
    ['REDIS_URL', 'localhost:6379'],
    ['UNPEND_APPROVERS', '@swapped'],
    ['UNPEND_ALERT_CHANNEL', '#alerts'],
    ['UNPEND_ALERT_AFTER', '120'],
    ['UNPEND_LANGUAGE', 'fr'],
    ['UNPEND_COMMAND', 'pending'],
  ])('names %s when it is "%s", without repeating the value', (name, value) => {
    const read = () => readSettings({ ...TOKENS, [name]: value });
    expect(read).toThrow(new RegExp(`^${name} [^\n]+$`));
    expect(read).not.toThrow('swapped');
  });
});

describe('the settings file', () => {
  test('the example is empty as shipped, and valid with its comment marks removed', () => {
    const example = readFileSync('deploy/settings.example.yaml', 'utf8');
    expect(parseSettingsFile(example)).toEqual(parseSettingsFile(''));
    expect(parseSettingsFile(example.replace(/(?<=\n)# /g, ''))).toMatchObject({
      fixes: { highRiskApprovals: 2, offerLifetime: 1_800_000 },
      routes: [{ after: 300_000, language: 'zh-CN' }],
      pullRequests: { forges: [{ kind: 'github' }], chartHosts: [{}, { usernameEnv: 'CHARTS_USER' }] },
    });
  });

  test.each([
    ['fixes:\n  protectedKey: [a]', 'fixes.protectedKey is not a setting. Did you mean protectedKeys?'],
    ['route: []', 'route is not a setting. Did you mean routes?'],
    ['routes:\n- chanel: C1', 'routes[0].chanel is not a setting. Did you mean channel?'],
    ['fixes:\n  actions: [drain]', 'fixes.actions[0] must be one of uncordon, remove-taint, label-node'],
    ['fixes:\n  nodes:', 'fixes.nodes must be a list'],
    ['fixes:\n  nodes: a, b', 'fixes.nodes[0] must be one name'],
    ['fixes: {highRiskApprovals: 3}', 'fixes.highRiskApprovals must be 1 or 2'],
    ['ignore: [{}]', 'ignore[0] needs namespaces, names or labels'],
    ['fixes: {}\nfixes: {}', 'line 2: duplicated mapping key'],
  ])('refuses %j', (text, message) => {
    expect(() => parseSettingsFile(text)).toThrow(message);
  });
});
