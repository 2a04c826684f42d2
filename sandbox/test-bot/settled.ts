import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesListObject, KubernetesObject } from '@kubernetes/client-node';
import type { Client } from '../cluster/client.js';
import { eventually, until } from '../wait.js';
import type { Progress } from './probe.js';
import type { TestBot } from './start.js';

const WAIT = { timeoutMs: 60_000, intervalMs: 100 };

type Cluster = Pick<Client, 'request'>;

/** A cache that is at an older version is current all the same if nothing of its kind has changed since. */
async function expectCurrent({ request }: Cluster, { path, fieldSelector = '', version }: Progress['kinds'][number]) {
  const list = async (at: Record<string, string> = {}): Promise<string> => {
    const query = new URLSearchParams({ fieldSelector, ...at }).toString();
    const { items } = await request<KubernetesListObject<KubernetesObject>>('GET', `${path}?${query}`);
    return items.map(({ metadata }) => metadata!.resourceVersion).join();
  };
  if ((await list({ resourceVersion: version, resourceVersionMatch: 'Exact' })) !== (await list()))
    throw new Error(`The bot's cache of ${path} is behind.`);
}

async function caughtUp(bot: TestBot, cluster: Cluster): Promise<void> {
  await eventually(async () => {
    for (const kind of (await bot.progress()).kinds) await expectCurrent(cluster, kind);
  }, WAIT);
}

/** Waits for a sweep that begins after this call. */
async function swept(bot: TestBot): Promise<void> {
  const { sweeps } = await eventually(() => bot.progress(), WAIT);
  await until(async () => (await bot.progress()).sweeps >= sweeps + 2, { ...WAIT, what: 'a sweep' });
}

async function jobsDone(bot: TestBot): Promise<void> {
  await eventually(async () => {
    const { jobs } = await bot.progress();
    if (jobs.length > 0) throw new Error(`The bot still has jobs: ${jobs.join(', ')}.`);
  }, WAIT);
}

export interface SettleOptions {
  /** Without it, the cache is taken as it is, as when the bot is cut off. */
  cluster?: Cluster;
  /** How long a pod may wait before the bot alerts. */
  thresholdMs: number;
}

/**
 * Waits until the bot has said all that it will say about the cluster as it is now. The bot acts on what has lasted from
 * one sweep to a later one, so the pauses here are its own, and they are counted from sweeps that really ran.
 */
export async function settled(bot: TestBot, { cluster, thresholdMs }: SettleOptions): Promise<void> {
  if (cluster) await caughtUp(bot, cluster);
  await swept(bot);
  await sleep(thresholdMs);
  await swept(bot);
  await sleep(Math.max(bot.timings.settleMs, bot.timings.clearForMs));
  // A job can change a record that the next sweep acts on.
  for (let round = 0; round < 2; round++) {
    await swept(bot);
    await jobsDone(bot);
  }
}
