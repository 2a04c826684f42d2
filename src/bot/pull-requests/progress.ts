import type { KubernetesObject } from '@kubernetes/client-node';
import { addedBy, type Change } from '../../cluster/change.js';
import { fieldIn, isSubset } from '../../cluster/compare.js';
import type { Application } from '../../cluster/model/argo-cd.js';
import type { Kustomization } from '../../cluster/model/flux.js';
import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { workloadOf } from '../../cluster/subjects.js';
import { isSameJson } from '../../common/json.js';
import { findStuck, hasError, podCounts } from '../../diagnosis/stuck.js';
import { catchRefusal, Refusal } from '../../gitops/refusal.js';
import type { OpenedPullRequest, PodCounts } from '../../store/pull-request.js';
import type { Bot } from '../bot.js';
import { currentPodsOf, hasStarted, SCHEDULING_WAIT_MS } from '../deliveries/pods.js';
import { needlessComment } from './description.js';

const LONGEST_PAUSE_MS = 5 * 60_000;

const hasArrived = ({ edits }: Change, live: KubernetesObject): boolean =>
  edits.length > 0 &&
  edits.every(({ path, before, after }) => {
    const value = fieldIn(live, path) ?? null;
    return !isSameJson(value, before) && isSubset(after, value, path);
  });

/** Whether its change reached the cluster and has left it again. A list may have gained other items meanwhile. */
export async function isOvertaken({ git, live }: Bot, { syncedAt, offer }: OpenedPullRequest): Promise<boolean> {
  const { target, edits, backTo } = offer.change;
  if (!syncedAt) return false;
  const restored = backTo && workloadOf(live.cluster, backTo as Subject);
  if (restored) return restored.revision !== workloadOf(live.cluster, offer.subject)?.revision;
  const object = await catchRefusal(git.objects.read(target));
  if (!object || object instanceof Refusal) return false;
  return edits.some((edit) => {
    const value = fieldIn(object, edit.path);
    const added = Array.isArray(value) && Array.isArray(edit.after) ? addedBy(edit) : [];
    const isKept = (item: unknown): boolean => (value as unknown[]).some((one) => isSubset(item, one));
    return added.length > 0 ? !added.every(isKept) : !hasArrived({ target, edits: [edit] }, object);
  });
}

/** The commits that a deployer has applied. Argo CD also names those that it has only compared. */
function appliedCommits(deployer: KubernetesObject | undefined): string[] {
  const { sync, lastAppliedRevision, lastAppliedOriginRevision } = {
    ...(deployer as Application | undefined)?.status,
    ...(deployer as Kustomization | undefined)?.status,
  };
  // An artifact's own revision is a digest, which no forge knows.
  const isDigest = lastAppliedRevision?.includes('@sha256:');
  const applied = isDigest ? lastAppliedOriginRevision : lastAppliedRevision;
  const revisions = sync?.status === 'Synced' ? (sync.revisions ?? [sync.revision]) : [applied];
  return revisions.flatMap((revision) => /\b[\da-f]{40}(?:[\da-f]{24})?$/.exec(revision ?? '')?.[0] ?? []);
}

/** A merge is synced once the object has the change or, since a reviewer may have altered that, the deployer has the commit. */
async function withSync({ git, clock }: Bot, pull: OpenedPullRequest): Promise<OpenedPullRequest> {
  const { change, edit } = pull.offer;
  const live = await git.objects.read(change.target);
  if (live && hasArrived(change, live)) return { ...pull, syncedAt: clock.now() };
  const commits = appliedCommits(await git.objects.read(edit.deployer));
  if (!pull.mergeCommit || commits.join() === pull.behindAt) return pull;
  for (const commit of commits)
    if (await git.forges(edit.repository.url).contains(commit, pull.mergeCommit))
      return { ...pull, syncedAt: clock.now() };
  return { ...pull, behindAt: commits.join() };
}

/** Returns nothing while it is too soon to tell. */
function podCountsOf({ live: { cluster } }: Bot, subject: Subject, sinceSyncMs: number): PodCounts | undefined {
  const stuck = findStuck(cluster).get(subjectKey(subject));
  const { pods, total } = currentPodsOf(cluster, subject);
  const running = pods.filter(hasStarted).length;
  if ((stuck || running < total) && sinceSyncMs < SCHEDULING_WAIT_MS) return undefined;
  const isStarting = !stuck?.createFailure && stuck?.pods.every((pod) => pod.nodeName && !hasError(pod));
  return { total, running, stuck: stuck && !isStarting ? podCounts(cluster, stuck).waiting : 0 };
}

/** The pause is a tenth of the time for which nothing has happened. */
export const pauseAfter = ({ timings }: Bot, quietMs: number): number =>
  Math.min(LONGEST_PAUSE_MS, Math.max(timings.forgePollMs, quietMs / 10));

const isPollDue = (bot: Bot, { since, polledAt }: OpenedPullRequest, now: number): boolean =>
  now - polledAt >= pauseAfter(bot, polledAt - since);

async function untilSynced(bot: Bot, before: OpenedPullRequest): Promise<OpenedPullRequest> {
  const now = bot.clock.now();
  const { subject, edit } = before.offer;
  const isStuck = findStuck(bot.live.cluster).has(subjectKey(subject));
  const clearSince = isStuck ? undefined : (before.clearSince ?? now);
  const pull = { ...before, clearSince };
  // The sync's own new pod waits for a moment too, and that does not make the change needed.
  const waitsAgain = pull.isNeedless && isStuck;
  // Pods that stop waiting are usually the first sign of a merge or a sync, so those are looked for at once.
  const hasCleared = !pull.isNeedless && now - (clearSince ?? now) >= bot.timings.needlessAfterMs;
  if (!isPollDue(bot, pull, now) && !((hasCleared || waitsAgain) && !pull.lastError)) return pull;

  const forge = bot.git.forges(edit.repository.url);
  const polled = { ...pull, polledAt: now, lastError: undefined };
  const { state, mergeCommit } = pull.state === 'merged' ? pull : await forge.readPullRequest(pull.number);
  if (state !== pull.state)
    return { ...polled, state, mergeCommit, since: now, isNeedless: pull.isNeedless && state !== 'open' };
  const next = state === 'merged' ? await withSync(bot, polled) : polled;
  if (waitsAgain && !next.syncedAt) return { ...next, isNeedless: false };
  if (!hasCleared || next.syncedAt) return next;
  if (state === 'open')
    await forge.comment(pull.number, await needlessComment(bot, pull), `needless ${bot.rules.clusterName}`);
  return { ...next, isNeedless: true };
}

/** Asks the forge, the deployer and the cache how far a pull request has come. */
export async function pullRequestProgress(bot: Bot, pull: OpenedPullRequest): Promise<OpenedPullRequest> {
  const now = bot.clock.now();
  const next = pull.syncedAt ? pull : await catchRefusal(untilSynced(bot, pull));
  if (next instanceof Refusal)
    return { ...pull, polledAt: now, lastError: { reason: next.reason, detail: next.detail } };
  return next.syncedAt ? { ...next, pods: podCountsOf(bot, pull.offer.subject, now - next.syncedAt) } : next;
}
