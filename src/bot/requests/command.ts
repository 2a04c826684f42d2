import { LANGUAGES } from '../../i18n/language.js';
import { phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import { isInScope } from '../../queries/audience.js';
import { LONGEST_COMMAND, parseCommand, type Command } from '../../queries/parse/command.js';
import { readTarget } from '../../queries/target.js';
import type { Person, Request } from '../../queue/request.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { silenceView } from '../../slack/views/fleet.js';
import { helpView } from '../../slack/views/replies.js';
import { clustersOpenTo, refusalOfGuest, refusalOfOutsider, refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { askFleet, listFleet, soleCluster } from '../fleet/ask-fleet.js';
import { selectClusters, type ClusterChoice } from '../fleet/clusters.js';
import { passOnIfThere } from '../fleet/pass-on.js';
import { showHistory } from '../overview/history.js';
import { showIncidents } from '../overview/incidents.js';
import { runForecast } from './forecast.js';
import { interpret } from './sentence.js';

async function setLanguage(
  bot: Bot,
  from: Person,
  { choice }: Command & { verb: 'lang' },
  translator: Translator,
): Promise<Message> {
  const tables = bot.fleet.members.map((cluster) => bot.fleet.storeOf(cluster).channelLanguages);
  if (!choice)
    return note(translator, phrase('reply.language-usage', { usage: `${bot.rules.command} lang en|zh|auto` }));
  if (choice === 'auto') {
    await Promise.all(tables.map((table) => table.delete(from.channel)));
    return note(await translatorFor(bot, from), phrase('reply.language-auto'));
  }
  await Promise.all(tables.map((table) => table.set(from.channel, choice)));
  return note(new Translator({ language: choice }), phrase('reply.language-set'));
}

/** These came to be commands after workloads could be called that, and such a workload keeps its name. */
async function asMeant(
  bot: Bot,
  { from: { channel } }: Request,
  command: Command,
  { clusters }: ClusterChoice,
): Promise<Command> {
  if (command.verb !== 'explain' || (command.target !== 'capacity' && command.target !== 'incidents')) return command;
  const { answers } = await bot.fleetClient.ask(clusters, 'has', () => ({ channel, ...command }));
  return answers.some(({ result }) => result) ? command : { namespace: command.namespace, verb: command.target };
}

async function help(bot: Bot, from: Person, translator: Translator): Promise<Message> {
  const refusal = await refusalOfOutsider(bot, from, bot.fleet.members);
  const open = await clustersOpenTo(bot, from, bot.fleet.members);
  const clusters = open.filter((cluster) => bot.fleet.accessIn(from.channel, cluster).isAllowed);
  return refusal
    ? note(translator, refusal)
    : helpView(
        translator,
        bot.rules.command,
        clusters.map(({ name }) => name),
      );
}

/** Lists, explains or forecasts, for one cluster as for many. */
async function answer(
  bot: Bot,
  request: Request,
  typed: Command,
  choice: ClusterChoice,
  translator: Translator,
): Promise<Message | undefined> {
  const sole = soleCluster(choice);
  const read =
    typed.verb === 'sentence' ? await interpret(bot, request, typed, choice, translator) : { command: typed };
  if (!('command' in read)) return read.reply;
  const command = await asMeant(bot, request, read.command, choice);
  if (command.verb === 'help') return help(bot, request.from, translator);
  if (command.verb === 'incidents')
    return showIncidents(bot, request.from.channel, choice.clusters, command, translator);
  if (command.verb === 'check' || command.verb === 'drain' || command.verb === 'capacity')
    return runForecast(bot, request, command, choice, translator);
  if (sole && sole.name !== bot.rules.clusterName)
    return (await passOnIfThere(bot, request, sole)) ? undefined : silenceView(sole.name, translator);
  const question = { request, choice, language: translator.audience.language, namespace: command.namespace };
  return command.verb === 'explain'
    ? askFleet(bot, question, command.target, readTarget(command.target))
    : listFleet(bot, question);
}

async function obey(
  bot: Bot,
  request: Request,
  command: Command,
  translator: Translator,
): Promise<Message | undefined> {
  const { rules } = bot;
  const { from } = request;
  if (command.verb === 'help') return help(bot, from, translator);
  if (command.verb === 'paste')
    return note(translator, phrase('reply.paste-by-command', { usage: `${rules.command} paste` }));
  if (command.verb === 'mistake') {
    return note(
      translator,
      phrase(`mistake.${command.mistake}`, { word: command.word, languages: LANGUAGES, limit: LONGEST_COMMAND }),
      phrase('reply.see-help', { usage: `${rules.command} help` }),
    );
  }
  if (request.cluster) {
    // A receiver has asked this already, but each cluster keeps its own limits.
    const refusal = await refusalToAnswer(bot, from);
    const here = { clusters: [bot.fleet.own], hasOthers: false };
    return refusal ? note(translator, refusal) : answer(bot, request, command, here, translator);
  }
  const choice = await selectClusters(bot, from, command.cluster);
  if ('phrase' in choice) return note(translator, choice);
  const { namespace } = command;
  const { language } = translator.audience;
  const clusters = choice.clusters.filter(
    (cluster) => !namespace || isInScope(namespace, bot.fleet.accessIn(from.channel, cluster).limits),
  );
  if (clusters.length === 0) return note(translator, phrase('refusal.other-namespace'));
  if (command.verb === 'lang') return setLanguage(bot, from, command, translator);
  if (command.verb === 'history') return showHistory(bot, from, clusters, language, command);
  return answer(bot, request, command, { ...choice, clusters }, translator);
}

/** Returns the private answer, if there is one. */
export async function runCommand(bot: Bot, request: Request & { type: 'command' }): Promise<Message | undefined> {
  const { from, text, hasUnread, cluster } = request;
  const command = parseCommand(text);
  const translator = await translatorFor(bot, from, command.language);
  const refusal = await refusalOfGuest(bot, from, bot.fleet.members);
  if (refusal) return note(translator, refusal);
  if (!hasUnread || cluster) return obey(bot, request, command, translator);
  const reply = text ? await obey(bot, request, command, translator) : undefined;
  if (reply) await bot.slack.replyPrivately(from, reply);
  return note(translator, phrase('paste.not-understood'));
}
