import { waitingSince, type Pod } from '../../cluster/model/pod.js';
import { mapEach, type Work } from '../../common/work.js';
import { leadPod, stuckSince, type Stuck } from '../../diagnosis/stuck.js';
import { ForecastError } from '../../forecast/errors.js';
import { inLanguage, LANGUAGES, type Translated } from '../../i18n/language.js';
import { phrase } from '../../i18n/phrase.js';
import { joinText } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import { Examination } from '../../queries/explain.js';
import type { Inquiry } from '../../queries/inquiry.js';
import { answer, type Question, type QuestionOf } from '../../queries/question.js';
import type { Request } from '../../queue/request.js';
import type { Answer } from '../../report/answer.js';
import { lastingError } from '../../slack/errors.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { staleWarning } from '../../slack/views/head.js';
import { pageView } from '../../slack/views/page.js';
import { pickerView, targetView } from '../../slack/views/replies.js';
import type { Incident } from '../../store/incident.js';
import type { PostedPages } from '../../store/posted-answer.js';
import { publish } from '../answers/publish.js';
import { audienceIn, inquire, inquiryOf, namedCluster, type Bot } from '../bot.js';
import { refreshThread } from '../threads/refresh.js';

/** Opens a thread. Returns a private message only if that cannot be done. */
async function openThread(
  bot: Bot,
  request: Request,
  translator: Translator,
  stuck: Stuck,
  pod: Pod | undefined,
): Promise<Message | undefined> {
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
      onFirstPost: () => bot.metrics.answerSeconds.observe((bot.clock.now() - at) / 1000),
    });
  } catch (error) {
    const code = lastingError(error);
    if (!code) throw error;
    const examination = new Examination(inquiryOf(bot), stuck, pod ?? leadPod(stuck, bot.live.cluster));
    const headline = examination.headlineFor(translator.audience);
    const why = translator.say(
      /^(not_in_channel|channel_not_found)$/.test(code) ? 'reply.invite-me' : 'reply.cannot-post',
      {
        error: code,
      },
    );
    return pickerView([why, headline], [], 0, translator);
  }
  return (await bot.store.threads.get(id))?.posts['head']
    ? undefined
    : note(translator, phrase('reply.just-resolved', { subject: stuck.subject }));
}

/** One stuck workload gets a thread that follows it. Anything else gets a private reply. */
async function explainTarget(
  bot: Bot,
  request: Request,
  question: QuestionOf<'explain'>,
  translator: Translator,
): Promise<Message | undefined> {
  const { resolution, words, choices } = await inquire(bot, function* (inquiry) {
    const result = yield* answer(question, inquiry, translator.audience);
    return { resolution: result.resolution, words: result.insteadFor(translator), choices: yield* result.choices() };
  });
  if (resolution?.kind === 'stuck') return openThread(bot, request, translator, resolution.stuck, resolution.pod);
  // The words on an unknown name say which cluster was searched.
  const cluster = resolution?.kind !== 'unknown' && namedCluster(bot);
  const preface = [
    ...staleWarning(bot.live.staleSince, translator),
    ...(cluster ? [translator.say('fleet.answer-from', { cluster })] : []),
  ];
  return targetView(preface, words, choices, bot.rules.command, translator);
}

/** Works the question out once, and words it in every language, since the cluster will have changed by the next click. */
function* answersTo(question: Question, bot: Bot, channel: string, inquiry: Inquiry): Work<Translated<Answer[]>> {
  const result = yield* answer(question, inquiry, bot.fleet.accessIn(channel).limits);
  const entries = yield* mapEach(LANGUAGES, function* (language) {
    const translator = new Translator(audienceIn(bot, channel, language));
    const { namedCluster: cluster } = translator.audience;
    const answers = (yield* result.answersFor(translator.audience)).map((one) => ({
      ...one,
      title: cluster ? joinText([[{ code: cluster }], one.title], ' · ') : one.title,
      headline: translator.join([...staleWarning(bot.live.staleSince, translator), one.headline], 'join.sentences'),
    }));
    return [language, answers];
  });
  return Object.fromEntries(entries) as Translated<Answer[]>;
}

/** Returns a private message only if the answer cannot be posted. */
async function postPages(
  bot: Bot,
  request: Request,
  question: Question,
  translator: Translator,
): Promise<Message | undefined> {
  const {
    id,
    from: { user, channel },
  } = request;
  const { language } = translator.audience;
  const parentTs = 'parentTs' in request ? request.parentTs : undefined;
  const make = async (): Promise<PostedPages> => {
    const answers = await inquire(bot, (inquiry) => answersTo(question, bot, channel, inquiry));
    return { kind: 'pages', id, channel, user, language, parentTs, answers, posts: {} };
  };
  const { posted, refusal } = await publish(bot, id, make, 'urgent');
  return refusal ? pageView(inLanguage(posted.answers, language)[0]!, 'summary', translator) : undefined;
}

/** Answers from this cluster, in the channel where that is possible. Returns what to say privately. */
export async function answerHere(
  bot: Bot,
  request: Request,
  question: Question,
  translator: Translator,
): Promise<Message | undefined> {
  try {
    if (question.verb === 'explain') return await explainTarget(bot, request, question, translator);
    return await postPages(bot, request, question, translator);
  } catch (error) {
    if (!(error instanceof ForecastError)) throw error;
    return note(translator, error.says);
  }
}
