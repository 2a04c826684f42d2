import { readTarget } from '../../queries/target.js';
import { LANGUAGES } from '../../i18n/language.js';
import { phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import type { Person, Request } from '../../queue/request.js';
import { LONGEST_COMMAND, parseCommand, type Command } from '../../slack/command.js';
import { message, note, type Message } from '../../slack/views/blocks.js';
import { gapWarnings } from '../../slack/views/fleet.js';
import { helpView } from '../../slack/views/replies.js';
import type { FleetMember } from '../../store/fleet-store.js';
import { isInScope, refusalOfOutsider, refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { askFleet, listFleet } from '../fleet/ask-fleet.js';
import { selectClusters } from '../fleet/clusters.js';
import { showHistory } from '../overview/history.js';
import { passOnIfThere } from '../fleet/pass-on.js';
import { ask } from './ask.js';
import { listStuck } from './list.js';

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

const notAnswering = (cluster: string, translator: Translator): Message =>
  message(gapWarnings({ silent: [cluster], stale: [] }, translator)[0]!);

/** A question about this cluster alone. */
async function answerHere(
  bot: Bot,
  request: Request,
  command: Command,
  translator: Translator,
): Promise<Message | undefined> {
  // A receiver has asked this already, but each cluster keeps its own limits.
  const refusal = request.cluster && (await refusalToAnswer(bot, request.from));
  if (refusal) return note(translator, refusal);
  if (!bot.live.synced) return notAnswering(bot.rules.clusterName, translator);
  return command.verb === 'explain'
    ? ask(bot, request, translator, command.target, readTarget(command.target), command.namespace)
    : listStuck(bot, translator, command.namespace);
}

/** Returns the private answer, if there is one. */
export async function runCommand(bot: Bot, request: Request & { type: 'command' }): Promise<Message | undefined> {
  const { rules } = bot;
  const { from } = request;
  const command = parseCommand(request.text);
  const translator = await translatorFor(bot, from, command.language);
  if (command.verb === 'help') {
    const refusal = await refusalOfOutsider(bot, from);
    const clusters = bot.fleet.members.filter((cluster) => bot.fleet.accessIn(from.channel, cluster).isAllowed);
    return refusal
      ? note(translator, refusal)
      : helpView(
          translator,
          rules.command,
          clusters.map(({ name }) => name),
        );
  }
  if (command.verb === 'paste')
    return note(translator, phrase('reply.paste-by-command', { usage: `${rules.command} paste` }));
  if (command.verb === 'mistake') {
    return note(
      translator,
      phrase(`mistake.${command.mistake}`, { word: command.word, languages: LANGUAGES, limit: LONGEST_COMMAND }),
      phrase('reply.see-help', { usage: `${rules.command} help` }),
    );
  }
  if (request.cluster) return answerHere(bot, request, command, translator);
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
  if (clusters.length === 1 && !choice.hasOthers) {
    const [cluster] = clusters as [FleetMember];
    if (cluster.name === rules.clusterName) return answerHere(bot, request, command, translator);
    if (await passOnIfThere(bot, request, cluster)) return undefined;
    return notAnswering(cluster.name, translator);
  }
  const question = {
    request,
    choice: { ...choice, clusters },
    translator: new Translator({ language }),
    namespace,
  };
  return command.verb === 'explain'
    ? askFleet(bot, question, command.target, readTarget(command.target))
    : listFleet(bot, question);
}
