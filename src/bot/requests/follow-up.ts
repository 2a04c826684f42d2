import { pausingMap, type Work } from '../../common/work.js';
import { findStuck } from '../../diagnosis/stuck.js';
import type { Language } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { duration, Translator, type Audience } from '../../i18n/translator.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { cordonNote } from '../../diagnosis/evidence/blockers.js';
import { Examination } from '../../queries/explain.js';
import type { Inquiry } from '../../queries/inquiry.js';
import type { Request } from '../../queue/request.js';
import { CHANGE_NOTES } from '../../report/headline.js';
import { endingSentence } from '../../report/incidents.js';
import { isRemedy, plainPart, type Answer } from '../../report/answer.js';
import type { FollowUp } from '../../slack/question.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { silenceView } from '../../slack/views/fleet.js';
import type { Thread } from '../../store/thread.js';
import { refusalOfGuest } from '../authorise.js';
import { seesNamespace, type Bot } from '../bot.js';
import { passOnIfThere } from '../fleet/pass-on.js';
import { podOf } from '../members.js';
import { refreshThread } from '../threads/refresh.js';
import { answerWithPages, type PagesFor } from './pages.js';

/** Diagnoses and plans once, and returns what words the answer for a reader. */
function* workOut(thread: Thread, asked: FollowUp, bot: Bot, inquiry: Inquiry): Work<PagesFor> {
  const { cluster } = inquiry;
  const allStuck = findStuck(cluster);
  const workloads = thread.members.map(({ subject }) => subject);
  const member = thread.members.find(({ subject }) => allStuck.has(subjectKey(subject)));
  const stuck = member && allStuck.get(subjectKey(member.subject))!;
  const examination =
    stuck && new Examination({ ...inquiry, alongWith: workloads }, stuck, podOf(stuck, member, thread, cluster));
  if (examination && asked !== 'status') yield* examination.plan();
  return (reader) =>
    pausingMap([reader], (audience) =>
      examination ? pageOn(thread, asked, bot, examination, audience) : pageOnEnding(thread, new Translator(audience)),
    );
}

const pageOnEnding = ({ ending, members }: Thread, translator: Translator): Answer => ({
  mark: 'good',
  title: translator.say('follow-up.over', { workloads: members.map(({ subject }) => subject) }),
  headline: translator.paragraph([ending ? endingSentence(ending) : phrase('follow-up.nothing-to-do')]),
  parts: [],
});

function pageOn(thread: Thread, asked: FollowUp, bot: Bot, examination: Examination, audience: Audience): Answer {
  const translator = new Translator(audience);
  const values = {
    workload: examination.diagnosis.subject!,
    duration: duration(bot.clock.now() - thread.since),
    since: { time: thread.since },
  };
  const page = { mark: 'bad' as const, title: translator.say('follow-up.still', values), parts: [] };
  if (asked === 'status') return { ...page, headline: examination.headlineFor(audience) };
  if (asked === 'changes') {
    const { highlights, notes } = examination.explanation();
    const changes: Phrase[] = [...highlights, ...notes].filter((one) => CHANGE_NOTES.includes(one.phrase));
    const cordon = examination.diagnosis.placement?.candidates.nodes[0].node;
    if (cordon?.cordon) changes.push(cordonNote(cordon));
    return {
      ...page,
      headline: translator.paragraph(changes.length > 0 ? changes : [phrase('follow-up.no-change', values)]),
    };
  }
  const best = examination.answerFor(audience).parts.find(isRemedy);
  if (!best) return { ...page, headline: translator.say('follow-up.no-remedy') };
  const { id, role, title, blocks } = best;
  const headline = translator.say(role === 'fix' ? 'follow-up.best-fix' : 'follow-up.best');
  return {
    ...page,
    headline,
    parts: plainPart(
      id,
      title,
      blocks.filter(({ isDetail }) => !isDetail),
    ),
  };
}

/** Answers a question in one of the bot's threads. Nothing if it was asked anywhere else. */
export async function followUp(
  bot: Bot,
  request: Request,
  asked: FollowUp,
  language: Language,
): Promise<{ reply?: Message } | undefined> {
  const { channel, threadTs } = request.from;
  const translator = new Translator({ language });
  for (const cluster of threadTs ? (request.cluster ? [bot.fleet.own] : bot.fleet.members) : []) {
    const store = bot.fleet.storeOf(cluster);
    const id = await store.threadsByPost.get(`${channel}:${threadTs}`);
    const thread = id ? await store.threads.get(id) : undefined;
    if (!thread) continue;
    if (cluster.name !== bot.rules.clusterName)
      return (await passOnIfThere(bot, request, cluster)) ? {} : { reply: silenceView(cluster.name, translator) };
    const refusal = await refusalOfGuest(bot, request.from);
    if (refusal) return { reply: note(translator, refusal) };
    if (!bot.live.synced) return { reply: silenceView(cluster.name, translator) };
    if (!thread.members.every(({ subject }) => seesNamespace(bot, channel, subject.namespace)))
      return { reply: note(translator, phrase('refusal.other-namespace')) };
    // So that the buttons above are those of the answer.
    await refreshThread(bot, thread.id, { priority: 'click', recheck: true });
    const current = (await store.threads.get(thread.id)) ?? thread;
    return {
      reply: await answerWithPages(bot, request, language, (inquiry) => workOut(current, asked, bot, inquiry)),
    };
  }
  return undefined;
}
