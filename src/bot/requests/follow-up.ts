import { findStuck, stuckSince } from '../../diagnosis/stuck.js';
import { phrase } from '../../i18n/phrase.js';
import type { Mentions } from '../../queries/mentions.js';
import type { ParsedCommand } from '../../queries/parse/command.js';
import { askedAgain, followUpIn, withWorkload, type AskedOfThread } from '../../queries/parse/follow-up.js';
import { asksNothing, meaningOf } from '../../queries/parse/sentence.js';
import type { InCluster } from '../../queries/parse/tokens.js';
import type { QuestionOf } from '../../queries/question.js';
import type { Request } from '../../queue/request.js';
import { askBackView } from '../../slack/views/ask-back.js';
import { note } from '../../slack/views/blocks.js';
import { isThread } from '../../store/posted-answer.js';
import type { Thread } from '../../store/thread.js';
import { answerAbove } from '../answers/above.js';
import { latestPaste, pasteViews } from '../answers/paste.js';
import { refusalOfGuest } from '../authorise.js';
import type { Exchange, PrivateReply } from '../bot.js';
import { answerInCluster } from '../fleet/ask-fleet.js';
import type { ClusterChoice } from '../fleet/clusters.js';
import { examinedMember, podOf, waitingOf } from '../members.js';
import { isOutOfSight } from '../threads/observe.js';
import { refreshThread } from '../threads/refresh.js';
import { reopenIfWaiting } from '../threads/reopen.js';
import { answerHere } from './answer-here.js';
import { mentionsIn } from './sentence.js';
import { factsOf } from './thread-facts.js';

/** The question is about the same workload and the same pod as the thread, so that it gets the same cause. */
async function questionIn(exchange: Exchange, thread: Thread, asked: AskedOfThread): Promise<QuestionOf<'follow-up'>> {
  const { live, clock } = exchange.bot;
  const { members, phase, answers, resolvedAt } = thread;
  const facts = await factsOf(exchange, thread, asked.asks);
  const stuck = findStuck(live.cluster);
  // Once its one pod is past, a thread answers for the whole workload.
  const examined = examinedMember(stuck, thread) ?? examinedMember(stuck, { members });
  const since = examined && resolvedAt ? stuckSince(examined.stuck) : thread.since;
  return {
    verb: 'follow-up',
    ...asked,
    facts,
    workloads: members.filter((one) => !examined || waitingOf(stuck, one)).map(({ subject }) => subject),
    about: examined && {
      subject: examined.stuck.subject,
      pod: podOf(examined.stuck, examined.member, thread, live.cluster)?.name,
    },
    shown: phase === 'stuck' ? answers : undefined,
    since,
    waitedMs: clock.now() - since,
    isBack: resolvedAt !== undefined && since >= resolvedAt,
  };
}

async function answerAbout(exchange: Exchange, thread: Thread, asked: AskedOfThread): Promise<PrivateReply> {
  const { bot, request, translator } = exchange;
  const refusal = await refusalOfGuest(bot, request.from);
  if (refusal) return note(translator, refusal);
  // The thread is brought up to date first, so that the buttons above are those of the answer.
  if (!thread.onlyPod) await reopenIfWaiting(bot, thread);
  if (!isOutOfSight(bot, thread)) await refreshThread(bot, thread.id, { priority: 'click', recheck: true });
  return answerHere(exchange, await questionIn(exchange, (await bot.store.threads.get(thread.id)) ?? thread, asked));
}

/** A lone word is read as a workload's name, which "thanks" is not. A bare mention asks how things stand. */
function wordsSaid(command: ParsedCommand, request: Request): string | undefined {
  if (command.verb === 'sentence') return command.text;
  if (command.verb === 'explain') return /\/|^(capacity|incidents)$/.test(command.target) ? undefined : command.target;
  return request.type === 'command' && request.text === '' ? 'status' : undefined;
}

/** The forecast that a sentence asks for, if its subject is taken to be the one workload of the thread. */
async function forecastOf(
  exchange: Exchange,
  { members }: Thread,
  text: string,
  known: InCluster<Mentions>[],
  choice: ClusterChoice,
): Promise<ParsedCommand | undefined> {
  const [{ subject } = {}, second] = members;
  const named = subject && !second && withWorkload(text, known, subject.name);
  if (!named) return undefined;
  const command = { verb: 'sentence', text: named, namespace: subject.namespace } as const;
  const meaning = meaningOf(named, await mentionsIn(exchange, named, command, choice));
  const readings = meaning.verb === 'ask' ? meaning.readings : [meaning];
  return readings.some(({ verb }) => verb === 'scale' || verb === 'headroom') ? command : undefined;
}

/**
 * Answers what is said about one of the bot's threads inside it, or gives the question that it comes to there. Returns
 * nothing for any other request.
 */
export async function followUp(
  exchange: Exchange,
  command: ParsedCommand,
  choice: ClusterChoice,
): Promise<{ reply: PrivateReply } | { command: ParsedCommand; choice: ClusterChoice } | undefined> {
  const { bot, request, translator } = exchange;
  const text = wordsSaid(command, request);
  const found = text && (await answerAbove(bot, request));
  if (!found || command.namespace || (command.cluster ?? found.cluster.name) !== found.cluster.name) return undefined;
  const { cluster, posted } = found;
  const { members = [], offerGroups = [] } = isThread(posted) ? posted : {};
  const offerIds = offerGroups.flatMap(({ offers }) => offers.map(({ id }) => id));
  const targets = (await bot.fleet.storeOf(cluster).offers.getAll(offerIds)).map(({ change }) => change.target.name);
  const own = [...members.map(({ subject }) => subject.name), ...targets];
  const known = await mentionsIn(exchange, text, command, choice);
  const forecast = posted.kind === 'pages' ? posted.asked : undefined;
  const again = forecast && askedAgain(text, known, forecast);
  if (again) return { reply: await answerInCluster(exchange, cluster, () => answerHere(exchange, again)) };
  const here = { ...choice, clusters: [cluster] };
  const ofOwn = isThread(posted) && (await forecastOf(exchange, posted, text, known, here));
  if (ofOwn) return { command: ofOwn, choice: here };
  const asked = followUpIn(text, known, own);
  if (!asked) return undefined;
  if (isThread(posted))
    return { reply: await answerInCluster(exchange, cluster, () => answerAbout(exchange, posted, asked)) };
  const paste = await latestPaste(bot, request.from.channel, request.from.threadTs);
  if (paste) return { reply: (await pasteViews(bot, { ...paste, commandsGiven: [] }, true)).replies[0] };
  // A forecast has no present state, and a word such as "thanks" is no workload's name there either.
  if (command.verb !== 'explain' && asked.asks === 'status' && !asksNothing(meaningOf(text, known))) return undefined;
  const { command: usage } = bot.rules;
  if (!forecast) return { reply: note(translator, phrase('reply.see-help', { usage: `${usage} help` })) };
  const readings = [{ ...forecast, cluster: choice.clusters.length > 1 ? cluster.name : undefined }];
  return { reply: askBackView({ verb: 'ask', readings, unknown: [] }, usage, translator, phrase('ask.again')) };
}
