import type { Pod } from '../../cluster/model/pod.js';
import { unique } from '../../common/collections.js';
import { hashOf } from '../../common/ids.js';
import type { JobResult } from '../../queue/job.js';
import { isSent, offerLock, type FixResult, type SentOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import type { FixProgress } from '../deliveries/delivery.js';
import { hasStarted, SCHEDULING_WAIT_MS } from '../deliveries/pods.js';
import { mayYetCome } from '../deliveries/runbook-arrival.js';
import { DELIVERIES } from '../deliveries/table.js';
import { reopenAfterUndo } from '../threads/reopen.js';

const FOLLOW_MS = 60 * 60_000;
/** Kubernetes rounds its times down to this. */
const STAMP_MS = 1000;

function resultOf(
  { pods, total, arrival, takenBy }: FixProgress,
  { result, write }: SentOffer,
  { clock }: Bot,
): FixResult {
  const sentAt = write.at + clock.clusterNow() - clock.now();
  const startOf = ({ startedAt }: Pod, otherwise = Infinity): number => (startedAt ?? otherwise) + STAMP_MS;
  const waited = new Set(write.pods.map((name) => name.split('/').at(-1)));
  const ranBefore = (pod: Pod): boolean => !waited.has(pod.name) && startOf(pod, pod.createdAt) < sentAt;
  const scheduled = pods.filter(({ nodeName }) => nodeName);
  const placed = scheduled.filter((pod) => !hasStarted(pod) || !ranBefore(pod));
  // The report may be much later than the scheduler was, but no pod starts before it has a node.
  const placedBy = Math.min(clock.clusterNow(), Math.max(sentAt + STAMP_MS, ...placed.map((pod) => startOf(pod))));
  return {
    total,
    scheduled: scheduled.length,
    running: pods.filter(hasStarted).length,
    kept: scheduled.length - placed.length || undefined,
    nodes: unique(placed.map(({ nodeName }) => nodeName!)).sort(),
    afterMs: result && result.scheduled >= scheduled.length ? result.afterMs : placedBy - sentAt,
    arrival,
    takenBy,
  };
}

function outcomeOf({ scheduled, total, arrival }: FixResult): string {
  if (arrival) return 'requested';
  if (scheduled === 0) return 'still-pending';
  return scheduled < total ? 'partly-scheduled' : 'scheduled';
}

/** Waits for the scheduler, reports once, and then keeps that report true until the pods run. */
export function verify(bot: Bot, offerId: string): Promise<JobResult> {
  return bot.store.locked(offerLock(offerId), async () => {
    const offer = await bot.store.offers.get(offerId);
    if (!offer || !isSent(offer)) return undefined;
    if (bot.live.staleSince !== undefined) return { laterMs: 1000 };
    const { result: previous, reported } = offer;
    // The pods that follow an undo are not the fix's.
    if (reported && offer.state === 'undone') return reopenAfterUndo(bot, offer);
    const delivery = DELIVERIES[offer.delivery];
    const elapsed = bot.clock.now() - offer.write.at;
    const progress = delivery.progress(bot, offer);
    const seen = resultOf(progress, offer, bot);
    const isTooSoon = seen.scheduled < Math.min(seen.total, progress.expected) && elapsed < SCHEDULING_WAIT_MS;
    if (!previous && isTooSoon) return { laterMs: 100 };
    // Pods that are deleted later do not unmake what happened, so only the nodes that are still to come are followed.
    const hasLostPods = previous && reported && seen.total < previous.total && seen.scheduled <= previous.scheduled;
    if (hasLostPods && !seen.arrival) return undefined;
    const result = hasLostPods ? { ...previous, arrival: seen.arrival, takenBy: seen.takenBy } : seen;

    if (!previous) bot.metrics.fixes.inc({ outcome: outcomeOf(result) });
    await bot.store.offers.set(offerId, { ...offer, result });
    if (hashOf(result) !== reported) {
      const recheck = !reported && delivery.actsAtOnce === true && result.scheduled < result.total;
      await bot.queues.add({ type: 'refresh', threadId: offer.threadId, urgent: true, recheck });
      // This is marked last, so that a crash at any point still leads to a report.
      await bot.store.offers.set(offerId, { ...offer, result, reported: hashOf(result) });
    }
    const isSettled = hasLostPods || result.running === result.total || elapsed > FOLLOW_MS;
    const isOver = isSettled && !mayYetCome(result.arrival) && offer.state !== 'undone';
    return isOver ? undefined : { laterMs: elapsed < 60_000 ? bot.timings.fixPollMs : 10_000 };
  });
}
