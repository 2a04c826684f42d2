import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { startBot, type Bot } from '../bot.js';
import { startControlPlane, type ControlPlane } from '../cluster/control-plane.js';
import { startKubelet } from '../cluster/kubelet.js';
import { fleetSettings } from '../fleet.js';
import type { Gitea } from '../gitops/gitea.js';
import { projectRoot } from '../paths.js';
import { createTempFolder, LOOPBACK } from '../processes.js';
import { startRedis } from '../redis.js';
import { startRunbook } from '../runbook.js';
import { findServers, type Servers } from '../servers.js';
import { startSlack, USERS, type LocalSlack } from '../slack/index.js';
import { clusterReader, reasonOf } from './cluster-view.js';
import { startGit } from './git.js';
import { credentialEnvironment, loadKubeconfig, writeCopy } from './own-cluster.js';
import { SHOWN_CHANNEL, type Language } from './page-actions.js';
import type { ShownCluster } from './page-events.js';
import { startPage } from './page-server.js';

export interface DemoOptions {
  lang?: Language;
  /** The page's; any free port by default. */
  port?: number;
  /** Shows this cluster instead of starting one. */
  kubeconfig?: string;
  context?: string;
  /** Lets the approver change nodes of the cluster in `kubeconfig`. */
  allowFixes?: boolean;
  /** How many control planes to start. All but the first get an agent. */
  clusters?: number;
  /** Starts Gitea too, with a workload whose remedy is a pull request. */
  git?: boolean;
  /** Long enough by default for a person to ask before the bot speaks up. */
  alertAfter?: string;
  progress?: (line: string) => void;
}

export interface Demo {
  url: string;
  slack: LocalSlack;
  bot: Bot;
  /** Absent with `kubeconfig`. */
  controlPlane?: ControlPlane;
  gitea?: Gitea;
  agents: Bot[];
  stop(): Promise<void>;
}

interface Cluster extends ShownCluster {
  servers: Servers;
  botEnv: Record<string, string>;
  controlPlane?: ControlPlane;
  gitea?: Gitea;
}

/** Notes a part to be stopped with the demo. */
type Keep = <Part extends { stop(): Promise<void> }>(part: Part) => Part;

const LAB_PROGRAMS = ['etcd', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'redis-server'];
export const LAB_NAMES = ['lab', 'staging', 'edge'];
const LAB_WORKLOADS = ['mongo-express', 'ingress', 'api', 'trainer', 'reports'];

/** Runs the unmodified bot between a cluster and the Slack stand-in, and serves the page that shows both. */
export async function startDemo(options: DemoOptions = {}): Promise<Demo> {
  const { lang = 'en', port, kubeconfig, alertAfter = '45s', progress } = options;
  const parts: { stop(): Promise<void> }[] = [];
  const keep: Keep = (part) => {
    parts.push(part);
    return part;
  };
  const stop = async (): Promise<void> => {
    for (const part of parts.splice(0).reverse()) await part.stop();
  };

  try {
    if (port) await requireFreePort(port);
    const clusters = kubeconfig ? [await openOwnCluster(kubeconfig, options, keep)] : await startLabs(options, keep);
    const [{ servers, controlPlane, gitea }] = clusters as [Cluster];
    const readOnly = Boolean(kubeconfig) && !options.allowFixes;
    progress?.('Starting Redis, the Slack stand-in and the bot');
    const redis = keep(await startRedis(servers));
    const slack = keep(await startSlack());
    const shared = {
      ...slack.env,
      REDIS_URL: redis.url,
      UNPEND_ALERT_CHANNEL: SHOWN_CHANNEL,
      UNPEND_ALERT_AFTER: alertAfter,
      UNPEND_LANGUAGE: lang,
      ...(!readOnly && { UNPEND_APPROVERS: USERS.approver }),
    };
    const roles = clusters.length > 1 ? fleetSettings(clusters.length) : [];
    const bots: Bot[] = [];
    for (const [at, { name, botEnv }] of clusters.entries())
      bots.push(keep(await startBot({ ...botEnv, ...shared, UNPEND_CLUSTER_NAME: name, ...roles[at] })));

    const suggestions = [
      '/pending',
      ...(kubeconfig ? [] : LAB_WORKLOADS.map((name) => `/pending ${name}`)),
      ...(gitea ? ['/pending infer'] : []),
      ...(kubeconfig ? [] : ['/pending check web --replicas 40', '/pending drain worker-1']),
      '/pending capacity',
      '/pending help',
    ];
    const { url } = keep(
      await startPage({
        clusters,
        suggestions,
        kubeconfig: controlPlane?.kubeconfig,
        readOnly,
        refreshMs: kubeconfig ? 5000 : undefined,
        slack,
        language: lang,
        port,
      }),
    );
    return { url, slack, bot: bots[0]!, agents: bots.slice(1), controlPlane, gitea, stop };
  } catch (failure) {
    await stop();
    throw failure;
  }
}

