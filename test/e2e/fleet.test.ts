import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { fleetSettings } from '../../sandbox/fleet.js';
import { CHANNELS, directChannelOf, startSlack, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually, until } from '../../sandbox/wait.js';
import { prefixFor } from '../../src/store/store.js';
import { unpend } from '../support/cli.js';
import { ALERTING, Lab } from '../support/lab.js';
import { deployment, node } from '../support/objects.js';
import { describeWithServers } from '../support/servers.js';

const [RECEIVER, AGENT] = fleetSettings(2);
const PROD = { ...RECEIVER, UNPEND_CLUSTER_NAME: 'prod' };
const EDGE = { ...AGENT, UNPEND_CLUSTER_NAME: 'edge', UNPEND_APPROVERS: USERS.secondApprover };
const ON_EDGE = { user: USERS.secondApprover };

describeWithServers('a receiver and an agent, on two control planes', (servers) => {
  const [prod, edge] = [new Lab(servers), new Lab(servers)];
  /** `api` is stuck in both, `web` in prod and `cache` on the edge. Both have a node `a`. */
  const given = () =>
    Promise.all([
      prod.given([node('a', { taints: ['maintenance'] }), deployment('api'), deployment('web')], 2),
      edge.given([node('a', { cordoned: true }), deployment('api'), deployment('cache')], 2),
    ]);
  const start = async ({ settings = '', agent = {} } = {}) => {
    await given();
    await prod.start(PROD, { settings });
    return edge.join(prod, { ...EDGE, ...agent });
  };
  const privately = (action: () => Promise<unknown>) => prod.whisperAfter(action).then(textOf);

  test('one command asks both; a choice, an approval and an undo each reach their own cluster', async () => {
    await start();
    expect(prod.slack.connections()).toBe(1);
    const list = await prod.whispered('');
    expect(list).toMatch(/4 workloads are Pending in `edge` and `prod`[^]*cache[^]*web/);

    await (await prod.ask('cache')).headSays(/`cache` is Pending[^]*edge/);
    await (await prod.ask('web')).headSays(/`web` is Pending[^]*prod/);
    await (await prod.ask('api --cluster prod')).headSays(/`api` is Pending[^]*taint[^]*prod/);
    expect(await prod.whispered('api --cluster mars')).toContain('No cluster here matches `mars`');
    expect(await prod.whispered('-n shpo')).toContain('There is no namespace `shpo` in `edge` and `prod`.');
    expect(await prod.whispered('nothing')).toContain('No pod or workload in `edge` and `prod` matches `nothing`');

    const choice = await prod.whisperAfter(() => prod.slack.command('api'));
    expect(textOf(choice)).toContain('`api` matches Pending workloads in `edge` and `prod`');
    await prod.slack.click(choice, 'explain', { index: 0 });
    const thread = await prod.threadAt(CHANNELS.ops, 3);
    await thread.headSays(/`api` is Pending[^]*cordoned[^]*edge/);
    await thread.expand();

    // Prod's approver is not the edge's.
    expect(await privately(() => thread.click('approve'))).toContain('Only an approver');
    await thread.click('approve', ON_EDGE);
    await thread.says('now Running');
    expect([await edge.nodesOf('api'), await prod.nodesOf('api')]).toEqual([['a'], [undefined]]);
    await (await prod.ask('api')).headSays(/`api` is Pending[^]*prod/);
    expect(await prod.whispered('cache')).toContain('In the cluster `edge`:\n`default/cache` is not Pending');

    await thread.click('undo', ON_EDGE);
    await thread.says(/undid|undone/i);
    expect(await edge.cluster.kubectl('get', 'node', 'a')).toContain('SchedulingDisabled');
    await (await prod.threadAt(CHANNELS.ops, 1)).click('approve');
    await eventually(async () => expect(await prod.nodesOf('web')).toEqual(['a']));
    expect([await edge.botWrites('a'), await prod.botWrites('a')]).toEqual([2, 1]);
    expect(await prod.whispered('history')).toMatch(/prod[^]*Remove the taint[^]*edge[^]*Uncordon/);
    expect(await prod.whispered('history --cluster edge')).not.toContain('taint');
  });

  test('a receiver that restarts while its API server is down serves the fleet over HTTP, and catches up', async () => {
    await given();
    const proxy = await prod.proxy();
    const first = await prod.start({ ...PROD, ...ALERTING, KUBECONFIG: proxy.kubeconfig }, { transport: 'http' });
    await edge.join(prod, { ...EDGE, UNPEND_ALERT_CHANNEL: '' });
    const [onEdge, onProd] = [await prod.ask('cache'), await prod.ask('web')];
    const alert = await prod.threadAt(CHANNELS.alerts, 0);
    const offered = onProd.detail;
    await first.stop();
    const alerted = textOf(alert.head);

    proxy.handle = async ({ response }) => response.destroy();
    const firstContactMs = 5000;
    // As the chart's Service does, the lab sends it requests whether or not it is ready.
    const receiver = await prod.addBot(prod.env, { waitUntilReady: false, timings: { firstContactMs } });
    await until(() => receiver.output().includes('The rest of the fleet is served'));
    // A bot on its own would have given up by then.
    const pastGivingUp = sleep(firstContactMs + 1000);
    const silent = '`prod` is not answering, so what is Pending there is unknown';
    const list = await prod.whispered('');
    expect(list).toMatch(new RegExp(`${silent}[^]*2 workloads are Pending in \`edge\``));
    expect(list).not.toContain('Nothing is Pending');
    for (const text of ['--cluster prod', 'web --cluster prod', 'web'])
      expect(await prod.whispered(text)).toContain(silent);
    expect(textOf(await prod.homeOf(USERS.approver))).toContain(silent);
    expect(await privately(() => onProd.click('recheck'))).toContain('`prod` is not answering');
    expect(await privately(() => prod.slack.click(offered, 'approve'))).toContain('lost contact');
    await onEdge.click('approve', ON_EDGE);
    await onEdge.says('now Running');
    await pastGivingUp;
    expect([(await fetch(`${receiver.url}/readyz`)).status, textOf(alert.head)]).toEqual([503, alerted]);

    proxy.heal();
    await until(async () => (await fetch(`${receiver.url}/readyz`)).ok);
    await onProd.click('approve');
    await onProd.says('now Running');
    await alert.headSays('✅');
  });

  test('a lost cluster is named and never called clear, gets no click later, and can be forgotten', async () => {
    const proxy = await edge.proxy();
    const agent = await start({ agent: { KUBECONFIG: proxy.kubeconfig } });
    // As first posted, since any refresh while the cluster is out of reach takes the button away.
    const { detail } = await prod.ask('cache');

    proxy.handle = async ({ response }) => response.writeHead(503).end();
    proxy.cutWatches();
    await eventually(async () => expect(await prod.whispered('-n kube-public')).toContain('lost contact with `edge`'));
    expect(await prod.whispered('-n kube-public')).toContain('`kube-public` of `prod`.');

    await agent.kill();
    expect(await prod.whispered('')).toMatch(/`edge` is not answering[^]*2 workloads are Pending in `prod`:/);
    expect(await prod.whispered('cache')).toMatch(/`edge` is not answering[^]*No pod or workload in `prod` /);
    expect(await prod.whispered('web')).toContain('`edge` is not answering');
    await (await prod.threadAt(CHANNELS.ops, 1)).headSays('`web` is Pending');
    expect(await privately(() => prod.slack.click(detail, 'approve', ON_EDGE))).toContain(
      'your click was not passed on',
    );

    proxy.heal();
    const restarted = await edge.addBot();
    expect(await prod.whispered('')).not.toContain('not answering');
    expect(await edge.botWrites('a')).toBe(0);

    await restarted.stop();
    expect(await unpend(['forget', 'egde'], { env: prod.env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('It has: edge, prod.'),
    });
    expect((await unpend(['forget', 'edge'], { env: prod.env })).code).toBe(0);
    expect(await prod.whispered('')).not.toContain('edge');
  });

  test('a pasted pod is found in an agent, and a button of a later release reaches the agent that posted it', async () => {
    await start();
    const { detail } = await prod.ask('cache');
    const [threadId] = (await prod.threadAt(CHANNELS.ops, 0)).buttons('recheck').map(({ value }) => value);
    const connection = new Redis(prod.redis.url);
    prod.onCleanUp(async () => connection.disconnect());
    const queueOf = (cluster: string) => new Queue('people', { connection, prefix: prefixFor(cluster) });
    const from = { user: USERS.approver, channel: detail.channel };
    await prod.whisperAfter(() =>
      queueOf('prod').add('click', {
        type: 'click',
        id: 'new',
        at: Date.now(),
        from,
        action: 'later',
        value: threadId,
      }),
    );
    expect((await queueOf('edge').getJob('passed-new'))?.data.action).toBe('later');

    await prod.slack.mention(await edge.cluster.kubectl('describe', 'pod', '-l', 'app=cache'));
    const reply = await until(() => prod.slack.replies(prod.slack.messages()[1])[0]);
    expect(textOf(reply)).toMatch(/`default\/cache-\S+` is also in `edge`/);
  });

  test('an approval for an agent that Redis loses is told, and the failed start of a replica changes no limit', async () => {
    const proxy = await edge.proxy();
    await start({ agent: { KUBECONFIG: proxy.kubeconfig } });
    const thread = await prod.ask('cache');
    const hidden = await edge.proxy();
    hidden.handle = async ({ response }) => response.writeHead(401).end();
    const env = { ...edge.env, KUBECONFIG: hidden.kubeconfig, PORT: '0', UNPEND_APPROVERS: USERS.member };
    expect((await unpend(['serve'], { env })).code).toBe(1);
    const connection = new Redis(prod.redis.url);
    const [members] = await connection.keys('*:fleet:*:members');
    expect(JSON.parse((await connection.hget(members, 'edge'))!).clusterApprovers).toEqual([USERS.secondApprover]);
    connection.disconnect();

    proxy.next(
      ({ url }) => url === '/api/v1/nodes/a',
      // Later than the receiver's first look at the click.
      ({ response }) =>
        sleep(3000)
          .then(() => prod.redis.restart({ empty: true }))
          .then(() => response.destroy()),
    );
    expect(await privately(() => thread.click('approve', ON_EDGE))).toContain('lost its records');
  });

  test('a channel has default and allowed clusters, and the Home tab shows each person their own part', async () => {
    const settings = `
      fixes: {namespaceApprovers: {default: [${USERS.chinese}]}}
      channels:
        ${CHANNELS.ops}: {defaultClusters: [prod]}
        ${CHANNELS.team}: {clusters: [edge]}`;
    await start({ settings });
    await (await prod.ask('api')).headSays(/`api` is Pending[^]*prod/);
    expect(await prod.whispered('cache')).toContain('Add `--cluster all`');
    await (await prod.ask('cache --cluster all')).headSays(/`cache` is Pending[^]*edge/);

    const inTeam = { channel: CHANNELS.team, user: USERS.member };
    await (await prod.ask('api', inTeam)).headSays(/`api` is Pending[^]*edge/);
    for (const text of ['', 'web', 'help', 'history', '--cluster all'])
      expect(await prod.whispered(text, inTeam)).not.toContain('prod');
    expect(await prod.whispered('web --cluster prod', inTeam)).toContain('You can ask about `edge`.');
    expect(await prod.whispered('cache', { ...inTeam, channel: CHANNELS.alerts })).toContain('only cluster approvers');

    const partsOf = async (user: string) => textOf(await prod.homeOf(user)).split('Pending now');
    const [awaitsProd, stuck] = await partsOf(USERS.approver);
    expect(awaitsProd).toMatch(/prod.*api.*high risk\nRemove the taint/);
    expect(awaitsProd).not.toContain('edge');
    expect(stuck).toMatch(/2 workloads are Pending in `edge`[^]*cache[^]*2 workloads are Pending in `prod`/);
    expect(await partsOf(USERS.secondApprover)).toEqual([
      expect.stringMatching(/edge.*cache[^]*Uncordon/),
      expect.not.stringContaining('prod'),
    ]);
    expect(textOf(await prod.homeOf(USERS.chinese))).toMatch(/^(?![^]*edge)[^]*prod[^]*web/);
    expect(textOf(await prod.homeOf(USERS.member))).toMatch(/^Here Unpend shows clusters only to their approvers/);

    await (await prod.threadAt(CHANNELS.ops, 1)).click('approve', ON_EDGE);
    await eventually(async () =>
      expect(textOf(await prod.homeOf(USERS.secondApprover))).toMatch(/Nothing is Pending in `edge`[^]*Recent fixes/),
    );
    await prod.slack.clickOnHome('explain', { index: 3 });
    await (await prod.threadAt(directChannelOf(USERS.approver), 0)).headSays(/`web` is Pending[^]*prod/);
  });

  test('buttons that a cluster posted on its own still reach it once it is an agent', async () => {
    await given();
    const alone = await prod.start({ KUBECONFIG: edge.cluster.kubeconfig, UNPEND_CLUSTER_NAME: 'edge' });
    const thread = await prod.ask('cache');
    await alone.stop();
    await prod.addBot({ ...prod.env, KUBECONFIG: prod.cluster.kubeconfig, UNPEND_CLUSTER_NAME: 'prod' });
    await edge.join(prod, { UNPEND_ROLE: 'agent', SLACK_APP_TOKEN: '' });

    await thread.click('approve');
    await thread.says('now Running');
    expect([await edge.botWrites('a'), await prod.botWrites('a')]).toEqual([1, 0]);
  });

  test('another Slack app on the same Redis is another fleet', async () => {
    await given();
    await prod.start(PROD);
    const otherApp = await startSlack({ botId: 'B0OTHER0001' });
    edge.onCleanUp(() => otherApp.stop());
    await edge.join(prod, { ...otherApp.env, UNPEND_CLUSTER_NAME: 'edge' });
    expect(await prod.whispered('')).not.toContain('edge');
    await otherApp.command('');
    expect(textOf(await until(() => otherApp.privateMessages()[0]))).toContain('2 workloads are Pending in `edge`:');
  });
});
