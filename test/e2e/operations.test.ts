import { expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { CHANNELS, GROUPS, USERS } from '../../sandbox/slack/index.js';
import { unpend } from '../support/cli.js';
import { ALERTING, Lab } from '../support/lab.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('operating the bot', (servers) => {
  const lab = new Lab(servers);
  const doctor = (env = {}) => unpend(['doctor'], { env: { ...lab.env, ...env } });

  test('the doctor passes a sound set-up unseen, and gives each failure a remedy', async () => {
    await lab.start({ ...ALERTING, UNPEND_APPROVERS: `${USERS.approver},${GROUPS.sre}` });
    expect(await doctor()).toMatchObject({ code: 0, stdout: expect.not.stringContaining('✗') });
    expect(lab.slack.seenBy(USERS.approver, CHANNELS.alerts)).toEqual([]);

    lab.expectRejections();
    lab.slack.setScopes(['commands', 'chat:write', 'users:read', 'usergroups:read']);
    const redis = new Redis(lab.redis.url);
    await redis.config('SET', 'appendonly', 'no', 'maxmemory-policy', 'allkeys-lru').finally(() => redis.disconnect());
    await lab.cluster.kubectl('create', 'serviceaccount', 'nobody');
    const { code, stdout } = await doctor({
      SLACK_APP_TOKEN: 'xapp-wrong',
      UNPEND_ALERT_CHANNEL: CHANNELS.closed,
      UNPEND_APPROVERS: `U0MISSING,S0MISSING,${USERS.outsider}`,
      KUBECONFIG: lab.cluster.kubeconfigFor({ token: (await lab.cluster.kubectl('create', 'token', 'nobody')).trim() }),
    });
    const withRemedy = Array.from(stdout.matchAll(/✗ (.*)\n {4}\S/g), ([, finding]) => finding);
    expect([code, withRemedy.length]).toEqual([1, stdout.split('✗').length - 1]);
    for (const part of [
      'SLACK_APP_TOKEN',
      'app_mentions:read',
      CHANNELS.closed,
      'U0MISSING',
      'S0MISSING',
      USERS.outsider,
      'watch pods',
      'patch nodes',
      'persistence',
      'allkeys-lru',
    ])
      expect(withRemedy).toContainEqual(expect.stringContaining(part));
    expect((await doctor({ SLACK_BOT_TOKEN: '' })).stdout).toMatch(
      /✗ SLACK_BOT_TOKEN is not set[^]*✓ may get, list, watch pods/,
    );
  });

  test("metrics count what happened, and an incident's log lines share its id", async () => {
    await lab.given(
      [node('a', { taints: ['x'] }), deployment('app'), deployment('big', { replicas: 2, requests: { cpu: '9' } })],
      3,
    );
    const bot = await lab.start({ UNPEND_ALERT_AFTER: '1ms' });
    lab.slack.fail('chat.postMessage', { status: 500 });
    const thread = await lab.ask('app');
    await thread.click('approve');
    await thread.says('now Running');
    const metrics = await (await fetch(`${bot.url}/metrics`)).text();
    for (const line of [
      'unpend_stuck_pods{cause="insufficient-resource"} 2',
      'unpend_answer_seconds_count 1',
      'unpend_fixes_total{outcome="scheduled"} 1',
      'unpend_slack_errors_total{method="chat.postMessage"} 1',
      'unpend_queue_depth{queue="people"} ',
      'unpend_cache_age_seconds ',
    ])
      expect(metrics).toContain(`\n${line}`);
    const incidents = bot
      .output()
      .trim()
      .split('\n')
      .flatMap((line) => JSON.parse(line).incident ?? []);
    expect(incidents).toEqual(Array(4).fill(incidents[0]));
  });
});
