import { renameSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { CHANNELS, GROUPS, textOf, USERS } from '../../sandbox/slack/index.js';
import { until } from '../../sandbox/wait.js';
import { ALERTING, Lab } from '../support/lab.js';
import { claim, deployment, namespace, node, pod, podRule } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('teams', (servers) => {
  const lab = new Lab(servers);

  test('a route has its own channel, language, threshold and mentions', async () => {
    const shop = { namespace: 'shop' };
    await lab.given(
      [
        node('a', { cordoned: true }),
        namespace('shop'),
        deployment('cart', { ...shop, labels: { tier: 'front' } }),
        deployment('batch', shop),
        deployment('other'),
      ],
      3,
    );
    const settings = `routes:
      - {namespaces: shop, labels: {tier: front}, channel: ${CHANNELS.team}, language: zh, mention: ${GROUPS.sre}}
      - {namespaces: shop, channel: ${CHANNELS.ops}, after: 1h}`;
    await lab.start(ALERTING, { settings });
    await (await lab.threadAt(CHANNELS.team, 0)).headSays(new RegExp(`\`cart\` 处于[^]*<!subteam\\^${GROUPS.sre}>`));
    await (await lab.threadAt(CHANNELS.alerts, 0)).headSays('`other` is Pending');
    expect(lab.slack.messages()).toHaveLength(2);
  });

  test('the settings file is reloaded when it changes, and a bad one leaves the last good one', async () => {
    await lab.given([node('a', { cordoned: true }), deployment('app')]);
    const bot = await lab.start();
    const metrics = async () => (await fetch(`${bot.url}/metrics`)).text();
    const path = lab.env.UNPEND_CONFIG;

    // As Kubernetes and most editors do, by putting another file in its place.
    writeFileSync(
      `${path}.new`,
      `routes: [{channel: ${CHANNELS.team}, after: 1s}]\nchannels: {${CHANNELS.ops}: {namespaces: [shop]}}`,
    );
    renameSync(`${path}.new`, path);
    await (await lab.threadAt(CHANNELS.team, 0)).headSays('`app` is Pending');

    writeFileSync(path, 'chanels: {}');
    await until(() => /last good one stays/.test(bot.output()));
    expect(bot.output()).toMatch(/chanels.*channels/);
    expect(await metrics()).toContain('unpend_settings_valid 0');
    expect(await lab.whispered('')).toContain("Nothing is Pending in this channel's namespaces");

    writeFileSync(path, '{}');
    await until(async () => (await metrics()).includes('unpend_settings_valid 1'));
    expect(await lab.whispered('')).toContain('1 workload is Pending');
  });

  test('a limited channel never sees the names of other namespaces, nor hidden taints', async () => {
    const secret = { namespace: 'secret-ns' };
    const on = (name: string) => ({ nodeSelector: { 'kubernetes.io/hostname': name } });
    const port = { ports: [{ containerPort: 80, hostPort: 80 }] };
    const repels: any = podRule('podAntiAffinity', 'repelled');
    repels.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].namespaces = ['default'];
    const ours = {
      crowded: { ...on('full'), requests: { cpu: '2' } },
      clashing: { ...on('full'), ...port },
      repelled: on('full'),
      waiting: on('closed'),
      barred: on('tainted'),
      storing: { claims: ['data'] },
    };
    await lab.given(
      [
        node('full'),
        node('closed', { cordoned: true }),
        node('tainted', { taints: ['secret-key'] }),
        namespace('secret-ns'),
      ],
      0,
    );
    await lab.given([
      pod('secret-holder', { ...secret, ...on('full'), ...port, requests: { cpu: '3' }, affinity: repels }),
      claim('data', secret),
    ]);
    await lab.given(
      [
        deployment('secret-stuck', { ...secret, ...on('closed') }),
        ...Object.entries(ours).map(([name, spec]) => deployment(name, spec)),
      ],
      8,
    );
    await lab.start(
      { ...ALERTING, UNPEND_ALERT_CHANNEL: CHANNELS.team },
      { settings: `channels: {${CHANNELS.team}: {namespaces: default, hideTaints: true}}` },
    );
    await Promise.all([0, 1, 2, 3].map((at) => lab.threadAt(CHANNELS.team, at)));

    const who = { channel: CHANNELS.team, user: USERS.member };
    for (const name of Object.keys(ours)) await (await lab.ask(name, who)).expand();
    expect(await lab.whispered('', who)).toContain('6 workloads are Pending');
    expect(await lab.whispered('et-stuck', who)).toContain('No pod or workload');
    expect(await lab.whispered('-n secret-ns', who)).toContain('limited to its own namespaces');
    const seen = JSON.stringify(lab.slack.seenBy(USERS.member, CHANNELS.team));
    expect(seen).toContain('1 in another namespace');
    expect(seen.match(/.{0,80}secret-.{0,80}/g)).toBeNull();

    expect(await lab.whispered('', { user: USERS.member })).toContain('only cluster approvers');
    expect(await lab.whispered('')).toContain('secret-ns/secret-stuck');
  });

  test("a channel's language comes before the asker's, and a mention asks inside a thread", async () => {
    await lab.given([node('a', { cordoned: true }), deployment('app')]);
    await lab.start();
    await lab.whispered('lang zh');
    const thread = await lab.ask('app');
    await thread.headSays('处于 Pending');
    expect(textOf(await lab.whisperAfter(() => thread.click('recheck')))).toContain('没有变化');

    const talk = await lab.slack.say('The deploy hangs.');
    await lab.slack.mention('app --lang en', { threadTs: talk.ts });
    await until(() => lab.slack.replies(talk).length === 3);
    expect(textOf(lab.slack.replies(talk)[1])).toContain('`app` is Pending');
    expect(lab.slack.messages()).toHaveLength(2);
  });
});
