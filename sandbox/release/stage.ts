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
import type { FleetKeys } from './recording.js';

type Environment = Record<string, string>;

/** The servers and settings that one cluster's bot is recorded on, and that a later release takes over. */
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

/** Two clusters on one Slack app and one Redis. */
export interface FleetStage {
  receiver: Stage;
  agent: Stage;
  stop(): Promise<void>;
}

interface Services {
  slack: LocalSlack;
  redis: Redis;
  redisUrl: string;
  stop(): Promise<void>;
}

export const CLUSTER_NAMES = { receiver: 'prod/eu', agent: 'edge' };

/** Workloads in other namespaces raise no alert, so that they can be asked about in peace. */
const ROUTES = [
  { namespaces: ['shop'], channel: CHANNELS.alerts, mention: [GROUPS.sre] },
  { namespaces: ['team'], channel: CHANNELS.team },
];

/** Elsewhere, the only button is for the node. */
const WORKLOAD_FIXES = { workloads: true, workloadNamespaces: ['apps'] };

async function startServices(servers: Servers): Promise<Services> {
  const [slack, server] = await Promise.all([startSlack(), startRedis(servers)]);
  const redis = new Redis(server.url);
  return {
    slack,
    redis,
    redisUrl: server.url,
    async stop() {
      redis.disconnect();
      await Promise.all([slack.stop(), server.stop()]);
    },
  };
}

/** Stopping it leaves the services running. */
async function stageOn(services: Services, servers: Servers, own: Environment = {}, fixes = {}): Promise<Stage> {
  const { slack, redis, redisUrl } = services;
  const cluster = await startControlPlane(servers);
  const kubelet = startKubelet(cluster);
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
      writeFileSync(settingsFile, JSON.stringify({ routes: ROUTES, fixes: { highRiskApprovals, ...fixes } }));
      const env = {
        ...slack.env,
        KUBECONFIG: kubeconfig,
        REDIS_URL: redisUrl,
        UNPEND_CLUSTER_NAME: CLUSTER_NAMES.receiver,
        UNPEND_APPROVERS: `${USERS.approver},${GROUPS.sre}`,
        UNPEND_ALERT_AFTER: '1s',
        UNPEND_CONFIG: settingsFile,
        ...own,
      };
      bots.push(await startBot(env, options));
      return bots.at(-1)!;
    },
    async stop() {
      await Promise.all([...bots.map((bot) => bot.kill()), kubelet.stop()]);
      await Promise.all([cluster.stop(), folder.remove()]);
    },
  };
}

/** One cluster, without keys. */
export async function startStage(servers: Servers): Promise<Stage> {
  const services = await startServices(servers);
  const stage = await stageOn(services, servers);
  return { ...stage, stop: () => stage.stop().then(() => services.stop()) };
}

/** With keys and with buttons for workloads. Each cluster has an approver that the other lacks. */
export async function startFleetStage(servers: Servers, keys: FleetKeys): Promise<FleetStage> {
  const services = await startServices(servers);
  const ofAgent = {
    UNPEND_ROLE: 'agent',
    SLACK_APP_TOKEN: '',
    UNPEND_CLUSTER_NAME: CLUSTER_NAMES.agent,
    UNPEND_APPROVERS: USERS.secondApprover,
  };
  const [receiver, agent] = await Promise.all([
    stageOn(services, servers, { ...keys.receiver, UNPEND_APPROVERS: USERS.approver }, WORKLOAD_FIXES),
    stageOn(services, servers, { ...keys.agent, ...ofAgent }, WORKLOAD_FIXES),
  ]);
  return { receiver, agent, stop: () => Promise.all([receiver.stop(), agent.stop()]).then(() => services.stop()) };
}
