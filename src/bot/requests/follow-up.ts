import { findStuck, leadPod } from '../../diagnosis/stuck.js';
import type { Language } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { duration, Translator, type Audience } from '../../i18n/translator.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { cordonNote } from '../../diagnosis/evidence/blockers.js';
import { Examination } from '../../queries/explain.js';
import type { Request } from '../../queue/request.js';
import { CHANGE_NOTES } from '../../report/headline.js';
import { endingSentence } from '../../report/incidents.js';
import type { Page } from '../../report/page.js';
import { remediesIn } from '../../report/report-shape.js';
import type { FollowUp } from '../../slack/question.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { silenceView } from '../../slack/views/fleet.js';
import type { Thread } from '../../store/thread.js';
import { refusalOfGuest } from '../authorise.js';
import { inquiryOf, seesNamespace, type Bot } from '../bot.js';
import { passOnIfThere } from '../fleet/pass-on.js';
import { refreshThread } from '../threads/refresh.js';
import { answerWithPages } from './pages.js';

function pageOn(thread: Thread, asked: FollowUp, bot: Bot, audience: Audience): Page {
  const translator = new Translator(audience);
  const { cluster } = bot.live;
  const allStuck = findStuck(cluster);
  const stuck = thread.members.map(({ subject }) => allStuck.get(subjectKey(subject))).find(Boolean);
  const workloads = thread.members.map(({ subject }) => subject);
  if (!stuck) {
    const headline = translator.paragraph(
      thread.ending ? [endingSentence(thread.ending)] : [phrase('follow-up.nothing-to-do')],
    );
    return { mark: 'good', title: translator.say('follow-up.over', { workloads }), headline, parts: [] };
  }
  const examination = new Examination({ ...inquiryOf(bot), alongWith: workloads }, stuck, leadPod(stuck, cluster));
  const values = {
    workload: stuck.subject,
    duration: duration(bot.clock.now() - thread.since),
    since: { time: thread.since },
  };
  const page = { mark: 'bad' as const, title: translator.say('follow-up.still', values), parts: [] };
  if (asked === 'status') return { ...page, headline: examination.headlineFor(audience) };
  if (asked === 'changes') {
    const { highlights, notes } = examination.answer();
    const changes: Phrase[] = [...highlights, ...notes].filter((one) => CHANGE_NOTES.includes(one.phrase));
    const cordon = examination.diagnosis.placement?.candidates.nodes[0].node;
    if (cordon?.cordon) changes.push(cordonNote(cordon));
    return {
      ...page,
      headline: translator.paragraph(changes.length > 0 ? changes : [phrase('follow-up.no-change', values)]),
    };
  }
  const report = examination.reportFor(audience);
  const [best] = remediesIn(report);
  if (!best) return { ...page, headline: translator.say('follow-up.no-remedy') };
  const { title, blocks } = 'fix' in best ? report.fixes[best.fix]! : best;
  const headline = translator.say('fix' in best ? 'follow-up.best-fix' : 'follow-up.best');
  return { ...page, headline, parts: [{ title, blocks: blocks.filter(({ isDetail }) => !isDetail) }] };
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
      reply: await answerWithPages(bot, request, language, (audience) => [pageOn(current, asked, bot, audience)]),
    };
  }
  return undefined;
}
