import { catchRefusal, Refusal } from '../../gitops/refusal.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { refusalSentence } from '../../report/remedies.js';
import type { ButtonOf } from '../../slack/buttons.js';
import { isPullRequestOffer, type PullRequestOffer } from '../../store/offer.js';
import { isProven, isUnderWay, replacesButton, type PullRequest } from '../../store/pull-request.js';
import { offerClicked, refuse, whyNotNow } from '../approvals/click-checks.js';
import type { Bot } from '../bot.js';
import { isOutOfSight } from '../threads/observe.js';
import { channelMaySee } from './proof.js';
import { auditState, jobFor, withPullRequest, withThread } from './record.js';

/** A channel's limits and the deployer may both have changed since the button was posted. */
async function refusalOfSource(bot: Bot, { channel, change }: PullRequestOffer): Promise<Phrase | undefined> {
  if (!bot.fleet.accessIn(channel).limits.sees) return undefined;
  const namespaces = await catchRefusal(bot.git.sourceNamespaces(change));
  if (namespaces instanceof Refusal) return refusalSentence(namespaces);
  return channelMaySee(bot, channel, namespaces) ? undefined : phrase('pull.source-hidden');
}

/** Handles Open pull request, by recording who asked for what. Returns what to tell the person privately, if anything. */
export async function askForPullRequest(
  bot: Bot,
  click: Click,
  { offerId, digest }: ButtonOf<'pull-request'>,
): Promise<Phrase | undefined> {
  const { store, queues } = bot;
  const { id: clickId, at, from } = click;
  const offer = await offerClicked(bot, click, offerId, isPullRequestOffer);
  if ('phrase' in offer) return offer;
  const thread = await store.threads.get(offer.threadId);
  if (!thread) return phrase('refusal.gone');
  if (isOutOfSight(bot, thread)) return phrase('refusal.other-namespace');
  const hidden = await refusalOfSource(bot, offer);
  if (hidden) return hidden;
  if (!isProven(offer) || offer.digest !== digest) return phrase('pull.outdated');

  const id = offer.edit.pullRequestId;
  const says = await withPullRequest(bot, id, async (earlier) => {
    // A job that runs again finds its own click already counted.
    const isCounted = earlier?.asked.clickId === clickId;
    if (earlier && (isCounted || replacesButton(earlier, offer))) {
      if (isUnderWay(earlier)) await store.setPullRequest(withThread(earlier, thread.id));
      if (isCounted) await queues.add(jobFor(earlier));
      return isCounted ? undefined : phrase('pull.already');
    }
    const notNow = whyNotNow(bot, click);
    if (notNow) return refuse({ bot, offer, click }, notNow);
    const pull: PullRequest = {
      id,
      offer,
      asked: { by: from.user, at, clickId },
      threads: [thread.id],
      state: 'asked',
    };
    await auditState(bot, pull, at);
    await store.setPullRequest(pull);
    await queues.add(jobFor(pull));
    return undefined;
  });
  await queues.add({ type: 'refresh', threadId: thread.id, urgent: true });
  return says;
}
