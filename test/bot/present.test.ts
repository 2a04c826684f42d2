import { expect, test } from '@jest/globals';
import { CHANNELS, textOf, USERS } from '../../sandbox/slack/index.js';
import { deployment, node, pod } from '../support/objects.js';
import { MINUTE, SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('what ended an alert', (servers) => {
  const rig = new Rig(servers);
  const started = (nodeName: string, fields = {}) =>
    pod('api', {
      ...fields,
      nodeName,
      status: { phase: 'Running', startTime: new Date(rig.clock.now()).toISOString() },
    });
  async function alerted(...objects: object[]) {
    rig.cluster.put(...objects);
    await rig.settle();
    return rig.threads()[0];
  }
  async function endings() {
    await rig.settle();
    return (await rig.bot.store.pastAlerts(0)).map(({ ending }: any) => ending);
  }
  const BY_FIX = { by: 'fix', users: [USERS.approver] };

  test.each([
    ['its own thread', false],
    ['another thread', true],
  ])('a fix that was approved in %s', async (_where, isOther) => {
    const alert = await alerted(node('a', { cordoned: true }), pod('api'));
    await rig.click(isOther ? await rig.ask('api', CHANNELS.team) : alert, 'approve');
    rig.cluster.put(node('a'), started('a'));
    expect(await endings()).toEqual([BY_FIX]);
    expect(textOf(alert.head)).toContain(`It ended after the fix that <@${USERS.approver}> approved`);
  });

  test.each<[string, () => Promise<string>]>([
    ['the pod goes to another node', async () => (rig.cluster.put(node('b')), 'b')],
    ['the node is cordoned again, and uncordoned by hand', async () => (await rig.pass(10 * MINUTE), 'a')],
    [
      'the node is cordoned again at once, and soon uncordoned by hand',
      async () => {
        for (const cordoned of [false, true]) {
          rig.cluster.put(node('a', { cordoned }));
          await rig.pass(cordoned ? 40 * SECOND : 2 * SECOND);
        }
        return 'a';
      },
    ],
    [
      'a taint then holds the pod, and is removed by hand',
      async () => (rig.cluster.put(node('a', { taints: ['x'] })), await rig.pass(40 * SECOND), 'a'),
    ],
  ])('not the fix, if %s', async (_what, meanwhile) => {
    const alert = await alerted(node('a', { cordoned: true }), pod('api'));
    await rig.click(alert, 'approve');
    const on = await meanwhile();
    rig.cluster.put(node('a'), started(on));
    expect(await endings()).toEqual([{ by: 'room', node: on }]);
    expect(textOf(alert.head)).toContain('after a change outside Unpend');
  });

  test('the node of the last pod to wait is named', async () => {
    rig.cluster.deploy(deployment('api', { replicas: 2, requests: { cpu: '3' } }));
    await alerted(node('a', { cordoned: true }));
    rig.cluster.schedule('api', 'a', 1);
    await alerted(node('a'));
    rig.cluster.put(node('b'));
    rig.cluster.schedule('api', 'b');
    expect(await endings()).toEqual([{ by: 'room', node: 'b' }]);
  });

  test('it is kept though the message was deleted, and the alert was over before it could be posted again', async () => {
    const alert = await alerted(node('a', { cordoned: true }), pod('api'));
    const { head, detail } = alert;
    rig.slack.deleteMessage(head);
    await rig.click(detail, 'approve');
    rig.cluster.put(node('a'), started('a'));
    // This is what the bot records once an edit has found the message missing.
    const [id] = (await rig.bot.store.incidents.all()).keys();
    await rig.bot.store.threads.set(id, { ...(await rig.bot.store.threads.get(id)), posts: {} });
    expect(await endings()).toEqual([BY_FIX]);
  });

  test('not the fix of an earlier spell', async () => {
    const alert = await alerted(node('a', { cordoned: true }), pod('api'));
    await rig.click(alert, 'approve');
    rig.cluster.put(node('a'), started('a'));
    await rig.pass(20 * SECOND);
    rig.cluster.put(node('a', { cordoned: true }), pod('api'));
    await rig.pass(20 * SECOND);
    rig.cluster.put(node('a'), started('a'));
    expect((await endings())[0]).toEqual({ by: 'room', node: 'a' });
  });

  test.each<[string, () => void]>([
    ['scale-down', () => rig.cluster.deploy(deployment('api', { replicas: 0 }))],
    ['scale-down', () => rig.cluster.deploy(deployment('api', { replicas: 1 }), { on: 'a' })],
    ['new-pods', () => rig.cluster.deploy(deployment('api', { replicas: 2 }), { on: 'a' })],
    ['deletion', () => rig.cluster.remove('api', 'api-r1', 'api-r1-0', 'api-r1-1')],
  ])('%s', async (by, act) => {
    rig.cluster.deploy(deployment('api', { replicas: 2 }));
    await alerted(node('a', { cordoned: true }));
    act();
    expect(await endings()).toEqual([{ by }]);
  });

  async function proposed() {
    const forge = await rig.addForge();
    const web = deployment('web', { replicas: 2, nodeSelector: { web: 'sdd' } });
    const { sync } = await forge.manage(rig.cluster, web);
    const alert = await alerted(node('web', { labels: { web: 'ssd' } }));
    await rig.click(alert, 'pull-request');
    await rig.pass(60 * MINUTE);
    return { alert, github: forge.github, sync };
  }

  test.each([
    ['slowly', 10 * MINUTE],
    ['between two looks at the forge', 0],
  ])('a pull request that is closed, reopened and merged %s', async (_how, pauseMs) => {
    const { alert, github, sync } = await proposed();
    await github.close('acme/web', 1);
    await rig.pass(60 * MINUTE);
    expect(alert.text).toContain('It was closed without being merged');
    await github.reopen('acme/web', 1);
    await rig.pass(pauseMs);
    if (pauseMs) expect(alert.text).toMatch(/As of .*, it is waiting to be reviewed/);
    await github.merge('acme/web', 1);
    await sync({ on: 'web' });
    for (let step = 0; step < 20; step++) {
      await rig.pass(4 * SECOND, 1);
      expect(textOf(alert.head)).not.toContain('outside Unpend');
    }
    expect(await endings()).toEqual([{ by: 'pull-request' }]);
    expect(textOf(alert.head)).toContain('It ended after the pull request was merged');
    expect(alert.text).toContain('It is merged and synced. 2 of 2 pods are Running.');
    expect(alert.text).not.toContain('closed');
    await rig.ask('history');
    expect(textOf(rig.slack.privateMessages().at(-1)!).match(/(?<=#1` was )\w+/g)).toEqual(
      pauseMs ? ['opened', 'closed', 'reopened', 'merged'] : ['opened', 'closed', 'merged'],
    );
  });

  test('a pull request that was opened in another thread', async () => {
    const forge = await rig.addForge();
    const { sync } = await forge.manage(rig.cluster, deployment('web', { replicas: 2, nodeSelector: { web: 'sdd' } }));
    await alerted(node('web', { labels: { web: 'ssd' } }));
    await rig.click(await rig.ask('web'), 'pull-request');
    await rig.pass(MINUTE);
    await forge.github.merge('acme/web', 1);
    await sync({ on: 'web' });
    await rig.pass(10 * MINUTE);
    expect(await endings()).toEqual([{ by: 'pull-request' }]);
  });

  test('a pull request that is merged after Redis has been emptied', async () => {
    const { alert, github, sync } = await proposed();
    await rig.bot.store.redis.flushall();
    await rig.settle();
    await github.merge('acme/web', 1);
    await sync({ on: 'web' });
    await rig.pass(10 * MINUTE);
    expect(alert.text).toContain('It is merged and synced. 2 of 2 pods are Running.');
    expect(await endings()).toEqual([{ by: 'pull-request' }]);
    expect([rig.threads().length, alert.replies.length, (await github.pullRequests('acme/web')).length]).toEqual([
      1, 2, 1,
    ]);
  });

  test.each(['before', 'after'])(
    'not a pull request that is merged %s a fix by hand, and synced later',
    async (when) => {
      const { github, sync } = await proposed();
      if (when === 'before') await github.merge('acme/web', 1);
      await rig.pass(10 * MINUTE);
      rig.cluster.put(node('web', { labels: { web: 'sdd' } }));
      rig.cluster.schedule('web', 'web');
      await rig.settle();
      if (when === 'after') await github.merge('acme/web', 1);
      await sync({ on: 'web' });
      await rig.pass(10 * MINUTE);
      expect(await endings()).toEqual([{ by: 'room', node: 'web' }]);
    },
  );
});
