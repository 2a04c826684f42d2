import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { answerGone, isNodeWrite, isPodWatch } from '../../sandbox/cluster/api-proxy.js';
import { controlsOf, type Fault, textOf, USERS } from '../../sandbox/slack/index.js';
import { eventually } from '../../sandbox/wait.js';
import { Lab, SlackThread } from '../support/lab.js';
import { node, pod } from '../support/objects.js';
import { randomFrom } from '../support/random.js';
import { describeWithServers } from '../support/servers.js';

const { FAULTS = '12', SEED = '1' } = process.env;
const FAULTS_PER_CASE = 3;
const SLACK_FAULTS: Fault[] = [{ status: 429, retryAfter: 1 }, { status: 500 }, { hang: true }, { loseAnswer: true }];

describeWithServers('random faults on two replicas', (servers) => {
  const lab = new Lab(servers);

  test(
    `${FAULTS} of them lose no alert, and cause no unapproved or double write`,
    async () => {
      const r = randomFrom(SEED);
      // Each case has a node, a pod and a channel of its own. Every third is clicked only by someone who may not approve.
      const cases = Array.from({ length: Math.ceil(Number(FAULTS) / FAULTS_PER_CASE) }, (_, at) => ({
        name: `case-${at}`,
        channel: `C${at}`,
        user: at % 3 === 2 ? USERS.member : USERS.approver,
      }));
      const proxy = await lab.proxy();
      const routes = cases.map(({ name, channel }) => ({ names: name, channel, after: '1s' }));
      await lab.start({ KUBECONFIG: proxy.kubeconfig }, { replicas: 2, settings: JSON.stringify({ routes }) });
      for (const { channel } of cases) lab.slack.directory.setChannel(channel);
      lab.expectRejections();

      const alive = [...lab.bots];
      const replace = async (how: 'kill' | 'stop') => {
        await alive.splice(r.int(0, 1), 1)[0][how]();
        alive.push(await eventually(() => lab.addBot()));
      };
      const briefly = async (fail: () => unknown, recover: () => unknown) => {
        await fail();
        await sleep(r.int(200, 4000));
        await recover();
      };
      const faults = {
        sigkill: () => replace('kill'),
        sigterm: () => replace('stop'),
        redisCrash: () =>
          briefly(
            () => lab.redis.kill(),
            () => lab.redis.restart(),
          ),
        redisFreeze: () =>
          briefly(
            () => lab.redis.freeze(),
            () => lab.redis.thaw(),
          ),
        slackPost: () => lab.slack.fail('chat.postMessage', r.pick(SLACK_FAULTS)),
        slackEdit: () => lab.slack.fail('chat.update', r.pick(SLACK_FAULTS)),
        socketDrop: () => (lab.slack.fail('apps.connections.open', { status: 500 }), lab.slack.dropSockets()),
        apiOutage: () =>
          briefly(
            () => (
              (proxy.handle = async ({ response }) => response.writeHead(r.pick([429, 503])).end()),
              proxy.cutWatches()
            ),
            () => proxy.heal(),
          ),
        apiGone: () => (proxy.next(isPodWatch, answerGone), proxy.cutWatches()),
        writeAnswerLost: () => proxy.next(isNodeWrite, ({ send, response }) => send().then(() => response.destroy())),
      };

      const threadsIn = (channel: string) =>
        lab.slack.messages(channel).map((head) => new SlackThread(lab.slack, head));
      /** Clicks whatever is on offer, again and again, as an impatient person would. */
      const clickAll = () =>
        Promise.allSettled(
          cases.flatMap(({ channel, user }) =>
            threadsIn(channel)
              .flatMap(({ replies }) =>
                replies.filter((reply) => controlsOf(reply).some(({ action_id }) => action_id === 'approve')),
              )
              .filter(() => user === USERS.approver || r.chance(0.1))
              .map((reply) => lab.slack.click(reply, 'approve', { user })),
          ),
        );

      const tally: Record<string, number> = {};
      for (let at = 0; at < Number(FAULTS); at++) {
        const { name } = cases[at / FAULTS_PER_CASE] ?? {};
        if (name)
          await lab.cluster.create([
            node(name, { taints: [name] }),
            pod(name, { nodeSelector: { 'kubernetes.io/hostname': name } }),
          ]);
        const [kind, inject] = r.pick(Object.entries(faults));
        tally[kind] = (tally[kind] ?? 0) + 1;
        await Promise.all([clickAll(), sleep(r.int(0, 100)).then(inject)]);
        await sleep(r.int(0, 1500));
      }
      proxy.heal();

      const stateOf = async ({ name, channel }: (typeof cases)[number]) => ({
        name,
        isAlerted: threadsIn(channel).some(({ head, replies }) => textOf(head).includes(name) && replies.length > 0),
        writes: await lab.botWrites(name),
        isReported: threadsIn(channel).some(({ text }) => text.includes('now Running')),
      });
      const expected = cases.map(({ name, user }) => ({
        name,
        isAlerted: true,
        writes: user === USERS.approver ? 1 : 0,
        isReported: user === USERS.approver,
      }));
      await eventually(
        async () => {
          await clickAll();
          expect(await Promise.all(cases.map(stateOf))).toEqual(expected);
        },
        { timeoutMs: 180_000, intervalMs: 3000 },
      );
      if (process.env.FAULTS) console.log({ tally, cases: cases.length, channelMessages: lab.slack.messages().length });
    },
    240_000 + 10_000 * Number(FAULTS),
  );
});
