import { Queue } from 'bullmq';
import { CHANNELS, USERS } from '../slack/index.js';
import { until } from '../wait.js';
import { saveCluster } from './cluster-state.js';
import { namespace, pinnedTo, reservedFor, tainted } from './objects.js';
import { Recorder } from './recorder.js';
import type { FleetRecording } from './recording.js';
import { dumpRecordsAndJobs } from './redis-dump.js';
import { CLUSTER_NAMES, type FleetStage, prefixOf, type Stage } from './stage.js';

const ON_AGENT = { user: USERS.secondApprover };

/** As in `questions.ts`, a name tells what is left to do. Those of the agent's cluster begin with `edge`. */
async function createWorkloads(recorder: Recorder, names: string[]): Promise<void> {
  const objects = names.flatMap((name) =>
    name.includes('workload') ? pinnedTo(reservedFor(name), name, { namespace: 'apps' }) : pinnedTo(tainted(), name),
  );
  await recorder.create([namespace('apps'), ...objects]);
}

async function leaveApplied(recorder: Recorder, name: string, who = {}): Promise<void> {
  await recorder.click(name, 'approve', who);
  await recorder.replyWith(name, 'undo');
  await recorder.thread(name, ({ phase }) => phase === 'resolved');
}

/** Holds a queue's jobs back, as a busy bot would. Returns the way to let them go. */
export async function pause({ redis }: Stage, cluster: string, name: string): Promise<() => Promise<void>> {
  const queue = new Queue(name, { connection: redis, prefix: prefixOf(cluster) });
  await queue.pause();
  return () => queue.resume().then(() => queue.close());
}

/** Kills both bots with signed clicks in their queues: passed on, yet to be passed on, and the receiver's own. */
async function leaveRequestsWaiting(receiver: Recorder, agent: Recorder): Promise<void> {
  const { stage } = receiver;
  const waiting = (queue: string, count: number): Promise<void> =>
    receiver.jobs((unfinished) => unfinished.filter((job) => job.startsWith(`${queue} wait`)).length === count);
  await receiver.jobs((unfinished) => unfinished.length === 0);

  const resumes = [await pause(stage, CLUSTER_NAMES.agent, 'people')];
  await agent.click('edge-passed-click', 'approve', ON_AGENT);
  const { message } = await stage.slack.mention('edge-passed-question', { channel: CHANNELS.ops });
  agent.threads['edge-passed-question'] = { channel: message.channel, ts: message.ts };
  await receiver.jobs((unfinished) => unfinished.length === 2 && unfinished.every((job) => job.includes('passed')));

  for (const queue of ['people', 'home']) resumes.push(await pause(stage, CLUSTER_NAMES.receiver, queue));
  await receiver.click('queued-click', 'approve');
  await agent.click('edge-queued-click', 'approve', ON_AGENT);
  await stage.slack.openHome({ user: USERS.member });

  await Promise.all([...stage.bots, ...agent.stage.bots].map((bot) => bot.kill()));
  for (const resume of resumes) await resume();
  await waiting('people', 4);
  await waiting('home', 1);
}

export async function recordFleet(stage: FleetStage, script: string): Promise<FleetRecording> {
  const { slack, redis } = stage.receiver;
  const receiver = new Recorder(stage.receiver);
  const agent = new Recorder(stage.agent, receiver.threads);
  const own = ['node-open', 'node-applied', 'workload-open', 'workload-applied', 'altered', 'queued-click'];
  const agents = ['edge-open', 'edge-applied', 'edge-workload', 'edge-passed-click', 'edge-queued-click'];
  await createWorkloads(receiver, own);
  await createWorkloads(agent, [...agents, 'edge-passed-question', 'edge-on-home', 'edge-listed']);
  await stage.agent.startBot({ script });
  await stage.receiver.startBot({ script });

  for (const name of [...own, ...agents]) await receiver.ask(name);
  await leaveApplied(receiver, 'node-applied');
  await leaveApplied(receiver, 'workload-applied');
  await leaveApplied(agent, 'edge-applied', ON_AGENT);
  await agent.click('edge-open', 'approve');
  await until(() => slack.privateMessages(USERS.approver)[0], { what: "the refusal of the receiver's approver" });
  await slack.command('', { user: USERS.member });
  await until(() => slack.privateMessages(USERS.member)[0], { what: 'the list' });

  const homes: FleetRecording['homes'] = {};
  for (const user of [USERS.approver, USERS.secondApprover]) {
    await slack.openHome({ user });
    homes[user] = await until(() => slack.home(user));
  }
  await leaveRequestsWaiting(receiver, agent);

  return {
    index: { recordedAt: Date.now(), threads: receiver.threads },
    cluster: await saveCluster(stage.receiver.cluster, receiver.given),
    agentCluster: await saveCluster(stage.agent.cluster, agent.given),
    ...(await dumpRecordsAndJobs(redis)),
    slack: slack.save(),
    homes,
  };
}
