import { createServer } from 'node:http';
import { Sweeper } from '../../src/bot/alerts/sweep.js';
import type { Bot } from '../../src/bot/bot.js';
import { pathOf } from '../../src/cluster/api/paths.js';
import { KINDS } from '../../src/cluster/kinds.js';
import { QUEUE_NAMES } from '../../src/queue/queues.js';

export interface Progress {
  /** How many sweeps have ended without an error, and left no pod undiagnosed. */
  sweeps: number;
  /** Each kind that the cache holds, with the resource version that it has reached. */
  kinds: { path: string; fieldSelector?: string; version: string }[];
  /** The types of the jobs that are running or have yet to run. */
  jobs: string[];
}

/** These look again and again for as long as a fix or a pull request is followed, so between two looks they are not due. */
const POLLING_JOBS = ['verify', 'pull-request', 'summary'];

async function dueJobs({ queues }: Bot): Promise<string[]> {
  const typesIn = async (name: (typeof QUEUE_NAMES)[number], ...states: ('active' | 'waiting' | 'delayed')[]) =>
    (await queues['queue'](name).getJobs(states)).flatMap((job) => job?.name ?? []);
  const found = QUEUE_NAMES.map(async (name) => [
    ...(await typesIn(name, 'delayed')).filter((type) => !POLLING_JOBS.includes(type)),
    ...(await typesIn(name, 'active', 'waiting')),
  ]);
  return (await Promise.all(found)).flat();
}

const kindsOf = ({ live, kube }: Bot): Progress['kinds'] =>
  live.mirrors.flatMap(({ kind, version, isSetAside }) => {
    const path = pathOf(kind, { apiVersion: kube['listedAs'].get(kind) });
    return version && !isSetAside ? [{ path, fieldSelector: KINDS[kind].fieldSelector, version }] : [];
  });

/** Runs inside the bot. It answers with an error until the first sweep, and while Redis is away. */
export function serveProgress(port: number): void {
  let bot: Bot | undefined;
  let sweeps = 0;
  const sweep = Sweeper.prototype['sweep'];
  Sweeper.prototype['sweep'] = async function (this: Sweeper) {
    await sweep.call(this);
    bot = this['bot'];
    if (this['diagnoses'].skipped === 0) sweeps++;
  };
  const progress = async (): Promise<Progress> => {
    if (!bot) throw new Error('The bot has not swept yet.');
    return { sweeps, kinds: kindsOf(bot), jobs: await dueJobs(bot) };
  };
  createServer((_request, response) =>
    progress().then(
      (answer) => response.end(JSON.stringify(answer)),
      (error: Error) => response.writeHead(503).end(error.message),
    ),
  ).listen(port, '127.0.0.1');
}
