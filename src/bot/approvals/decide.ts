import { changeKey } from '../../cluster/change.js';
import { approvalsNeeded, approversFor } from '../../config/rules.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import type { ButtonOf } from '../../slack/buttons.js';
import type { RefusalReason } from '../../store/audit-reason.js';
import type { Offer, OfferIn } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { audit } from './audit.js';
import { denialOfClick, refusalOfClicker, refuse } from './click-checks.js';
import { isTooOld } from './trust.js';

type Decision = ButtonOf<'approve' | 'reject'>;

function refusalToDecide(
  bot: Bot,
  offer: OfferIn<'open'>,
  click: Click,
  { kind }: Decision,
): RefusalReason | undefined {
  if (click.at > offer.expiresAt) return 'expired';
  if (isTooOld(bot, click)) return 'replayed';
  if (kind === 'reject') return undefined;
  if (offer.approvers.includes(click.from.user)) return 'needs-someone-else';
  return bot.live.staleSince === undefined ? undefined : 'stale';
}

/** The same fix may have had several offers in one thread, and each screen shows the one that it last loaded. */
async function isRejectedInThread({ store }: Bot, offer: Offer): Promise<boolean> {
  const isSameFix = (other: Offer): boolean =>
    other.fixKey === offer.fixKey || changeKey(other.change) === changeKey(offer.change);
  return (await store.decisionsIn(offer.threadId)).some(
    (other) => other.state === 'rejected' && other.stands && isSameFix(other),
  );
}

async function withApproval(bot: Bot, offer: OfferIn<'open'>, click: Click): Promise<Offer> {
  const { rules } = bot;
  const { at, from } = click;
  const mayBeLocal = approversFor(rules, offer.risk, offer.namespaces).length > rules.clusterApprovers.length;
  const clusterApproved = !mayBeLocal || !(await denialOfClick(bot, click, rules.clusterApprovers));
  const counted = { ...offer, clusterApproved, approvers: [...offer.approvers, from.user] };
  return counted.approvers.length < approvalsNeeded(rules, offer.risk)
    ? counted
    : { ...counted, state: 'approved', decidedAt: at };
}

async function recordDecision(bot: Bot, open: OfferIn<'open'>, click: Click, { kind }: Decision): Promise<Offer> {
  const { at, from, id } = click;
  const clicked = { ...open, clicks: [...(open.clicks ?? []), id] };
  const offer: Offer =
    kind === 'approve'
      ? await withApproval(bot, clicked, click)
      : { ...clicked, state: 'rejected', rejectedBy: from.user, decidedAt: at, stands: true };
  await audit(bot, offer, { event: kind === 'approve' ? 'approved' : 'rejected', at, users: [from.user] });
  await bot.store.addDecision(offer, bot.clock.now());
  await bot.store.offers.set(offer.id, offer);
  return offer;
}

/** Handles Approve or Reject. Returns what to tell the person privately, if anything. */
export function decide(bot: Bot, click: Click, decision: Decision): Promise<Phrase | undefined> {
  const { store, queues } = bot;
  const { offerId } = decision;
  return store.locked(`offer:${offerId}`, async () => {
    let offer = await store.offers.get(offerId);
    if (offer?.channel !== click.from.channel) return phrase('refusal.gone');
    const denial = await refusalOfClicker(bot, offer, click);
    if (denial) return denial;

    // A job that runs again finds its own decision already made.
    const isCounted = offer.clicks?.includes(click.id);
    const isDecidedByOthers = !isCounted && (offer.state !== 'open' || (await isRejectedInThread(bot, offer)));
    let refusal: Phrase | undefined;
    if (!isCounted && !isDecidedByOthers && offer.state === 'open') {
      const reason = refusalToDecide(bot, offer, click, decision);
      if (reason) refusal = await refuse(bot, offer, click, reason);
      else offer = await recordDecision(bot, offer, click, decision);
    }
    if (offer.state === 'approved') await queues.add({ type: 'apply', offerId });
    if (isDecidedByOthers) return phrase('refusal.decided');
    await queues.add({ type: 'refresh', threadId: offer.threadId, urgent: true });
    return refusal;
  });
}
