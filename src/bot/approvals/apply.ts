import { readPod } from '../../cluster/api/nodes.js';
import { withNode } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import { isPending, keyOf } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { diagnose } from '../../diagnosis/diagnose.js';
import { findStuck } from '../../diagnosis/stuck.js';
import type { Outcome } from '../../queue/job.js';
import { fixKey } from '../../remedies/fixes/fix.js';
import { editsFor } from '../../remedies/fixes/undo.js';
import type { AbandonReason, Offer } from '../../store/offer.js';
import { planOptions, type Bot } from '../bot.js';
import { audit } from './audit.js';
import { namespacesOf } from './offers.js';
import { writeNode } from './write-node.js';

/** An approval is for now. After an outage longer than this, someone must look again. */
const APPROVAL_LIFETIME_MS = 5 * 60_000;
const MOST_FOLLOWED_PODS = 2000;

class StaleCache extends Error {}

const isTooLate = ({ decidedAt = 0 }: Offer): boolean => Date.now() - decidedAt > APPROVAL_LIFETIME_MS;

/** Plans again from the node and pod as they are now. Records the change on the offer only if it is the approved one. */
async function prove(bot: Bot, offer: Offer, node: Node | undefined): Promise<AbandonReason | undefined> {
  if (isTooLate(offer)) return { kind: 'too-late' };
  const place = { namespace: offer.subject.namespace, name: offer.pod.name };
  const current = await readPod(bot.kube, place);
  if (!current || current.uid !== offer.pod.uid || current.nodeName || !isPending(current)) return { kind: 'pod-gone' };
  if (!node) return { kind: 'node-changed' };
  const stuck = findStuck(bot.live.cluster).get(subjectKey(offer.subject));
  if (bot.live.staleSince !== undefined) throw new StaleCache();
  if (!stuck) return { kind: 'pod-gone' };

  const pods = stuck.pods.map((pod) => (keyOf(pod) === keyOf(place) ? current : pod));
  const { fixes = [] } = diagnose(withNode(bot.live.cluster, node), { ...stuck, pods }, current, {
    ...planOptions(bot),
    onlyNode: node.name,
  });
  const fix = fixes.find((candidate) => fixKey(candidate) === fixKey(offer));
  if (!fix) return { kind: 'node-changed' };
  offer.namespaces = namespacesOf(offer.subject, fix);
  if (offer.namespaces.length > 1 && !offer.clusterApproved) return { kind: 'needs-cluster-approver' };

  const waiting = pods
    .filter(({ nodeName }) => !nodeName)
    .slice(0, MOST_FOLLOWED_PODS)
    .map(({ name }) => name);
  offer.change = {
    nodeUid: node.uid,
    ...editsFor(offer.steps, node),
    at: Date.now(),
    pods: waiting,
    expected: fix.schedules,
  };
  return undefined;
}

async function carryOut(bot: Bot, offer: Offer): Promise<void> {
  let setback: AbandonReason | undefined = { kind: 'too-late' };
  // A patch that may have landed must be looked for, however late it is.
  if (offer.writing || !isTooLate(offer)) {
    const result = await writeNode(bot, offer, 'apply', async (node) => !(setback = await prove(bot, offer, node)));
    if (result === 'written') return;
    if (result !== 'declined') setback = { kind: 'refused', message: result.refusal };
  }
  await audit(bot, offer, {
    event: 'abandoned',
    at: (offer.decidedAt ?? 0) + 1,
    users: offer.approvers,
    reason: setback.kind,
  });
  await bot.store.offers.set(offer.id, Object.assign(offer, { state: 'abandoned', setback, change: undefined }));
}

export function apply(bot: Bot, offerId: string): Promise<Outcome> {
  return bot.store.locked(`offer:${offerId}`, async () => {
    const offer = await bot.store.offers.get(offerId);
    if (!offer) return undefined;
    try {
      if (offer.state === 'approved') await carryOut(bot, offer);
    } catch (error) {
      if (error instanceof StaleCache) return { laterMs: 1000 };
      throw error;
    }
    await bot.queues.add(
      offer.state === 'applied'
        ? { type: 'verify', offerId }
        : { type: 'refresh', threadId: offer.threadId, urgent: true, recheck: true },
    );
    return undefined;
  });
}
