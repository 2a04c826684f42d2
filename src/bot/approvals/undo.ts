import type { Node } from '../../cluster/model/node.js';
import { showsEdit } from '../../cluster/node-edit.js';
import { newId } from '../../common/ids.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { Click } from '../../queue/request.js';
import { evictedBy } from '../../remedies/fixes/undo.js';
import { UNDO_WINDOW_MS, type Offer } from '../../store/offer.js';
import type { Bot } from '../bot.js';
import { refusalOfClicker, refuse } from './click-checks.js';
import { writeNode } from './write-node.js';

/** Why the undo must not go ahead on the node as it is now, if it must not. */
async function obstacleTo(bot: Bot, offer: Offer, click: Click, node: Node | undefined): Promise<Phrase | undefined> {
  const change = offer.change!;
  const no = (says: Phrase): Promise<Phrase> => refuse(bot, offer, click, says);
  if (Date.now() - change.at > UNDO_WINDOW_MS) return no(phrase('refusal.undo-expired'));
  if (bot.live.staleSince !== undefined) return no(phrase('refusal.stale'));
  if (node?.uid !== change.nodeUid || !showsEdit(node, change.apply))
    return no(phrase('refusal.changed-since', { node: offer.node }));

  const evicted = evictedBy(change.undo, node, bot.live.cluster);
  if (evicted.length === 0) return undefined;
  const denial = await refusalOfClicker(bot, offer, click, [
    ...offer.namespaces,
    ...evicted.map(({ namespace }) => namespace),
  ]);
  if (denial) return denial;
  // The second click agrees to the pods that were listed, and to no others.
  const asked = offer.undoQuestion;
  const wereListed = evicted.every(({ uid }) => asked?.pods.some((pod) => pod.uid === uid));
  if (wereListed && click.value === `${offer.id}.${asked?.id}`) return undefined;
  if (!wereListed)
    offer.undoQuestion = { id: newId(), pods: evicted.map(({ namespace, name, uid }) => ({ namespace, name, uid })) };
  await bot.store.offers.set(offer.id, offer);
  return no(phrase('refusal.would-evict', { pods: evicted, count: evicted.length }));
}

async function restore(bot: Bot, offer: Offer, click: Click): Promise<Phrase | undefined> {
  let obstacle: Phrase | undefined;
  const result = await writeNode(bot, offer, 'undo', async (node) => {
    obstacle = await obstacleTo(bot, offer, click, node);
    if (!obstacle) offer.undo = { by: click.from.user, at: click.at };
    return !obstacle;
  });
  return typeof result === 'string'
    ? obstacle
    : refuse(bot, offer, click, phrase('refusal.api-server', { reason: result.refusal }));
}

/** Handles Undo. Returns what to tell the person privately, if anything. */
export function undo(bot: Bot, click: Click): Promise<Phrase | undefined> {
  const [offerId = ''] = click.value.split('.');
  return bot.store.locked(`offer:${offerId}`, async () => {
    const offer = await bot.store.offers.get(offerId);
    if (offer?.channel !== click.from.channel || !offer.change) return phrase('refusal.gone');
    const denial = await refusalOfClicker(bot, offer, click);
    if (denial) return denial;
    if (offer.state !== 'applied' && offer.undo?.at !== click.at) return phrase('refusal.already-undone');
    const refusal = offer.state === 'applied' ? await restore(bot, offer, click) : undefined;
    await bot.queues.add({ type: 'refresh', threadId: offer.threadId, urgent: true });
    return refusal;
  });
}
