import { setTimeout as sleep } from 'node:timers/promises';
import type { Namespaced } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import type { Extent } from '../../queries/audience.js';
import { hasTarget } from '../../queries/forecast-targets.js';
import { lacksNamespace, stuckIn } from '../../queries/list.js';
import { mentionsOf, type Mentions } from '../../queries/mentions.js';
import { isStuckByName } from '../../queries/resolve-target.js';
import { searchFor, subjectOfPasted } from '../../queries/search.js';
import type { Target } from '../../queries/target.js';
import type { StuckList } from '../../slack/views/fleet.js';
import { MOST_SUGGESTIONS, type Row } from '../../slack/views/replies.js';
import type { Bot } from '../bot.js';
import { openOffers, type OpenOffer } from '../overview/open-offers.js';
import { rowsFor } from '../rows.js';

/** Whose view is wanted: a channel's, or a person's own namespaces. */
export interface Viewpoint {
  channel: string;
  namespaces?: string[];
  /** The one that was asked for. */
  namespace?: string;
}

export interface Found {
  match: 'stuck' | 'healthy' | 'similar';
  /** By its whole name, and not a beginning. */
  isExact: boolean;
  rows: Row[];
  total: number;
}

function extentOf({ fleet }: Bot, { channel, namespaces, namespace }: Viewpoint): Extent {
  const { sees } = fleet.accessIn(channel).limits;
  return { namespace, sees: (name) => (sees?.(name) ?? true) && (namespaces?.includes(name) ?? true) };
}

type Search = Viewpoint & { readings: readonly Target[] };

async function find(bot: Bot, search: Search): Promise<Found> {
  await bot.eventLoop.nextTurn();
  const found = searchFor(bot.live.cluster, search.readings, extentOf(bot, search));
  const { match, isExact } = found;
  if (found.match === 'stuck')
    return { match, isExact, rows: await rowsFor(bot, found.choices), total: found.choices.length };
  const rows = found.subjects.slice(0, MOST_SUGGESTIONS).map((subject) => ({ subject }));
  return { match, isExact, rows, total: found.subjects.length };
}

async function list(bot: Bot, viewpoint: Viewpoint): Promise<StuckList> {
  const { cluster } = bot.live;
  const { namespace } = viewpoint;
  const all = stuckIn(cluster, extentOf(bot, viewpoint));
  return {
    rows: await rowsFor(bot, all),
    total: all.length,
    lacksNamespace: namespace !== undefined && lacksNamespace(cluster, namespace),
  };
}

/** What a receiver may ask a cluster. */
const QUESTIONS = {
  ping: (_bot: Bot, _nothing: object): Promise<true> => Promise.resolve(true),
  /** Looks only at what is stuck, so it is quick in any cluster. */
  isStuck: (bot: Bot, search: Search): Promise<boolean> =>
    Promise.resolve(isStuckByName(bot.live.cluster, search.readings, extentOf(bot, search))),
  find,
  list,
  pod: (bot: Bot, asked: Viewpoint & { pod: Namespaced }): Promise<Subject | null> =>
    Promise.resolve(subjectOfPasted(bot.live.cluster, asked.pod, extentOf(bot, asked))),
  /** Whether it has the node, pool, zone or workload that a question names. */
  has: (bot: Bot, asked: Viewpoint & { verb: string; target: string }): Promise<boolean> =>
    Promise.resolve(hasTarget(asked.verb, asked.target, bot.live.cluster, extentOf(bot, asked))),
  mentions: (bot: Bot, asked: Viewpoint & { words: readonly string[] }): Promise<Mentions> =>
    Promise.resolve(mentionsOf(asked.words, bot.live.cluster, extentOf(bot, asked))),
  offers: (bot: Bot, _nothing: object): Promise<OpenOffer[]> => openOffers(bot),
};

export type QuestionKind = keyof typeof QUESTIONS;
export type Asked<Kind extends QuestionKind> = Parameters<(typeof QUESTIONS)[Kind]>[1];
export type Result<Kind extends QuestionKind> = Awaited<ReturnType<(typeof QUESTIONS)[Kind]>>;

export interface Reply<T> {
  result: T;
  staleSince?: number;
}

/** A cluster gives no answer until it has been read. */
export async function answerQuestion(bot: Bot, question: unknown): Promise<Reply<unknown> | undefined> {
  const { kind } = question as { kind: QuestionKind };
  if (!Object.hasOwn(QUESTIONS, kind) || !bot.live.synced) return undefined;
  const result = await QUESTIONS[kind](bot, question as never);
  return { result, staleSince: bot.live.staleSince };
}

/** Long enough for a replica with a current cache to answer first. */
const STALE_DELAY_MS = 200;

/** Every replica hears another cluster's question, and the first reply counts. */
export async function answerCall(bot: Bot, question: unknown): Promise<Reply<unknown> | undefined> {
  const reply = await answerQuestion(bot, question);
  if (reply?.staleSince !== undefined) await sleep(STALE_DELAY_MS);
  return reply;
}
