import type { Language } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { decodeButton, type Button } from '../../slack/buttons.js';
import { note, type Message } from '../../slack/views/blocks.js';
import { decide } from '../approvals/decide.js';
import { isTrusted } from '../approvals/trust.js';
import { undo } from '../approvals/undo.js';
import { refusalOfGuest } from '../authorise.js';
import { translatorFor, type Bot } from '../bot.js';
import { passOnIfThere } from '../fleet/pass-on.js';
import { otherOwnerOf } from '../fleet/route-click.js';
import { askForPullRequest } from '../pull-requests/click.js';
import { explainRow, turnHistoryPage } from './list-buttons.js';
import { controlThread } from './thread-buttons.js';

async function languageOfThread({ store }: Bot, button: Button | undefined): Promise<Language | undefined> {
  if (!button || !('offerId' in button || 'threadId' in button)) return undefined;
  const threadId = 'threadId' in button ? button.threadId : (await store.offers.get(button.offerId))?.threadId;
  return threadId === undefined ? undefined : (await store.threads.get(threadId))?.language;
}

/** Sends a click to the cluster and the handler that its button belongs to. Returns the private answer, if there is one. */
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
