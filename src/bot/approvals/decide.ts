import { approvalsNeeded, approversFor } from '../../config/rules.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import type { Offer } from '../../store/offer.js';
import { denialOf } from '../authorise.js';
import type { Bot } from '../bot.js';
import { audit } from './audit.js';
import { refusalOfClicker, refuse } from './click-checks.js';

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
