import { approversFor } from '../../config/rules.js';
import { phrase, type Phrase, type Values } from '../../i18n/phrase.js';
import type { Click, Person } from '../../queue/request.js';
import { isSignedBy } from '../../queue/signature.js';
import { TooSoon } from '../../slack/errors.js';
import { mentions } from '../../slack/views/offer.js';
import type { ClickRefusal } from '../../store/audit-entry.js';
import { APPROVAL_LIFETIME_MS, type Offer } from '../../store/offer.js';
import { denialOf, type Denial } from '../authorise.js';
import type { Bot } from '../bot.js';
import { DELIVERIES } from '../deliveries/table.js';
import { audit } from './audit.js';

/** Slack's rate limits are by the minute. A click that has waited this long is refused, and not left to surprise anyone. */
const RATE_LIMIT_WAIT_MS = 2 * 60_000;

/** A click on one of an offer's buttons. */
export interface Clicked<Which extends Offer = Offer> {
  bot: Bot;
  offer: Which;
  click: Click;
}

/** Where keys are set, anyone who can write to Redis is taken to be able to queue any job. */
export function isTrusted({ rules: { receiverKeys }, log }: Bot, click: Click): boolean {
  if (!receiverKeys || isSignedBy(click, receiverKeys)) return true;
  log.warn({ user: click.from.user }, 'A click was not signed by a known receiver');
  return false;
}

/** A signed click may have been put back in the queue, and a passed one may have waited for an agent that was down. */
export const isTooOld = ({ rules, clock }: Bot, { at, cluster }: Click): boolean =>
  Boolean(rules.receiverKeys ?? cluster) && clock.now() - at > APPROVAL_LIFETIME_MS;

export const whoMayApprove = ({ rules }: Bot, offer: Offer, user: string): string[] =>
  DELIVERIES[offer.delivery].whoMayApprove?.(rules, offer, user) ?? approversFor(rules, offer.risk, offer.namespaces);

/** Only someone who could approve an offer may have it made again once it was turned down. */
export const mayReopen = async (bot: Bot, offer: Offer, person: Person | undefined): Promise<boolean> =>
  person !== undefined && !(await denialOf(bot, person, whoMayApprove(bot, offer, person.user), 'decide'));

export const denialOfClick = ({ bot, click }: Clicked, approvers: readonly string[]): Promise<Denial | undefined> =>
  denialOf(bot, click.from, approvers, 'decide').catch((error: unknown) => {
    if (error instanceof TooSoon && bot.clock.now() + error.waitMs - click.at > RATE_LIMIT_WAIT_MS)
      return 'lookup-failed';
    throw error;
  });

/** Audits a click that changes nothing, and returns what to tell the person. */
export async function refuse({ bot, offer, click }: Clicked, reason: ClickRefusal, values?: Values): Promise<Phrase> {
  await audit(bot, offer, { event: 'refused', at: click.at, users: [click.from.user], reason });
  return phrase(`refusal.${reason}`, values);
}

export async function refusalOfClicker(clicked: Clicked, approvers: readonly string[]): Promise<Phrase | undefined> {
  const denial = await denialOfClick(clicked, approvers);
  if (!denial) return undefined;
  return denial === 'not-approver' && approvers.length > 0
    ? refuse(clicked, 'not-approver-ask', { approvers: mentions(approvers) })
    : refuse(clicked, denial);
}

/**
 * Returns the offer behind a button if this person may act on it here, and otherwise what to tell them. The click is
 * checked against the offer as Redis has it, and is trusted for nothing but the id.
 */
export async function offerClicked<Expected extends Offer>(
  bot: Bot,
  click: Click,
  offerId: string,
  isExpected: (offer: Offer) => offer is Expected,
): Promise<Expected | Phrase> {
  const offer = await bot.store.offers.get(offerId);
  if (!offer || offer.channel !== click.from.channel || !isExpected(offer)) return phrase('refusal.gone');
  return (await refusalOfClicker({ bot, offer, click }, whoMayApprove(bot, offer, click.from.user))) ?? offer;
}

/** No click leads to a change if it has waited too long, or while the cache cannot be trusted. */
export function whyNotNow(bot: Bot, click: Click): ClickRefusal | undefined {
  if (isTooOld(bot, click)) return 'replayed';
  return bot.live.staleSince === undefined ? undefined : 'stale';
}
