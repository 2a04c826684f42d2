import { expect, test } from '@jest/globals';
import { copyOfNode } from '../../sandbox/runbook.js';
import { CHANNELS, textOf, USERS } from '../../sandbox/slack/index.js';
import { deployment, node, pod, workload } from '../support/objects.js';
import { MINUTE, SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('a thread whose subject people act on', (servers) => {
  const rig = new Rig(servers);
  const lastWhisper = () => textOf(rig.slack.privateMessages().at(-1)!);
  async function alerted(...objects: object[]) {
    rig.cluster.put(...objects);
    await rig.settle();
    return rig.threads()[0];
  }

  test('a StatefulSet that is made again around its pod stays one workload, and stuck', async () => {
    const labels = { app: 'kafka', 'statefulset.kubernetes.io/pod-name': 'kafka-0' };
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'kafka', controller: true }];
    const [kafka, orphan] = [workload('StatefulSet', 'kafka', { replicas: 1 }), pod('kafka-0', { labels })];
    const owned = (fields = {}) => pod('kafka-0', { labels, metadata: { ownerReferences }, ...fields });
    const threads = [await alerted(node('a', { cordoned: true }), kafka, owned()), await rig.ask('kafka')];
    const heads = () => threads.map(({ head }) => textOf(head));
    const stuck = threads.map(() => expect.stringContaining('`kafka` is Pending'));

    rig.cluster.remove('kafka');
    await alerted(orphan);
    expect(heads()).toEqual(stuck);
    rig.cluster.remove('kafka-0');
    rig.cluster.put(kafka, owned());
    await rig.pass(30 * SECOND);
    expect(heads()).toEqual(stuck);
    await alerted(node('a'), owned({ nodeName: 'a' }));
    expect(heads()).toEqual(threads.map(() => expect.stringContaining('Resolved: `kafka` is no longer Pending')));
    expect(rig.threads()).toHaveLength(1);
  });

  test('a Reject on an old copy of the buttons does not deny a fix that is applied', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'));
    const thread = await rig.ask('api');
    const oldCopy = thread.detail;
    await alerted(pod('api', { metadata: { uid: 'another' } }));
    await rig.click(thread, 'approve');
    await rig.click(oldCopy, 'reject');
    expect(lastWhisper()).toContain('already been decided');
    await alerted(node('a'), pod('api', { nodeName: 'a' }));
    expect(thread.text).not.toMatch(/rejected|Nothing was changed/i);
    expect((await rig.bot.store.readAudit()).map(({ event }: any) => event)).not.toContain('rejected');
  });

  test("a runbook's reply follows the pod that took the place of the one that waited", async () => {
    const worker = node('worker-1', { labels: { pool: 'general' } });
    const api = deployment('api', { requests: { cpu: '3' } });
    rig.cluster.put(worker, pod('old', { nodeName: 'worker-1', requests: { cpu: '3' } }));
    rig.cluster.deploy(api);
    await rig.addRunbook();
    const thread = await rig.ask('api');
    await rig.click(thread, 'runbook');
    await rig.pass(30 * SECOND);
    rig.cluster.deploy(api);
    await rig.pass(30 * SECOND);
    rig.cluster.put(copyOfNode(worker, 'worker-2'));
    rig.cluster.schedule('api', 'worker-2');
    await rig.settle();
    expect(thread.text).toMatch(/The node has joined\. The pod was scheduled on `worker-2`.* It is now Running/);
    expect(textOf(thread.head)).toContain('It ended after the fix');
  });

  test('the reply to a fix that did not help stops calling the pods Pending once they are gone', async () => {
    const alert = await alerted(node('a', { cordoned: true }), pod('api'));
    await rig.click(alert, 'approve');
    await rig.settle();
    expect(alert.text).toContain('they are still Pending');
    rig.cluster.remove('api');
    await rig.settle();
    expect(textOf(alert.replies[1])).toContain('The pods no longer wait.');
    expect(alert.text).not.toContain('still Pending');
  });

  test('a fix that is approved again after its undo does not claim the pod that ran all along', async () => {
    rig.start('fixes: {workloads: true}');
    const [typo, mended] = ['sdd', 'ssd'].map((disk) => deployment('api', { nodeSelector: { disk } }));
    rig.cluster.deploy(typo);
    const alert = await alerted(node('a', { labels: { disk: 'ssd' } }));
    await rig.click(alert, 'approve');
    rig.cluster.deploy(mended, { on: 'a' });
    await rig.settle();
    expect(textOf(alert.replies.at(-1)!)).toContain('The pod was scheduled on `a`');

    const [[replicaSet], [running]] = [rig.cluster.all('ReplicaSet'), rig.cluster.all('Pod')];
    await rig.click(alert, 'undo');
    rig.cluster.deploy(typo);
    await alerted(replicaSet, running);
    expect(textOf(alert.detail)).toContain('No running pod restarts');
    await rig.click(alert, 'approve');
    // The Deployment finds its earlier ReplicaSet, and gives that the new revision.
    rig.cluster.deploy(mended);
    rig.cluster.remove('api-r4', 'api-r4-0');
    replicaSet.metadata.annotations['deployment.kubernetes.io/revision'] = '4';
    await alerted(replicaSet, running);
    const report = textOf(alert.replies.at(-1)!);
    expect(report).toMatch(
      /^✅[^]*No pod had to be scheduled. 1 pod was running before the fix, and was not restarted/,
    );
    expect(report).not.toContain('was scheduled');
    await rig.ask('history');
    const history = textOf(rig.slack.privateMessages().at(-1)!);
    expect(history).toMatch(/`default\/api` · Offered with this forecast: .*\n.*No running pod restarts/);
  });

  test('a report that waited for more pods times those that came by their start', async () => {
    const alert = await alerted(node('a', { cordoned: true }), pod('api'), pod('web'));
    await rig.click(alert, 'approve');
    const status = { phase: 'Running', startTime: new Date(rig.clock.now() + 2 * SECOND).toISOString() };
    await alerted(node('a'), pod('api', { nodeName: 'a', status }));
    expect(alert.text).toContain('1 of 2 pods found a place, on `a`, after 3 s');
  });

  test('a fix to a workload gets no credit if that is then scaled to zero', async () => {
    rig.start('fixes: {workloads: true}');
    rig.cluster.deploy(deployment('api', { nodeSelector: { disk: 'sdd' } }));
    const alert = await alerted(node('a', { labels: { disk: 'ssd' } }));
    await rig.click(alert, 'approve');
    rig.cluster.deploy(deployment('api', { nodeSelector: { disk: 'ssd' }, replicas: 0 }));
    await rig.settle();
    expect(textOf(alert.head)).toContain('the number of replicas was lowered');
  });

  test("a reopened alert keeps a rejection, and shows today's figures", async () => {
    rig.cluster.deploy(deployment('api', { replicas: 2 }));
    const alert = await alerted(node('a', { cordoned: true }));
    await rig.click(alert, 'reject');
    rig.cluster.deploy(deployment('api', { replicas: 0 }));
    await rig.settle();
    rig.cluster.deploy(deployment('api', { replicas: 5 }));
    await rig.settle();
    expect(textOf(alert.detail)).toMatch(/5 of 5 pods[^]*Rejected by/);
    expect(textOf(alert.replies[1])).toMatch(/rejected the fix[^]*This is what was offered[^]*2 of 2 pods/);
    expect(alert.buttons('approve')).toEqual([]);
  });

  test('the first of two approvers is told when a restart has made their approval lapse', async () => {
    rig.start('fixes: {highRiskApprovals: 2}', undefined, {
      UNPEND_APPROVERS: `${USERS.approver},${USERS.secondApprover}`,
    });
    rig.cluster.deploy(deployment('api'));
    const alert = await alerted(node('a', { taints: ['x'] }));
    await rig.click(alert, 'approve');
    await rig.settle();
    expect(alert.replies.map(textOf)).toEqual([expect.stringContaining('needs a second approver')]);
    rig.cluster.deploy(deployment('api'));
    await rig.settle();
    expect(textOf(alert.replies[1])).toContain(`<@${USERS.approver}> gave the first of two approvals`);
    await rig.click(alert, 'approve', { user: USERS.secondApprover });
    expect(rig.cluster.writes).toEqual([]);
  });

  test.each([
    ['is refused after a cordon that came and went', true, 1],
    ['goes ahead if nobody has touched the node', false, 2],
  ])('an undo %s', async (_what, isTouched, writes) => {
    const alert = await alerted(node('a', { cordoned: true }), pod('api'));
    await rig.click(alert, 'approve');
    await alerted(node('a'), pod('api', { nodeName: 'a' }));
    await alerted(node('a', { cordoned: isTouched }));
    await alerted(node('a'));
    await rig.click(alert, 'undo');
    expect(rig.cluster.writes).toHaveLength(writes);
    expect(isTouched ? lastWhisper() : alert.text).toContain(isTouched ? 'someone has since changed' : 'Undone by');
  });

  test('an undo reopens no thread in a channel that has since lost sight of the workload', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'));
    const [own, other] = [await rig.ask('api'), await rig.ask('api', CHANNELS.team)];
    await rig.click(own, 'approve');
    await alerted(node('a'), pod('api', { nodeName: 'a' }));
    rig.start(`channels: {${CHANNELS.team}: {namespaces: [shop]}}`);
    await rig.click(own, 'undo');
    await alerted(node('a', { cordoned: true }), pod('api'));
    expect([own, other].map(({ head }) => textOf(head).includes('Resolved'))).toEqual([false, true]);
  });

  test.each([
    ['an alert', MINUTE],
    ['an alert', 60 * MINUTE],
    ['a question', MINUTE],
  ])(
    'an undo that leaves pods Pending reopens %s that ended %i ms before, and the other threads',
    async (kind, agoMs) => {
      rig.start('fixes: {workloads: true}');
      const [typo, mended] = ['sdd', 'ssd'].map((disk) => deployment('api', { nodeSelector: { disk } }));
      rig.cluster.deploy(typo);
      const alert = await alerted(node('a', { labels: { disk: 'ssd' } }));
      const thread = kind === 'an alert' ? alert : await rig.ask('api');
      const others = [alert, await rig.ask('api', CHANNELS.team)];
      await rig.click(thread, 'approve');
      rig.cluster.deploy(mended, { on: 'a' });
      await rig.pass(agoMs, 20);
      expect(textOf(thread.head)).toContain('It ended after the fix');

      await rig.click(thread, 'undo');
      rig.cluster.deploy(typo);
      await rig.pass(16 * SECOND);
      expect(textOf(thread.head)).toContain('`api` is Pending');
      for (const { head, text } of others)
        expect([textOf(head), text]).toEqual([
          expect.stringContaining('`api` is Pending'),
          expect.stringContaining('The problem is back'),
        ]);
      expect(thread.text).toMatch(/Undone by[^]*The problem is back/);
      expect(thread.text).not.toContain('now Running');
      await rig.settle();
      expect(rig.threads()).toHaveLength(1);

      rig.cluster.deploy(mended, { on: 'a' });
      await rig.settle();
      for (const { head } of [thread, ...others]) expect(textOf(head)).toMatch(/Resolved[^]*outside Unpend/);
    },
  );
});
