import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { unique } from '../../common/collections.js';
import { findStuck, hasError, stuckSince } from '../../diagnosis/stuck.js';
import type { JobResult } from '../../queue/job.js';
import type { Incident } from '../../store/incident.js';
import type { OfferIn } from '../../store/offer.js';
import type { Thread } from '../../store/thread.js';
import { seesNamespace, type Bot } from '../bot.js';
import { memberKey, waitingOf } from '../members.js';

/** The old pods may have to stop before the controller makes the ones that wait. */
const WATCH_MS = 5 * 60_000;

/** A question about one pod is left out, since that pod will not wait again. */
export async function openThreadsAbout({ store }: Bot, subjects: readonly Subject[]): Promise<string[]> {
  const keys = new Set(subjects.map(subjectKey));
  return [...(await store.incidents.all()).values()]
    .filter(
      ({ resolvedAt, onlyPod, members }) =>
        !resolvedAt && !onlyPod && members.map(memberKey).some((key) => keys.has(key)),
    )
    .map(({ id }) => id);
}

/** Reopens a resolved thread with the first of its workloads that is held again. The sweep adds any others. */
export async function reopenIfWaiting(bot: Bot, thread: Thread): Promise<void> {
  if (thread.phase !== 'resolved') return;
  const { store, live, clock, queues } = bot;
  const { id, kind, channel, language, mention, causeKey = '' } = thread;
  const allStuck = findStuck(live.cluster);
  for (const member of (thread.announced ?? thread).members) {
    const stuck = waitingOf(allStuck, member);
    const pod = stuck?.pods.find((one) => one.trouble?.scheduled?.status === 'False' || hasError(one));
    if (!stuck || !(pod ?? stuck.createFailure) || !seesNamespace(bot, channel, stuck.subject.namespace)) continue;
    const about = { members: [{ ...member, pod: pod?.name }], workloads: 1, pods: stuck.pods.length };
    const spell = { openedAt: clock.clusterNow(), since: stuckSince(stuck), causes: { [causeKey]: 0 } };
    await store.locked('sweep', async () => {
      const open = [...(await store.incidents.all()).values()].filter(({ resolvedAt }) => !resolvedAt);
      // A later alert may tell of it already, and a channel has only one for a cause.
      const isTold = (other: Incident): boolean =>
        other.channel === channel &&
        ![kind, other.kind].includes('question') &&
        (Object.hasOwn(other.causes, causeKey) || other.members.map(memberKey).includes(memberKey(member)));
      if (!open.some((other) => other.id === id || isTold(other)))
        await store.incidents.set(id, { id, kind, channel, language, mention, ...about, ...spell, revision: '' });
    });
    return queues.add({ type: 'refresh', threadId: id, urgent: true, recheck: true });
  }
}

/** If an undo leaves pods waiting, each thread that the fix ended reopens: at once, however long ago that was. */
export async function reopenAfterUndo(bot: Bot, { threadId, write, undo }: OfferIn<'undone'>): Promise<JobResult> {
  if (bot.clock.now() - undo.at > WATCH_MS) return undefined;
  for (const thread of await bot.store.threads.getAll(unique([threadId, ...(write.threads ?? [])])))
    await reopenIfWaiting(bot, thread);
  return { laterMs: bot.timings.fixPollMs };
}
