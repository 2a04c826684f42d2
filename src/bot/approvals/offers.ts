import { patchNode, readNode } from '../../cluster/api/nodes.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import { unique } from '../../common/collections.js';
import { hashOf, newId } from '../../common/ids.js';
import { approversFor } from '../../config/rules.js';
import { fixKey, type Fix } from '../../remedies/fixes/fix.js';
import { editsFor } from '../../remedies/fixes/undo.js';
import type { Offer } from '../../store/offer.js';
import type { OfferSlot, Thread } from '../../store/thread.js';
import type { Bot } from '../bot.js';
import { isRejectedWrite } from './write-node.js';

/** An undecided offer is kept a little past its expiry, so that a late click learns what happened. */
const KEPT_AFTER_EXPIRY_MS = 60 * 60_000;

export const namespacesOf = (subject: Subject, { admits }: Fix): string[] =>
  unique([subject, ...admits].map(({ namespace }) => namespace));

/** Lets RBAC and admission webhooks have their say before anyone is asked to approve. */
async function dryRun({ kube }: Bot, { node, steps }: Fix): Promise<Error | undefined> {
  try {
    const fresh = await readNode(kube, node);
    if (!fresh) return new Error(`nodes "${node}" not found`);
    await patchNode(kube, fresh, editsFor(steps, fresh.node).apply, { dryRun: true });
    return undefined;
  } catch (error) {
    return error as Error;
  }
}

async function openSlot(
  bot: Bot,
  thread: Thread,
  subject: Subject,
  pod: Pod,
  fix: Fix,
  key: string,
): Promise<OfferSlot> {
  const { rules, store } = bot;
  const namespaces = namespacesOf(subject, fix);
  if (approversFor(rules, fix.risk, namespaces).length === 0) return { key, offers: [] };
  const failure = await dryRun(bot, fix);
  // Without the key, a failure that may pass is tried again on the next refresh.
  if (failure) return { key: isRejectedWrite(failure) ? key : '', offers: [], refusal: failure.message.slice(0, 900) };

  const offers = (fix.candidates ?? [fix.node]).map((node): Offer => ({
    id: newId(),
    threadId: thread.id,
    channel: thread.channel,
    subject,
    pod: { name: pod.name, uid: pod.uid },
    node,
    steps: fix.steps.map((step) => ({ ...step, node })),
    risk: fix.risk,
    hazards: fix.hazards.map(({ kind }) => kind),
    namespaces,
    expiresAt: Date.now() + rules.offerLifetimeMs,
    state: 'open',
    approvers: [],
    clusterApproved: false,
  }));
  await Promise.all(
    offers.map((offer) => store.offers.set(offer.id, offer, rules.offerLifetimeMs + KEPT_AFTER_EXPIRY_MS)),
  );
  return { key, offers: offers.map(({ id, node }) => ({ id, node })) };
}

/** A fix keeps its offer for as long as it stays the same, so a rejection or an expiry holds until someone checks again. */
export function slotsFor(
  bot: Bot,
  thread: Thread,
  subject: Subject,
  pod: Pod,
  fixes: readonly Fix[],
  recheck: boolean,
): Promise<OfferSlot[]> {
  return Promise.all(
    fixes.map(async (fix) => {
      const key = hashOf([pod.uid, fixKey(fix), fix.candidates, namespacesOf(subject, fix).length > 1]);
      const slot = thread.slots.find((existing) => existing.key === key);
      const offers = await bot.store.offers.getAll(slot?.offers.map(({ id }) => id) ?? []);
      const isSpent = offers.some(({ state }) => state === 'undone');
      const isCurrent =
        offers.length > 0 &&
        offers.every(({ state, expiresAt }) => state === 'approved' || (state === 'open' && expiresAt > Date.now()));
      return slot && !isSpent && (isCurrent || !recheck) ? slot : openSlot(bot, thread, subject, pod, fix, key);
    }),
  );
}
