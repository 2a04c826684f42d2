import { type ApiProxy, isWrite } from '../cluster/api-proxy.js';
import { CHANNELS, USERS } from '../slack/index.js';
import { eventually, until } from '../wait.js';
import type { Recorder } from './recorder.js';
import { unfinishedJobsNow } from './redis-dump.js';

const has =
  (...patterns: RegExp[]) =>
  (unfinished: string[]): boolean =>
    patterns.every((pattern) => unfinished.some((job) => pattern.test(job)));

/** The bot is frozen for each look, since a delayed job could otherwise start between the look and the kill. */
async function killWhen({ stage }: Recorder, areReady: (unfinished: string[]) => boolean): Promise<void> {
  const bot = stage.bots.at(-1)!;
  await eventually(async () => {
    process.kill(bot.pid, 'SIGSTOP');
    const unfinished = await unfinishedJobsNow(stage.redis);
    if (areReady(unfinished)) return bot.kill();
    process.kill(bot.pid, 'SIGCONT');
    throw new Error(`The jobs are not as planned: ${unfinished.join(', ')}`);
  });
}

/** Kills the bot with jobs delayed and active. */
export async function leaveJobsUnderWay(recorder: Recorder, proxy: ApiProxy): Promise<void> {
  const { slack, cluster } = recorder.stage;
  for (const name of ['approved', 'cut-short', 'rejected']) await recorder.ask(name);
  proxy.handle = async (exchange) => {
    if (exchange.url.startsWith('/api/v1/nodes/approved')) return exchange.response.writeHead(503).end();
    // The patch lands, and the bot never hears of it.
    return isWrite(exchange) ? exchange.send() : exchange.pass();
  };
  await recorder.click('approved', 'approve');

  // A head is edited no sooner than ten seconds after it was posted, so its new count of pods must wait.
  await recorder.ask('deleted');
  await cluster.request('PATCH', '/apis/apps/v1/namespaces/default/deployments/deleted', { spec: { replicas: 2 } });
  await recorder.thread('deleted', ({ counts }) => counts.wanted === 2);
  await recorder.jobs(has(/^alerts delayed/));

  await recorder.click('cut-short', 'approve');
  await until(async () => !(await cluster.node('cut-short')).spec?.taints);
  slack.fail('chat.update', { hang: true }, Infinity);
  await recorder.click('rejected', 'reject');
  await killWhen(
    recorder,
    has(/^people active \d/, /^fixes active apply/, /^fixes delayed apply/, /^fixes delayed verify/, /^alerts delayed/),
  );
}

/** Needs a bot that cannot list the cluster yet: it takes requests, and starts no worker. */
export async function leaveRequestsWaiting(recorder: Recorder, paste: string): Promise<void> {
  const { slack } = recorder.stage;
  await until(() => slack.connections() === 1);
  await slack.command('help', { user: USERS.secondApprover });
  await recorder.click('abandoned', 'language_zh-CN');
  for (const [name, text] of Object.entries({ 'queued-question': 'to-approve', 'queued-paste': paste })) {
    const { message } = await slack.mention(text, { channel: CHANNELS.ops });
    recorder.threads[name] = { channel: message.channel, ts: message.ts };
  }
  await recorder.jobs((unfinished) => unfinished.filter((job) => job.startsWith('people wait')).length >= 4);
}
