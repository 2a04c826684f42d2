import type { Cluster } from '../../cluster/cluster.js';
import { keyOf } from '../../cluster/model/pod.js';
import { unique } from '../../common/collections.js';
import { hashOf } from '../../common/ids.js';
import type { Outcome } from '../../queue/job.js';
import type { FixResult, OfferIn } from '../../store/offer.js';
import type { Bot } from '../bot.js';

/** The scheduler backs off for up to ten seconds between attempts. */
const SCHEDULING_WAIT_MS = 20_000;
const FOLLOW_MS = 60 * 60_000;

function observe(
  cluster: Cluster,
  { subject: { namespace }, result, change: { pods: names, at } }: OfferIn<'applied' | 'undone'>,
): FixResult {
  const pods = names
    .flatMap((name) => cluster.pods.get(keyOf({ namespace, name })) ?? [])
    .filter(({ deleting, nodeName }) => nodeName || !deleting);
  const scheduled = pods.filter(({ nodeName }) => nodeName);
  return {
    total: pods.length,
    scheduled: scheduled.length,
    running: scheduled.filter(({ phase }) => phase !== 'Pending').length,
    nodes: unique(scheduled.map(({ nodeName }) => nodeName!)).sort(),
    afterMs: result && result.scheduled >= scheduled.length ? result.afterMs : Date.now() - at,
  };
}

function outcomeOf({ scheduled, total }: FixResult): string {
  if (scheduled === 0) return 'still-pending';
  return scheduled < total ? 'partly-scheduled' : 'scheduled';
}

/** Waits for the scheduler, reports once, and then keeps that report true until the pods run. */
export function verify(bot: Bot, offerId: string): Promise<Outcome> {
  return bot.store.locked(`offer:${offerId}`, async () => {
    const offer = await bot.store.offers.get(offerId);
    if (offer?.state !== 'applied' && offer?.state !== 'undone') return undefined;
    if (bot.live.staleSince !== undefined) return { laterMs: 1000 };
    const elapsed = Date.now() - offer.change.at;
    const previous = offer.result;
    const result = observe(bot.live.cluster, offer);
    if (!previous && result.scheduled < Math.min(result.total, offer.change.expected) && elapsed < SCHEDULING_WAIT_MS)
      return { laterMs: 100 };
    // Pods that are deleted later do not unmake what happened.
    if (previous && offer.reported && result.total < previous.total && result.scheduled <= previous.scheduled)
      return undefined;

    if (!previous) bot.metrics.fixes.inc({ outcome: outcomeOf(result) });
    await bot.store.offers.set(offerId, { ...offer, result });
    // Compared with what was queued, so that a crash after saving still leads to a report.
    if (hashOf(result) !== offer.reported) {
      await bot.queues.add({
        type: 'refresh',
        threadId: offer.threadId,
        urgent: true,
        recheck: !offer.reported && result.scheduled < result.total,
      });
      await bot.store.offers.set(offerId, { ...offer, result, reported: hashOf(result) });
    }
    const isOver = result.running === result.total || elapsed > FOLLOW_MS || offer.state === 'undone';
    return isOver ? undefined : { laterMs: elapsed < 60_000 ? 2000 : 10_000 };
  });
}
