import { ApiError, hasStatus } from '../../cluster/api/client.js';
import { patchNode, readNode, recordNodeEvent } from '../../cluster/api/nodes.js';
import { formatTaint, type Node } from '../../cluster/model/node.js';
import { editedNode, showsEdit, type NodeEdit } from '../../cluster/node-edit.js';
import { hashOf } from '../../common/ids.js';
import { formatSteps } from '../../remedies/fixes/step.js';
import type { NodeState } from '../../store/audit-entry.js';
import type { Offer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { audit } from './audit.js';

const MOST_CONFLICTS = 20;

export type WriteResult = 'written' | 'declined' | { refusal: string };

const stateOf = (node: Node, edit: NodeEdit): NodeState => ({
  labels: Object.fromEntries(edit.labels.map(({ key }) => [key, node.labels.get(key) ?? null])),
  taints: node.taints.map(formatTaint),
  unschedulable: Boolean(node.cordon),
});

/** An answer after which the patch has certainly not landed, and would not on a retry. */
export const isRejectedWrite = (error: unknown): error is ApiError =>
  hasStatus(error, 400, 401, 403, 404, 422) || (error instanceof ApiError && error.message.includes('webhook'));

/**
 * Makes one change to a node at most once, whatever crashes or races. Call it under the offer's lock.
 * `prepare` sees the node as it is now, records the change on the offer, and says whether to go ahead.
 */
export function writeNode(
  bot: Bot,
  offer: Offer,
  direction: 'apply' | 'undo',
  prepare: (node: Node | undefined) => Promise<boolean>,
): Promise<WriteResult> {
  const { kube, store, log } = bot;
  const writerKey = hashOf([offer.node, offer.steps, direction]);
  const stamp = (): { at: number; users: string[] } =>
    direction === 'undo'
      ? { at: offer.undo!.at, users: [offer.undo!.by] }
      : { at: offer.change!.at, users: offer.approvers };
  const markWriting = (writing: Offer['writing']): Promise<void> =>
    store.offers.set(offer.id, Object.assign(offer, { writing }));

  const finish = async (node: Node): Promise<'written'> => {
    const { at, users } = stamp();
    const { apply, undo } = offer.change!;
    const [edit, inverse] = direction === 'apply' ? [apply, undo] : [undo, apply];
    const after = editedNode(node, edit);
    const event = direction === 'apply' ? 'applied' : 'undone';
    await audit(bot, offer, {
      event,
      at: at + 1,
      users,
      before: stateOf(editedNode(after, inverse), edit),
      after: stateOf(after, edit),
    });
    const message = `${direction === 'apply' ? 'Approved' : 'Undone'} by Slack user ${users.join(' and ')}: ${formatSteps(offer.steps)}`;
    await recordNodeEvent(kube, node, {
      id: `${offer.id}.${direction}`,
      reason: direction === 'apply' ? 'UnpendFixApplied' : 'UnpendFixUndone',
      message,
    }).catch((error: Error) =>
      log.warn(
        { incident: offer.threadId, reason: error.message },
        'The node was changed, but its Event could not be recorded',
      ),
    );
    await store.offers.set(offer.id, Object.assign(offer, { state: event, writing: undefined }));
    return 'written';
  };

  return store.locked(`node:${offer.node}`, async () => {
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const fresh = await readNode(kube, offer.node);
      if (offer.writing === direction) {
        // An earlier attempt was cut short. Another thread's offer may have made the same change since.
        const landed =
          fresh && showsEdit(fresh.node, offer.change![direction]) && (await store.writers.get(writerKey)) === offer.id;
        if (landed) return finish(fresh.node);
        offer.writing = undefined;
      }
      if (!(await prepare(fresh?.node)) || !fresh) return 'declined';

      const edit = offer.change![direction];
      await store.writers.set(writerKey, offer.id);
      await markWriting(direction);
      const states = { before: stateOf(fresh.node, edit), after: stateOf(editedNode(fresh.node, edit), edit) };
      await audit(bot, offer, { event: direction === 'apply' ? 'applying' : 'undoing', ...stamp(), ...states });
      try {
        await patchNode(kube, fresh, edit);
      } catch (error) {
        if (!isRejectedWrite(error) && !hasStatus(error, 409)) throw error;
        await markWriting(undefined);
        if (isRejectedWrite(error)) return { refusal: error.message };
        continue;
      }
      return finish(fresh.node);
    }
    throw new Error(`The node ${offer.node} keeps changing`);
  });
}
