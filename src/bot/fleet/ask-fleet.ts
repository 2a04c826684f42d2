import type { Language } from '../../i18n/language.js';
import { joinText } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import type { Target } from '../../queries/target.js';
import type { Request } from '../../queue/request.js';
import { message, type Message } from '../../slack/views/blocks.js';
import {
  fleetChoiceView,
  fleetListView,
  gapWarnings,
  silenceView,
  soleListView,
  type ClusterList,
  type Gaps,
  type StuckList,
} from '../../slack/views/fleet.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { audienceIn, type Bot } from '../bot.js';
import { ask } from '../requests/ask.js';
import type { ClusterChoice } from './clusters.js';
import { passOn } from './pass-on.js';
import type { Asked, Found } from './questions.js';

export interface FleetQuestion {
  request: Request;
  choice: ClusterChoice;
  language: Language;
  namespace?: string;
}

const namesIn = (answers: readonly { cluster: FleetMember }[]): string[] => answers.map(({ cluster }) => cluster.name);

const withCluster = ({ cluster, result }: { cluster: FleetMember; result: StuckList }): ClusterList => ({
  ...result,
  cluster: cluster.name,
});

/** A fleet of one, where there is no other cluster to tell it from. */
export const soleCluster = ({ clusters, hasOthers }: ClusterChoice): FleetMember | undefined =>
  clusters.length === 1 && !hasOthers ? clusters[0] : undefined;

/** Each of several clusters applies its own limits, so words about them all need none. */
const translatorOf = (bot: Bot, { request, choice, language }: FleetQuestion): Translator =>
  new Translator(soleCluster(choice) ? audienceIn(bot, request.from.channel, language) : { language });

/** A cluster that is asked alone is this one, here and in `askFleet`: a question for another is passed on whole. */
export async function listFleet(bot: Bot, question: FleetQuestion): Promise<Message> {
  const { request, choice, namespace } = question;
  const { channel } = request.from;
  const lists = await bot.fleetClient.ask(choice.clusters, 'list', () => ({ channel, namespace }));
  const isLimited = choice.clusters.some((cluster) => bot.fleet.accessIn(channel, cluster).limits.sees);
  const asked = { namespace, isLimited, hasOthers: choice.hasOthers };
  const view = soleCluster(choice) && lists.answers.length > 0 ? soleListView : fleetListView;
  return view(lists.answers.map(withCluster), lists, asked, translatorOf(bot, question));
}

/** As in one cluster, a whole name beats a beginning, and among equals the stuck one is meant. */
function rankOf({ match, isExact }: Found): number {
  const bestFirst = [
    match === 'stuck' && isExact,
    match === 'healthy' && isExact,
    match === 'stuck',
    match === 'healthy',
    match === 'similar',
  ];
  return bestFirst.indexOf(true);
}

/** Answers a question about a target. Returns what to say privately. */
export async function askFleet(
  bot: Bot,
  question: FleetQuestion,
  typed: string,
  readings: readonly Target[],
): Promise<Message | undefined> {
  const sole = soleCluster(question.choice);
  if (!sole) return searchFleet(bot, question, typed, readings);
  const translator = translatorOf(bot, question);
  return bot.live.synced
    ? ask(bot, question.request, translator, typed, readings, question.namespace)
    : silenceView(sole.name, translator);
}

/** Passes the question to the one cluster that it is about, or offers a choice. Returns what to say privately. */
export async function searchFleet(
  bot: Bot,
  { request, choice, language, namespace }: FleetQuestion,
  typed: string,
  readings: readonly Target[],
): Promise<Message | undefined> {
  const translator = new Translator({ language });
  const search = (): Asked<'find'> => ({ channel: request.from.channel, namespace, readings });
  const answerFrom = async (cluster: FleetMember, gaps: Gaps): Promise<Message | undefined> => {
    await passOn(bot, request, cluster);
    // Its own answer says so if it is stale.
    const warnings = gapWarnings(
      { ...gaps, stale: gaps.stale.filter((one) => one.cluster !== cluster.name) },
      translator,
    );
    return warnings.length > 0 ? message(joinText(warnings, '\n')) : undefined;
  };

  const quick = await bot.fleetClient.ask(choice.clusters, 'isStuck', search);
  const [only, ...others] = quick.answers.filter(({ result }) => result);
  if (only && others.length === 0) return answerFrom(only.cluster, quick);

  const thorough = await bot.fleetClient.ask(
    quick.answers.map(({ cluster }) => cluster),
    'find',
    search,
  );
  const { answers, stale } = thorough;
  const gaps = { stale, silent: [...quick.silent, ...thorough.silent] };
  const bestRank = Math.min(...answers.map(({ result }) => rankOf(result)));
  const best = answers.filter(({ result }) => rankOf(result) === bestRank);
  const match = best[0]?.result.match ?? 'similar';
  const stuck = answers.filter(({ result }) => result.match === 'stuck');
  if (best.length === 1 && (match === 'stuck' || (match === 'healthy' && stuck.length === 0)))
    return answerFrom(best[0]!.cluster, gaps);

  const current = namesIn(best).filter((name) => !stale.some(({ cluster }) => cluster === name));
  const lists = (match === 'healthy' && stuck.length > 0 ? stuck : best).map(withCluster);
  const found = {
    typed,
    match,
    clusters: match === 'stuck' ? namesIn(best) : current,
    showsStuck: stuck.length > 0,
    hasOthers: choice.hasOthers,
  };
  return fleetChoiceView(lists, gaps, found, translator);
}
