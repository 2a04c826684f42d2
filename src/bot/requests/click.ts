import { subjectKey } from '../../cluster/model/workload.js';
import { unique } from '../../common/collections.js';
import { hashOf } from '../../common/ids.js';
import type { Language } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { decodeButton, SNOOZES, type Button, type ButtonOf } from '../../slack/buttons.js';
import { note, type Message } from '../../slack/views/blocks.js';
import type { Thread } from '../../store/thread.js';
import { decide } from '../approvals/decide.js';
import { undo } from '../approvals/undo.js';
import { refusalOfOutsider, refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { lineageKey } from '../members.js';
import { refreshThread } from '../threads/refresh.js';
import { ask } from './ask.js';
import { showHistory } from './history.js';
import { switchPasteLanguage } from './paste.js';

/** A button that asks what a command could: a row's Explain, or the next page of the history. */
async function askByButton(
  bot: Bot,
  click: Click,
  button: ButtonOf<'explain' | 'history'>,
): Promise<Message | undefined> {
  const translator = await translatorFor(bot, click.from, button.language);
  const refusal = await refusalToAnswer(bot, click.from);
  if (refusal) return note(translator, refusal);
  if (button.kind === 'history') return showHistory(bot, translator, button);
  const { subject } = button;
  const { user, channel, threadTs } = click.from;
  const isFirst = await bot.store.recentClicks.claim(hashOf([user, channel, threadTs, subjectKey(subject)]), click.id);
  return isFirst ? ask(bot, click, translator, subject.name, [subject]) : undefined;
}

type ThreadButton = Extract<Button, { threadId: string }>;

function changeBy(button: ThreadButton, { from, at }: Click, { members }: Thread): Partial<Thread> {
  switch (button.kind) {
    case 'language':
      return button.language ? { language: button.language } : {};
    case 'snooze': {
      const lengthMs = button.length && SNOOZES[button.length];
      return {
        snooze: button.length && {
          by: from.user,
          until: lengthMs && at + lengthMs,
          covers: unique(members.map(lineageKey)),
        },
      };
    }
    case 'details':
      return { showsDetails: button.isOpen };
    case 'recheck':
      return {};
  }
}

async function controlThread(bot: Bot, click: Click, button: ThreadButton): Promise<Phrase | undefined> {
  const { store } = bot;
  const { channel } = click.from;
  if (button.kind === 'language') {
    const paste = await store.pastes.get(button.threadId);
    if (paste?.channel === channel) {
      await switchPasteLanguage(bot, paste, button.language ?? paste.language);
      return undefined;
    }
  }
  const before = await store.threads.get(button.threadId);
  if (before?.channel !== channel) return phrase('refusal.thread-gone', { command: bot.rules.command });
  // Anyone who can read the thread may change how it is shown.
  const isAboutView = button.kind === 'language' || button.kind === 'details';
  const refusal = !isAboutView && (await refusalOfOutsider(bot, click.from));
  if (refusal) return refusal;
  const recheck = button.kind === 'recheck';
  await refreshThread(bot, before.id, {
    priority: 'click',
    recheck,
    askedBy: recheck ? click.from : undefined,
    change: changeBy(button, click, before),
  });
  const isUnchanged = recheck && hashOf((await store.threads.get(before.id))?.posts ?? '') === hashOf(before.posts);
  return isUnchanged ? phrase(bot.live.staleSince === undefined ? 'reply.unchanged' : 'reply.cannot-tell') : undefined;
}

async function languageOfThread({ store }: Bot, button: Button | undefined): Promise<Language | undefined> {
  if (!button || button.kind === 'explain' || button.kind === 'history') return undefined;
  const threadId = 'offerId' in button ? (await store.offers.get(button.offerId))?.threadId : button.threadId;
  return threadId === undefined ? undefined : (await store.threads.get(threadId))?.language;
}

/** Returns the private answer, if there is one. */
export async function runClick(bot: Bot, click: Click): Promise<Message | undefined> {
  const button = decodeButton(click);
  const privately = async (says: Phrase | undefined): Promise<Message | undefined> =>
    says && note(await translatorFor(bot, click.from, await languageOfThread(bot, button)), says);
  if (!button) return privately(phrase('refusal.thread-gone', { command: bot.rules.command }));
  switch (button.kind) {
    case 'explain':
    case 'history':
      return askByButton(bot, click, button);
    case 'approve':
    case 'reject':
      return privately(await decide(bot, click, button));
    case 'undo':
      return privately(await undo(bot, click, button));
    default:
      return privately(await controlThread(bot, click, button));
  }
}
