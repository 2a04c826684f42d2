// Usage: node dist/sandbox/release/record.js RELEASE [SCRIPT [PART...]]
// Runs SCRIPT, a release's dist/src/cli/main.js, and writes what it leaves behind to test/fixtures/released/RELEASE.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startApiProxy } from '../cluster/api-proxy.js';
import { projectRoot } from '../paths.js';
import { findServers } from '../servers.js';
import { until } from '../wait.js';
import { ALERTED_ABOUT, leaveAlerts } from './alerts.js';
import { saveCluster } from './cluster-state.js';
import { recordDeliveries } from './deliveries.js';
import { recordFleet } from './fleet.js';
import { fillMetrics, metricShapes, type MetricShapes } from './metrics.js';
import { ASKED_ABOUT, leaveHalfApproved, leaveListAndLanguage, leaveOffers, leavePastes } from './questions.js';
import { Recorder } from './recorder.js';
import {
  FORGE_PLACEHOLDER,
  pathIn,
  readJson,
  readKeys,
  type Recording,
  type Remains,
  rewrite,
  SLACK_PLACEHOLDER,
  writeJson,
  writeRecording,
} from './recording.js';
import { dumpRecordsAndJobs } from './redis-dump.js';
import { type Stage, startDeliveryStage, startFleetStage, startStage } from './stage.js';
import { leaveJobsUnderWay, leaveRequestsWaiting } from './unfinished.js';

function explainOutputs(release: string, script: string): Record<string, unknown> {
  const outputs = readdirSync(pathIn(release, 'given/explain')).map((input) => {
    const args = [script, 'explain', '-o', 'json', '-f', pathIn(release, 'given/explain', input)];
    return [input, JSON.parse(execFileSync(process.execPath, args, { env: {}, encoding: 'utf8' }))] as const;
  });
  return Object.fromEntries(outputs);
}

function checkOutputs(release: string, script: string): Record<string, unknown> {
  const outputs = Object.entries(readJson<Record<string, string[]>>(release, 'given/check.json')).map(
    ([name, args]) => {
      const options = { cwd: pathIn(release, 'given'), env: {}, encoding: 'utf8' } as const;
      const { status, stdout } = spawnSync(process.execPath, [script, 'check', '-o', 'json', ...args], options);
      return [name, { code: status, printed: JSON.parse(stdout) as unknown }] as const;
    },
  );
  return Object.fromEntries(outputs);
}

/** On a bot of its own, so that a test can do the same and expect the same label values. Leaves the stage empty. */
async function recordMetrics(stage: Stage, script: string): Promise<MetricShapes> {
  const bot = await stage.startBot({ script });
  await fillMetrics(stage);
  await new Recorder(stage).jobs((unfinished) => unfinished.length === 0);
  const metrics = await metricShapes(bot.url);
  await bot.stop();
  stage.slack.reset();
  await Promise.all([stage.redis.flushall(), stage.cluster.reset()]);
  return metrics;
}

async function record(stage: Stage, script: string, paste: string): Promise<Recording> {
  const { cluster, slack, redis } = stage;
  const metrics = await recordMetrics(stage, script);
  const recorder = new Recorder(stage);
  const proxy = await startApiProxy(cluster);
  const { kubeconfig } = proxy;
  await recorder.create([...ALERTED_ABOUT, ...ASKED_ABOUT]);

  const strictBot = await stage.startBot({ script, highRiskApprovals: 2 });
  await leaveHalfApproved(recorder);
  await strictBot.stop();

  await stage.startBot({ script, kubeconfig });
  await leaveAlerts(recorder);
  await leaveOffers(recorder);
  await leavePastes(recorder, paste);
  await leaveListAndLanguage(recorder);
  await leaveJobsUnderWay(recorder, proxy);

  await recorder.deleteWorkload('deleted');
  proxy.handle = () => Promise.resolve();
  await until(() => slack.connections() === 0);
  const unreadyBot = await stage.startBot({ script, kubeconfig, waitUntilReady: false });
  await leaveRequestsWaiting(recorder, paste);
  await unreadyBot.kill();
  await proxy.stop();

  return {
    index: { recordedAt: Date.now(), threads: recorder.threads },
    cluster: await saveCluster(cluster, recorder.given),
    ...(await dumpRecordsAndJobs(redis)),
    slack: slack.save(),
    metrics,
  };
}

const [release, given = join(projectRoot, 'dist/src/cli/main.js'), ...chosen] = process.argv.slice(2);
if (!release) throw new Error('Name the release, such as 0.1.0.');
const script = resolve(given);
const paste = readFileSync(pathIn(release, 'given/explain/describe.txt'), 'utf8');
const servers = await findServers();
const isWanted = (part: string): boolean => chosen.length === 0 || chosen.includes(part);

/** The stack traces of retried jobs name the folder that the release ran from. */
const portable = <T extends Remains>(recording: T, { slackUrl }: Stage): T =>
  rewrite(recording, (json) =>
    json.replaceAll(slackUrl, SLACK_PLACEHOLDER).replaceAll(`${resolve(script, '../../../..')}/`, '/app/'),
  );

if (isWanted('terminal')) {
  await writeJson(release, 'explain.json', explainOutputs(release, script));
  await writeJson(release, 'check.json', checkOutputs(release, script));
}

if (isWanted('fleet')) {
  const fleet = await startFleetStage(servers, readKeys(release));
  try {
    await writeJson(release, 'fleet.json', portable(await recordFleet(fleet, script), fleet.receiver));
  } finally {
    await fleet.stop();
  }
}

if (isWanted('cluster')) {
  const stage = await startStage(servers);
  try {
    await writeRecording(release, portable(await record(stage, script, paste), stage));
  } finally {
    await stage.stop();
  }
}

if (isWanted('deliveries')) {
  const stage = await startDeliveryStage(servers, readKeys(release));
  try {
    const recording = rewrite(await recordDeliveries(stage, script, paste), (json) =>
      [stage.forgeProxy, stage.gitea].reduce(
        (text, { url }) => text.replaceAll(new URL(url).host, FORGE_PLACEHOLDER),
        json,
      ),
    );
    await writeJson(release, 'deliveries.json', portable(recording, stage));
  } finally {
    await stage.stop();
  }
}
