import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { startBot, type Bot } from '../sandbox/bot.js';
import { answerGone, isPodWatch, startApiProxy } from '../sandbox/cluster/api-proxy.js';
import type { ControlPlane } from '../sandbox/cluster/control-plane.js';
import { answersOk } from '../sandbox/processes.js';
import { startRedis } from '../sandbox/redis.js';
import type { Servers } from '../sandbox/servers.js';
import { CHANNELS, startSlack, textOf, USERS, type LocalSlack } from '../sandbox/slack/index.js';
import { until } from '../sandbox/wait.js';
import { createPod, deletePod, inParallel, PODS_PER_NODE, runPod, SERVICE_SIZE } from './large-cluster.js';
import { memoryMib } from './reference.js';

const QUESTIONS = 21;
const COMMAND_INTERVAL_MS = 200;
const CHURN_ROUNDS = 4;
/** An hour's churn, taken as a tenth of all pods replaced. */
const CHURNED_SHARE = 0.1;
const PATIENCE = { timeoutMs: 600_000, intervalMs: 100 };

interface Rig {
  bot: Bot;
  slack: LocalSlack;
  redisUrl: string;
  readySeconds: number;
}

const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;

const isReady = (bot: Bot): Promise<boolean> => answersOk(`${bot.url}/readyz`).catch(() => false);

async function withBot<T>(
  servers: Servers,
  env: Record<string, string>,
  measure: (rig: Rig) => Promise<T>,
): Promise<T> {
  const [slack, redis] = await Promise.all([startSlack(), startRedis(servers)]);
  const startedAt = performance.now();
  const bot = await startBot(
    { ...slack.env, REDIS_URL: redis.url, UNPEND_APPROVERS: USERS.approver, ...env },
    { waitUntilReady: false },
  );
  try {
    await until(() => isReady(bot), PATIENCE);
    return await measure({ bot, slack, redisUrl: redis.url, readySeconds: (performance.now() - startedAt) / 1000 });
  } finally {
    await bot.kill();
    await Promise.all([slack.stop(), redis.stop()]);
  }
}

/** From sending the command to Slack's receiving the first message. */
async function medianAnswerMs(slack: LocalSlack, target: string, expected: string): Promise<number> {
  const times = [];
  for (let at = 0; at < QUESTIONS; at++) {
    const [posted, askedAt] = [slack.messages().length, Date.now()];
    await slack.command(target);
    const head = await until(() => slack.messages()[posted]);
    const detail = await until(() => slack.replies(head)[0]);
    if (!textOf(detail).includes(expected)) throw new Error(`The answer about ${target} lacks "${expected}".`);
    times.push(slack.calls.find(({ result }) => result.ts === head.ts)!.time - askedAt);
  }
  return percentile(times, 0.5);
}

/** Five questions a second, each from another person, whether or not the last has been acknowledged. */
async function ackP99Ms(slack: LocalSlack, target: (at: number) => string, during: Promise<unknown>): Promise<number> {
  const acks: Promise<number>[] = [];
  const ended = during.then(() => true);
  do {
    const user = `U${acks.length}`;
    slack.directory.setUser(user);
    acks.push(
      slack.command(target(acks.length), { user }).then(
        ({ ackMs }) => ackMs,
        () => Infinity,
      ),
    );
  } while (!(await Promise.race([ended, sleep(COMMAND_INTERVAL_MS, false)])));
  return percentile(await Promise.all(acks), 0.99);
}

export interface Steady {
  readySeconds: number;
  answerMs: number;
  answerWithFixMs: number;
  /** After each quarter of an hour's churn. */
  residentMib: number[];
  redisKeys: number[];
  listsAfterReady: number;
  peakMib: number;
}

export const measureSteady = (servers: Servers, plane: ControlPlane, nodes: number): Promise<Steady> =>
  withBot(
    servers,
    { KUBECONFIG: plane.kubeconfig, UNPEND_ALERT_CHANNEL: CHANNELS.alerts },
    async ({ bot, slack, redisUrl, readySeconds }) => {
      const listsAtReady = (await plane.lists()).length;
      const answerMs = await medianAnswerMs(slack, 'too-big', 'not enough `cpu`');
      const answerWithFixMs = await medianAnswerMs(slack, 'unlabelled', 'kubectl label node');

      const redis = new Redis(redisUrl);
      const [residentMib, redisKeys] = [[], []] as [number[], number[]];
      for (let round = 0; round < CHURN_ROUNDS; round++) {
        await inParallel((nodes * PODS_PER_NODE * CHURNED_SHARE) / CHURN_ROUNDS, async (at) => {
          await deletePod(plane, `pod-${at}-${round}`);
          await runPod(plane, nodes, at, round + 1);
        });
        residentMib.push(Math.round(memoryMib(bot.pid, 'VmRSS')));
        redisKeys.push(await redis.dbsize());
      }
      redis.disconnect();
      const listsAfterReady = (await plane.lists()).length - listsAtReady;
      return {
        readySeconds,
        answerMs,
        answerWithFixMs,
        residentMib,
        redisKeys,
        listsAfterReady,
        peakMib: memoryMib(bot.pid, 'VmHWM'),
      };
    },
  );

export interface Strained {
  ackInRelistMs: number;
  ackInFloodMs: number;
  peakMib: number;
}

/** A second bot, behind a proxy that can force a relist. The flood is two Pending pods for each node. */
export async function measureStrained(servers: Servers, plane: ControlPlane, nodes: number): Promise<Strained> {
  const proxy = await startApiProxy(plane);
  const env = { KUBECONFIG: proxy.kubeconfig, UNPEND_ALERT_CHANNEL: CHANNELS.alerts, UNPEND_ALERT_AFTER: '1s' };
  return withBot(servers, env, async ({ bot, slack }) => {
    const listsBefore = (await plane.lists()).length;
    proxy.next(isPodWatch, answerGone);
    proxy.cutWatches();
    await until(async () => (await plane.lists()).length > listsBefore, PATIENCE);
    const ackInRelistMs = await ackP99Ms(
      slack,
      () => 'too-big',
      until(() => isReady(bot), PATIENCE),
    );

    const workloads = (2 * nodes) / SERVICE_SIZE;
    await inParallel(2 * nodes, (at) =>
      createPod(plane, `flood-${at % workloads}`, `flooding-${at}`, '100m', { nodeSelector: { flood: 'yes' } }),
    );
    const ackInFloodMs = await ackP99Ms(slack, (at) => `flood-${at % workloads}`, sleep(40_000));
    return { ackInRelistMs, ackInFloodMs, peakMib: memoryMib(bot.pid, 'VmHWM') };
  }).finally(proxy.stop);
}
