import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { answerGone, isPodWatch, startApiProxy } from '../sandbox/cluster/api-proxy.js';
import type { ControlPlane } from '../sandbox/cluster/control-plane.js';
import type { Servers } from '../sandbox/servers.js';
import { CHANNELS } from '../sandbox/slack/index.js';
import { until } from '../sandbox/wait.js';
import { createPod, deletePod, inParallel, PODS_PER_NODE, runPod, SERVICE_SIZE } from './large-cluster.js';
import { ackP99Ms, medianAnswerMs } from './questions.js';
import { memoryMib } from './reference.js';
import { PATIENCE, untilReady, withBot } from './rig.js';

export const CHURN_ROUNDS = 4;
/** An hour's churn, taken as a tenth of all pods replaced. */
const CHURNED_SHARE = 0.1;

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

export const measureSteady = (
  servers: Servers,
  plane: ControlPlane,
  nodes: number,
  churnRounds: number,
): Promise<Steady> =>
  withBot(
    servers,
    { KUBECONFIG: plane.kubeconfig, UNPEND_ALERT_CHANNEL: CHANNELS.alerts },
    async ({ bot, slack, redisUrl, seconds }) => {
      await untilReady(bot);
      const readySeconds = seconds();
      const listsAtReady = (await plane.lists()).length;
      const answerMs = await medianAnswerMs(slack, 'too-big', 'too full');
      const answerWithFixMs = await medianAnswerMs(slack, 'unlabelled', 'Approve');

      const redis = new Redis(redisUrl);
      const [residentMib, redisKeys] = [[], []] as [number[], number[]];
      for (let round = 0; round < churnRounds; round++) {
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
    await untilReady(bot);
    const listsBefore = (await plane.lists()).length;
    proxy.next(isPodWatch, answerGone);
    proxy.cutWatches();
    await until(async () => (await plane.lists()).length > listsBefore, PATIENCE);
    const ackInRelistMs = await ackP99Ms(slack, () => 'too-big', untilReady(bot));

    const workloads = (2 * nodes) / SERVICE_SIZE;
    await inParallel(2 * nodes, (at) =>
      createPod(plane, `flood-${at % workloads}`, `flooding-${at}`, '100m', { nodeSelector: { flood: 'yes' } }),
    );
    const ackInFloodMs = await ackP99Ms(slack, (at) => `flood-${at % workloads}`, sleep(40_000));
    return { ackInRelistMs, ackInFloodMs, peakMib: memoryMib(bot.pid, 'VmHWM') };
  }).finally(proxy.stop);
}