async function startLabs({ progress, clusters = 1, git }: DemoOptions, keep: Keep): Promise<Cluster[]> {
  const servers = await findServers({ programs: LAB_PROGRAMS });
  const read = (name: string): string => readFileSync(join(projectRoot, 'sandbox/demo', name), 'utf8');
  const folder = createTempFolder('settings');
  keep({ stop: () => folder.remove() });
  const labs: Cluster[] = [];
  for (const [at, name] of LAB_NAMES.slice(0, clusters).entries()) {
    progress?.(`Starting etcd, kube-apiserver, kube-scheduler and kube-controller-manager for ${name}`);
    const controlPlane = keep(await startControlPlane(servers));
    keep(startKubelet(controlPlane, { startDelayMs: 1000 }));

    progress?.('Creating three nodes and some workloads, most of them stuck');
    await controlPlane.create(read('nodes.yaml'));
    await controlPlane.request('PATCH', '/api/v1/nodes/worker-2?fieldManager=kubectl', {
      spec: { unschedulable: true },
    });
    await controlPlane.create(read(at === 0 ? 'workloads.yaml' : 'agent-workloads.yaml'));

    const hasGit = git && at === 0;
    if (hasGit) progress?.('Starting Gitea, and a stand-in for Argo CD');
    const forge = hasGit ? keep(await startGit(controlPlane, read('in-git.yaml'))) : undefined;
    const UNPEND_CONFIG = join(folder.path, `${name}.yaml`);
    const { url, secret } = keep(await startRunbook(controlPlane));
    const runbooks = [{ name: 'add-nodes', url, secretEnv: 'RUNBOOK_SECRET', pools: ['batch'], maxNodes: 3 }];
    writeFileSync(
      UNPEND_CONFIG,
      JSON.stringify({ fixes: { workloads: true }, pullRequests: forge?.pullRequests, runbooks }),
    );
    const { kubeconfig } = controlPlane;
    labs.push({
      name,
      read: clusterReader(loadKubeconfig(kubeconfig)),
      servers,
      controlPlane,
      gitea: forge?.gitea,
      botEnv: { ...forge?.env, KUBECONFIG: kubeconfig, UNPEND_CONFIG, RUNBOOK_SECRET: secret },
    });
  }
  return labs;
}

async function openOwnCluster(file: string, options: DemoOptions, keep: Keep): Promise<Cluster> {
  const kubeConfig = loadKubeconfig(file, options.context);
  const clusterName = kubeConfig.getCurrentContext();
  const readCluster = clusterReader(kubeConfig);
  await readCluster().catch((failure: unknown) => {
    throw new Error(`Cannot list the nodes and pods of ${clusterName}: ${reasonOf(failure)}`, { cause: failure });
  });
  options.progress?.(`Using ${clusterName}, ${options.allowFixes ? 'where approved fixes change nodes' : 'read-only'}`);

  const folder = createTempFolder('kubeconfig');
  keep({ stop: () => folder.remove() });
  const KUBECONFIG = options.context ? writeCopy(kubeConfig, folder.path) : resolve(file);
  return {
    servers: await findServers({ programs: ['redis-server'] }),
    botEnv: { ...credentialEnvironment(), KUBECONFIG },
    name: clusterName,
    read: readCluster,
  };
}

/** Finds out now, rather than after everything else has started. */
async function requireFreePort(port: number): Promise<void> {
  const probe = createServer().listen(port, LOOPBACK);
  await once(probe, 'listening').catch((failure: NodeJS.ErrnoException) => {
    const reason = failure.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${failure.code})`;
    throw new Error(`Port ${port} ${reason}. Choose another with --port, or leave that out.`, { cause: failure });
  });
  await once(probe.close(), 'close');
}
