import { readPod } from '../../cluster/api/nodes.js';
import { withNode } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import { isPending, keyOf } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { diagnose } from '../../diagnosis/diagnose.js';
import { findStuck } from '../../diagnosis/stuck.js';
import type { Outcome } from '../../queue/job.js';
import { answerFor } from '../../remedies/answer.js';
import { formatSteps } from '../../remedies/fixes/step.js';
import { editsFor } from '../../remedies/fixes/undo.js';
import { fixesAmong } from '../../remedies/remedy.js';
import { isApprovalCurrent, type AbandonReason, type Offer, type OfferIn } from '../../store/offer.js';
import { planOptions, type Bot } from '../bot.js';
import { audit } from './audit.js';
import { namespacesOf, whatApprovalLacks } from './coverage.js';
import { hasUnseenDrain } from './unseen-drain.js';
import { writeNode, type WritePlan } from './write-node.js';

const MOST_FOLLOWED_PODS = 2000;

class StaleCache extends Error {}

/** Plans again from the node and pod as they are now, and goes ahead only if that gives the approved fix. */
async function planAgain(
  bot: Bot,
  offer: OfferIn<'approved'>,
  node: Node | undefined,
): Promise<WritePlan<AbandonReason>> {
  if (!isApprovalCurrent(offer, Date.now())) return { declined: { kind: 'too-late' } };
  const place = { namespace: offer.subject.namespace, name: offer.pod.name };
  const current = await readPod(bot.kube, place);
  if (!current || current.uid !== offer.pod.uid || current.nodeName || !isPending(current))
    return { declined: { kind: 'pod-gone' } };
  if (!node) return { declined: { kind: 'node-changed' } };
  if (node.cordon && (await hasUnseenDrain(bot, node.name))) throw new StaleCache();
  const stuck = findStuck(bot.live.cluster).get(subjectKey(offer.subject));
  if (bot.live.staleSince !== undefined) throw new StaleCache();
  if (!stuck) return { declined: { kind: 'pod-gone' } };

  const pods = stuck.pods.map((pod) => (keyOf(pod) === keyOf(place) ? current : pod));
  const cluster = withNode(bot.live.cluster, node);
  const present = { ...stuck, pods };
  const { remedies } = answerFor(diagnose(cluster, present, current, bot.live.now()), present, cluster, {
    ...planOptions(bot),
    onlyNode: node.name,
  });
  const fix = fixesAmong(remedies).find(({ steps }) => formatSteps(steps) === formatSteps(offer.steps));
  if (!fix) return { declined: { kind: 'node-changed' } };
  const shortfall = whatApprovalLacks(offer, fix, bot.rules);
  if (shortfall) return { declined: { kind: shortfall } };
  const namespaces = namespacesOf(offer.subject, fix);

  const waiting = pods
    .filter(({ nodeName }) => !nodeName)
    .slice(0, MOST_FOLLOWED_PODS)
    .map(({ name }) => name);
  const change = {
    nodeUid: node.uid,
    ...editsFor(offer.steps, node),
    at: Date.now(),
    pods: waiting,
    expected: fix.schedules,
  };
  return { offer: { ...offer, namespaces, risk: fix.risk, writing: 'apply', change } };
}

async function abandon(bot: Bot, offer: OfferIn<'approved'>, reason: AbandonReason): Promise<Offer> {
  await audit(bot, offer, { event: 'abandoned', at: offer.decidedAt + 1, users: offer.approvers, reason: reason.kind });
  const { writing: _givenUp, ...terms } = offer;
  const abandoned: Offer = { ...terms, state: 'abandoned', setback: reason };
  await bot.store.offers.set(offer.id, abandoned);
  return abandoned;
}

async function carryOut(bot: Bot, offer: OfferIn<'approved'>): Promise<Offer> {
  // A patch that may have landed must be looked for, however late it is.
  if (!offer.writing && !isApprovalCurrent(offer, Date.now())) return abandon(bot, offer, { kind: 'too-late' });
  const result = await writeNode(bot, offer, (node) => planAgain(bot, offer, node));
  if (result.kind === 'written') return result.offer;
  return abandon(bot, offer, result.kind === 'declined' ? result.reason : { kind: 'refused', message: result.message });
}

export function apply(bot: Bot, offerId: string): Promise<Outcome> {
  return bot.store.locked(`offer:${offerId}`, async () => {
    const stored = await bot.store.offers.get(offerId);
    if (!stored) return undefined;
    try {
      const { state, threadId } = stored.state === 'approved' ? await carryOut(bot, stored) : stored;
      return await bot.queues.add(
        state === 'applied' ? { type: 'verify', offerId } : { type: 'refresh', threadId, urgent: true, recheck: true },
      );
    } catch (error) {
      if (error instanceof StaleCache) return { laterMs: 1000 };
      throw error;
    }
  });
}
