import { Translator } from '../../i18n/translator.js';
import { withClusterInNotification } from '../../slack/views/blocks.js';
import { detailView } from '../../slack/views/detail.js';
import { headView, noticeView } from '../../slack/views/head.js';
import { outcomeView } from '../../slack/views/outcome.js';
import { pullRequestView } from '../../slack/views/pull-request.js';
import { isFixOffer } from '../../store/offer.js';
import { answerIn, type Thread } from '../../store/thread.js';
import { showAll, type Priority } from '../answers/post.js';
import { offersIn } from '../approvals/offers.js';
import { isTakenBack } from '../approvals/reverted.js';
import { audienceIn, namedCluster, type Bot } from '../bot.js';
import { writtenElsewhere } from '../deliveries/elsewhere.js';

const CONFIRMATION_WAIT_MS = 3000;

const translatorOf = (bot: Bot, { language, channel, members, counts, announced }: Thread): Translator =>
  new Translator({
    ...audienceIn(bot, channel, language),
    namespace: (announced ?? counts).workloads === 1 ? members[0]?.subject.namespace : undefined,
  });

/** Returns how long to wait before the thread is shown again, or else zero. */
export function showHead(bot: Bot, thread: Thread, priority: Priority): Promise<number> {
  const head = headView(thread, translatorOf(bot, thread), bot.rules.clusterName);
  return showAll({ bot, posted: thread, priority }, [['head', withClusterInNotification(head, namedCluster(bot))]]);
}

/** The explanation, and then a reply for each decision, pull request and notice. */
export async function showReplies(bot: Bot, thread: Thread, priority: Priority): Promise<number> {
  const translator = translatorOf(bot, thread);
  const now = bot.clock.now();
  const isResolved = thread.phase === 'resolved';
  // A rejection outlasts the problem's return, but its figures do not. They move to its own reply.
  const offers = (await offersIn(bot, thread)).map((offer) =>
    offer.state === 'rejected' && offer.decidedAt < (thread.heldAt ?? 0) ? { ...offer, text: undefined } : offer,
  );
  const decisions = await bot.store.decisionsIn(thread.id);
  const fixes = offers.filter(isFixOffer);
  const { applied: elsewhere, isUnconfirmed } = await writtenElsewhere(bot, [...fixes, ...decisions]);
  const headline = thread.phase === 'stuck' ? answerIn(thread)?.headline : undefined;
  const messages = new Map([['detail', detailView(thread, offers, translator, now, elsewhere)]]);
  for (const offer of decisions) {
    const outcome = outcomeView(offer, headline, translator, now, {
      appliedBy: elsewhere.get(offer.id),
      isShownAbove: fixes.some(({ id, text }) => id === offer.id && (text || !offer.text)),
      isResolved,
      isTakenBack: await isTakenBack(bot, offer),
    });
    if (outcome) messages.set(offer.id, outcome);
  }
  for (const pull of await bot.store.pullRequestsIn(thread.id))
    messages.set(pull.asked.clickId, pullRequestView(pull, translator, isResolved));
  for (const notice of thread.notices) messages.set(notice.id, noticeView(notice, translator));
  for (const [name, message] of messages) messages.set(name, withClusterInNotification(message, namedCluster(bot)));
  const waitMs = await showAll({ bot, posted: thread, priority }, messages);
  // Nothing else would bring a thread that is over back to say who applied its fix.
  return Math.max(waitMs, isUnconfirmed ? CONFIRMATION_WAIT_MS : 0);
}
