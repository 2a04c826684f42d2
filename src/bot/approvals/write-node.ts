import { ApiError, hasStatus } from '../../cluster/api/client.js';
import { patchNode, readNode, recordNodeEvent } from '../../cluster/api/nodes.js';
import { formatTaint, type Node } from '../../cluster/model/node.js';
import { editedNode, showsEdit, type NodeEdit } from '../../cluster/node-edit.js';
import { formatSteps } from '../../remedies/fixes/step.js';
import type { NodeState } from '../../store/audit-entry.js';
import type { Offer, OfferIn, WritingOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { audit } from './audit.js';
import { writerKey } from './elsewhere.js';

const MOST_CONFLICTS = 20;

const stateOf = (node: Node, edit: NodeEdit): NodeState => ({
  labels: Object.fromEntries(edit.labels.map(({ key }) => [key, node.labels.get(key) ?? null])),
  taints: node.taints.map(formatTaint),
  unschedulable: Boolean(node.cordon),
});

/** An answer after which the patch has certainly not landed, and would not on a retry. */
export const isRejectedWrite = (error: unknown): error is ApiError =>
  hasStatus(error, 400, 401, 403, 404, 422) || (error instanceof ApiError && error.message.includes('webhook'));

/** Why no write is made, or the offer with the write that is to be. */
export type WritePlan<Reason> = { declined: Reason } | { offer: WritingOffer };

type WriteResult<Reason> =
  { kind: 'written'; offer: Offer } | { kind: 'declined'; reason: Reason } | { kind: 'rejected'; message: string };

const authorOf = (offer: WritingOffer): { at: number; users: string[] } =>
  offer.writing === 'undo'
    ? { at: offer.undo.at, users: [offer.undo.by] }
    : { at: offer.change.at, users: offer.approvers };

/** Another thread's offer may have made the same change since this one's attempt was cut short. */
const hasLanded = async ({ store }: Bot, offer: WritingOffer, node: Node): Promise<boolean> =>
  showsEdit(node, offer.change[offer.writing]) &&
  (await store.writers.get(writerKey(offer, offer.writing))) === offer.id;

async function recordIntent(bot: Bot, offer: WritingOffer, node: Node): Promise<void> {
  const edit = offer.change[offer.writing];
  await bot.store.writers.set(writerKey(offer, offer.writing), offer.id);
  await bot.store.offers.set(offer.id, offer);
  await audit(bot, offer, {
    event: offer.writing === 'apply' ? 'applying' : 'undoing',
    ...authorOf(offer),
    before: stateOf(node, edit),
    after: stateOf(editedNode(node, edit), edit),
  });
}

/** `node` may be from before the write or after it. */
async function recordWrite(bot: Bot, offer: WritingOffer, node: Node): Promise<Offer> {
  const { id, threadId, writing, change, steps } = offer;
  const isUndo = writing === 'undo';
  const { at, users } = authorOf(offer);
  const edit = change[writing];
  const after = editedNode(node, edit);
  const before = editedNode(after, isUndo ? change.apply : change.undo);
  await audit(bot, offer, {
    event: isUndo ? 'undone' : 'applied',
    at: at + 1,
    users,
    before: stateOf(before, edit),
    after: stateOf(after, edit),
  });
  await recordNodeEvent(bot.kube, node, {
    id: `${id}.${writing}`,
    reason: isUndo ? 'UnpendFixUndone' : 'UnpendFixApplied',
    message: `${isUndo ? 'Undone' : 'Approved'} by Slack user ${users.join(' and ')}: ${formatSteps(steps)}`,
  }).catch((error: Error) =>
    bot.log.warn(
      { incident: threadId, reason: error.message },
      'The node was changed, but its Event could not be recorded',
    ),
  );
  const { writing: _finished, ...rest } = offer;
  const written: Offer = isUndo ? { ...rest, state: 'undone', undo: offer.undo } : { ...rest, state: 'applied' };
  await bot.store.offers.set(id, written);
  return written;
}

/**
 * Makes one change to a node at most once, whatever crashes or races. Call it under the offer's lock.
 * `plan` sees the node as it is now, and is asked again if someone edits the node before the write lands.
 */
export function writeNode<Reason>(
  bot: Bot,
  stored: OfferIn<'approved' | 'applied'>,
  plan: (node: Node | undefined) => Promise<WritePlan<Reason>>,
): Promise<WriteResult<Reason>> {
  const { kube, store } = bot;
  return store.locked(`node:${stored.node}`, async () => {
    let fresh = await readNode(kube, stored.node);
    if (stored.writing && fresh && (await hasLanded(bot, stored, fresh.node)))
      return { kind: 'written', offer: await recordWrite(bot, stored, fresh.node) };

    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const planned = await plan(fresh?.node);
      if ('declined' in planned) return { kind: 'declined', reason: planned.declined };
      if (!fresh) throw new TypeError('A write was planned for a node that is gone');
      const { offer } = planned;
      await recordIntent(bot, offer, fresh.node);
      try {
        await patchNode(kube, fresh, offer.change[offer.writing]);
      } catch (error) {
        if (!isRejectedWrite(error) && !hasStatus(error, 409)) throw error;
        await store.offers.set(stored.id, { ...stored, writing: undefined });
        if (isRejectedWrite(error)) return { kind: 'rejected', message: error.message };
        fresh = await readNode(kube, stored.node);
        continue;
      }
      return { kind: 'written', offer: await recordWrite(bot, offer, fresh.node) };
    }
    throw new Error(`The node ${stored.node} keeps changing`);
  });
}
