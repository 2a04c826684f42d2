import { LANGUAGES, type Language } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import { isInScope } from '../../queries/audience.js';
import { LONGEST_COMMAND, parseCommand, type ParsedCommand } from '../../queries/parse/command.js';
import { isQuestion } from '../../queries/question.js';
import type { Request } from '../../queue/request.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { helpView } from '../../slack/views/replies.js';
import { languageAbove } from '../answers/above.js';
import { refusalOfGuest, refusalOfOutsider } from '../authorise.js';
import { translatorFor, type Bot, type Exchange, type PrivateReply } from '../bot.js';
import { askFleet, askWhoKnows } from '../fleet/ask-fleet.js';
import {
  allowedClusters,
  behindNotes,
  selectClusters,
  selectOwnCluster,
  type ClusterChoice,
} from '../fleet/clusters.js';
import { showHistory } from '../overview/history.js';
import { showIncidents } from '../overview/incidents.js';
import { followUp } from './follow-up.js';
import { asSentence, clusterNamedIn, interpret } from './sentence.js';

const ALSO_COMMANDS = new Map<string, 'capacity' | 'incidents' | 'list'>([
  ['capacity', 'capacity'],
  ['incidents', 'incidents'],
  ['pending', 'list'],
  ['stuck', 'list'],
]);

async function setLanguage({ bot, request, translator }: Exchange, choice?: Language | 'auto'): Promise<Message> {
  const { from } = request;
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

/** `capacity` and `incidents` are commands, unless a workload has just that name. `pending` may also begin a name. */
async function asMeant(exchange: Exchange, command: ParsedCommand, choice: ClusterChoice): Promise<ParsedCommand> {
  const verb = command.verb === 'explain' && ALSO_COMMANDS.get(command.target);
  if (!verb) return command;
  const { answers } = await askWhoKnows(exchange, command, choice.clusters);
  const isName = answers.some(({ result }) => (verb === 'list' ? result.match !== 'similar' : result.isExact));
  return isName ? command : { namespace: command.namespace, verb };
}

async function help({ bot, request: { from }, translator }: Exchange): Promise<Message> {
  const refusal = await refusalOfOutsider(bot, from, bot.fleet.members);
  if (refusal) return note(translator, refusal);
  const names = (await allowedClusters(bot, from)).map(({ name }) => name);
  return helpView(translator, bot.rules.command, names);
}

/** Runs a command that is about clusters, once those have been chosen. */
async function runIn(exchange: Exchange, typed: ParsedCommand, choice: ClusterChoice): Promise<PrivateReply> {
  const { bot, request, translator } = exchange;
  const { from } = request;
  const inThread = await followUp(exchange, typed, choice);
  if (inThread) return 'reply' in inThread ? inThread.reply : runIn(exchange, inThread.command, inThread.choice);
  const sentence = asSentence(bot, typed, choice);
  const read = sentence ? await interpret(exchange, sentence, choice) : { command: typed };
  if (!('command' in read)) return read.reply;
  const command = await asMeant(exchange, read.command, choice);
  if (isQuestion(command)) return askFleet(exchange, command, choice);
  switch (command.verb) {
    case 'lang':
      return setLanguage(exchange, command.choice);
    case 'history':
    case 'incidents':
      for (const says of behindNotes(choice.clusters, translator))
        await bot.slack.replyPrivately(from, note(translator, says));
      return command.verb === 'history'
        ? showHistory(exchange, choice.clusters, command)
        : showIncidents(exchange, choice.clusters, command);
    default:
      return help(exchange);
  }
}

const clustersFor = (bot: Bot, { from, cluster }: Request, typed?: string): Promise<ClusterChoice | Phrase> =>
  cluster ? selectOwnCluster(bot, from) : selectClusters(bot, from, typed);

async function obey(exchange: Exchange, command: ParsedCommand): Promise<PrivateReply> {
  const { bot, request, translator } = exchange;
  if (command.verb === 'help') return help(exchange);
  if (command.verb === 'paste')
    return note(translator, phrase('reply.paste-by-command', { usage: `${bot.rules.command} paste` }));
  if (command.verb === 'mistake') {
    return note(
      translator,
      phrase(`mistake.${command.mistake}`, { word: command.word, languages: LANGUAGES, limit: LONGEST_COMMAND }),
      phrase('reply.see-help', { usage: `${bot.rules.command} help` }),
    );
  }
  const cluster = command.cluster ?? (await clusterNamedIn(exchange, command));
  const choice = await clustersFor(bot, request, cluster);
  if ('phrase' in choice) return note(translator, choice);
  const { namespace } = command;
  const clusters = choice.clusters.filter(
    (one) => !namespace || isInScope(namespace, bot.fleet.accessIn(request.from.channel, one).limits),
  );
  if (clusters.length === 0) return note(translator, phrase('refusal.other-namespace'));
  return runIn(exchange, { ...command, cluster }, { ...choice, clusters });
}

export async function runManifest(bot: Bot, request: Request & { type: 'manifest' }): Promise<PrivateReply> {
  const { from, manifest, namespace } = request;
  const translator = await translatorFor(bot, from, (await languageAbove(bot, request)) ?? request.language);
  const choice = await clustersFor(bot, request, request.clusterAsked);
  if ('phrase' in choice) return note(translator, choice);
  if ('phrase' in manifest) return note(translator, manifest);
  return askFleet({ bot, request, translator }, { verb: 'apply', manifest, namespace }, choice);
}

export async function runCommand(bot: Bot, request: Request & { type: 'command' }): Promise<PrivateReply> {
  const { from, text, hasUnread, cluster } = request;
  const command = parseCommand(text);
  // Writing in Chinese chooses the language only outside a thread, and `--lang` does so anywhere.
  const ofThread = command.isLanguageChosen ? undefined : await languageAbove(bot, request);
  const translator = await translatorFor(bot, from, ofThread ?? command.language);
  const refusal = await refusalOfGuest(bot, from, bot.fleet.members);
  if (refusal) return note(translator, refusal);
  if (!hasUnread || cluster) return obey({ bot, request, translator }, command);
  const reply = text ? await obey({ bot, request, translator }, command) : undefined;
  if (reply) await bot.slack.replyPrivately(from, reply);
  return note(translator, phrase('paste.not-understood'));
}
