import { subjectKey } from '../../cluster/model/workload.js';
import { podsOf } from '../../cluster/rollouts.js';
import { unique, uniqueByValue } from '../../common/collections.js';
import { approvalsNeeded, approversFor } from '../../config/rules.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { maySeeSource } from '../../queries/audience.js';
import { MOST_CHANGES, type Dated, type FollowUp, type ThreadFacts } from '../../queries/questions/follow-up.js';
import { changeSentences } from '../../report/fixes.js';
import { endingSentence } from '../../report/incidents.js';
import { DELIVERY_WORDS } from '../../slack/views/deliveries.js';
import type { ShownOffer } from '../../slack/views/detail.js';
import { countsOf, severityOf } from '../../slack/views/head.js';
import { mentions } from '../../slack/views/offer.js';
import { isFixOffer, isInUndoWindow } from '../../store/offer.js';
import { isOpened, isProven, pullRequestName, replacesButton } from '../../store/pull-request.js';
import type { Thread } from '../../store/thread.js';
import { offersIn } from '../approvals/offers.js';
import { isTakenBack } from '../approvals/reverted.js';
import type { Bot, Exchange } from '../bot.js';
import { isOvertaken } from '../pull-requests/progress.js';
import { servingAmong } from '../threads/serving.js';

const AUDIT_ENTRIES_READ = 1000;

const hasButton = (offer: ShownOffer): boolean =>
  isFixOffer(offer)
    ? offer.state === 'open'
    : offer.hasOpeners && isProven(offer) && !(offer.pull && replacesButton(offer.pull, offer));

const hasUndo = (offer: ShownOffer): boolean => isFixOffer(offer) && Boolean(DELIVERY_WORDS[offer.delivery].undoVerb);

const targetOf = ({ change }: Pick<ShownOffer, 'change'>): { target: string } => ({ target: change.target.name });

function whoApproves({ rules }: Bot, offer: ShownOffer): Phrase[] {
  const values = {
    target: offer.change.target.name,
    users: mentions(approversFor(rules, offer.risk, offer.namespaces)),
  };
  if (!isFixOffer(offer))
    return [phrase(rules.pullRequests.anyoneMayOpen ? 'follow-up.anyone-opens' : 'follow-up.openers', values)];
  const second = approvalsNeeded(rules, offer.risk) > 1 ? [phrase('follow-up.needs-two')] : [];
  return [phrase('follow-up.approvers', values), ...second];
}

/** Each fix is quoted below them with its own target and risk, so they speak of all at once. */
function riskSentences(offers: readonly ShownOffer[]): Phrase[] {
  const fixes = offers.filter(isFixOffer);
  const worst = fixes.some(({ risk }) => risk === 'high') ? 'some' : 'none';
  return [
    ...(fixes.length > 0 ? [phrase(`follow-up.risk.${worst}`)] : []),
    ...(fixes.length < offers.length ? [phrase('follow-up.risk.unmerged')] : []),
  ];
}

/** People go by name, since a mention would notify them. */
const namesOf = ({ slack }: Bot, users: readonly string[]): Promise<string[]> =>
  Promise.all(users.map((user) => slack.people.nameOf(user)));

async function endingOf(bot: Bot, { ending, resolvedAt: at }: Thread): Promise<Dated[]> {
  if (ending?.by === 'fix') return [{ ...phrase('ending.fix', { users: await namesOf(bot, ending.users) }), at }];
  return ending ? [{ ...endingSentence(ending), at }] : [];
}

/** What was done through Unpend for the thread's workloads. */
async function deedsFor(bot: Bot, { members, announced }: Thread): Promise<Dated[]> {
  const subjects = [...members, ...(announced?.members ?? [])].map(({ subject }) => subjectKey(subject));
  const deeds = (await bot.store.readAudit(AUDIT_ENTRIES_READ)).flatMap(({ event, ...entry }) => {
    const isDeed = event === 'applied' || event === 'rejected' || event === 'undone' || event === 'merged';
    return isDeed && subjects.includes(subjectKey(entry.subject)) ? { ...entry, event } : [];
  });
  const told = deeds.slice(-MOST_CHANGES).map(async ({ event, at, users, change, subject: { namespace } }) => {
    const done = { sentences: changeSentences(change, 'done'), namespace };
    const values = { at: { time: at }, users: await namesOf(bot, users), target: change.target.name, change: done };
    return { ...phrase(`follow-up.${event}`, values), at };
  });
  return Promise.all(told);
}

