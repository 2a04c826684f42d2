import { LANGUAGES } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import { isInScope } from '../../queries/audience.js';
import { LONGEST_COMMAND, parseCommand, type ParsedCommand } from '../../queries/parse/command.js';
import { isQuestion } from '../../queries/question.js';
import type { Person, Request } from '../../queue/request.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { helpView } from '../../slack/views/replies.js';
import { clustersOpenTo, refusalOfGuest, refusalOfOutsider } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { askFleet, askWhoKnows } from '../fleet/ask-fleet.js';
import { behindNotes, selectClusters, selectOwnCluster, type ClusterChoice } from '../fleet/clusters.js';
import { showHistory } from '../overview/history.js';
import { showIncidents } from '../overview/incidents.js';
import { interpret } from './sentence.js';

async function setLanguage(
  bot: Bot,
  from: Person,
  { choice }: ParsedCommand & { verb: 'lang' },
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

/** `capacity` and `incidents` are commands, unless a workload has just that name. */
async function asMeant(
  bot: Bot,
  request: Request,
  command: ParsedCommand,
  { clusters }: ClusterChoice,
): Promise<ParsedCommand> {
  if (command.verb !== 'explain' || (command.target !== 'capacity' && command.target !== 'incidents')) return command;
  const { answers } = await askWhoKnows(bot, request, command, clusters);
  const isName = answers.some(({ result }) => result.isExact);
  return isName ? command : { namespace: command.namespace, verb: command.target };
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

/** Runs a command that is about clusters, once those have been chosen. */
async function runIn(
  bot: Bot,
  request: Request,
  typed: ParsedCommand,
  choice: ClusterChoice,
  translator: Translator,
): Promise<Message | undefined> {
  const { from } = request;
  const read =
    typed.verb === 'sentence' ? await interpret(bot, request, typed, choice, translator) : { command: typed };
  if (!('command' in read)) return read.reply;
  const command = await asMeant(bot, request, read.command, choice);
  if (isQuestion(command)) return askFleet(bot, request, command, choice, translator);
  switch (command.verb) {
    case 'lang':
      return setLanguage(bot, from, command, translator);
    case 'history':
    case 'incidents':
      for (const says of behindNotes(choice.clusters, translator))
        await bot.slack.replyPrivately(from, note(translator, says));
      return command.verb === 'history'
        ? showHistory(bot, from, choice.clusters, translator.audience.language, command)
        : showIncidents(bot, from.channel, choice.clusters, command, translator);
    default:
      return help(bot, from, translator);
  }
}

const clustersFor = (bot: Bot, { from, cluster }: Request, typed?: string): Promise<ClusterChoice | Phrase> =>
  cluster ? selectOwnCluster(bot, from) : selectClusters(bot, from, typed);

async function obey(
  bot: Bot,
  request: Request,
  command: ParsedCommand,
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
  const choice = await clustersFor(bot, request, command.cluster);
  if ('phrase' in choice) return note(translator, choice);
  const { namespace } = command;
  const clusters = choice.clusters.filter(
    (cluster) => !namespace || isInScope(namespace, bot.fleet.accessIn(from.channel, cluster).limits),
  );
  if (clusters.length === 0) return note(translator, phrase('refusal.other-namespace'));
  return runIn(bot, request, command, { ...choice, clusters }, translator);
}

export async function runManifest(bot: Bot, request: Request & { type: 'manifest' }): Promise<Message | undefined> {
  const { from, manifest, namespace } = request;
  const translator = await translatorFor(bot, from, request.language);
  const choice = await clustersFor(bot, request, request.clusterAsked);
  if ('phrase' in choice) return note(translator, choice);
  if ('phrase' in manifest) return note(translator, manifest);
  return askFleet(bot, request, { verb: 'apply', manifest, namespace }, choice, translator);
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
