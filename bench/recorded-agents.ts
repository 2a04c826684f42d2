// Runs agents 1 to COUNT in this one process. Each has the same dump in place of a watch, with its own pod names.
import { readFile } from 'node:fs/promises';
import { pino } from 'pino';
import { assembleBot } from '../src/app/assemble.js';
import { connectRedis } from '../src/app/connect-redis.js';
import { Sweeper } from '../src/bot/alerts/sweep.js';
import { KubeClient } from '../src/cluster/api/client.js';
import { loadKubeConfig } from '../src/cluster/api/kubeconfig.js';
import { LiveCluster } from '../src/cluster/api/live.js';
import type { Cluster } from '../src/cluster/cluster.js';
import { clusterFromObjects, parseObjects } from '../src/cluster/dump.js';
import { TIMINGS } from '../src/common/timings.js';
import { rulesOf } from '../src/config/load-rules.js';
import { parseSettingsFile } from '../src/config/settings-file.js';
import { readSettings } from '../src/config/settings.js';
import { webClient } from '../src/slack/client.js';
import { boltLogger } from '../src/slack/logger.js';

class RecordedCluster extends LiveCluster {
  override readonly cluster: Cluster;

  constructor(dump: string, ...rest: ConstructorParameters<typeof LiveCluster>) {
    super(...rest);
    this.cluster = clusterFromObjects(parseObjects(dump));
  }

  override get synced(): boolean {
    return true;
  }

  override get staleSince(): undefined {
    return undefined;
  }
}

const [dumpFile, count] = process.argv.slice(2) as [string, string];
const dump = await readFile(dumpFile, 'utf8');
const settings = readSettings(process.env);
const log = pino({ level: 'warn' });
const kube = new KubeClient(loadKubeConfig({ kubeconfig: process.env['KUBECONFIG'] }));
const web = webClient(settings.SLACK_BOT_TOKEN, settings.SLACK_API_URL, boltLogger(log));
const identity = await web.auth.test();

for (let at = 1; at <= Number(count); at++) {
  const { bot, startWork } = assembleBot({
    rules: rulesOf(settings, parseSettingsFile(''), `cluster-${at}`),
    live: new RecordedCluster(dump.replaceAll('stuck-', `c${at}-stuck-`), kube, log),
    redis: await connectRedis(settings.REDIS_URL!, {}),
    kube,
    log,
    timings: TIMINGS,
    web,
    identity,
  });
  await bot.fleet.sync();
  await startWork();
  void new Sweeper(bot).run(new AbortController().signal);
}
console.log('Ready');
