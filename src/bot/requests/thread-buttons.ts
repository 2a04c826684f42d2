import { unique, uniqueBy } from '../../common/collections.js';
import { hashOf } from '../../common/ids.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { SNOOZES, type ButtonOf, type SnoozeLength } from '../../slack/buttons.js';
import { isThread, type PostedAnswer } from '../../store/posted-answer.js';
import type { Thread } from '../../store/thread.js';
import { publish } from '../answers/publish.js';
import { refusalOfOutsider } from '../authorise.js';
import type { Bot } from '../bot.js';
import { lineageKey } from '../members.js';
import { isOutOfSight } from '../threads/observe.js';
import { refreshThread } from '../threads/refresh.js';
import { reopenIfWaiting } from '../threads/reopen.js';

type ViewButton = ButtonOf<'language' | 'details'>;
type ThreadButton = ButtonOf<'language' | 'snooze' | 'details' | 'recheck'>;

/** Anyone who can read an answer may change how it is shown. A thread has one language, so all of it is switched. */
async function changeView(bot: Bot, clicked: PostedAnswer, button: ViewButton): Promise<undefined> {
  const language = button.kind === 'language' && button.language;
  const change = button.kind === 'details' ? { showsDetails: button.isOpen } : language ? { language } : {};
  const ts = language && (clicked.parentTs ?? clicked.posts['head']?.ts);
  const inThread = ts ? await bot.store.answersIn(clicked.channel, ts) : [];
  for (const posted of uniqueBy([clicked, ...inThread], ({ id }) => id))
    if (isThread(posted)) await refreshThread(bot, posted.id, { priority: 'click', change });
    else await publish(bot, posted.id, () => posted, 'click', change);
}

function snoozeBy({ from, at }: Click, length: SnoozeLength, { members }: Thread): Thread['snooze'] {
  const lengthMs = SNOOZES[length];
  return { by: from.user, until: lengthMs && at + lengthMs, covers: unique(members.map(lineageKey)) };
}

/** Handles the buttons at the foot of a thread. Returns what to tell the person privately, if anything. */
export async function controlThread(bot: Bot, click: Click, button: ThreadButton): Promise<Phrase | undefined> {
  const gone = phrase('refusal.thread-gone', { command: bot.rules.command });
  const before = await bot.store.answers.get(button.threadId);
  if (before?.channel !== click.from.channel) return gone;
  if (button.kind === 'language' || button.kind === 'details') return changeView(bot, before, button);
  if (!isThread(before)) return gone;
  const refusal = await refusalOfOutsider(bot, click.from);
  if (refusal) return refusal;
  if (button.kind === 'snooze') {
    const change = { snooze: button.length && snoozeBy(click, button.length, before) };
    await refreshThread(bot, before.id, { priority: 'click', change });
    return undefined;
  }
  if (isOutOfSight(bot, before)) return phrase('refusal.other-namespace');
  if (!before.onlyPod) await reopenIfWaiting(bot, before);
  await refreshThread(bot, before.id, { priority: 'click', recheck: true, askedBy: click.from });
  const isUnchanged = hashOf((await bot.store.threads.get(before.id))?.posts ?? '') === hashOf(before.posts);
  return isUnchanged ? phrase(bot.live.staleSince === undefined ? 'reply.unchanged' : 'reply.cannot-tell') : undefined;
}