/** What the bot's own records add to an answer in this thread. */
export async function factsOf({ bot, translator }: Exchange, thread: Thread, asks: FollowUp): Promise<ThreadFacts> {
  const offers = (await offersIn(bot, thread)).filter(
    (offer) => isFixOffer(offer) || maySeeSource(offer.sourceNamespaces, translator.audience),
  );
  const live = thread.phase === 'stuck' ? thread.offerGroups.filter(({ withdrawn }) => !withdrawn) : [];
  const open = offers.filter(hasButton).flatMap((offer) => {
    const group = live.find((one) => one.offers.some(({ id }) => id === offer.id));
    return group ? { ...offer, partId: group.partId } : [];
  });
  const applied = (await bot.store.decisionsIn(thread.id)).filter((fix) => fix.state === 'applied');
  const areTakenBack = await Promise.all(applied.map((fix) => isTakenBack(bot, fix)));
  const undoable = applied.findLast(
    (fix, at) => hasUndo(fix) && isInUndoWindow(fix, bot.clock.now()) && !areTakenBack[at],
  );
  const linkTo = async (name: string | undefined): Promise<string | undefined> => {
    const post = name && thread.posts[name];
    return post ? bot.slack.linkTo(thread.channel, post.ts) : undefined;
  };
  const pull = (await bot.store.pullRequestsFor(thread)).filter(isOpened).findLast((one) => {
    const isOwn =
      one.threads.includes(thread.id) || (thread.ending?.by === 'pull-request' && one.since >= thread.since);
    return isOwn && one.state !== 'closed' && maySeeSource(one.offer.sourceNamespaces, translator.audience);
  });
  const offered = applied.length === 0 ? open.find(hasUndo) : undefined;
  const undo = undoable
    ? phrase('follow-up.undo', targetOf(undoable))
    : offered && phrase('follow-up.undo-later', targetOf(offered));
  const wayBack = pull?.state === 'open' ? 'close' : 'revert';
  const isNoWayBack = asks === 'rollback' && pull && (await isOvertaken(bot, pull));
  const revert = !pull || isNoWayBack ? undefined : phrase(`follow-up.${wayBack}`, { pull: pullRequestName(pull) });
  const isOwnEnding = thread.ending?.by === 'fix' || thread.ending?.by === 'pull-request';
  const says = {
    status: () => endingOf(bot, thread),
    fix: () => endingOf(bot, thread),
    alternatives: () => endingOf(bot, thread),
    approvers: () => open.flatMap((offer) => whoApproves(bot, offer)),
    risk: () =>
      open.length > 0
        ? riskSentences(open)
        : applied.map((fix) => phrase(`follow-up.risk.was-${fix.risk}`, targetOf(fix))),
    'pull-request': () => [
      pull
        ? phrase(`follow-up.pull.${pull.state === 'open' ? 'open' : 'merged'}`, { pull: pullRequestName(pull) })
        : phrase('follow-up.pull.none'),
    ],
    rollback: () => [undo, revert].filter((way) => way !== undefined),
    async changes() {
      const deeds = await deedsFor(bot, thread);
      const commits = offers.flatMap((offer) => (isFixOffer(offer) ? [] : (offer.edit?.undone ?? [])));
      const inGit = commits.map((one) => ({ ...phrase('follow-up.commit', one), at: 0 }));
      const lapsed = areTakenBack.at(-1)
        ? [{ ...phrase('follow-up.not-in-effect', targetOf(applied.at(-1)!)), at: bot.clock.now() }]
        : [];
      // The fix or the merge that ended it is among the deeds.
      return [...inGit, ...deeds, ...lapsed, ...(isOwnEnding && deeds.length > 0 ? [] : await endingOf(bot, thread))];
    },
  };
  // A thread that has expired, or gone into another, no longer keeps its counts.
  const serving = await bot.eventLoop.run(servingAmong(bot.live.cluster, thread.members));
  const pods = asks === 'changes' ? thread.members.flatMap(({ subject }) => podsOf(bot.live.cluster, subject)) : [];
  const present = { ...thread, counts: { ...thread.counts, ...serving } };
  return {
    severity: severityOf(present),
    counts: countsOf(present),
    isOwnEnding,
    hosts: unique(pods.flatMap(({ nodeName = '' }) => bot.live.cluster.nodes.get(nodeName) ?? [])),
    says: uniqueByValue<Phrase>(await says[asks]()),
    offered: open.map(({ partId }) => partId),
    links: {
      offer: await linkTo(open[0] && 'detail'),
      undo: await linkTo(undoable?.id),
      pull: isNoWayBack ? undefined : pull?.url,
    },
  };
}
