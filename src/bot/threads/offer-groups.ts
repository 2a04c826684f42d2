import { fixesShown } from '../../queries/audience.js';
import type { Explanation } from '../../remedies/remedy.js';
import type { OfferGroup, Thread } from '../../store/thread.js';
import { offerGroupsFor, type Offering } from '../approvals/offers.js';
import type { Bot } from '../bot.js';

/** The thread with an offer for each fix that it shows. Without an answer, its undecided offers are withdrawn. */
export async function withOfferGroups(
  bot: Bot,
  thread: Thread,
  explanation: Explanation | undefined,
  asked: Pick<Offering, 'recheck' | 'askedBy'>,
): Promise<Thread> {
  const decided = new Set(
    (await bot.store.decisionsIn(thread.id)).filter(({ state }) => state !== 'open').map(({ id }) => id),
  );
  const isDecided = ({ offers }: OfferGroup): boolean => offers.some(({ id }) => decided.has(id));
  if (!explanation?.subject || !explanation.pod || bot.live.staleSince !== undefined)
    return {
      ...thread,
      offerGroups: explanation
        ? []
        : thread.offerGroups.map((group) => (isDecided(group) ? group : { ...group, withdrawn: true })),
    };

  const fixes = fixesShown(explanation, bot.fleet.accessIn(thread.channel).limits);
  const offerGroups = await offerGroupsFor(
    bot,
    { thread, subject: explanation.subject, pod: explanation.pod, ...asked },
    fixes,
  );
  return { ...thread, offerGroups: offerGroups.map((group) => ({ ...group, withdrawn: undefined })) };
}
