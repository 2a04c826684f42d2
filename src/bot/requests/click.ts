import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { unique } from '../../common/collections.js';
import { hashOf } from '../../common/ids.js';
import { findStuck } from '../../diagnosis/stuck.js';
import type { Language } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { asInButton, decodeButton, SNOOZES, type Button, type ButtonOf } from '../../slack/buttons.js';
import { note, type Message } from '../../slack/views/blocks.js';
import type { Thread } from '../../store/thread.js';
import { decide } from '../approvals/decide.js';
import { isTrusted } from '../approvals/trust.js';
import { undo } from '../approvals/undo.js';
import { refusalOfGuest, refusalOfOutsider, refusalToAnswer } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { searchFleet } from '../fleet/ask-fleet.js';
import { selectClusters } from '../fleet/clusters.js';
import { passOnIfThere } from '../fleet/pass-on.js';
import { otherOwnerOf } from '../fleet/route-click.js';
import { lineageKey } from '../members.js';
import { showHistory } from '../overview/history.js';
import { askForPullRequest } from '../pull-requests/click.js';
import { isOutOfSight } from '../threads/observe.js';
import { refreshThread } from '../threads/refresh.js';
import { ask } from './ask.js';
import { publishPages } from './pages.js';
import { showPasteAgain } from './paste.js';

async function turnHistoryPage(bot: Bot, { from }: Click, button: ButtonOf<'history'>): Promise<Message> {
  const translator = await translatorFor(bot, from, button.language);
  const choice = await selectClusters(bot, from, button.cluster);
  return 'phrase' in choice
    ? note(translator, choice)
    : showHistory(bot, from, choice.clusters, translator.audience.language, button);
}

function subjectMeantBy({ live }: Bot, named: Subject): Subject {
  const subjects = Array.from(findStuck(live.cluster).values(), ({ subject }) => subject);
  return subjects.find((subject) => subjectKey(asInButton(subject)) === subjectKey(named)) ?? named;
}

async function explainRow(
  bot: Bot,
  click: Click,
  { subject: named, language, cluster }: ButtonOf<'explain'>,
): Promise<Message | undefined> {
  const subject = subjectMeantBy(bot, named);
  const translator = await translatorFor(bot, click.from, language);
  if (cluster && cluster !== bot.rules.clusterName) return note(translator, phrase('fleet.forgotten', { cluster }));
  // The first release's buttons name no cluster.
  if (!cluster && !click.cluster && bot.fleet.others.length > 0) {
    const choice = await selectClusters(bot, click.from, 'all');
    if ('phrase' in choice) return note(translator, choice);
    const question = { request: click, choice, language: translator.audience.language };
    return searchFleet(bot, question, subject.name, [subject]);
  }
  const refusal = await refusalToAnswer(bot, click.from);
  if (refusal) return note(translator, refusal);
  const { user, channel, threadTs } = click.from;
  const isFirst = await bot.store.recentClicks.claim(hashOf([user, channel, threadTs, subjectKey(subject)]), click.id);
  return isFirst ? ask(bot, click, translator, subject.name, [subject]) : undefined;
}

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

async function controlThread(bot: Bot, click: Click, button: ThreadButton): Promise<Phrase | undefined> {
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

async function languageOfThread({ store }: Bot, button: Button | undefined): Promise<Language | undefined> {
  if (!button || !('offerId' in button || 'threadId' in button)) return undefined;
  const threadId = 'threadId' in button ? button.threadId : (await store.offers.get(button.offerId))?.threadId;
  return threadId === undefined ? undefined : (await store.threads.get(threadId))?.language;
}

/** Returns the private answer, if there is one. */
export async function runClick(bot: Bot, click: Click): Promise<Message | undefined> {
  const button = decodeButton(click);
  const privately = async (says: Phrase | undefined): Promise<Message | undefined> =>
    says && note(await translatorFor(bot, click.from, await languageOfThread(bot, button)), says);
  const owner = !click.cluster && (await otherOwnerOf(bot, click));
  if (owner)
    return (await passOnIfThere(bot, click, owner))
      ? undefined
      : privately(phrase('fleet.click-unanswered', { cluster: owner.name }));
  if (!button) return privately(phrase('refusal.thread-gone', { command: bot.rules.command }));
  if ('offerId' in button && !isTrusted(bot, click)) return privately(phrase('refusal.unsigned'));
  // A decision needs an approver in any case, and a question chooses its clusters by who asks.
  const checksForItself = ['approve', 'reject', 'undo', 'explain', 'history'].includes(button.kind);
  const refusal = !checksForItself && (await refusalOfGuest(bot, click.from));
  if (refusal) return privately(refusal);
  switch (button.kind) {
    case 'home':
    case 'link':
      return undefined;
    case 'explain':
      return explainRow(bot, click, button);
    case 'history':
      return turnHistoryPage(bot, click, button);
    case 'approve':
    case 'reject':
      return privately(await decide(bot, click, button));
    case 'undo':
      return privately(await undo(bot, click, button));
    case 'pull-request':
      return privately(await askForPullRequest(bot, click, button));
    default:
      return privately(await controlThread(bot, click, button));
  }
}
