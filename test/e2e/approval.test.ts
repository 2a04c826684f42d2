import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { KUBELET_ANNOTATION } from '../../sandbox/cluster/kubelet.js';
import { CHANNELS, GROUPS, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually } from '../../sandbox/wait.js';
import { Lab, type SlackThread } from '../support/lab.js';
import { claim, deployment, namespace, node, pod, storageClass, taint, volume } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';
import { hasControl } from '../support/upgrade.js';

const TAINTED = [node('a', { taints: ['maintenance'] }), deployment('app')];
const HIGH_RISK = [node('a', { taints: ['dedicated=db'] }), deployment('app')];

describeWithServers('approval and undo', (servers) => {
  const lab = new Lab(servers);
  const refusalOf = async (thread: SlackThread, button: string, user: string = USERS.approver) =>
    textOf(await lab.whisperAfter(() => thread.click(button, { user })));

  test('a group approves; an outsider and a failed look-up do not; all of it is audited', async () => {
    await lab.given(TAINTED);
    const bot = await lab.start({ UNPEND_APPROVERS: `${GROUPS.sre},${USERS.outsider}` });
    const thread = await lab.ask('app');
    expect(thread.buttons('approve')[0].value).toMatch(/^[\da-f]{24}$/);
    expect(await refusalOf(thread, 'approve', USERS.outsider)).toContain('Only members of this workspace');
    lab.slack.fail('usergroups.users.list', { status: 500 });
    expect(await refusalOf(thread, 'approve', USERS.secondApprover)).toContain('could not confirm');
    expect(await lab.botWrites('a')).toBe(0);

    await thread.click('approve', { user: USERS.secondApprover });
    await thread.says('scheduled on `a`');
    expect(await lab.cluster.kubectl('get', 'events', '--field-selector=involvedObject.kind=Node')).toContain(
      `Approved by Slack user ${USERS.secondApprover}`,
    );
    const audit = bot
      .output()
      .split('\n')
      .filter((line) => line.includes('"audit"'))
      .map((line) => JSON.parse(line).audit);
    expect(audit.map(({ event }) => event)).toEqual(['refused', 'refused', 'approved', 'applying', 'applied']);
    expect(audit.at(-1)).toMatchObject({
      cluster: 'lab',
      users: [USERS.secondApprover],
      before: { taints: ['maintenance:NoSchedule'] },
      after: { taints: [] },
    });
    expect(await lab.whispered('history')).toMatch(
      /not in this workspace[^]*could not confirm[^]*Approved by[^]*was applied/,
    );
  });

  test('high risk can need two different people', async () => {
    await lab.given(HIGH_RISK);
    await lab.start(
      { UNPEND_APPROVERS: `${USERS.approver},${USERS.secondApprover}` },
      { settings: 'fixes: {highRiskApprovals: 2}' },
    );
    const thread = await lab.ask('app');
    await thread.expand();
    await thread.click('approve');
    await thread.says('needs a second approver');
    expect(await refusalOf(thread, 'approve')).toContain('must come from someone else');
    expect(await lab.botWrites('a')).toBe(0);
    await thread.click('approve', { user: USERS.secondApprover });
    await thread.says('scheduled on `a`');
  });

  test("a namespace's approver decides only what is low risk and stays in it", async () => {
    const on = (name: string) => ({ nodeSelector: { 'kubernetes.io/hostname': name } });
    await lab.given(
      [
        namespace('shop'),
        ...[
          ['own', 'x'],
          ['risky', 'team=payments'],
          ['shared', 'x'],
          ['later', 'x'],
        ].flatMap(([name, key]) => [
          node(name, { taints: [key] }),
          deployment(name, { namespace: 'shop', ...on(name) }),
        ]),
        deployment('neighbour', on('shared')),
      ],
      5,
    );
    await lab.start({}, { settings: `fixes: {lowRiskKeys: x, namespaceApprovers: {shop: ${USERS.member}}}` });
    for (const name of ['risky', 'shared'])
      expect(await refusalOf(await lab.ask(name), 'approve', USERS.member)).toContain('Only an approver');

    const later = await lab.ask('later');
    const offered = later.detail;
    await lab.given([deployment('newcomer', on('later'))], 6);
    await lab.slack.click(offered, 'approve', { user: USERS.member });
    await later.says('needs a cluster approver');

    const own = await lab.ask('own');
    await own.click('approve', { user: USERS.member });
    await own.says('scheduled on `own`');
    expect(await Promise.all(['own', 'risky', 'shared', 'later'].map((name) => lab.botWrites(name)))).toEqual([
      1, 0, 0, 0,
    ]);
  });

  test('an offer expires', async () => {
    await lab.given(TAINTED);
    await lab.start({}, { settings: 'fixes: {offerLifetime: 2s}' });
    const offered = (await lab.ask('app')).detail;
    await sleep(2100);
    expect(textOf(await lab.whisperAfter(() => lab.slack.click(offered, 'approve')))).toContain('has expired');
    expect(await lab.botWrites('a')).toBe(0);
  });

  test('when the dry run is refused there is a reason and a command, and no button', async () => {
    await lab.given(TAINTED);
    await lab.cluster.shell(`kubectl create serviceaccount reader
      kubectl create clusterrole reader --verb=get,list,watch --resource='*.*'
      kubectl create clusterrolebinding reader --clusterrole=reader --serviceaccount=default:reader`);
    const token = (await lab.cluster.kubectl('create', 'token', 'reader')).trim();
    await lab.start({ KUBECONFIG: lab.cluster.kubeconfigFor({ token }) });
    const thread = await lab.ask('app');
    expect([thread.buttons('approve'), thread.text]).toEqual([
      [],
      expect.stringMatching(/kubectl taint[^]*cannot patch resource "nodes"/),
    ]);
  });

  test('the approver picks the node that holds the data', async () => {
    const local = storageClass('local', {
      provisioner: 'kubernetes.io/no-provisioner',
      volumeBindingMode: 'WaitForFirstConsumer',
    });
    const storage = [
      local,
      volume('pv', { needs: 'data In here', storageClassName: 'local' }),
      claim('data', { storageClassName: 'local' }),
    ];
    await lab.given([node('a'), node('b'), ...storage, deployment('app', { claims: ['data'] })]);
    await lab.start();
    const thread = await lab.ask('app');
    expect(thread.buttons('approve').map(({ label, style }) => [label, style])).toEqual([
      ['Approve for a', undefined],
      ['Approve for b', undefined],
    ]);
    await thread.click('approve', { index: 1 });
    await thread.says('scheduled on `b`');
  });

  test('a partial result is told with a fresh diagnosis, and other threads stop offering the fix', async () => {
    await lab.given([node('a', { taints: ['x'] }), deployment('app', { replicas: 3, requests: { cpu: '2' } })], 3);
    await lab.start();
    const [thread, other] = [await lab.ask('app'), await lab.ask('app', { channel: CHANNELS.team })];
    await thread.click('approve');
    await thread.says(/2 of 3 pods found a place[^]*requests `2` CPUs/);
    await eventually(() => expect(other.buttons('approve')).toEqual([]));
  });

  test('undo restores what the fix changed, and no more', async () => {
    await lab.given([
      node('a', { cordoned: true, taints: ['x=1'], labels: { pool: 'web' } }),
      deployment('app', { nodeSelector: { pool: 'batch', disk: 'ssd' } }),
    ]);
    await lab.start();
    const thread = await lab.ask('app');
    await thread.click('approve');
    await thread.says('now Running');
    expect(await refusalOf(thread, 'undo', USERS.member)).toContain('Only an approver');

    await lab.patchNode('a', {
      metadata: { labels: { theirs: 'kept' } },
      spec: { taints: [taint('theirs')] },
    });
    await thread.click('undo');
    await thread.says('Undone by');
    const { metadata, spec } = await lab.cluster.node('a');
    expect(metadata!.labels).toEqual({ 'kubernetes.io/hostname': 'a', pool: 'web', theirs: 'kept' });
    expect(spec).toMatchObject({
      unschedulable: true,
      taints: expect.arrayContaining([taint('theirs'), taint('x=1')]),
    });
    expect([await lab.botWrites('a'), thread.buttons('undo')]).toEqual([2, []]);
  });

  test('undo is refused once someone has changed what the fix set', async () => {
    await lab.given([node('a', { labels: { pool: 'web' } }), deployment('app', { nodeSelector: { pool: 'batch' } })]);
    await lab.start();
    const thread = await lab.ask('app');
    await thread.click('approve');
    await thread.says('now Running');
    const report = structuredClone(thread.replies.find((reply) => hasControl(reply, 'undo'))!);
    await lab.patchNode('a', { metadata: { labels: { pool: 'mine' } } });
    expect(textOf(await lab.whisperAfter(() => lab.slack.click(report, 'undo')))).toContain(
      'someone has since changed',
    );
    expect(await lab.botWrites('a')).toBe(1);
  });

  test('an undo that would evict pods lists them and asks again', async () => {
    await lab.given([node('a', { taints: ['x:NoExecute'] }), deployment('app')]);
    await lab.start();
    const thread = await lab.ask('app');
    await thread.click('approve');
    await thread.says('now Running');
    expect(await refusalOf(thread, 'undo')).toMatch(/would evict `default\/app-/);
    expect(await lab.botWrites('a')).toBe(1);
    await thread.click('undo_evict');
    await thread.says('Undone by');
    expect((await lab.cluster.node('a')).spec!.taints).toEqual([taint('x:NoExecute')]);
    // The pod that ran there is gone, and its replacement has nowhere to go.
    await eventually(async () => expect(await lab.nodesOf('app')).toEqual([undefined]));
  });

  test('a drain that starts after the offer stops the uncordon, and is shown in a new offer', async () => {
    const resident = pod('resident', { nodeName: 'a', annotations: { [KUBELET_ANNOTATION]: 'hold' } });
    await lab.given([node('a', { cordoned: true }), resident, deployment('app')], 2);
    await lab.start();
    const thread = await lab.ask('app');
    const offered = thread.detail;
    expect(textOf(offered)).not.toContain('drain');
    await lab.cluster.kubectl('drain', 'a', '--force', '--timeout=1s').catch(() => 'The pod never finishes.');
    await lab.slack.click(offered, 'approve');
    await thread.says(/a drain may be under way[^]*was not shown/);
    expect([await lab.botWrites('a'), thread.buttons('approve').length]).toEqual([0, 1]);
  });
});
