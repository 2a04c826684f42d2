import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf, type Namespaced } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { podSubject } from '../../cluster/subjects.js';
import { isStuckByName, resolveTarget } from '../../queries/resolve-target.js';
import { findStuck } from '../../diagnosis/stuck.js';
import type { Target } from '../../queries/target.js';
import type { StuckList } from '../../slack/views/fleet.js';
import { MOST_SUGGESTIONS, type Row } from '../../slack/views/replies.js';
import { toStored } from '../../store/change-format.js';
import { isInScope } from '../authorise.js';
import type { Bot } from '../bot.js';
import { lacksNamespace, rowsFor } from '../requests/list.js';
import { openOffers } from '../overview/open-offers.js';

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

function limitsOf(
  { fleet }: Bot,
  { channel, namespaces, namespace }: Viewpoint,
): { namespace?: string; sees: (name: string) => boolean } {
  const { sees } = fleet.accessIn(channel).limits;
  return { namespace, sees: (name) => (sees?.(name) ?? true) && (namespaces?.includes(name) ?? true) };
}

type Search = Viewpoint & { readings: readonly Target[] };

async function find(bot: Bot, search: Search): Promise<Found> {
  const { cluster } = bot.live;
  const { readings } = search;
  await bot.eventLoop.nextTurn();
  const resolution = resolveTarget(cluster, readings, limitsOf(bot, search));
  if (resolution.kind === 'stuck' || resolution.kind === 'ambiguous') {
    const choices = resolution.kind === 'stuck' ? [resolution.stuck] : resolution.choices;
    const isExact = isStuckByName(cluster, readings, limitsOf(bot, search));
    return { match: 'stuck', isExact, rows: await rowsFor(bot, choices), total: choices.length };
  }
  const subjects =
    resolution.kind === 'healthy'
      ? [resolution.subject]
      : resolution.kind === 'unknown'
        ? resolution.similar
        : resolution.subjects;
  return {
    match: resolution.kind === 'healthy' || resolution.kind === 'several-healthy' ? 'healthy' : 'similar',
    isExact: subjects.some(({ name }) => name === readings[0]?.name),
    rows: subjects.slice(0, MOST_SUGGESTIONS).map((subject) => ({ subject })),
    total: subjects.length,
  };
}

async function list(bot: Bot, viewpoint: Viewpoint): Promise<StuckList> {
  const { sees, namespace } = limitsOf(bot, viewpoint);
  const all = [...findStuck(bot.live.cluster).values()].filter(({ subject }) =>
    isInScope(subject.namespace, { sees }, namespace),
  );
  return {
    rows: await rowsFor(bot, all),
    total: all.length,
    lacksNamespace: namespace !== undefined && lacksNamespace(bot, namespace),
  };
}

/** The workload of a pod that was pasted. A paste may not show the namespace. */
function subjectOfPod(bot: Bot, { pod: pasted, ...viewpoint }: Viewpoint & { pod: Namespaced }): Subject | null {
  const { pods } = bot.live.cluster;
  const { sees } = limitsOf(bot, viewpoint);
  const pod = pasted.namespace
    ? pods.get(keyOf(pasted))
    : [...pods.pending].find(({ name, namespace }) => name === pasted.name && sees(namespace));
  return pod && sees(pod.namespace) ? podSubject(pod) : null;
}

/** What a receiver may ask a cluster. Instances one release apart ask each other, so these only ever gain fields. */
const QUESTIONS = {
  ping: (_bot: Bot, _nothing: object): Promise<true> => Promise.resolve(true),
  /** Looks only at what is stuck, so it is quick in any cluster. */
  isStuck: (bot: Bot, search: Search): Promise<boolean> =>
    Promise.resolve(isStuckByName(bot.live.cluster, search.readings, limitsOf(bot, search))),
  find,
  list,
  pod: (bot: Bot, asked: Viewpoint & { pod: Namespaced }): Promise<Subject | null> =>
    Promise.resolve(subjectOfPod(bot, asked)),
  offers: (bot: Bot, _nothing: object): Promise<object[]> => openOffers(bot).then((offers) => offers.map(toStored)),
};

export type QuestionKind = keyof typeof QUESTIONS;
export type Asked<Kind extends QuestionKind> = Parameters<(typeof QUESTIONS)[Kind]>[1];
export type Result<Kind extends QuestionKind> = Awaited<ReturnType<(typeof QUESTIONS)[Kind]>>;

export interface Reply<T> {
  result: T;
  staleSince?: number;
}

/** Long enough for a replica with a current cache to answer first. */
const STALE_DELAY_MS = 200;

/** Nothing for a question of a later release, and nothing until the cluster has been read. */
export async function answerQuestion(bot: Bot, question: unknown): Promise<Reply<unknown> | undefined> {
  const { kind } = question as { kind: QuestionKind };
  if (!Object.hasOwn(QUESTIONS, kind) || !bot.live.synced) return undefined;
  const result = await QUESTIONS[kind](bot, question as never);
  if (bot.live.staleSince !== undefined) await sleep(STALE_DELAY_MS);
  return { result, staleSince: bot.live.staleSince };
}
