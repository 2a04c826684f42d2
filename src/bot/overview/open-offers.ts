import { changeKey } from '../../cluster/change.js';
import { sortBy } from '../../common/collections.js';
import { approversFor } from '../../config/rules.js';
import { partOf } from '../../report/answer.js';
import type { AwaitedOffer } from '../../slack/views/home.js';
import { answerIn } from '../../store/thread.js';
import type { Bot } from '../bot.js';

const MOST_OFFERS = 200;

/** A fix that waits for a decision, and where its buttons are. */
export type OpenOffer = AwaitedOffer & {
  channel: string;
  ts: string;
  mayApprove: string[];
  hasApproved: string[];
};

/** The fixes that still stand, the latest thread first and its best fix first. */
export async function openOffers({ store, rules, clock }: Bot): Promise<OpenOffer[]> {
  const incidents = [...(await store.incidents.all()).values()].filter(({ resolvedAt }) => !resolvedAt);
  const latest = sortBy(incidents, ({ openedAt }) => [-openedAt]).slice(0, MOST_OFFERS);
  const threads = await store.threads.getAll(latest.map(({ id }) => id));
  const rejected = new Set<string>();
  const found = threads.map(async (thread): Promise<OpenOffer[]> => {
    const { offerGroups, posts, channel } = thread;
    const isLastResort = (partId: string): boolean => partOf(answerIn(thread)!, partId)?.isDetail ?? false;
    const ids = offerGroups.flatMap(({ offers, withdrawn, partId }) =>
      withdrawn || isLastResort(partId) ? [] : offers.slice(0, 1).map(({ id }) => id),
    );
    const offers = await store.fixOffers.getAll(ids);
    for (const offer of offers) if (offer.state === 'rejected' && offer.stands) rejected.add(changeKey(offer.change));
    const ts = posts['detail']?.ts;
    if (!ts || offers.some(({ state }) => state === 'approved' || state === 'applied')) return [];
    return offers
      .filter(({ state, expiresAt }) => state === 'open' && expiresAt > clock.now())
      .map((offer) => ({
        change: offer.change,
        cluster: rules.clusterName,
        subject: offer.subject,
        risk: offer.risk,
        channel,
        ts,
        mayApprove: approversFor(rules, offer.risk, offer.namespaces),
        hasApproved: offer.approvers,
      }));
  });
  // Each thread has its own offer of a fix, and a rejection in one is an answer to them all.
  return (await Promise.all(found)).flat().filter(({ change }) => !rejected.has(changeKey(change)));
}
