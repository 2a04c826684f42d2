import { dump } from 'js-yaml';
import { copyOfNode, startRunbook } from '../../sandbox/runbook.js';
import { textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually, until } from '../../sandbox/wait.js';
import { unpend } from '../support/cli.js';
import { Lab } from '../support/lab.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const WORKER = node('worker-1', { labels: { pool: 'general', 'topology.kubernetes.io/zone': 'b' } });
const api = (name = 'api', replicas = 3) => deployment(name, { replicas, requests: { cpu: '2' } });

describeWithServers('a runbook', (servers) => {
  const lab = new Lab(servers);

  async function start(behaviour = {}, settings = {}, env = {}, objects = [api()]) {
    const replicas = objects.reduce((sum, { spec }) => sum + (spec.replicas ?? 0), 0);
    await lab.given([WORKER, ...objects], replicas);
    const runbook = Object.assign(await startRunbook(lab.cluster), behaviour);
    lab.onCleanUp(() => runbook.stop());
    const runbooks = [
      { name: 'grow', url: runbook.url, secretEnv: 'GROW_SECRET', pools: ['general'], maxNodes: 2, ...settings },
    ];
    await lab.start({ GROW_SECRET: runbook.secret, ...env }, { settings: dump({ runbooks }) });
    return runbook;
  }

  test('is called once however often it is clicked, and the thread follows the nodes and the pod', async () => {
    const runbook = await start();
    const thread = await lab.ask('api');
    await thread.says(/high risk.*schedules 1 of 1 pod[^]*add 1 node to `general` in `b`.*no Undo/i);
    expect(thread.buttons('runbook')[0].confirm).toMatchObject({ style: 'danger' });
    const offered = thread.detail;
    await lab.whisperAfter(() => lab.slack.click(offered, 'runbook', { user: USERS.member }));
    expect(runbook.requests).toEqual([]);
    await Promise.all([1, 2, 3].map(() => lab.slack.click(offered, 'runbook', { user: USERS.approver })));
    await thread.says(/The node has joined\. .*scheduled/i);
    const told = () => lab.slack.privateMessages(USERS.approver).map(textOf);
    await eventually(() => expect(told()).toEqual(Array(2).fill(expect.stringContaining('already been decided'))));
    expect(runbook.requests).toEqual([
      expect.objectContaining({
        cluster: expect.any(String),
        approvedBy: [USERS.approver],
        addNodes: [{ pool: 'general', zone: 'b', count: 1, from: 1, to: 2 }],
      }),
    ]);
    expect(thread.buttons('undo')).toEqual([]);
    expect(await lab.whispered('history')).toMatch(/runbook `grow`[^]*approved/i);
    expect(lab.bots[0].output()).not.toContain(runbook.secret);
  });

  test('its secret is masked in the log, and the doctor misses it where it is not set', async () => {
    // Every line of the log has the cluster's name.
    await start({}, {}, { GROW_SECRET: 'named-like-this', UNPEND_CLUSTER_NAME: 'named-like-this' });
    expect(lab.bots[0].output()).toContain('"cluster":"[redacted]"');
    const runbooks = [{ name: 'grow', url: 'http://127.0.0.1:1', secretEnv: 'UNSET', pools: ['*'], maxNodes: 1 }];
    const env = { ...lab.env, UNPEND_CONFIG: '-' };
    expect((await unpend(['doctor'], { env, input: dump({ runbooks }) })).stdout).toContain('grow: UNSET is not set');
  });

  test('is not called again after the bot dies while it waits for the reply, and nothing comes', async () => {
    const runbook = await start({ reply: 'hang', addsNodes: false }, { wait: '3s' });
    const thread = await lab.ask('api');
    await thread.click('runbook', { user: USERS.approver });
    await until(() => runbook.requests.length > 0);
    await lab.bots[0].kill();
    await lab.addBot();
    await thread.says(/cannot tell whether the request arrived.*Nothing came/, 90_000);
    expect(runbook.requests).toHaveLength(1);
  });

  test('is not called again for nodes that are still starting, and the terminal says so too', async () => {
    const runbook = await start({ addsNodes: false }, {}, {}, [api('api', 5)]);
    const thread = await lab.ask('api');
    await thread.click('runbook', { user: USERS.approver });
    await thread.says(/Waiting for the nodes/);
    const starting = ['new-1', 'new-2'].map((name) => copyOfNode(WORKER, name));
    for (const { status } of starting) status!.conditions = [{ type: 'Ready', status: 'False' }];
    await lab.cluster.create(starting);
    await thread.headSays(/2 new nodes are on their way/);
    await thread.says(/Wait for the nodes to finish starting/);
    expect([thread.buttons('runbook'), thread.text]).toEqual([[], expect.not.stringMatching(/Repair/)]);
    const { stdout } = await unpend(['explain', 'api'], { env: { KUBECONFIG: lab.cluster.kubeconfig } });
    expect(stdout).toMatch(/2 new nodes are on their way/);
    expect(runbook.requests).toHaveLength(1);
  });
});
