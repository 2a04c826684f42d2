import { hashOf } from '../../common/ids.js';
import { seesNamespace } from '../../config/rules.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { decodeButton, SNOOZES, type Button, type ButtonOf } from '../../slack/buttons.js';
import { note, type Message } from '../../slack/views/blocks.js';
import type { Thread } from '../../store/thread.js';
import { decide } from '../approvals/decide.js';
import { undo } from '../approvals/undo.js';
import { refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { refreshThread } from '../threads/refresh.js';
import { ask } from './ask.js';
import { switchPasteLanguage } from './paste.js';

/** A row's button in a list, a picker or a digest. */
async function explain(
  bot: Bot,
  click: Click,
  { language, subject }: ButtonOf<'explain'>,
): Promise<Message | undefined> {
  const translator = await translatorFor(bot, click.from, language);
  const refusal = await refusalToAnswer(bot, click.from);
  if (refusal) return note(translator, refusal);
  return ask(bot, click, translator, subject.name, [subject], (one) =>
    seesNamespace(bot.rules, click.from.channel, one),
  );
}

type ThreadButton = Extract<Button, { threadId: string }>;

function changeBy(button: ThreadButton, { from, at }: Click): Partial<Thread> {
  switch (button.kind) {
    case 'language':
      return button.language ? { language: button.language } : {};
    case 'snooze': {
      const lengthMs = button.length && SNOOZES[button.length];
      return { snooze: button.length && { by: from.user, until: lengthMs && at + lengthMs } };
    }
    case 'recheck':
      return {};
  }
}

async function controlThread(bot: Bot, click: Click, button: ThreadButton): Promise<Phrase | undefined> {
  const { store } = bot;
  const { channel, team } = click.from;
  if (button.kind === 'language') {
    const paste = await store.pastes.get(button.threadId);
    if (paste?.channel === channel) {
      await switchPasteLanguage(bot, paste, button.language ?? paste.language);
      return undefined;
    }
  }
  const before = await store.threads.get(button.threadId);
  if (before?.channel !== channel) return phrase('refusal.thread-gone', { command: bot.rules.command });
  if (button.kind !== 'language' && team && team !== bot.slack.teamId) return phrase('refusal.outsider');
  const recheck = button.kind === 'recheck';
  await refreshThread(bot, before.id, { priority: 'click', recheck, change: changeBy(button, click) });
  const isUnchanged = recheck && hashOf((await store.threads.get(before.id))?.posts ?? '') === hashOf(before.posts);
  return isUnchanged ? phrase(bot.live.staleSince === undefined ? 'reply.unchanged' : 'reply.cannot-tell') : undefined;
}

/** Returns the private answer, if there is one. */
export async function runClick(bot: Bot, click: Click): Promise<Message | undefined> {
  const button = decodeButton(click);
  const privately = async (says: Phrase | undefined): Promise<Message | undefined> =>
    says && note(await translatorFor(bot, click.from), says);
  if (!button) return privately(phrase('refusal.thread-gone', { command: bot.rules.command }));
  switch (button.kind) {
    case 'explain':
      return explain(bot, click, button);
    case 'approve':
    case 'reject':
      return privately(await decide(bot, click, button));
    case 'undo':
      return privately(await undo(bot, click, button));
    default:
      return privately(await controlThread(bot, click, button));
  }
}
