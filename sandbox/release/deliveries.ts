import { Queue } from 'bullmq';
import { fail } from '../gitops/forge-proxy.js';
import { CHANNELS, textOf, USERS } from '../slack/index.js';
import { until } from '../wait.js';
import { saveCluster } from './cluster-state.js';
import { pause } from './fleet.js';
import { type Repository, saveRepository } from './forge-state.js';
import { metricShapes } from './metrics.js';
import { holderOf, inFullPool, type Manifest, mistyped, namespace, pinnedTo, tainted } from './objects.js';
import { Recorder } from './recorder.js';
import type { DeliveryRecording } from './recording.js';
import { dumpRecordsAndJobs } from './redis-dump.js';
import { CLUSTER_NAMES, type DeliveryStage, prefixOf } from './stage.js';

/** Each workload, repository, pool and thread is named for the state that it is left in. */
const IN_GIT = ['unproven', 'offered', 'clicked', 'asked', 'cut-short', 'open', 'merged', 'closed'].map(
  (state) => `pull-${state}`,
);
const IN_POOLS = ['offered', 'clicked', 'in-flight', 'awaited', 'joined'].map((state) => `nodes-${state}`);

const MANIFEST = `\`\`\`
apiVersion: apps/v1
kind: Deployment
metadata: { name: giant }
spec:
  selector: { matchLabels: { app: giant } }
  template:
    metadata: { labels: { app: giant } }
    spec:
      containers: [{ name: main, image: app, resources: { requests: { cpu: "9" } } }]
\`\`\``;

const CLAIMS = `\`\`\`
NAME          STATUS    VOLUME   CAPACITY   ACCESS MODES   STORAGECLASS   AGE
ledger-data   Pending                                      glacial        5m
\`\`\``;

const says = ({ stage, threads }: Recorder, name: string, words: string): Promise<unknown> =>
  until(() => stage.slack.replies(threads[name]!).some((reply) => textOf(reply).includes(words)), {
    what: `"${words}" in ${name}`,
    timeoutMs: 60_000,
  });

async function putInGit(recorder: Recorder, { gitOps }: DeliveryStage, name: string): Promise<Repository> {
  const [node, workload] = mistyped(name);
  await recorder.create([node, workload]);
  const isManual = name === 'pull-merged';
  const source = name === 'pull-open' ? 'flux-directory' : 'directory';
  const managed = await gitOps.manage(workload as Parameters<typeof gitOps.manage>[0], { source, isManual });
  const { repository, files, objects } = managed;
  return { name: repository, files, objects: objects as Manifest[], manual: isManual ? name : undefined };
}

async function leavePullRequests(recorder: Recorder, { gitea, gitOps }: DeliveryStage): Promise<void> {
  for (const name of IN_GIT.slice(1)) await recorder.ask(name);
  for (const name of IN_GIT.slice(1)) await recorder.replyWith(name, 'pull-request');
  for (const name of ['pull-merged', 'pull-closed', 'pull-open']) {
    await recorder.click(name, 'pull-request');
    await says(recorder, name, `acme/${name}#1`);
  }
  await gitea.close('acme/pull-closed', 1);
  await gitea.merge('acme/pull-merged', 1);
  await gitOps.reconcile();
  await says(recorder, 'pull-closed', 'closed');
  await says(recorder, 'pull-merged', 'must sync');
}

async function leaveRunbookCalls(recorder: Recorder, { runbook }: DeliveryStage): Promise<void> {
  for (const name of IN_POOLS) await recorder.ask(name);
  await recorder.ask('nodes-awaited-again', 'nodes-awaited');
  await recorder.click('nodes-joined', 'runbook');
  await recorder.thread('nodes-joined', ({ phase }) => phase === 'resolved');
  runbook.addsNodes = false;
  await recorder.click('nodes-awaited', 'runbook');
  await says(recorder, 'nodes-awaited', 'Waiting');
}

async function leavePages(recorder: Recorder, paste: string): Promise<void> {
  const { slack } = recorder.stage;
  await recorder.ask('forecast', 'check nodes-offered --replicas 7');
  await recorder.ask('manifest', `will this fit?\n${MANIFEST}`);
  await recorder.ask('drain', 'drain nodes-offered-0');
  await recorder.ask('capacity');
  await recorder.ask('follow-up', 'followed');
  await slack.mention('how do I fix it?', { threadTs: recorder.threads['follow-up']!.ts });
  await until(() => slack.replies(recorder.threads['follow-up']!)[2]);
  for (const name of ['paste', 'queued-claims']) await recorder.ask(name, `paste ${paste}`);
}

