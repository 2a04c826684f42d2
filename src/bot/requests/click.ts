import { hashOf } from '../../common/ids.js';
import { seesNamespace } from '../../config/rules.js';
import { languageNamed } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { SNOOZES } from '../../slack/views/detail.js';
import type { Thread } from '../../store/thread.js';
import { decide } from '../approvals/decide.js';
import { undo } from '../approvals/undo.js';
import { refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { refreshThread } from '../threads/refresh.js';
import { ask } from './ask.js';
import { switchPasteLanguage } from './paste.js';

/** A row's button in a list, a picker or a digest. */
async function explain(bot: Bot, click: Click): Promise<Message | undefined> {
  const [language, key = ''] = click.value.split(' ');
  const [namespace = '', kind, name = ''] = key.split('/');
  const translator = await translatorFor(bot, click.from, languageNamed(language));
  const refusal = await refusalToAnswer(bot, click.from);
  if (refusal) return note(translator, refusal);
  return ask(bot, click, translator, name, [{ namespace, kind, name }], (one) =>
    seesNamespace(bot.rules, click.from.channel, one),
  );
}

function snoozeFor(option: string, { from, at }: Click): Thread['snooze'] {
  if (!Object.hasOwn(SNOOZES, option)) return undefined;
  const lengthMs = SNOOZES[option as keyof typeof SNOOZES];
  return { by: from.user, until: lengthMs && at + lengthMs };
}

async function controlThread(bot: Bot, click: Click, verb: string, option: string): Promise<Phrase | undefined> {
  const { store } = bot;
  const paste = verb === 'language' ? await store.pastes.get(click.value) : undefined;
  if (paste?.channel === click.from.channel) {
    await switchPasteLanguage(bot, paste, languageNamed(option) ?? paste.language);
    return undefined;
  }
  const before = await store.threads.get(click.value);
  if (before?.channel !== click.from.channel) return phrase('refusal.thread-gone', { command: bot.rules.command });
  if (verb !== 'language' && click.from.team && click.from.team !== bot.slack.teamId) return phrase('refusal.outsider');
  await refreshThread(bot, before.id, {
    priority: 'click',
    recheck: verb === 'recheck',
    change(thread) {
      if (verb === 'language') thread.language = languageNamed(option) ?? thread.language;
      if (verb === 'snooze') thread.snooze = snoozeFor(option, click);
    },
  });
  const isUnchanged =
    verb === 'recheck' && hashOf((await store.threads.get(before.id))?.posts ?? '') === hashOf(before.posts);
  return isUnchanged ? phrase(bot.live.staleSince === undefined ? 'reply.unchanged' : 'reply.cannot-tell') : undefined;
}

/** Returns the private answer, if there is one. */
export async function runClick(bot: Bot, click: Click): Promise<Message | undefined> {
  const [verb = '', option = ''] = click.action.split('_');
  if (verb === 'explain') return explain(bot, click);
  let says: Phrase | undefined;
  if (verb === 'approve' || verb === 'reject') says = await decide(bot, click, verb);
  else if (verb === 'undo') says = await undo(bot, click);
  else says = await controlThread(bot, click, verb, option);
  return says && note(await translatorFor(bot, click.from), says);
}
