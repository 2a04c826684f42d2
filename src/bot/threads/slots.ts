import { inEveryLanguage, inLanguage, type Translated } from '../../i18n/language.js';
import { isFix, type Answer } from '../../remedies/remedy.js';
import { shownRemedies } from '../../report/remedies.js';
import type { Report } from '../../report/report-shape.js';
import type { OfferSlot, Thread } from '../../store/thread.js';
import { slotsFor, type Offering } from '../approvals/offers.js';
import type { Bot } from '../bot.js';

/** The fix's text as it stood in the slot's earlier place, in every language that had it. */
function withEarlierText(
  reports: Translated<Report>,
  at: number,
  before: Thread,
  earlierAt: number,
): Translated<Report> {
  return inEveryLanguage((language) => {
    const report = inLanguage(reports, language);
    const earlier = before.reports?.[language]?.fixes[earlierAt];
    return earlier ? { ...report, fixes: report.fixes.with(at, earlier) } : report;
  });
}

/** The thread with an offer for each fix that it shows. Without an answer, its undecided offers are withdrawn. */
export async function withSlots(
  bot: Bot,
  thread: Thread,
  before: Thread,
  answer: Answer | undefined,
  asked: Pick<Offering, 'recheck' | 'askedBy'>,
): Promise<Thread> {
  const decided = new Set(
    (await bot.store.decisionsIn(thread.id)).filter(({ state }) => state !== 'open').map(({ id }) => id),
  );
  const isDecided = ({ offers }: OfferSlot): boolean => offers.some(({ id }) => decided.has(id));
  if (!answer?.subject || !answer.pod || bot.live.staleSince !== undefined)
    return {
      ...thread,
      slots: answer ? [] : thread.slots.map((slot) => (isDecided(slot) ? slot : { ...slot, withdrawn: true })),
    };

  const fixes = shownRemedies(answer, bot.fleet.accessIn(thread.channel).limits).filter(isFix);
  const slots = await slotsFor(bot, { thread, subject: answer.subject, pod: answer.pod, ...asked }, fixes);
  // Offers from before they held their own text have it only here.
  let { reports } = thread;
  for (const [at, slot] of slots.entries())
    if (reports && isDecided(slot)) reports = withEarlierText(reports, at, before, before.slots.indexOf(slot));
  return { ...thread, reports, slots: slots.map((slot) => ({ ...slot, withdrawn: undefined })) };
}
