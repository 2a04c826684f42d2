import { mapEach, pausingMap, type Work } from '../../common/work.js';
import { capacityOf } from '../../forecast/capacity.js';
import { forecastDeploy, forecastScaling } from '../../forecast/deploy.js';
import { forecastDrain } from '../../forecast/drain.js';
import { ForecastError } from '../../forecast/errors.js';
import type { Manifest } from '../../forecast/manifest.js';
import type { Language } from '../../i18n/language.js';
import { phrase } from '../../i18n/phrase.js';
import { Translator, type Audience } from '../../i18n/translator.js';
import { drainTarget, namespaceForManifest, scalingTarget, unknownNode } from '../../queries/forecast-targets.js';
import { deployTitle, drainTitle, ForecastAnswer, withinBudget } from '../../queries/forecast.js';
import type { Inquiry } from '../../queries/inquiry.js';
import type { ForecastQuestion } from '../../queries/parse/forecast-question.js';
import type { Request } from '../../queue/request.js';
import { capacityPage } from '../../report/capacity.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { silenceView } from '../../slack/views/fleet.js';
import { refusalToAnswer } from '../authorise.js';
import { audienceIn, translatorFor, type Bot } from '../bot.js';
import { selectClusters, type ClusterChoice } from '../fleet/clusters.js';
import { passOnIfThere } from '../fleet/pass-on.js';
import { answerWithPages, type PagesFor } from './pages.js';

type Question = ForecastQuestion | { verb: 'apply'; manifest: Manifest; namespace?: string };

function* answersTo(
  question: Exclude<Question, { verb: 'capacity' }>,
  inquiry: Inquiry,
  { sees }: Audience,
): Work<ForecastAnswer[]> {
  const { cluster, now } = inquiry;
  const extent = { sees, namespace: question.namespace };
  switch (question.verb) {
    case 'apply': {
      const forecast = yield* forecastDeploy(
        question.manifest,
        namespaceForManifest(question.manifest, cluster, extent),
        cluster,
        now,
      );
      return [new ForecastAnswer(forecast, deployTitle(forecast), inquiry)];
    }
    case 'check': {
      const workload = scalingTarget(question.target, cluster, extent);
      const count = question.replicas + (question.isMore ? workload.desired : 0);
      const title = phrase('forecast.title.scale', { workload, count });
      return [new ForecastAnswer(yield* forecastScaling(workload, count, cluster, now), title, inquiry)];
    }
    case 'drain': {
      const target = drainTarget(question.target, cluster);
      if (!target) throw unknownNode(question.target, cluster);
      const isBoth = !question.order && target.kind === 'pool' && target.nodes.length > 1;
      return yield* mapEach(isBoth ? [true, false] : [question.order === 'in-turn'], function* (isOneAtATime) {
        const drain = { ...target, isOneAtATime };
        return new ForecastAnswer(yield* forecastDrain(drain, cluster), drainTitle(drain, [question.target]), inquiry);
      });
    }
  }
}

/** Returns what words the answer for a reader. */
function* workOut(question: Question, inquiry: Inquiry, audience: Audience): Work<PagesFor> {
  if (question.verb === 'capacity') {
    const capacity = yield* withinBudget(inquiry, capacityOf(inquiry.cluster));
    return (reader) => pausingMap([capacity], (one) => capacityPage(one, new Translator(reader)));
  }
  const answers = yield* withinBudget(inquiry, answersTo(question, inquiry, audience));
  return (reader) => mapEach(answers, (answer) => answer.pageFor(reader));
}

async function answerHere(
  bot: Bot,
  request: Request,
  question: Question,
  language: Language,
): Promise<Message | undefined> {
  const audience = audienceIn(bot, request.from.channel, language);
  if (!bot.live.synced) return silenceView(bot.rules.clusterName, new Translator(audience));
  try {
    return await answerWithPages(bot, request, language, (inquiry) => workOut(question, inquiry, audience));
  } catch (error) {
    if (!(error instanceof ForecastError)) throw error;
    return note(new Translator(audience), error.says);
  }
}

/** A forecast is about one cluster: the one that was named, or else the only one that has what is asked about. */
export async function runForecast(
  bot: Bot,
  request: Request,
  question: Question,
  { clusters }: ClusterChoice,
  translator: Translator,
): Promise<Message | undefined> {
  const { channel } = request.from;
  const asked =
    clusters.length > 1 && 'target' in question
      ? await bot.fleetClient.ask(clusters, 'has', () => ({ channel, ...question }))
      : undefined;
  const having = asked?.answers.filter(({ result }) => result).map(({ cluster }) => cluster) ?? clusters;
  // A cluster that is silent may have one of that name too.
  const [only, ...others] = asked?.silent.length ? clusters : having;
  const names = (having.length > 1 ? having : clusters).map(({ name }) => name);
  if (!only && 'target' in question)
    return note(translator, phrase('forecast.error.in-no-cluster', { name: question.target, clusters: names }));
  if (!only || others.length > 0) return note(translator, phrase('forecast.error.which-cluster', { clusters: names }));
  if (only.name === bot.rules.clusterName) return answerHere(bot, request, question, translator.audience.language);
  return (await passOnIfThere(bot, request, only)) ? undefined : silenceView(only.name, translator);
}

export async function runManifest(bot: Bot, request: Request & { type: 'manifest' }): Promise<Message | undefined> {
  const { from, manifest, namespace } = request;
  const translator = await translatorFor(bot, from, request.language);
  const choice = request.cluster
    ? ((await refusalToAnswer(bot, from)) ?? { clusters: [bot.fleet.own], hasOthers: false })
    : await selectClusters(bot, from, request.clusterAsked);
  if ('phrase' in choice) return note(translator, choice);
  if ('phrase' in manifest) return note(translator, manifest);
  return runForecast(bot, request, { verb: 'apply', manifest, namespace }, choice, translator);
}
