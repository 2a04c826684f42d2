import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../sandbox/cluster/control-plane.js';
import type { Servers } from '../sandbox/servers.js';
import { CHANNELS } from '../sandbox/slack/index.js';
import { until } from '../sandbox/wait.js';
import { ackP99Ms } from './questions.js';
import { countWrites } from './redis-writes.js';
import { cpuSeconds } from './reference.js';
import { untilReady, withBot, type Rig } from './rig.js';
import { barePod, withStuckPods, type StuckCluster } from './stuck-pods.js';
import { ACK_TARGET_MS, type Row } from './table.js';

const FEW = 20;
const CPU_TARGET = 3;
const ALERT_TARGET_SECONDS = 30;
const ALERT_TIMEOUT_MS = 60_000;
/** Questions go on for this long after the alert, while its thread is written and the next sweeps run. */
const AFTERMATH_MS = 5000;
const IDLE_MS = 10_000;

const behindCordon = (count: number, variantOf: (at: number) => number): StuckCluster => ({
  nodes: 1,
  isCordoned: true,
  pods: Array.from({ length: count }, (_, at) => barePod(`stuck-${at}`, variantOf(at))),
});

/** The threshold has passed for every pod by the time the bot is up. */
const alerting = (plane: ControlPlane): Record<string, string> => ({
  KUBECONFIG: plane.kubeconfig,
  UNPEND_ALERT_CHANNEL: CHANNELS.alerts,
  UNPEND_ALERT_AFTER: '1s',
});

const atFirstAlert = ({ slack }: Rig, read: () => number): Promise<number> =>
  until(() => slack.messages(CHANNELS.alerts)[0], { timeoutMs: ALERT_TIMEOUT_MS }).then(read, () => Infinity);

interface FirstAlert {
  cpuSeconds: number;
  seconds: number;
  ackMs: number;
}

/** Acknowledgements are measured on a second bot, because the questions would count in the first one's time. */
const measureFirstAlert = (servers: Servers, cluster: StuckCluster): Promise<FirstAlert> =>
  withStuckPods(servers, cluster, async (plane) => {
    const [cpu, seconds] = await withBot(servers, alerting(plane), (rig) =>
      Promise.all([atFirstAlert(rig, () => cpuSeconds(rig.bot.pid)), atFirstAlert(rig, rig.seconds)]),
    );
    const ackMs = await withBot(servers, alerting(plane), async (rig) => {
      await until(() => rig.slack.connections());
      const during = atFirstAlert(rig, rig.seconds).then(() => sleep(AFTERMATH_MS));
      return ackP99Ms(rig.slack, (at) => `stuck-${at % cluster.pods.length}`, during);
    });
    return { cpuSeconds: cpu, seconds, ackMs };
  });

const ackRow = (pods: string, { ackMs }: FirstAlert): Row => [
  `Acknowledgement with ${pods} bare pods, p99 (ms)`,
  ackMs,
  ACK_TARGET_MS,
];

export async function benchAlerts(servers: Servers, pods: number): Promise<Row[]> {
  const few = await measureFirstAlert(
    servers,
    behindCordon(FEW, () => 0),
  );
  console.log(`CPU time to the first alert with ${FEW} bare pods: ${few.cpuSeconds} s`);
  const identical = await measureFirstAlert(
    servers,
    behindCordon(pods, () => 0),
  );
  const different = await measureFirstAlert(
    servers,
    behindCordon(pods, (at) => at),
  );
  const target = CPU_TARGET * few.cpuSeconds;
  return [
    [`CPU time to the first alert, ${pods} identical bare pods (s)`, identical.cpuSeconds, target],
    [`CPU time to the first alert, ${pods} different bare pods (s)`, different.cpuSeconds, target],
    ackRow(String(FEW), few),
    ackRow(`${pods} identical`, identical),
    ackRow(`${pods} different`, different),
  ];
}

export async function benchFlood(servers: Servers, pods: number): Promise<Row[]> {
  const flood = await measureFirstAlert(
    servers,
    behindCordon(pods, (at) => at),
  );
  return [
    [`Start to the first alert, ${pods} different overdue bare pods (s)`, flood.seconds, ALERT_TARGET_SECONDS],
    ackRow(`${pods} different`, flood),
  ];
}

const measureIdle = (servers: Servers, pods: number): Promise<{ writes: number; ackMs: number }> =>
  withStuckPods(
    servers,
    behindCordon(pods, () => 0),
    (plane) =>
      withBot(servers, alerting(plane), async (rig) => {
        await untilReady(rig.bot);
        if (pods > 0 && (await atFirstAlert(rig, rig.seconds)) === Infinity)
          return { writes: Infinity, ackMs: Infinity };
        await sleep(AFTERMATH_MS);
        const writes = await countWrites(rig.redisUrl, IDLE_MS);
        return { writes, ackMs: await ackP99Ms(rig.slack, () => 'stuck-0', sleep(AFTERMATH_MS)) };
      }),
  );

export async function benchIdle(servers: Servers, pods: number): Promise<Row[]> {
  const [quiet, alerted] = [await measureIdle(servers, 0), await measureIdle(servers, pods)];
  const what = `Writes to Redis in ${IDLE_MS / 1000} s of idle sweeps`;
  return [
    [`${what}, nothing stuck`, quiet.writes, 0],
    [`${what}, an alert open`, alerted.writes, 0],
    ['Acknowledgement when idle, p99 (ms)', Math.max(quiet.ackMs, alerted.ackMs), ACK_TARGET_MS],
  ];
}
