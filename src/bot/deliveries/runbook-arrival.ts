import type { CoreV1EventList } from '@kubernetes/client-node';
import { hasStatus } from '../../cluster/api/errors.js';
import { pathOf } from '../../cluster/api/paths.js';
import type { Change } from '../../cluster/change.js';
import { timeOf } from '../../cluster/prune/common.js';
import { growthsOf, nodesIn, type Growth } from '../../cluster/runbook-change.js';
import { uniqueBy } from '../../common/collections.js';
import type { FixOffer, RunbookArrival, SentOffer, WritingOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { fieldKeys, otherWriters } from './elsewhere.js';
import { runbookFor } from './runbook-call.js';

/** A node that has joined counts for good, even once it is reclaimed, and so does one that replaced an older node. */
function joinedIn({ live }: Bot, { write, result }: SentOffer, growth: Growth): NonNullable<RunbookArrival['joined']> {
  const { pool, zone } = growth;
  const before = new Set(write.nodes);
  const fresh = nodesIn(live.cluster, growth).filter(({ uid }) => !before.has(uid));
  const known = result?.arrival?.joined?.filter((node) => node.pool === pool && node.zone === zone) ?? [];
  const joined = [...known, ...fresh.map(({ name, uid }) => ({ name, uid, pool, zone }))];
  return uniqueBy(joined, ({ uid }) => uid).slice(0, growth.count);
}

/** How many of the nodes that were asked for have joined, and whether the rest are overdue. */
export function arrivalOf(bot: Bot, call: SentOffer): RunbookArrival {
  const growths = growthsOf(call.change);
  const joined = growths.flatMap((growth) => joinedIn(bot, call, growth));
  const added = Math.max(joined.length, call.result?.arrival?.added ?? 0);
  const asked = growths.reduce((sum, { count }) => sum + count, 0);
  const isLate = bot.clock.now() - call.write.at > (runbookFor(bot, call.change)?.wait ?? 0);
  return { added, asked, isOverdue: added < asked && isLate, joined };
}

export const mayYetCome = (arrival: RunbookArrival | undefined): boolean =>
  arrival !== undefined && arrival.added < arrival.asked && !arrival.isOverdue;

/** The nodes of a call that have not joined, and are not overdue. */
export const stillToCome = (bot: Bot, call: SentOffer): Growth[] =>
  mayYetCome(arrivalOf(bot, call))
    ? growthsOf(call.change).map((growth) => ({ ...growth, count: growth.count - joinedIn(bot, call, growth).length }))
    : [];

/** Whether nodes that were asked for through another offer may yet come to one of the same pools. */
export async function isAlreadyAsked(bot: Bot, offer: FixOffer): Promise<boolean> {
  const others = await otherWriters(bot, offer, fieldKeys(offer.change));
  return others.some((other) =>
    other.state === 'applied'
      ? mayYetCome(arrivalOf(bot, other))
      : other.state === 'approved' && other.writing !== undefined,
  );
}

/** `isAskedUnrecorded` reads the sizes and the key back from this. */
export const describeCall = ({ change, write }: WritingOffer): string =>
  `runbook ${change.target.name} ${JSON.stringify(change.edits.map(({ after }) => after))} key ${write.key}`;

/** Finds a call that Redis has lost, by the Event that it left. That call's own key may be sent again, and no other. */
export async function isAskedUnrecorded(bot: Bot, change: Change, key: string): Promise<boolean> {
  const { kube, live, store, clock } = bot;
  const query = { fieldSelector: 'reason=UnpendFixApplied' };
  const { items } = await kube
    .request<CoreV1EventList>('GET', pathOf('Event', { namespace: 'default' }), { query })
    .catch((error: unknown) => {
      // A role that may not list Events must still be able to call a runbook.
      if (!hasStatus(error, 403)) throw error;
      return { items: [] };
    });
  const pools = growthsOf(change).map((growth) => nodesIn(live.cluster, growth));
  const wait = runbookFor(bot, change)?.wait ?? 0;
  for (const { metadata, involvedObject, message = '', firstTimestamp } of items) {
    const [, size, sentKey] = /: runbook .* \[(\d+)[\d,]*\](?: key (\w+))?$/.exec(message) ?? [];
    const pool = pools.find((nodes) => nodes.some(({ name }) => name === involvedObject.name));
    const isAwaited = pool && pool.length < Number(size) && clock.now() - (timeOf(firstTimestamp) ?? 0) <= wait;
    if (isAwaited && sentKey !== key && !(await store.offers.has(metadata.name?.split('.')[1] ?? ''))) return true;
  }
  return false;
}
