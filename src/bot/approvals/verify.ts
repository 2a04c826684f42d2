import { isOfNode, isOfRunbook } from '../../cluster/change.js';
import type { Cluster } from '../../cluster/cluster.js';
import { keyOf, type Pod } from '../../cluster/model/pod.js';
import { isOutdated, podsOf } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { sortBy, unique } from '../../common/collections.js';
import { hashOf } from '../../common/ids.js';
import type { JobResult } from '../../queue/job.js';
import type { FixResult, OfferIn } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { arrivalOf, mayYetCome } from '../delivery/runbook-arrival.js';

/** The scheduler backs off for up to ten seconds between attempts. */
const SCHEDULING_WAIT_MS = 20_000;
const FOLLOW_MS = 60 * 60_000;

/** A node fix or a runbook places the pods that waited. A workload fix has its controller make new ones. */
function followedPods(
  cluster: Cluster,
  { subject, change, write }: OfferIn<'applied' | 'undone'>,
): { pods: Pod[]; total: number } {
  if (isOfNode(change) || isOfRunbook(change)) {
    const pods = write.pods
      .flatMap((name) => cluster.pods.get(keyOf({ namespace: subject.namespace, name })) ?? [])
      .filter(({ deleting, nodeName }) => nodeName || !deleting);
    return { pods, total: pods.length };
  }
  const workload = workloadOf(cluster, subject);
  if (workload?.uid !== write.uid) return { pods: [], total: 0 };
  const total = Math.min(write.total!, workload.desired);
  const hasBegun = workload.revision !== write.revision;
  const made = hasBegun ? podsOf(cluster, subject).filter((pod) => !isOutdated(cluster, pod, workload)) : [];
  return { pods: sortBy(made, ({ nodeName, phase }) => [phase === 'Pending', !nodeName]).slice(0, total), total };
}

function observe(cluster: Cluster, offer: OfferIn<'applied' | 'undone'>, now: number): FixResult {
  const {
    result,
    write: { at },
  } = offer;
  const { pods, total } = followedPods(cluster, offer);
  const scheduled = pods.filter(({ nodeName }) => nodeName);
  return {
    total,
    scheduled: scheduled.length,
    running: scheduled.filter(({ phase }) => phase !== 'Pending').length,
    nodes: unique(scheduled.map(({ nodeName }) => nodeName!)).sort(),
    afterMs: result && result.scheduled >= scheduled.length ? result.afterMs : now - at,
  };
}

function outcomeOf({ scheduled, total, arrival }: FixResult): string {
  if (arrival) return 'requested';
  if (scheduled === 0) return 'still-pending';
  return scheduled < total ? 'partly-scheduled' : 'scheduled';
}

/** Waits for the scheduler, reports once, and then keeps that report true until the pods run. */
export function verify(bot: Bot, offerId: string): Promise<JobResult> {
  return bot.store.locked(`offer:${offerId}`, async () => {
    const offer = await bot.store.offers.get(offerId);
    if (offer?.state !== 'applied' && offer?.state !== 'undone') return undefined;
    if (bot.live.staleSince !== undefined) return { laterMs: 1000 };
    const elapsed = bot.clock.now() - offer.write.at;
    const previous = offer.result;
    const arrival = isOfRunbook(offer.change) ? { arrival: arrivalOf(bot, offer) } : undefined;
    const seen = { ...observe(bot.live.cluster, offer, bot.clock.now()), ...arrival };
    // Nodes take minutes, and the request is reported at once.
    const expected = offer.toDelete?.length || arrival ? 0 : Math.min(seen.total, offer.write.expected);
    if (!previous && seen.scheduled < expected && elapsed < SCHEDULING_WAIT_MS) return { laterMs: 100 };
    // The pods that follow an undo are not the fix's.
    if (previous && offer.reported && offer.state === 'undone' && !isOfNode(offer.change)) return undefined;
    // Pods that are deleted later do not unmake what happened.
    const hasLostPods =
      previous && offer.reported && seen.total < previous.total && seen.scheduled <= previous.scheduled;
    if (hasLostPods && !arrival) return undefined;
    const result = hasLostPods ? { ...previous, ...arrival } : seen;

    if (!previous) bot.metrics.fixes.inc({ outcome: outcomeOf(result) });
    await bot.store.offers.set(offerId, { ...offer, result });
    // Compared with what was queued, so that a crash after saving still leads to a report.
    if (hashOf(result) !== offer.reported) {
      await bot.queues.add({
        type: 'refresh',
        threadId: offer.threadId,
        urgent: true,
        recheck: !offer.reported && isOfNode(offer.change) && result.scheduled < result.total,
      });
      await bot.store.offers.set(offerId, { ...offer, result, reported: hashOf(result) });
    }
    const isSettled = hasLostPods || result.running === result.total || elapsed > FOLLOW_MS;
    const isOver = (isSettled && !mayYetCome(result.arrival)) || offer.state === 'undone';
    return isOver ? undefined : { laterMs: elapsed < 60_000 ? bot.timings.fixPollMs : 10_000 };
  });
}
