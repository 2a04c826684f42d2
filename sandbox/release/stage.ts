import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { type Bot, type BotOptions, startBot } from '../bot.js';
import { type ControlPlane, startControlPlane } from '../cluster/control-plane.js';
import { startKubelet } from '../cluster/kubelet.js';
import { createTempFolder } from '../processes.js';
import { startRedis } from '../redis.js';
import type { Servers } from '../servers.js';
import { CHANNELS, GROUPS, type LocalSlack, startSlack, USERS } from '../slack/index.js';

/** The servers and settings that a release is recorded on, and that a later one takes over. */
export interface Stage {
  cluster: ControlPlane;
  slack: LocalSlack;
  slackUrl: string;
  redis: Redis;
  /** All that were started, oldest first. */
  bots: Bot[];
  startBot(options?: BotOptions & { kubeconfig?: string; highRiskApprovals?: number }): Promise<Bot>;
  stop(): Promise<void>;
}

/** Workloads in other namespaces raise no alert, so that they can be asked about in peace. */
const ROUTES = [
  { namespaces: ['shop'], channel: CHANNELS.alerts, mention: [GROUPS.sre] },
  { namespaces: ['team'], channel: CHANNELS.team },
];

export async function startStage(servers: Servers): Promise<Stage> {
  const [cluster, slack, server] = await Promise.all([startControlPlane(servers), startSlack(), startRedis(servers)]);
  const kubelet = startKubelet(cluster);
  const redis = new Redis(server.url);
  const folder = createTempFolder('settings');
  const settingsFile = join(folder.path, 'unpend.yaml');
  const bots: Bot[] = [];
  return {
    cluster,
    slack,
    slackUrl: new URL(slack.env.SLACK_API_URL!).origin,
    redis,
    bots,
    async startBot({ kubeconfig = cluster.kubeconfig, highRiskApprovals = 1, ...options } = {}) {
      writeFileSync(settingsFile, JSON.stringify({ routes: ROUTES, fixes: { highRiskApprovals } }));
      const env = {
        ...slack.env,
        KUBECONFIG: kubeconfig,
        REDIS_URL: server.url,
        UNPEND_CLUSTER_NAME: 'prod/eu',
        UNPEND_APPROVERS: `${USERS.approver},${GROUPS.sre}`,
        UNPEND_ALERT_AFTER: '1s',
        UNPEND_CONFIG: settingsFile,
      };
      bots.push(await startBot(env, options));
      return bots.at(-1)!;
    },
    async stop() {
      await Promise.all([...bots.map((bot) => bot.kill()), kubelet.stop()]);
      redis.disconnect();
      await Promise.all([cluster.stop(), slack.stop(), server.stop(), folder.remove()]);
    },
  };
}
