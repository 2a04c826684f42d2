import { waitingSince, type Pod } from '../../cluster/model/pod.js';
import { mapEach, type Work } from '../../common/work.js';
import { leadPod, stuckSince, type Stuck } from '../../diagnosis/stuck.js';
import { ForecastError } from '../../forecast/errors.js';
import { inLanguage, LANGUAGES, type Translated } from '../../i18n/language.js';
import { phrase } from '../../i18n/phrase.js';
import type { Text } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import { Examination } from '../../queries/explain.js';
import type { Inquiry } from '../../queries/inquiry.js';
import { isRepeatable } from '../../queries/parse/follow-up.js';
import { answer, type Question, type QuestionOf } from '../../queries/question.js';
import type { Answer } from '../../report/answer.js';
import { lastingError } from '../../slack/errors.js';
import { note } from '../../slack/views/blocks.js';
import { staleWarning } from '../../slack/views/head.js';
import { pageView } from '../../slack/views/page.js';
import { pickerView, targetView } from '../../slack/views/replies.js';
import type { Incident } from '../../store/incident.js';
import type { PostedPages } from '../../store/posted-answer.js';
import { publish } from '../answers/publish.js';
import { audienceIn, inquire, inquiryOf, namedCluster, type Bot, type Exchange, type PrivateReply } from '../bot.js';
import { refreshThread } from '../threads/refresh.js';

/** Opens a thread. Returns a private message only if that cannot be done. */
async function openThread({ bot, request, translator }: Exchange, stuck: Stuck, pod?: Pod): Promise<PrivateReply> {
  const { id, at, from } = request;
  const opening: Incident = {
    id,
    kind: 'question',
    channel: from.channel,
    language: translator.audience.language,
    mention: [],
    members: [{ subject: stuck.subject, pod: pod?.name }],
    onlyPod: pod !== undefined,
    workloads: 1,
    pods: stuck.pods.length,
    causes: {},
    openedAt: at,
    since: pod ? waitingSince(pod) : stuckSince(stuck),
    revision: '',
  };
  try {
    await refreshThread(bot, id, {
      priority: 'urgent',
      opening,
      change: { parentTs: request.type === 'command' ? request.parentTs : from.threadTs },
    });
  } catch (error) {
    const code = lastingError(error);
    if (!code) throw error;
    const examination = new Examination(inquiryOf(bot), stuck, pod ?? leadPod(stuck, bot.live.cluster));
    const headline = examination.headlineFor(translator.audience);
    const why = /^(not_in_channel|channel_not_found)$/.test(code) ? 'reply.invite-me' : 'reply.cannot-post';
    return pickerView([translator.say(why, { error: code }), headline], [], 0, translator);
  }
  return (await bot.store.threads.get(id))?.posts['head']
    ? undefined
    : note(translator, phrase('reply.just-resolved', { subject: stuck.subject }));
}

/** What goes before an answer that is no thread: that the cache is stale, and which cluster of a fleet speaks. */
function prefaceOf(bot: Bot, translator: Translator): { warning: Text[]; origin: Text[] } {
  const cluster = namedCluster(bot);
  const origin = cluster ? [translator.say('fleet.answer-from', { cluster })] : [];
  return { warning: staleWarning(bot.live.staleSince, translator), origin };
}

/** One stuck workload gets a thread that follows it. Anything else gets a private reply. */
async function explainTarget(exchange: Exchange, question: QuestionOf<'explain'>): Promise<PrivateReply> {
  const { bot, translator } = exchange;
  const { resolution, words, choices } = await inquire(bot, function* (inquiry) {
    const result = yield* answer(question, inquiry, translator.audience);
    return { resolution: result.resolution, words: result.insteadFor(translator), choices: yield* result.choices() };
  });
  if (resolution?.kind === 'stuck') return openThread(exchange, resolution.stuck, resolution.pod);
  const { warning, origin } = prefaceOf(bot, translator);
  // The words on an unknown name say which cluster was searched.
  const preface = resolution?.kind === 'unknown' ? warning : [...warning, ...origin];
  return targetView(preface, words, choices, bot.rules.command, translator);
}

/** Works the question out once, and words it in every language, since the cluster will have changed by the next click. */
function* answersTo(question: Question, bot: Bot, channel: string, inquiry: Inquiry): Work<Translated<Answer[]>> {
  const result = yield* answer(question, inquiry, bot.fleet.accessIn(channel).limits);
  const entries = yield* mapEach(LANGUAGES, function* (language) {
    const translator = new Translator(audienceIn(bot, channel, language));
    const { warning, origin } = prefaceOf(bot, translator);
    const answers = (yield* result.answersFor(translator.audience)).map((one) => ({
      ...one,
      title: translator.join([...origin, one.title], 'join.sentences'),
      headline: translator.join([...warning, one.headline], 'join.sentences'),
    }));
    return [language, answers];
  });
  return Object.fromEntries(entries) as Translated<Answer[]>;
}

/** Returns a private message only if the answer cannot be posted. */
async function postPages({ bot, request, translator }: Exchange, question: Question): Promise<PrivateReply> {
  const { id, from } = request;
  const { user, channel } = from;
  const { language } = translator.audience;
  const parentTs = 'parentTs' in request ? request.parentTs : undefined;
  const make = async (): Promise<PostedPages> => {
    const answers = await inquire(bot, (inquiry) => answersTo(question, bot, channel, inquiry));
    const asked = isRepeatable(question) ? question : undefined;
    return { kind: 'pages', id, channel, user, language, parentTs, asked, answers, posts: {} };
  };
  // The approvers are mentioned, and only a private message notifies none of them.
  if (question.verb === 'follow-up' && question.asks === 'approvers')
    return pageView(inLanguage((await make()).answers, language)[0]!, 'summary', translator);
  const { posted, refusal } = await publish(bot, id, make, 'urgent');
  return refusal ? pageView(inLanguage(posted.answers, language)[0]!, 'summary', translator) : undefined;
}

/** Answers from this cluster, in the channel where that is possible. Returns what to say privately. */
export async function answerHere(exchange: Exchange, question: Question): Promise<PrivateReply> {
  try {
    return await (question.verb === 'explain' ? explainTarget(exchange, question) : postPages(exchange, question));
  } catch (error) {
    if (!(error instanceof ForecastError)) throw error;
    return note(exchange.translator, error.says);
  }
}
