import { inEveryLanguage, inLanguage, type Translated } from '../../i18n/language.js';
import { fixesShown } from '../../queries/audience.js';
import type { Answer } from '../../remedies/remedy.js';
import type { Report } from '../../report/report-shape.js';
import type { OfferGroup, Thread } from '../../store/thread.js';
import { offerGroupsFor, type Offering } from '../approvals/offers.js';
import type { Bot } from '../bot.js';

/** The fix's text as it stood in the group's earlier place, in every language that had it. */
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
export async function withOfferGroups(
  bot: Bot,
  thread: Thread,
  before: Thread,
  answer: Answer | undefined,
  asked: Pick<Offering, 'recheck' | 'askedBy'>,
): Promise<Thread> {
  const decided = new Set(
    (await bot.store.decisionsIn(thread.id)).filter(({ state }) => state !== 'open').map(({ id }) => id),
  );
  const isDecided = ({ offers }: OfferGroup): boolean => offers.some(({ id }) => decided.has(id));
  if (!answer?.subject || !answer.pod || bot.live.staleSince !== undefined)
    return {
      ...thread,
      offerGroups: answer
        ? []
        : thread.offerGroups.map((group) => (isDecided(group) ? group : { ...group, withdrawn: true })),
    };

  const fixes = fixesShown(answer, bot.fleet.accessIn(thread.channel).limits);
  const offerGroups = await offerGroupsFor(bot, { thread, subject: answer.subject, pod: answer.pod, ...asked }, fixes);
  // Offers from before they held their own text have it only here.
  let { reports } = thread;
  for (const [at, group] of offerGroups.entries())
    if (reports && isDecided(group)) reports = withEarlierText(reports, at, before, before.offerGroups.indexOf(group));
  return { ...thread, reports, offerGroups: offerGroups.map((group) => ({ ...group, withdrawn: undefined })) };
}
