import { expect, test } from '@jest/globals';
import { textOf, USERS } from '../../sandbox/slack/index.js';
import { until } from '../../sandbox/wait.js';
import { Lab } from '../support/lab.js';
import { deployment, node, workload } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';
import { hasControl } from '../support/upgrade.js';

const PATH = '/apis/apps/v1/namespaces/default/deployments/app';
const settingsWith = (fixes: object = {}) => ({ settings: JSON.stringify({ fixes: { workloads: true, ...fixes } }) });

describeWithServers('approved changes to a workload', (servers) => {
  const lab = new Lab(servers);
  const spec = async (path = PATH) => (await lab.cluster.request<any>('GET', path)).spec;
  const running = async () => (await lab.cluster.pods()).filter(({ status }) => status?.phase === 'Running').length;

  test('a toleration is shown as a diff, applied, followed, audited and undone', async () => {
    await lab.given([node('a', { taints: ['team=shop'] }), deployment('app', { replicas: 2 })], 2);
    const before = await spec();
    await lab.start({}, settingsWith());
    const thread = await lab.ask('app');
    expect(thread.text).toMatch(
      /Add a toleration · high risk · schedules 2 of 2 pods[^]*No running pod restarts[^]*\+ {3}- key: team/,
    );
    expect(thread.buttons('approve')).toHaveLength(1);
    await thread.click('approve');
    await thread.says('The 2 scheduled pods are now Running');
    await thread.headSays('✅');
    expect(textOf(thread.detail)).toMatch(/- key: team[^]*Approved by/);
    expect((await lab.cluster.node('a')).spec?.taints).toHaveLength(1);
    expect(await lab.whispered('history')).toContain('by adding to its tolerations');

    await thread.click('undo');
    await thread.says('Undone by');
    expect([await spec(), await running(), await lab.botWrites('app')]).toEqual([before, 2, 2]);
    expect(await lab.cluster.kubectl('get', 'events', '--field-selector=involvedObject.kind=Deployment')).toContain(
      'UnpendFixUndone',
    );
  });

  test('a StatefulSet leaves its stuck pod to a person, and its undo asks before it stops a pod', async () => {
    await lab.given([
      node('a', { labels: { disk: 'ssd' } }),
      workload('StatefulSet', 'app', { nodeSelector: { disk: 'sdd' } }),
    ]);
    await lab.start({}, settingsWith());
    const thread = await lab.ask('app');
    expect(thread.text).toMatch(/low risk[^]*- {3}disk: sdd\n\+ {3}disk: ssd[^]*someone must then delete `app-0`/);
    await thread.click('approve');
    await thread.says('No new pod has been scheduled yet');
    expect((await lab.ask('app')).text).toMatch(/has been changed since[^]*delete pod app-0/);
    await lab.cluster.shell(/kubectl -n default delete .*/.exec(thread.text)![0]);
    await thread.says('now Running');
    expect(textOf(thread.replies[1])).not.toContain('delete');

    expect(textOf(await lab.whisperAfter(() => thread.click('undo')))).toContain('undoing would stop');
    expect(await lab.botWrites('app')).toBe(1);
    await thread.click('undo_evict');
    await thread.says('Undone by');
  });

  test('a rollout that blocks itself says how many pods restart, and an edited field is not undone', async () => {
    await lab.given([node('a'), deployment('app', { requests: { cpu: '3' } })]);
    await until(running);
    await lab.cluster.kubectl('set', 'image', 'deploy/app', 'main=registry.example.com/app:2');
    await lab.given([], 2);
    await lab.start({}, settingsWith());
    const thread = await lab.ask('app');
    expect(thread.text).toMatch(/high risk[^]*This restarts 1 running pod\. For a short while no pod/);
    await thread.click('approve');
    await thread.says('now Running');
    const report = structuredClone(thread.replies.find((reply) => hasControl(reply, 'undo'))!);
    await lab.cluster.request('PATCH', PATH, { spec: { strategy: { rollingUpdate: { maxUnavailable: 2 } } } });
    expect(textOf(await lab.whisperAfter(() => lab.slack.click(report, 'undo')))).toContain(
      'someone has since changed',
    );
  });

  test('an approval does not cover restarts that were not shown', async () => {
    await lab.given([node('a', { taints: ['x'] }), deployment('app', { replicas: 2, requests: { cpu: '3' } })], 2);
    await lab.start({}, settingsWith());
    const thread = await lab.ask('app');
    const [other] = (await lab.cluster.pods()).toSorted((a, b) => b.metadata!.name!.localeCompare(a.metadata!.name!));
    const { detail } = thread;
    await lab.cluster.create([node('b', { taints: ['x'], allocatable: { cpu: '8' } })]);
    await lab.cluster.request('POST', `/api/v1/namespaces/default/pods/${other.metadata!.name}/binding`, {
      metadata: { name: other.metadata!.name },
      target: { name: 'b' },
    });
    await until(running);
    await lab.slack.click(detail, 'approve');
    await thread.says(/Nothing was changed/);
    await thread.says('This restarts 1 running pod');
    expect(await lab.botWrites('app')).toBe(0);
  });

  test.each([
    ['a taint that the settings vouch for', 'lab', true],
    ['a reserved node', 'dedicated', false],
  ])("a namespace's approver and a toleration for %s", async (_name, key, mayApprove) => {
    await lab.given([node('a', { taints: [key] }), deployment('app')]);
    await lab.start({}, settingsWith({ lowRiskKeys: [key], namespaceApprovers: { default: [USERS.member] } }));
    const thread = await lab.ask('app');
    await thread.click('approve', { user: USERS.member });
    if (mayApprove) await thread.says('was added to');
    else expect(textOf(await until(() => lab.slack.privateMessages()[0]))).toContain('Only an approver');
    expect(await lab.botWrites('app')).toBe(Number(mayApprove));
  });
});
