import { isDeepStrictEqual } from 'node:util';
import { isOfNode, isOfRunbook } from '../../cluster/change.js';
import { isEquivalent } from '../../cluster/compare.js';
import type { Node } from '../../cluster/model/node.js';
import { changedNode } from '../../cluster/node-change.js';
import { workloadOf } from '../../cluster/subjects.js';
import { changedWorkload } from '../../cluster/template-change.js';
import { isInUndoWindow, type FixOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { isSetAgain } from '../deliveries/elsewhere.js';
import { isAlike } from '../deliveries/node.js';
import { readToPatch } from '../deliveries/patch.js';

/** Whether someone has changed what a fix set, so that Undo would be refused. */
export async function isTakenBack(bot: Bot, fix: FixOffer): Promise<boolean> {
  const { id, change, subject } = fix;
  if (fix.state !== 'applied' || isOfRunbook(change)) return false;
  if (await isSetAgain(bot, fix)) return true;
  if (isOfNode(change)) return (await bot.store.nodeFixes.get(id))?.isReverted ?? false;
  const workload = workloadOf(bot.live.cluster, subject);
  if (bot.live.staleSince || (workload && isEquivalent(changedWorkload(workload, change), workload))) return false;
  // The cache may have yet to hear of the fix. If the API server does not answer, a click will ask it again.
  return readToPatch(bot, change).then(
    (target) => !target?.shows(change),
    () => false,
  );
}

/**
 * Notes the node fixes that someone has taken back. A node keeps no trace of a cordon that came and went, and after
 * one, Undo would take back that person's uncordon and not the bot's.
 */
export class RevertedFixes {
  private seen = new Map<string, Node>();

  /** Reads Redis only if a node's labels, taints or cordon have changed since the last call. */
  async note(bot: Bot): Promise<void> {
    const { store, live, clock } = bot;
    const nodes = new Map(live.cluster.nodes);
    const hasChanged = [...nodes].some(([name, node]) => !isAlike(node, this.seen.get(name)));
    for (const [id, fix] of hasChanged ? await store.nodeFixes.all() : []) {
      const { change, isReverted } = fix;
      const node = nodes.get(change.target.name);
      const looksReverted = node && !isDeepStrictEqual(changedNode(node, change), node);
      if (!isInUndoWindow(fix, clock.now())) await store.nodeFixes.delete(id);
      // The cache may have yet to hear of the fix, so the API server is asked.
      else if (looksReverted && !isReverted && !(await readToPatch(bot, change))?.shows(change))
        await store.nodeFixes.set(id, { ...fix, isReverted: true, revertedAt: clock.clusterNow() });
    }
    this.seen = nodes;
  }
}