async function leavePastAlert(recorder: Recorder): Promise<void> {
  const { slack } = recorder.stage;
  await recorder.create(pinnedTo(tainted(), 'bygone', { namespace: 'shop' }));
  await recorder.nameThread('bygone', CHANNELS.alerts);
  await recorder.editNode('bygone', { taints: null });
  await recorder.thread('bygone', ({ phase }) => phase === 'resolved');
  await slack.command('incidents weekly on --lang zh', { user: USERS.member, channel: CHANNELS.team });
  await slack.command('incidents weekly on', { user: USERS.member, channel: CHANNELS.alerts });
  await until(() => slack.privateMessages(USERS.member).length === 2);
}

/** Nobody can wait a week, so one channel's summary is brought forward, in its record and in its job. */
async function makeSummaryDue({ redis }: DeliveryStage, channel: string): Promise<void> {
  const prefix = prefixOf(CLUSTER_NAMES.receiver);
  const summary = JSON.parse((await redis.hget(`${prefix}:summaries`, channel))!) as object;
  await redis.hset(`${prefix}:summaries`, channel, JSON.stringify({ ...summary, dueAt: Date.now() }));
  const queue = new Queue('home', { connection: redis, prefix });
  await (await queue.getJob(`summary-${channel}`))!.changeDelay(1);
  await queue.close();
}

/** Kills the bot while the forge and the runbook have requests in hand, and with a job of each kind waiting. */
async function leaveUnfinished(recorder: Recorder, stage: DeliveryStage): Promise<void> {
  const { slack, forgeProxy, runbook, gitea } = stage;
  const resumes = [await pause(stage, CLUSTER_NAMES.receiver, 'proofs')];
  await recorder.ask('pull-unproven');
  forgeProxy.always(/^POST .*pull-asked\/pulls$/, fail());
  await recorder.click('pull-asked', 'pull-request');
  await says(recorder, 'pull-asked', 'keeps trying');

  // The forge and the runbook both act, and the bot never hears of it.
  forgeProxy.always(/^POST .*pull-cut-short\/pulls$/, (_response, send) => send());
  await recorder.click('pull-cut-short', 'pull-request');
  await until(async () => (await gitea.pullRequests('acme/pull-cut-short'))[0]);
  runbook.reply = 'hang';
  await recorder.click('nodes-in-flight', 'runbook');
  await until(() => runbook.requests.length === 3);

  resumes.push(await pause(stage, CLUSTER_NAMES.receiver, 'people'));
  await recorder.click('pull-clicked', 'pull-request');
  await recorder.click('nodes-clicked', 'runbook');
  await slack.mention(CLAIMS, { threadTs: recorder.threads['queued-claims']!.ts });
  for (const [name, text] of Object.entries({ 'queued-manifest': MANIFEST, 'queued-drain': 'drain nodes-offered-0' })) {
    const { message } = await slack.mention(text);
    recorder.threads[name] = { channel: message.channel, ts: message.ts };
  }
  await recorder.jobs((unfinished) => unfinished.filter((job) => job.startsWith('people wait request')).length === 5);
  await stage.bots.at(-1)!.kill();
  for (const resume of resumes) await resume();
}

export async function recordDeliveries(
  stage: DeliveryStage,
  script: string,
  paste: string,
): Promise<DeliveryRecording> {
  const recorder = new Recorder(stage);
  await recorder.create([namespace('shop'), ...pinnedTo(tainted(), 'followed'), ...IN_POOLS.flatMap(inFullPool)]);
  const repositories: Repository[] = [];
  for (const name of IN_GIT) repositories.push(await putInGit(recorder, stage, name));
  const bot = await stage.startBot({ script });

  await leavePastAlert(recorder);
  // While another node has room, the remedy is to label it, and no runbook is offered.
  await recorder.create([...IN_GIT, 'followed', 'bygone'].map(holderOf));
  await leavePages(recorder, paste);
  await leaveRunbookCalls(recorder, stage);
  await leavePullRequests(recorder, stage);
  const metrics = await metricShapes(bot.url);
  await leaveUnfinished(recorder, stage);
  await makeSummaryDue(stage, CHANNELS.team);

  return {
    index: { recordedAt: Date.now(), threads: recorder.threads },
    cluster: await saveCluster(stage.cluster, recorder.given),
    ...(await dumpRecordsAndJobs(stage.redis)),
    slack: stage.slack.save(),
    metrics,
    repositories: await Promise.all(repositories.map((repository) => saveRepository(stage.gitea, repository))),
    runbookRequests: stage.runbook.requests,
  };
}
