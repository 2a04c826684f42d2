import { expect, test } from '@jest/globals';
import { CHANNELS, controlsOf, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually, until } from '../../sandbox/wait.js';
import { ALERTING, Lab } from '../support/lab.js';
import { deployment, namespace, node, pod, workload } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('from question to bound pod', (servers) => {
  const lab = new Lab(servers);

  test('master-taint, in Socket Mode', async () => {
    await lab.given('master-taint', 3);
    await lab.start();
    const thread = await lab.ask('mongo-express');

    expect(textOf(thread.head)).toMatch(
      /mongo-express.*Pending[^]*node-role.kubernetes.io\/master[^]*0 of 1 replica serving.*lab/,
    );
    expect(thread.text).toMatch(/high risk[^]*mongodb-deployment.*nginx-deployment/);
    expect(thread.text).not.toMatch(/tolerations|The scheduler says/);
    await thread.expand();
    expect(thread.text).toMatch(/high risk[^]*tolerations[^]*The scheduler says/);
    expect(thread.replies).toHaveLength(1);
    expect(thread.buttons('approve')).toEqual([expect.objectContaining({ confirm: expect.anything() })]);

    const refusal = await lab.whisperAfter(() => thread.click('approve', { user: USERS.member }));
    expect(textOf(refusal)).toContain('Only an approver');
    expect(await lab.botWrites('master-node')).toBe(0);

    await thread.click('approve');
    await thread.says(new RegExp(`Approved by <@${USERS.approver}>[^]*scheduled on \`master-node\``));
    expect(await lab.nodesOf('mongo-express')).toEqual(['master-node']);
    expect(await lab.botWrites('master-node')).toBe(1);
    expect(thread.buttons('approve')).toEqual([]);
    await thread.says('It is now Running');
    expect(lab.slack.messages()).toHaveLength(1);
  });

  test('ingress-selector, in Chinese over signed HTTP', async () => {
    await lab.given('ingress-selector');
    await lab.start({}, { transport: 'http' });
    const thread = await lab.ask('nginx-ingress', { user: USERS.chinese });
    expect(textOf(thread.head)).toContain('但集群中没有这样的节点');

    expect(textOf(await lab.whisperAfter(() => thread.click('approve', { user: USERS.member })))).toContain(
      '只有审批人',
    );
    await thread.click('approve');
    await thread.says(/批准[^]*已调度到 `worker02`/);
    expect(await lab.nodesOf('nginx-ingress')).toEqual(['worker02']);

    await thread.click('language_en');
    await thread.says(/Label `worker02`[^]*scheduled on `worker02`/);
    expect(textOf(thread.head) + thread.text.replace('中文', '')).not.toMatch(/\p{Script=Han}/u);
  });

  test('cordoned, from an automatic alert', async () => {
    await lab.start(ALERTING);
    await lab.given('cordoned', 3);
    const thread = await lab.threadAt(CHANNELS.alerts, 0);
    expect(textOf(thread.head)).toMatch(/api[^]*worker-1` is cordoned[^]*0 of 3 replicas serving/);

    await thread.click('approve');
    await thread.says('All 3 pods were scheduled on `worker-1`');
    expect(await lab.nodesOf('api')).toEqual(['worker-1', 'worker-1', 'worker-1']);
    await thread.headSays(/Resolved[^]*lasted [\d.]+ s/);
    expect(lab.slack.messages()).toHaveLength(1);
    expect(thread.replies).toHaveLength(2);
  });

  test('a rejection changes nothing, and holds until someone checks again', async () => {
    await lab.given('hidden-blockers');
    await lab.start();
    const thread = await lab.ask('reports --lang en', { user: USERS.chinese });
    const offered = thread.detail;
    await thread.click('reject');
    await thread.says(`<@${USERS.approver}> rejected the fix`);
    expect(thread.buttons('approve')).toEqual([]);
    expect(textOf(await lab.whisperAfter(() => lab.slack.click(offered, 'approve')))).toContain('already been decided');
    expect(await lab.botWrites('worker-1')).toBe(0);

    await thread.click('recheck');
    await thread.click('approve');
    await thread.says('scheduled on `worker-1`');
    expect(await lab.botWrites('worker-1')).toBe(1);
  });

  test('without approvers there is a command, and it works', async () => {
    await lab.given('hidden-blockers');
    await lab.start({ UNPEND_APPROVERS: '' });
    const thread = await lab.ask('deploy/reports');
    expect(thread.buttons('approve')).toEqual([]);
    await lab.cluster.shell(/```\n(kubectl uncordon[^`]*)```/.exec(thread.text)![1]);
    await eventually(async () => expect(await lab.nodesOf('reports')).toEqual(['worker-1']));
    await thread.headSays('Resolved');
  });

  test('everything else gets a private reply', async () => {
    const stuck = { nodeSelector: { pool: 'none' } };
    await lab.given(
      [
        node('worker-1'),
        namespace('shop'),
        deployment('web'),
        deployment('cart', stuck),
        deployment('cart', { ...stuck, namespace: 'shop' }),
        workload('StatefulSet', 'db', stuck),
        workload('Job', 'import', stuck),
        workload('DaemonSet', 'agent', { requests: { cpu: '8' } }),
        pod('lone', stuck),
      ],
      7,
    );
    await until(async () => (await lab.cluster.pods()).some(({ status }) => status?.phase === 'Running'));
    await lab.start();

    expect(await lab.whispered('')).toMatch(
      /6 workloads are Pending[^]*default\/agent.*not enough resources[^]*shop\/cart/,
    );
    expect(await lab.whispered('-n shop')).toMatch('1 workload is Pending');
    expect(await lab.whispered('-n shpo')).toMatch('There is no namespace `shpo`');
    expect(await lab.whispered('help')).toContain('`/pending history`');
    expect(await lab.whispered('帮助')).toContain('列出卡住的工作负载');
    expect(await lab.whispered('web')).toMatch('`default/web` is not Pending. Its pod is `Running`');
    expect(await lab.whispered('web')).toContain('`/pending` alone lists');
    expect(await lab.whispered('db -n shop')).toMatch(/not in the namespace `shop`.*default\/db/);
    expect(await lab.whispered('improt')).toMatch(/No pod or workload[^]*Did you mean[^]*default\/import/);
    expect(await lab.whispered('web --colour')).toContain('`--colour` is not an option');
    expect(await lab.whispered('lone', { channel: CHANNELS.closed })).toMatch(/invite[^]*pool=none/);
    expect(lab.slack.messages()).toEqual([]);

    const picker = await lab.whisperAfter(() => lab.slack.command('cart'));
    expect(controlsOf(picker)).toHaveLength(2);
    await Promise.all([1, 1].map((index) => lab.slack.click(picker, 'explain', { index })));
    expect(textOf((await lab.threadAt(CHANNELS.ops, 0)).head)).toContain('namespace `shop`');

    for (const [target, name] of [
      ['sts/db', 'db'],
      ['job import', 'import'],
      ['ds/agent', 'agent'],
      ['pod/lone', 'lone'],
      ['db-0', 'db-0'],
      ['why is lone pending?', 'lone'],
    ]) {
      expect(textOf((await lab.ask(target)).head)).toContain(`\`${name}\` is Pending`);
    }
    // One for the double click, and one for each question.
    expect(lab.slack.messages()).toHaveLength(7);
  });
});
