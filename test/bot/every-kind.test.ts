import { expect, test } from '@jest/globals';
import { DELIVERY_CASES, QUESTION_CASES } from '../../sandbox/every-kind.js';
import { CHANNELS, controlsOf, textOf, USERS } from '../../sandbox/slack/index.js';
import { readTyped } from '../../src/queries/parse/read-message.js';
import { deployment, namespace, node } from '../support/objects.js';
import { SECOND } from '../support/records.js';
import { Rig } from '../support/rig.js';
import { describeWithServers } from '../support/servers.js';

const SECRET = 'planted7secret';
const HIDDEN = /payroll|salaries|bonuses/;
const CHINESE = /\p{sc=Han}{3}/u;
const AGENT_SETTINGS = JSON.stringify({
  fixes: { workloads: true },
  channels: { [CHANNELS.ops]: { namespaces: ['default'] } },
});

function secretive(name: string, options: object) {
  const made = deployment(name, options);
  made.spec.template.spec.containers[0].env = [{ name: 'SETTING', value: SECRET }];
  return made;
}

describeWithServers('every kind of question and delivery, in a limited channel of a fleet', (servers) => {
  const rig = new Rig(servers);
  const posts = () => rig.slack.messages(CHANNELS.ops).flatMap((head) => [head, ...rig.slack.replies(head)]);
  const texts = () => posts().map(textOf);
  const type = (text: string, threadTs?: string) =>
    rig.request(
      { ...readTyped(text.replace('SECRET', SECRET), '', false), parentTs: threadTs },
      USERS.approver,
      CHANNELS.ops,
      threadTs,
    );

  /** Another team's workloads wait behind the same cordon, and fill the pool. Returns a count of all that was changed. */
  async function startEdge() {
    const [forge, runbook] = [await rig.addForge(), await rig.addRunbook({ pools: ['general'] })];
    const { cluster } = await rig.startFleet('edge', {
      agentSettings: AGENT_SETTINGS,
      agentEnv: { UNPEND_ALERT_CHANNEL: '' },
    });
    const [general, ssd] = [{ pool: 'general' }, { disk: 'ssd' }];
    cluster.put(
      namespace('payroll'),
      node('worker-1', { labels: general }),
      node('spare', { cordoned: true, labels: ssd }),
    );
    cluster.put(node('web', { labels: { web: 'nvme' } }), node('typo', { labels: { typo: 'fast' } }));
    cluster.deploy(secretive('salaries', { namespace: 'payroll', nodeSelector: general, requests: { cpu: '3' } }), {
      on: 'worker-1',
    });
    cluster.deploy(secretive('bonuses', { namespace: 'payroll', nodeSelector: ssd }));
    cluster.deploy(secretive('api', { nodeSelector: ssd }));
    cluster.deploy(secretive('typo', { nodeSelector: { typo: 'fsat' } }));
    // A patch is only noted there, and a fix that its object does not show has no Undo.
    cluster.onWrite = () => cluster.put(secretive('typo', { nodeSelector: { typo: 'fast' } }));
    cluster.deploy(secretive('large', { nodeSelector: general, requests: { cpu: '3500m' } }));
    const { repository } = await forge.manage(cluster, secretive('web', { nodeSelector: { web: 'nmve' } }));
    return async () =>
      cluster.writes.length + runbook.requests.length + (await forge.github.pullRequests(repository)).length;
  }

  async function redisText() {
    const { redis } = rig.bot.store;
    await redis.config('SET', 'rdbcompression', 'no');
    return (await Promise.all((await redis.keys('*')).map((key: string) => redis.dumpBuffer(key)))).join();
  }

  test.each(Object.entries({ ...QUESTION_CASES, ...DELIVERY_CASES }))('%s keeps the rules', async (_kind, row) => {
    const { asks, after, clicks, says, isPrivate, isOfNoCluster } = row;
    const changes = await startEdge();
    const losingAnAnswer = async (act: () => Promise<unknown>) => {
      if (!isPrivate) rig.slack.fail('chat.postMessage', { loseAnswer: true });
      await act();
      await rig.pass(30 * SECOND, 3);
    };
    rig.attempts = 3;
    if (after) await type(after);
    const earlier = posts().length;
    await losingAnAnswer(() => type(asks, posts()[0]?.ts));
    if (clicks) await losingAnAnswer(() => rig.click(rig.threads(CHANNELS.ops)[0], clicks));
    const own = () => (isPrivate ? rig.slack.privateMessages() : posts().slice(earlier));
    const said = () => own().map(textOf).join('\n');
    expect(said()).toMatch(says);
    expect(await changes()).toBe(clicks ? 1 : 0);

    // A lost post is found, and so has no twin.
    expect(texts()).toEqual([...new Set(texts())]);

    // A repeated job changes nothing.
    const english = texts();
    await rig.repeatJobs();
    expect([texts(), await changes()]).toEqual([english, clicks ? 1 : 0]);

    // A fleet names its cluster, in the words and in every command.
    const commands = said().match(/kubectl \S+ \S+/g) ?? [];
    if (!isOfNoCluster)
      expect([
        own().filter((one) => !/edge/.test(textOf(one))),
        commands.filter((one) => !/--context[ =]edge/.test(one)),
      ]).toEqual([[], []]);
    else expect(said()).not.toMatch(/edge|--context/);

    // Both languages switch.
    const switchLanguage = () =>
      rig.click(
        own().findLast((one) => controlsOf(one).some(({ action_id }) => action_id.startsWith('language')))!,
        'language',
      );
    await (isPrivate ? type(`--lang zh ${asks}`) : switchLanguage());
    const inChinese = (isPrivate ? own().slice(-1) : own()).map(textOf);
    expect(inChinese.filter((text) => !CHINESE.test(text))).toEqual([]);
    if (!isPrivate) await switchLanguage();
    expect(texts()).toEqual(english);

    // Channel limits hold, and no planted secret appears.
    const everything = [...english, ...inChinese, ...rig.slack.privateMessages().map(textOf)].join('\n');
    expect(everything).not.toMatch(HIDDEN);
    expect(everything + JSON.stringify(rig.finished) + (await redisText())).not.toContain(SECRET);
  });

  test("a channel without limits is told of the other team's workloads by the same questions", async () => {
    await startEdge();
    for (const text of ['api', 'drain worker-1']) {
      const thread = await rig.ask(text, CHANNELS.alerts);
      expect(textOf(thread.head) + thread.text).toMatch(HIDDEN);
    }
  });
});
