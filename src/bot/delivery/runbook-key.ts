import { changeKey, type Change } from '../../cluster/change.js';
import type { Pod } from '../../cluster/model/pod.js';
import { poolUids } from '../../cluster/runbook-change.js';
import { hashOf } from '../../common/ids.js';
import type { Bot } from '../bot.js';
import { writerKey } from './elsewhere.js';

/**
 * The key follows from the cluster: what is asked for, the nodes that the pools have, and the pod that has waited
 * longest, which tells one shortage from the next. `waiting` has the oldest first.
 */
export async function idempotencyKeyFor(
  { store, rules, live, clock }: Bot,
  change: Change,
  waiting: readonly Pod[],
): Promise<string> {
  const oldest = waiting.find(({ nodeName }) => !nodeName)!;
  const key = hashOf([rules.clusterName, changeKey(change), poolUids(live.cluster, change), oldest.uid]);
  const earlierId = await store.writers.get(writerKey(change, 'apply'));
  const earlier = earlierId ? await store.offers.get(earlierId) : undefined;
  const waitingSince = oldest.createdAt + clock.now() - clock.clusterNow();
  if (earlier?.state !== 'applied' || earlier.write.at < waitingSince) return key;
  // The same was asked for while this pod waited. If nodes came and went again, the cluster looks just as it did then.
  return earlier.result?.arrival?.added ? hashOf([key, earlier.write.key]) : earlier.write.key!;
}
