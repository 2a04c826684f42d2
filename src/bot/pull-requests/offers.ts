import { changeKey, targetKey, type Change } from '../../cluster/change.js';
import { repositoryKey } from '../../cluster/model/gitops.js';
import { withoutCredentials } from '../../cluster/prune/gitops.js';
import { hashOf } from '../../common/ids.js';
import { approversFor } from '../../config/rules.js';
import { changeInGit } from '../../gitops/changes.js';
import type { Proof } from '../../gitops/prove.js';
import { catchRefusal, Refusal } from '../../gitops/refusal.js';
import type { Person } from '../../queue/request.js';
import { riskOf } from '../../remedies/hazards.js';
import type { Explanation } from '../../remedies/remedy.js';
import { partIdOf, shownRemedies } from '../../report/remedies.js';
import type { GitState } from '../../slack/views/git-offer.js';
import { isUnderWay, maySeeSource, type GitOffer, type PullRequest, type ShownEdit } from '../../store/pull-request.js';
import type { Thread } from '../../store/thread.js';
import { denialOf } from '../authorise.js';
import type { Bot } from '../bot.js';
import { joinPullRequest, jobFor } from './record.js';

/** A click proves the edit afresh, so this is only how long the thread may show an old diff or an old reason. */
const PROVE_AGAIN_MS = { asARule: 30 * 60_000, afterOutage: 30_000 };

/** Where `anyoneMayOpen` is set, that is the person themselves, who must still be a colleague. */
export const whoMayOpen = ({ rules }: Bot, { risk, namespaces }: GitOffer, user: string): string[] =>
  rules.pullRequests.anyoneMayOpen ? [user] : approversFor(rules, risk, namespaces);

const pullRequestOf = async ({ store }: Bot, { edit }: GitOffer): Promise<PullRequest | undefined> =>
  edit && store.pullRequests.get(edit.pullRequestId);

/** With each, the part of the thread's answer that it stands under. */
function draftsFor(bot: Bot, thread: Thread, explanation: Explanation): { offer: GitOffer; partId: string }[] {
  const { subject, pod } = explanation;
  if (!subject || bot.rules.pullRequests.forges.length === 0) return [];
  return shownRemedies(explanation, bot.fleet.accessIn(thread.channel).limits).flatMap((remedy) => {
    const change = changeInGit(remedy);
    if (!change) return [];
    const offer: GitOffer = {
      id: hashOf([thread.id, changeKey(change)]),
      threadId: thread.id,
      channel: thread.channel,
      subject,
      pod: pod?.name,
      remedy: remedy.kind,
      change,
      risk: remedy.risk ?? riskOf(remedy.hazards),
      // A quota or a node pool is not the namespace's own to change.
      namespaces: targetKey(change.target) === targetKey(subject) ? [subject.namespace] : [],
      dueAt: 0,
    };
    return [{ offer, partId: partIdOf(remedy) }];
  });
}

/** What is known of an offer is kept. Whoever asks to check again has it proven again, and may lift a closing. */
async function renewed(bot: Bot, draft: GitOffer, askedBy: Person | undefined): Promise<GitOffer> {
  const {
    edit,
    refused,
    sourceNamespaces,
    postedAs,
    replaces,
    dueAt = 0,
  } = (await bot.store.gitOffers.get(draft.id)) ?? {};
  const offer = { ...draft, edit, refused, sourceNamespaces, postedAs, replaces, dueAt };
  if (!askedBy) return offer;
  const pull = await pullRequestOf(bot, offer);
  const isLifted =
    pull?.state === 'closed' && !(await denialOf(bot, askedBy, whoMayOpen(bot, offer, askedBy.user), 'decide'));
  if (!isLifted) return { ...offer, dueAt: 0 };
  return { ...offer, postedAs: undefined, dueAt: 0, replaces: pull.number };
}

/** The thread with an offer for each remedy that belongs in Git. Nothing is read or rendered here. */
export async function withGitOffers(
  bot: Bot,
  thread: Thread,
  explanation: Explanation | undefined,
  askedBy: Person | undefined,
): Promise<Thread> {
  if (!explanation) return { ...thread, gitOffers: thread.gitOffers?.map((one) => ({ ...one, withdrawn: true })) };
  const drafts = draftsFor(bot, thread, explanation);
  if (drafts.length === 0 && !thread.gitOffers) return thread;
  for (const { offer } of drafts) await bot.store.gitOffers.set(offer.id, await renewed(bot, offer, askedBy));
  return { ...thread, gitOffers: drafts.map(({ offer, partId }) => ({ id: offer.id, partId })) };
}

