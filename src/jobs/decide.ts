import { phrase, type Phrase } from '../diagnosis/phrase.js';
import type { Offer } from '../incidents/records.js';
import { approvalsNeeded, approversFor } from '../incidents/rules.js';
import type { Request } from '../slack/requests.js';
import { mentions } from '../slack/views/offer.js';
import { audit } from './audit.js';
import { denialOf } from './authorise.js';
import type { Bot } from './bot.js';

export type Click = Extract<Request, { type: 'click' }>;

/** Audits a click that changes nothing, and returns what to tell the person. */
export async function refuse(bot: Bot, offer: Offer, { at, from }: Click, says: Phrase): Promise<Phrase> {
  await audit(bot, offer, { event: 'refused', at, users: [from.user], reason: says.phrase.replace('refusal.', '') });
  return says;
}

/** Checks who clicked against the offer as Redis has it. The payload is trusted for nothing else. */
export async function refusalOfClicker(
  bot: Bot,
  offer: Offer,
  click: Click,
  namespaces = offer.namespaces,
): Promise<Phrase | undefined> {
  const approvers = approversFor(bot.rules, offer.risk, namespaces);
  const denial = await denialOf(bot, click.from, approvers);
  if (!denial) return undefined;
  const names = denial === 'not-approver' && approvers.length > 0;
  return refuse(
    bot,
    offer,
    click,
    names ? phrase('refusal.not-approver-ask', { approvers: mentions(approvers) }) : phrase(`refusal.${denial}`),
  );
}

async function record(
  bot: Bot,
  offer: Offer,
  click: Click,
  verdict: 'approve' | 'reject',
): Promise<Phrase | undefined> {
  const { rules, store } = bot;
  const { user } = click.from;
  // A job that runs again finds its own decision already made.
  if (offer.clicks?.includes(click.id)) return undefined;
  if (offer.state !== 'open') return phrase('refusal.decided');
  if (click.at > offer.expiresAt) return refuse(bot, offer, click, phrase('refusal.expired'));

  if (verdict === 'reject') {
    Object.assign(offer, { state: 'rejected', rejectedBy: user, decidedAt: click.at });
  } else {
    if (offer.approvers.includes(user)) return refuse(bot, offer, click, phrase('refusal.needs-someone-else'));
    if (bot.live.staleSince !== undefined) return refuse(bot, offer, click, phrase('refusal.stale'));
    const mayBeLocal = approversFor(rules, offer.risk, offer.namespaces).length > rules.clusterApprovers.length;
    offer.clusterApproved = !mayBeLocal || !(await denialOf(bot, click.from, rules.clusterApprovers));
    offer.approvers.push(user);
    if (offer.approvers.length >= approvalsNeeded(rules, offer.risk))
      Object.assign(offer, { state: 'approved', decidedAt: click.at });
  }
  offer.clicks = [...(offer.clicks ?? []), click.id];
  await audit(bot, offer, { event: verdict === 'approve' ? 'approved' : 'rejected', at: click.at, users: [user] });
  await store.addDecision(offer);
  await store.offers.set(offer.id, offer);
  return undefined;
}

/** Handles Approve or Reject. Returns what to tell the person privately, if anything. */
export function decide(bot: Bot, click: Click, verdict: 'approve' | 'reject'): Promise<Phrase | undefined> {
  return bot.store.locked(`offer:${click.value}`, async () => {
    const offer = await bot.store.offers.get(click.value);
    if (offer?.channel !== click.from.channel) return phrase('refusal.gone');
    const denial = await refusalOfClicker(bot, offer, click);
    if (denial) return denial;
    const refusal = await record(bot, offer, click, verdict);
    if (offer.state === 'approved') await bot.queues.add({ type: 'apply', offerId: offer.id });
    if (refusal?.phrase !== 'refusal.decided')
      await bot.queues.add({ type: 'refresh', threadId: offer.threadId, urgent: true });
    return refusal;
  });
}
