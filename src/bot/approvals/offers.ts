import { uniqueBy } from '../../common/collections.js';
import type { Explanation, Fix, Remedy } from '../../remedies/remedy.js';
import { partIdOf, shownRemedies } from '../../report/remedies.js';
import type { ShownOffer } from '../../slack/views/detail.js';
import { isFixOffer, type FixOffer } from '../../store/offer.js';
import type { OfferGroup, Thread } from '../../store/thread.js';
import type { Bot } from '../bot.js';
import { deliveryFor } from '../deliveries/table.js';
import { asShown, offerPullRequest } from '../pull-requests/offers.js';
import { offerFix, type Offering } from './fix-offers.js';

/** Returns the offers that the thread shows. An id that was put there from another thread is left out. */
export async function offersIn(bot: Bot, thread: Thread): Promise<ShownOffer[]> {
  const offers = await bot.store.offers.getAll(thread.offerGroups.flatMap((group) => group.offers.map(({ id }) => id)));
  const own = offers.filter(({ threadId, channel }) => threadId === thread.id && channel === thread.channel);
  return Promise.all(own.map(async (offer) => (isFixOffer(offer) ? offer : asShown(bot, offer))));
}

function withdrawUndecided({ offerGroups }: Thread, decisions: readonly FixOffer[]): OfferGroup[] {
  const decided = new Set(decisions.filter(({ state }) => state !== 'open').map(({ id }) => id));
  return offerGroups.map((group) =>
    group.offers.some(({ id }) => decided.has(id)) ? group : { ...group, withdrawn: true },
  );
}

/** Offers each remedy that the thread shows and a delivery takes. Without an explanation, offers are only withdrawn. */
export async function withOffers(
  bot: Bot,
  thread: Thread,
  explanation: Explanation | undefined,
  asked: Pick<Offering, 'recheck' | 'askedBy'>,
): Promise<Thread> {
  const decisions = await bot.store.decisionsIn(thread.id);
  if (!explanation) return { ...thread, offerGroups: withdrawUndecided(thread, decisions) };
  const { subject, pod } = explanation;
  if (!subject) return { ...thread, offerGroups: [] };
  // A click on a screen that had not refreshed decides an offer that the thread no longer shows.
  const standing = decisions.filter(
    (offer) => offer.state === 'approved' || (offer.state === 'rejected' && offer.stands),
  );
  const earlier = uniqueBy([...(await offersIn(bot, thread)).filter(isFixOffer), ...standing], ({ id }) => id);
  const offering = { thread, subject, pod, earlier, ...asked };

  const groupsUnder = async (remedy: Remedy): Promise<OfferGroup[]> => {
    const delivery = deliveryFor(remedy);
    if (!delivery) return [];
    const group = await (delivery === 'pull-request'
      ? offerPullRequest(bot, offering, remedy)
      : offerFix(bot, offering, remedy as Fix, delivery));
    return group ? [{ ...group, partId: partIdOf(remedy), withdrawn: undefined }] : [];
  };
  const remedies = shownRemedies(explanation, bot.fleet.accessIn(thread.channel).limits);
  return { ...thread, offerGroups: (await Promise.all(remedies.map(groupsUnder))).flat() };
}