/** The offers that the thread shows, and the pull requests that it tells of. */
export async function gitStateOf(bot: Bot, thread: Thread): Promise<GitState> {
  if (!thread.gitOffers) return { offers: [], pulls: [] };
  const stored = await bot.store.gitOffers.getAll(thread.gitOffers.map(({ id }) => id));
  const offers = stored
    .filter(({ threadId, channel }) => threadId === thread.id && channel === thread.channel)
    .map(async (offer) => ({
      offer,
      pull: await pullRequestOf(bot, offer),
      hasOpeners: whoMayOpen(bot, offer, '').length > 0,
    }));
  return { offers: await Promise.all(offers), pulls: await bot.store.pullRequestsIn(thread.id) };
}

/** For when the replies are out. Returns when the next proof is due, if any is. */
export async function requestProofs(bot: Bot, thread: Thread): Promise<number[]> {
  const { offers, pulls } = await gitStateOf(bot, thread);
  // In case a job was given up.
  for (const pull of pulls.filter(isUnderWay)) await bot.queues.add(jobFor(pull));
  const standing = offers.filter(
    ({ offer, pull }) =>
      !(isUnderWay(pull) && pull?.threads.includes(thread.id)) &&
      thread.gitOffers?.some(({ id, withdrawn }) => id === offer.id && !withdrawn),
  );
  for (const { offer } of standing)
    if (offer.dueAt <= bot.clock.now()) await bot.queues.add({ type: 'prove', offerId: offer.id });
  return standing.map(({ offer }) => offer.dueAt);
}

export function shownEditOf({ git }: Bot, change: Change, proof: Proof): ShownEdit {
  const { repository, tree, path, shortDiff, deployer } = proof;
  return {
    pullRequestId: hashOf([repositoryKey(repository.url), tree.branch, path, changeKey(change)]),
    repository: { url: withoutCredentials(repository.url), name: git.forges(repository.url).name },
    base: tree.branch!,
    path,
    shortDiff,
    deployer,
  };
}

/** Gives an offer what a proof has found, for its thread's next refresh to show. Nothing is found for a hidden source. */
export function recordProof(
  bot: Bot,
  { id, threadId, sourceNamespaces }: GitOffer,
  found: ShownEdit | Refusal | undefined,
): Promise<void> {
  const { store, clock } = bot;
  const isRefused = found instanceof Refusal;
  const edit = isRefused ? undefined : found;
  const result = {
    refused: isRefused ? { reason: found.reason, detail: found.detail } : undefined,
    sourceNamespaces,
    dueAt: clock.now() + PROVE_AGAIN_MS[isRefused && found.mayPass ? 'afterOutage' : 'asARule'],
  };
  return store.locked(`thread:${threadId}`, async () => {
    const offer = await store.gitOffers.get(id);
    // The first proof of an edit from 0.3.0 settles which diff its old button stands for.
    const postedAs = offer?.postedAs && { shortDiff: edit?.shortDiff, ...offer.postedAs };
    if (offer) await store.gitOffers.set(id, { ...offer, ...result, edit, postedAs });
    await store.shown.delete(threadId);
  });
}

export const channelMaySee = ({ fleet }: Bot, channel: string, namespaces: readonly string[]): boolean =>
  maySeeSource(namespaces, fleet.accessIn(channel).limits.sees);

/** Renders, in a queue of its own and under no lock, so that nobody waits for it. */
export async function proveOffer(bot: Bot, offerId: string): Promise<void> {
  const { store, git, queues, metrics, clock } = bot;
  const offer = await store.gitOffers.get(offerId);
  const thread = offer && (await store.threads.get(offer.threadId));
  if (!offer || offer.dueAt > clock.now() || thread?.phase !== 'stuck') return;
  // Until the deployer has been found, a refusal tells only of the workload's own marks.
  let sourceNamespaces = [offer.subject.namespace];
  const attempt = async (): Promise<ShownEdit | undefined> => {
    sourceNamespaces = await git.sourceNamespaces(offer.change);
    if (!channelMaySee(bot, offer.channel, sourceNamespaces)) return undefined;
    return shownEditOf(bot, offer.change, await git.prove(offer.change));
  };
  const found = await catchRefusal(attempt());
  if (found) metrics.proofs.inc({ outcome: found instanceof Refusal ? found.reason : 'proven' });
  if (found && !(found instanceof Refusal)) await joinPullRequest(bot, found.pullRequestId, thread.id);
  await recordProof(bot, { ...offer, sourceNamespaces }, found);
  await queues.add({ type: 'refresh', threadId: thread.id, urgent: thread.kind === 'question' });
}
