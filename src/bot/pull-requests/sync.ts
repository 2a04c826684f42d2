import type { KubernetesObject } from '@kubernetes/client-node';
import type { Change } from '../../cluster/change.js';
import type { Application, Kustomization } from '../../cluster/model/gitops.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { isOutdated, podsOf } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { isSameJson } from '../../common/json.js';
import { findStuck, hasError, podCounts } from '../../diagnosis/stuck.js';
import { differences, fieldIn } from '../../cluster/compare.js';
import type { GitOffer, OpenedPullRequest, PodCounts } from '../../store/pull-request.js';
import type { Bot } from '../bot.js';

/** For a controller to make new pods, and the scheduler to come to them. */
const SCHEDULING_WAIT_MS = 20_000;

const hasArrived = ({ edits }: Change, live: KubernetesObject): boolean =>
  edits.every(({ path, before, after }) => {
    const value = fieldIn(live, path) ?? null;
    return !isSameJson(value, before) && differences(after, value, true, [...path]).next().done;
  });

/** The commits that a deployer has applied. Argo CD also names those that it has only compared. */
function appliedCommits(deployer: KubernetesObject | undefined): string[] {
  const { sync, lastAppliedRevision } = {
    ...(deployer as Application | undefined)?.status,
    ...(deployer as Kustomization | undefined)?.status,
  };
  const revisions = sync?.status === 'Synced' ? (sync.revisions ?? [sync.revision]) : [lastAppliedRevision];
  return revisions.flatMap((revision) => /\b[\da-f]{40}(?:[\da-f]{24})?$/.exec(revision ?? '')?.[0] ?? []);
}

/** A merge is synced once the object has the change or, since a reviewer may have altered that, the deployer has the commit. */
export async function withSync({ git, clock }: Bot, pull: OpenedPullRequest): Promise<OpenedPullRequest> {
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

/** Nothing while it is too soon to tell. */
export function podCountsOf(
  { live: { cluster } }: Bot,
  { subject }: GitOffer,
  sinceSyncMs: number,
): PodCounts | undefined {
  const stuck = findStuck(cluster).get(subjectKey(subject));
  const workload = workloadOf(cluster, subject);
  const pods = podsOf(cluster, subject).filter((pod) => !workload || !isOutdated(cluster, pod, workload));
  const running = pods.filter(({ phase }) => phase === 'Running').length;
  const total = workload?.rollout ? workload.desired : pods.length;
  if ((stuck || running < total) && sinceSyncMs < SCHEDULING_WAIT_MS) return undefined;
  const isStarting = !stuck?.createFailure && stuck?.pods.every((pod) => pod.nodeName && !hasError(pod));
  return {
    total,
    running: Math.min(running, total),
    stuck: stuck && !isStarting ? podCounts(cluster, stuck).waiting : 0,
  };
}
