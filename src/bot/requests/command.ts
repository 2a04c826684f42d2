import { seesNamespace } from '../../config/rules.js';
import { readTarget } from '../../diagnosis/target.js';
import { LANGUAGES } from '../../i18n/language.js';
import { phrase } from '../../i18n/phrase.js';
import { Translator } from '../../i18n/translator.js';
import type { Person, Request } from '../../queue/request.js';
import { LONGEST_COMMAND, parseCommand, type Command } from '../../slack/command.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { helpView } from '../../slack/views/replies.js';
import { refusalOfOutsider, refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { ask } from './ask.js';
import { showHistory } from './history.js';
import { listStuck } from './list.js';

async function setLanguage(
  bot: Bot,
  from: Person,
  { choice }: Command & { verb: 'lang' },
  translator: Translator,
): Promise<Message> {
  const { channelLanguages } = bot.store;
  if (!choice)
    return note(translator, phrase('reply.language-usage', { usage: `${bot.rules.command} lang en|zh|auto` }));
  if (choice === 'auto') {
    await channelLanguages.delete(from.channel);
    return note(await translatorFor(bot, from), phrase('reply.language-auto'));
  }
  await channelLanguages.set(from.channel, choice);
  return note(new Translator({ language: choice }), phrase('reply.language-set'));
}

/** Returns the private answer, if there is one. */
export async function runCommand(bot: Bot, request: Request & { type: 'command' }): Promise<Message | undefined> {
  const { rules } = bot;
  const { from } = request;
  const command = parseCommand(request.text);
  const translator = await translatorFor(bot, from, command.language);
  if (command.verb === 'help') {
    // The help names the cluster.
    const refusal = await refusalOfOutsider(bot, from);
    return refusal ? note(translator, refusal) : helpView(translator, rules.command, rules.clusterName);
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
  const refusal = await refusalToAnswer(bot, from);
  if (refusal) return note(translator, refusal);

  const { namespace } = command;
  if (namespace && !seesNamespace(rules, from.channel, namespace))
    return note(translator, phrase('refusal.other-namespace'));
  switch (command.verb) {
    case 'lang':
      return setLanguage(bot, from, command, translator);
    case 'history':
      return showHistory(bot, translator, command);
    case 'explain':
      return ask(bot, request, translator, command.target, readTarget(command.target), namespace);
    default:
      return listStuck(bot, translator, namespace);
  }
}
