import { approversFor } from '../../config/rules.js';
import { phrase, type Phrase, type Values } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { TooSoon } from '../../slack/errors.js';
import { mentions } from '../../slack/views/offer.js';
import type { RefusalReason } from '../../store/audit-reason.js';
import { denialOf, type Denial } from '../authorise.js';
import type { Bot } from '../bot.js';
import { audit, type Audited } from './audit.js';

/** Slack's rate limits are by the minute. A click that has waited this long is refused, and not left to surprise anyone. */
const RATE_LIMIT_WAIT_MS = 2 * 60_000;

export const denialOfClick = (
  bot: Bot,
  { from, at }: Click,
  approvers: readonly string[],
): Promise<Denial | undefined> =>
  denialOf(bot, from, approvers, 'decide').catch((error: unknown) => {
    if (error instanceof TooSoon && bot.clock.now() + error.waitMs - at > RATE_LIMIT_WAIT_MS) return 'lookup-failed';
    throw error;
  });

/** Audits a click that changes nothing, and returns what to tell the person. */
export async function refuse(
  bot: Bot,
  offer: Audited,
  { at, from }: Click,
  reason: RefusalReason,
  values?: Values,
): Promise<Phrase> {
  await audit(bot, offer, { event: 'refused', at, users: [from.user], reason });
  return phrase(`refusal.${reason}`, values);
}

/** Checks who clicked against the offer as Redis has it. The payload is trusted for nothing else. */
export async function refusalOfClicker(
  bot: Bot,
  offer: Audited,
  click: Click,
  approvers = approversFor(bot.rules, offer.risk, offer.namespaces),
): Promise<Phrase | undefined> {
  const denial = await denialOfClick(bot, click, approvers);
  if (!denial) return undefined;
  return denial === 'not-approver' && approvers.length > 0
    ? refuse(bot, offer, click, 'not-approver-ask', { approvers: mentions(approvers) })
    : refuse(bot, offer, click, denial);
}
