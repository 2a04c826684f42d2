import { expect, test } from '@jest/globals';
import { textOf } from '../../sandbox/slack/index.js';
import { imagePullBackOff } from '../../sandbox/cluster/pod-status.js';
import { event, node, pod } from '../support/objects.js';
import { MINUTE, SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const CORDONED = node('a', { cordoned: true });

describeWithServers('what shares an alert', (servers) => {
  const rig = new Rig(servers);
  const heads = () => rig.threads().map(({ head }) => textOf(head));
  const notices = () => rig.threads()[0].replies.slice(1).map(textOf);
  const appear = async (...objects: object[]) => {
    rig.cluster.put(...objects);
    await rig.settle();
  };

  test('shortages of memory are one alert only where more room in one place would end them all', async () => {
    const inPool = (pool: string, memory: string) => ({ nodeSelector: { pool }, requests: { memory } });
    await appear(
      ...['web', 'db'].flatMap((pool) => [
        node(pool, { labels: { pool } }),
        pod(`filler-${pool}`, { nodeName: pool, requests: { memory: '7Gi' } }),
      ]),
      pod('shop', inPool('web', '2Gi')),
    );
    await rig.click(rig.threads()[0], 'snooze', { option: 'For 1 hour' });
    await appear(pod('postgres', inPool('db', '3Gi')));
    await appear(pod('giant', inPool('web', '64Gi')));
    await appear(pod('blog', inPool('web', '4Gi')));
    expect(heads()).toEqual([
      expect.stringMatching(/2 workloads[^]*For `blog`[^]*blog`[^]*shop`/),
      expect.stringMatching(/`postgres` is Pending[^]*3 ?Gi/),
      expect.stringMatching(/`giant` is Pending[^]*64 ?Gi/),
    ]);
  });

  test('a workload from a new namespace gets a reply, and one from the same namespace only an edit', async () => {
    await appear(CORDONED, pod('api'));
    await appear(pod('web'));
    expect([heads(), notices()]).toEqual([[expect.stringContaining('2 workloads')], []]);
    await appear(pod('ledger', { namespace: 'billing' }));
    expect(notices()).toEqual([expect.stringContaining('`billing/ledger` is now Pending too')]);
  });

  test('an alert stays one while a slow scheduler works through its pods, and tells of those that it leaves', async () => {
    const names = ['api', 'blog', 'cart', 'docs', 'edge', 'feed', 'gate', 'help'];
    await appear(CORDONED, ...names.map((name) => pod(name)));
    rig.cluster.put(node('a'));
    for (const name of names.slice(1)) {
      rig.cluster.put(pod(name, { nodeName: 'a' }));
      await rig.pass(8 * SECOND);
      expect([heads().length, notices()]).toEqual([1, []]);
    }
    await rig.pass(MINUTE);
    expect(heads()).toEqual([expect.stringMatching(/`api`[^]*scheduler/)]);
  });

  test('an alert stays one, and its fix gets the credit, though the scheduler stalls for minutes', async () => {
    const names = ['api', 'blog', 'cart'];
    const message = '0/1 nodes are available: 1 node(s) were unschedulable.';
    const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }];
    await appear(CORDONED, ...names.map((name) => pod(name, { status: { phase: 'Pending', conditions } })));
    await rig.click(rig.threads()[0], 'approve');
    rig.cluster.put(node('a'));
    await rig.pass(5 * MINUTE, 30);
    expect(heads()).toEqual([expect.stringMatching(/3 workloads[^]*the scheduler has turned it down/)]);
    const status = { phase: 'Running', startTime: new Date(rig.clock.now()).toISOString() };
    await appear(...names.map((name) => pod(name, { nodeName: 'a', status })));
    expect(heads()).toEqual([expect.stringMatching(/Resolved: 3 workloads[^]*It ended after the fix/)]);
  });

  test('a snooze covers what was there and its later runs, and tells of anything else once', async () => {
    await appear(CORDONED, pod('backup-1'));
    await rig.click(rig.threads()[0], 'snooze', { option: 'For 1 hour' });
    await appear(pod('backup-2'));
    expect(notices()).toEqual([]);
    await appear(pod('checkout'));
    await appear(pod('backup-3'));
    expect(notices()).toEqual([expect.stringMatching(/checkout` is now Pending too/)]);
  });

  test('an alert resolves under the names of all that it was about', async () => {
    await appear(CORDONED, pod('api'));
    await appear(pod('web'));
    for (const name of ['api', 'web']) {
      rig.cluster.remove(name);
      await rig.settle();
    }
    expect(heads()).toEqual([expect.stringMatching(/Resolved: 2 workloads[^]*api`[^]*web`/)]);
  });

  test("a resolved alert is not reopened for another workload's sake", async () => {
    await appear(CORDONED, pod('api'));
    rig.cluster.remove('api');
    await rig.settle();
    await appear(pod('web'));
    expect(heads()).toEqual([expect.stringContaining('Resolved: `api`'), expect.stringContaining('`web` is Pending')]);
  });

  test('one refused login is one alert, whatever the tags and however the pods come and go', async () => {
    rig.cluster.put(node('a'));
    for (let run = 0; run < 6; run++) {
      const name = `runner-${'abcdef'[run]}`;
      const bound = pod(name, { nodeName: 'a', image: `registry.example.com/app-${run % 2}:build-${run}` });
      const { status, warning } = imagePullBackOff(bound);
      const conditions = [{ type: 'PodScheduled', status: 'True' }];
      await appear(
        { ...bound, status: { ...status, phase: 'Pending', conditions } },
        event(name, 'Failed', warning!.message),
      );
      rig.cluster.remove(name);
      await rig.pass(30 * SECOND);
    }
    expect([heads(), notices()]).toEqual([
      [expect.stringContaining('6 workloads')],
      [expect.stringContaining('is back')],
    ]);
  });

  test.each([
    ['never get a node', false, 1],
    ['each get one in the end', true, 0],
  ])("a CronJob's pods last half the threshold and %s", async (_name, runs, alerts) => {
    const ownedBy = (kind: string, name: string) => ({
      ownerReferences: [{ apiVersion: 'batch/v1', kind, name, controller: true }],
    });
    rig.cluster.put(CORDONED);
    for (let run = 0; run < 8; run++) {
      const [job, name] = [`report-${run}`, `report-${run}-x`];
      const metadata = { name: job, namespace: 'default', ...ownedBy('CronJob', 'report') };
      rig.cluster.put(
        { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template: pod(name) } },
        pod(name, { metadata: ownedBy('Job', job) }),
      );
      await rig.pass(MINUTE / 2);
      if (runs) rig.cluster.put(pod(name, { metadata: ownedBy('Job', job), nodeName: 'a' }));
      await rig.pass(SECOND, 1);
      rig.cluster.remove(job, name);
    }
    expect(heads()).toEqual(Array(alerts).fill(expect.stringContaining('`report` is Pending')));
  });

  test.each([true, false])(
    'with Namespaces hidden: %s, an alert says so if it cannot see an opt-out',
    async (isHidden) => {
      rig.cluster.put(CORDONED, pod('api'));
      if (isHidden) rig.cluster.cluster.hidden.set('Namespace', new Set());
      await rig.settle();
      expect(rig.threads()[0].text.includes('cannot honour `unpend.dev/ignore`')).toBe(isHidden);
    },
  );

  const runner = (id: string, spec = {}) => {
    const name = `linux-x7k2p-runner-${id}`;
    const owner = { apiVersion: 'actions.github.com/v1alpha1', kind: 'EphemeralRunner', name, controller: true };
    return pod(name, { metadata: { ownerReferences: [owner] }, requests: { memory: '6Gi' }, ...spec });
  };
  const FULL = [node('a', { labels: { 'eks.amazonaws.com/nodegroup': 'ci' } }), runner('aaaaa', { nodeName: 'a' })];

  test('runners that come and go keep one alert, under their scale set', async () => {
    await appear(...FULL, runner('bbbbb'), runner('ccccc'));
    expect(heads()).toEqual([expect.stringMatching(/`linux` is Pending[^]*· 2 pods waiting ·/)]);
    rig.cluster.remove('linux-x7k2p-runner-bbbbb', 'linux-x7k2p-runner-ccccc');
    await appear(runner('ddddd'), runner('fffff'), runner('ggggg'));
    expect([heads(), notices()]).toEqual([[expect.stringMatching(/`linux` is Pending[^]*· 3 pods waiting ·/)], []]);
  });

  test('each cause in a burst has one figure: in the alert, its remedy, the answer and the list', async () => {
    const misplaced = ['hhhhh', 'jjjjj'].map((id) => runner(id, { nodeSelector: { disk: 'nvme' }, requests: {} }));
    const larger = runner('ddddd', { requests: { memory: '7Gi' } });
    await appear(...FULL, runner('bbbbb'), runner('ccccc'), larger, ...misplaced);
    expect(heads().sort()).toEqual([
      expect.stringMatching(/`linux` is Pending[^]*disk=nvme[^]*· 2 pods waiting ·/),
      expect.stringMatching(/`linux` is Pending[^]*6 ?Gi[^]*· 3 pods waiting ·/),
    ]);
    expect(
      rig
        .threads()
        .map(({ text }) => text)
        .join(),
    ).toMatch(/3 of 3/);
    rig.cluster.remove('linux-x7k2p-runner-jjjjj');
    expect(textOf((await rig.ask('linux')).head)).toMatch(/6 ?Gi[^]*· 3 pods waiting ·/);
    await rig.ask('');
    expect(textOf(rig.slack.privateMessages().at(-1)!)).toMatch(/AutoscalingRunnerSet · 3 pods/);
  });
});
