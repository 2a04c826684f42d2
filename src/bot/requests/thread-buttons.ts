import { unique } from '../../common/collections.js';
import { hashOf } from '../../common/ids.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { SNOOZES, type ButtonOf } from '../../slack/buttons.js';
import type { Thread } from '../../store/thread.js';
import { refusalOfOutsider } from '../authorise.js';
import type { Bot } from '../bot.js';
import { lineageKey } from '../members.js';
import { isOutOfSight } from '../threads/observe.js';
import { refreshThread } from '../threads/refresh.js';
import { publishPages } from './pages.js';
import { showPasteAgain } from './paste.js';

type ThreadButton = ButtonOf<'language' | 'snooze' | 'details' | 'recheck'>;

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

/** Handles the buttons at the foot of a thread. Returns what to tell the person privately, if anything. */
export async function controlThread(bot: Bot, click: Click, button: ThreadButton): Promise<Phrase | undefined> {
  const { store } = bot;
  const { channel } = click.from;
  if (button.kind === 'language' || button.kind === 'details') {
    const change =
      button.kind === 'details' ? { showsDetails: button.isOpen } : button.language && { language: button.language };
    const paste = await store.pastes.get(button.threadId);
    if (paste?.channel === channel) {
      await showPasteAgain(bot, { ...paste, ...change });
      return undefined;
    }
    const pages = await store.pages.get(button.threadId);
    if (pages?.channel === channel) {
      await publishPages(bot, { ...pages, ...change }, true);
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
  if (recheck && isOutOfSight(bot, before)) return phrase('refusal.other-namespace');
  await refreshThread(bot, before.id, {
    priority: 'click',
    recheck,
    askedBy: recheck ? click.from : undefined,
    change: changeBy(button, click, before),
  });
  const isUnchanged = recheck && hashOf((await store.threads.get(before.id))?.posts ?? '') === hashOf(before.posts);
  return isUnchanged ? phrase(bot.live.staleSince === undefined ? 'reply.unchanged' : 'reply.cannot-tell') : undefined;
}
