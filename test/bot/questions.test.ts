import { expect, jest, test } from '@jest/globals';
import { CHANNELS, textOf, USERS } from '../../sandbox/slack/index.js';
import { Examination } from '../../src/queries/explain.js';
import { deployment, node, pod } from '../support/objects.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

describeWithServers('questions', (servers) => {
  const rig = new Rig(servers);
  const whispered = async (text: string) => {
    await rig.ask(text);
    return textOf(rig.slack.privateMessages().at(-1)!);
  };
  const inThread = async (thread: any, text: string) => {
    const { ts, channel } = thread.head;
    await rig.request({ type: 'command', text, parentTs: ts }, USERS.approver, channel, ts);
    return textOf(thread.replies.at(-1));
  };

  test('a forecast goes to the one cluster that has what it names, and otherwise asks which', async () => {
    const edge = await rig.startFleet();
    rig.cluster.put(node('a'), node('only-lab'));
    edge.cluster.put(node('a'), node('only-edge'));
    edge.cluster.deploy(deployment('cache'), { on: 'a' });
    expect(textOf((await rig.ask('drain only-edge')).head)).toMatch(/`edge`.*only-edge/);
    expect(textOf((await rig.ask('drain only-lab')).head)).toMatch(/`lab`.*only-lab/);
    expect(textOf((await rig.ask('check cache --replicas 2')).head)).toMatch(/`edge`.*cache/);
    for (const text of ['drain a', 'capacity']) expect(await whispered(text)).toMatch(/Say which cluster.*edge.*lab/);
    expect(await whispered('drain z')).toContain('`z` is in none of');

    // A cluster that has not been read may have a node of that name too.
    edge.cluster.synced = false;
    expect(await whispered('drain only-lab')).toContain('Say which cluster');
  });

  test('a whole name in one cluster wins over a beginning in another', async () => {
    const edge = await rig.startFleet();
    rig.cluster.put(node('a', { cordoned: true }), pod('api-v2'));
    edge.cluster.put(node('a', { cordoned: true }), pod('api'));
    expect(textOf((await rig.ask('api')).head)).toMatch(/`api` is Pending[^]*edge/);
    expect(await whispered('ap')).toContain('`ap` matches Pending workloads in `edge` and `lab`');
  });

  test('a closed node is not said to hold back a pod that it is too small for', async () => {
    rig.cluster.put(node('gen-1', { cordoned: true }), pod('api'), pod('trainer', { requests: { cpu: '400' } }));
    expect(await whispered('what is wrong with gen-1?')).toMatch(/^(?![^]*trainer)[^]*could have used it[^]*api/);
  });

  test('a follow-up quotes the remedy of its thread, and plans no more than a recheck does', async () => {
    rig.cluster.put(node('a', { cordoned: true }), pod('api'));
    const thread = await rig.ask('api');
    const plan = jest.spyOn(Examination.prototype, 'plan');
    const planners = () => new Set(plan.mock.contexts).size;
    expect(await inThread(thread, 'how do I fix it?')).toContain('Uncordon');
    expect(planners()).toBe(1);
  });

  test('a question about a node inside a thread says what keeps the pod off it', async () => {
    const tainted = node('worker-1', { taints: ['dedicated'], allocatable: { cpu: '1' } });
    rig.cluster.put(node('worker-2', { cordoned: true }), tainted, pod('api', { requests: { cpu: '2' } }));
    const thread = await rig.ask('api');
    expect(await inThread(thread, 'why not worker-1?')).toMatch(/api` cannot go on `worker-1`: .*dedicated.*CPU/);
    expect(await inThread(thread, '为什么不调度到 worker-2')).toMatch(/api` cannot go on `worker-2`: cordoned/);
  });

  test('a thread about one pod ends with that pod, and a follow-up does not deny that its sibling waits', async () => {
    rig.cluster.put(node('a', { cordoned: true }));
    rig.cluster.deploy(deployment('api', { replicas: 2 }));
    const [{ metadata }] = rig.cluster.all('Pod');
    const thread = await rig.ask(metadata.name, CHANNELS.ops);
    expect(await inThread(thread, 'any news?')).toMatch(/still/);
    rig.cluster.remove(metadata.name);
    expect(await inThread(thread, 'any news?')).toMatch(/api` is still Pending/);
    expect(textOf(thread.head)).not.toContain('is Pending');
  });
});
