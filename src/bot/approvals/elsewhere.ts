import { hashOf } from '../../common/ids.js';
import type { Offer } from '../../store/offer.js';
import type { Bot } from '../bot.js';

export const writerKey = ({ node, steps }: Offer, direction: 'apply' | 'undo'): string =>
  hashOf([node, steps, direction]);

/** For each offer whose very change was made through another thread's while it stood, that other offer. */
export async function appliedElsewhere({ store, rules }: Bot, offers: readonly Offer[]): Promise<Map<string, Offer>> {
  const found = new Map<string, Offer>();
  const find = async (offer: Offer): Promise<void> => {
    const writerId = await store.writers.get(writerKey(offer, 'apply'));
    const writer = writerId && writerId !== offer.id ? await store.offers.get(writerId) : undefined;
    if (writer?.state !== 'applied' && writer?.state !== 'undone') return;
    const { offeredAt = offer.expiresAt - rules.offerLifetimeMs } = offer;
    if (writer.threadId !== offer.threadId && writer.change.at >= offeredAt) found.set(offer.id, writer);
  };
  await Promise.all(offers.filter(({ state }) => state !== 'applied' && state !== 'undone').map(find));
  return found;
}
