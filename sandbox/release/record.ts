// Usage: node dist/sandbox/release/record.js RELEASE [SCRIPT]
// Runs SCRIPT, a release's dist/src/cli/main.js, and writes what it leaves behind to test/fixtures/released/RELEASE.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startApiProxy } from '../cluster/api-proxy.js';
import { projectRoot } from '../paths.js';
import { findServers } from '../servers.js';
import { USERS } from '../slack/index.js';
import { until } from '../wait.js';
import { ALERTED_ABOUT, leaveAlerts } from './alerts.js';
import { saveCluster } from './cluster-state.js';
import { metricShapes } from './metrics.js';
import { ASKED_ABOUT, leaveHalfApproved, leaveListAndLanguage, leaveOffers, leavePastes } from './questions.js';
import { Recorder } from './recorder.js';
import { pathIn, type Recording, rewrite, SLACK_PLACEHOLDER, writeJson, writeRecording } from './recording.js';
import { dumpRedis } from './redis-dump.js';
import { type Stage, startStage } from './stage.js';
import { leaveJobsUnderWay, leaveRequestsWaiting } from './unfinished.js';

const isOfQueue = (key: string): boolean => /\}:(people|fixes|alerts):/.test(key);

function explainOutputs(release: string, script: string): Record<string, unknown> {
  const outputs = readdirSync(pathIn(release, 'given/explain')).map((input) => {
    const args = [script, 'explain', '-o', 'json', '-f', pathIn(release, 'given/explain', input)];
    return [input, JSON.parse(execFileSync(process.execPath, args, { env: {}, encoding: 'utf8' }))] as const;
  });
  return Object.fromEntries(outputs);
}

async function record(stage: Stage, script: string, paste: string): Promise<Recording> {
  const { cluster, slack, redis } = stage;
  const recorder = new Recorder(stage);
  const proxy = await startApiProxy(cluster);
  const { kubeconfig } = proxy;
  await recorder.create([...ALERTED_ABOUT, ...ASKED_ABOUT]);

  const strictBot = await stage.startBot({ script, highRiskApprovals: 2 });
  await leaveHalfApproved(recorder);
  await strictBot.stop();

  const bot = await stage.startBot({ script, kubeconfig });
  await leaveAlerts(recorder);
  await leaveOffers(recorder);
  await leavePastes(recorder, paste);
  await leaveListAndLanguage(recorder);
  // The count of Slack's errors has no label until there has been one.
  slack.fail('users.info', { status: 500 });
  await slack.command('help', { user: USERS.chinese });
  await until(() => slack.privateMessages(USERS.chinese)[0]);
  const metrics = await metricShapes(bot.url);
  await leaveJobsUnderWay(recorder, proxy);
  await bot.kill();

  await recorder.deleteWorkload('deleted');
  proxy.handle = () => Promise.resolve();
  await until(() => slack.connections() === 0);
  const unreadyBot = await stage.startBot({ script, kubeconfig, waitUntilReady: false });
  await leaveRequestsWaiting(recorder, paste);
  await unreadyBot.kill();
  await proxy.stop();

  const keys = Object.entries(await dumpRedis(redis));
  return {
    index: { recordedAt: Date.now(), threads: recorder.threads },
    cluster: await saveCluster(cluster, recorder.given),
    records: Object.fromEntries(keys.filter(([key]) => !isOfQueue(key))),
    jobs: Object.fromEntries(keys.filter(([key]) => isOfQueue(key))),
    slack: slack.save(),
    metrics,
  };
}

const [release, given = join(projectRoot, 'dist/src/cli/main.js')] = process.argv.slice(2);
if (!release) throw new Error('Name the release, such as 0.1.0.');
const script = resolve(given);
await writeJson(release, 'explain.json', explainOutputs(release, script));

const stage = await startStage(await findServers());
try {
  const recording = await record(stage, script, readFileSync(pathIn(release, 'given/explain/describe.txt'), 'utf8'));
  // The stack traces of retried jobs name the folder that the release ran from.
  const installedIn = resolve(script, '../../../..');
  const portable = (json: string): string =>
    json.replaceAll(stage.slackUrl, SLACK_PLACEHOLDER).replaceAll(`${installedIn}/`, '/app/');
  await writeRecording(release, rewrite(recording, portable));
} finally {
  await stage.stop();
}
