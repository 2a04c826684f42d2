import { setTimeout as sleep } from 'node:timers/promises';
import { narrowedTo, type Limits } from '../../queries/audience.js';
import type { Knowledge } from '../../queries/knowledge.js';
import { mentionsOf, type Mentions } from '../../queries/mentions.js';
import { knows, type Question } from '../../queries/question.js';
import { inquire, type Bot } from '../bot.js';
import { openOffers, type OpenOffer } from '../overview/open-offers.js';

/** Who will see the reply: a channel, or one person who may see only these namespaces. */
export interface Viewer {
  channel: string;
  namespaces?: string[];
}

/** Each cluster applies its own limits to the channel. */
const limitsFor = ({ fleet }: Bot, { channel, namespaces }: Viewer): Limits =>
  narrowedTo(fleet.accessIn(channel).limits, namespaces);

/** What a receiver may ask of a cluster before it decides who is to answer. */
const CALLS = {
  ping: (_bot: Bot, _nothing: object): Promise<true> => Promise.resolve(true),
  knows: (bot: Bot, call: Viewer & { question: Question }): Promise<Knowledge> =>
    inquire(bot, (inquiry) => knows(call.question, inquiry, limitsFor(bot, call))),
  mentions: (bot: Bot, call: Viewer & { words: readonly string[]; namespace?: string }): Promise<Mentions> =>
    inquire(bot, ({ cluster }) =>
      mentionsOf(call.words, cluster, { ...limitsFor(bot, call), namespace: call.namespace }),
    ),
  offers: (bot: Bot, _nothing: object): Promise<OpenOffer[]> => openOffers(bot),
};

export type CallKind = keyof typeof CALLS;
export type CallArguments<Kind extends CallKind> = Parameters<(typeof CALLS)[Kind]>[1];
export type CallResult<Kind extends CallKind> = Awaited<ReturnType<(typeof CALLS)[Kind]>>;

export interface Reply<T> {
  result: T;
  staleSince?: number;
}

/** A cluster gives no reply until it has been read. */
export async function replyTo(bot: Bot, call: unknown): Promise<Reply<unknown> | undefined> {
  const { kind } = call as { kind: CallKind };
  if (!Object.hasOwn(CALLS, kind) || !bot.live.synced) return undefined;
  const result = await CALLS[kind](bot, call as never);
  return { result, staleSince: bot.live.staleSince };
}

/** Long enough for a replica with a current cache to answer first. */
const STALE_DELAY_MS = 200;

/** Every replica hears another cluster's call, and the first reply counts. */
export async function answerCall(bot: Bot, call: unknown): Promise<Reply<unknown> | undefined> {
  const reply = await replyTo(bot, call);
  if (reply?.staleSince !== undefined) await sleep(STALE_DELAY_MS);
  return reply;
}
