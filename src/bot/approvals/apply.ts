import { isDeepStrictEqual } from 'node:util';
import { readPod } from '../../cluster/api/objects.js';
import { pathOf } from '../../cluster/api/paths.js';
import { changeKey, isOfNode, isOfRunbook } from '../../cluster/change.js';
import type { Kind } from '../../cluster/cluster.js';
import { KINDS } from '../../cluster/kinds.js';
import { isPending, keyOf, type Pod } from '../../cluster/model/pod.js';
import { subjectKey, type Subject, type Workload } from '../../cluster/model/workload.js';
import { workloadOf } from '../../cluster/subjects.js';
import { unique } from '../../common/collections.js';
import { findStuck } from '../../diagnosis/stuck.js';
import { Examination } from '../../queries/explain.js';
import type { JobResult } from '../../queue/job.js';
import { isFix } from '../../remedies/remedy.js';
import { isApprovalCurrent, type AbandonReason, type Offer, type OfferIn } from '../../store/offer.js';
import { inquire, subjectsOfThread, type Bot } from '../bot.js';
import { writtenElsewhere } from '../delivery/elsewhere.js';
import { isAlreadyAsked, isAskedUnrecorded } from '../delivery/runbook-arrival.js';
import type { WriteTarget } from '../delivery/target.js';
import { writeOnce, type WritePlan } from '../delivery/write.js';
import { audit } from './audit.js';
import { namespacesOf, whatApprovalLacks } from './coverage.js';
import { effectOfEarlierFixes } from './earlier-fixes.js';
import { isReplay } from './trust.js';

/** The cache is behind, or another fix for the same pods has yet to show what it does. */
class NotYet extends Error {}

/** A node is changed for the workload's template as it is now, which the cache may not have heard of yet. */
async function hasUnseenEdit({ kube, live }: Bot, { change, subject }: Offer): Promise<boolean> {
  const cached = workloadOf(live.cluster, subject);
  if (!isOfNode(change) || !cached?.rollout) return false;
  const kind = subject.kind as Kind;
  // The role may list workloads, and not get one.
  const { items } = await kube.request<{ items: object[] }>('GET', pathOf(kind, { namespace: subject.namespace }), {
    query: { fieldSelector: `metadata.name=${subject.name}` },
  });
  const [current] = items.map((item) => KINDS[kind].prune(item) as Workload);
  return !isDeepStrictEqual(current?.template, cached.template) || current?.revision !== cached.revision;
}

/** The offer's pod as it is now or, once that has a node, a replica that still waits for one. */
async function podToPlanFor({ kube, live }: Bot, { subject, pod, change }: Offer): Promise<Pod | undefined> {
  const own = await readPod(kube, { namespace: subject.namespace, name: pod.name });
  if (own?.uid !== pod.uid) return undefined;
  if (!own.nodeName) return isPending(own) ? own : undefined;
  const waiting =
    findStuck(live.cluster)
      .get(subjectKey(subject))
      ?.pods.filter(({ nodeName }) => !nodeName) ?? [];
  const replica = waiting.find(({ uid }) => uid !== own.uid);
  if (!replica) return isPending(own) && !isOfNode(change) ? own : undefined;
  const current = await readPod(kube, replica);
  if (current?.uid !== replica.uid || current.nodeName || waiting.some(({ uid }) => uid === own.uid))
    throw new NotYet();
  return current;
}

/** Plans again from the target and pod as they are now, and goes ahead only if that gives the approved fix. */
async function planAgain(
  bot: Bot,
  offer: OfferIn<'approved'>,
  target: WriteTarget | undefined,
  alongWith: readonly Subject[],
): Promise<WritePlan<AbandonReason>> {
  if (!isApprovalCurrent(offer, bot.clock.now())) return { declined: { kind: 'too-late' } };
  if (await isReplay(bot, offer, 'apply', target)) return { declined: { kind: 'replayed' } };
  if (isOfRunbook(offer.change) && (await isAlreadyAsked(bot, offer))) return { declined: { kind: 'already-asked' } };
  const current = await podToPlanFor(bot, offer);
  if (!current) return { declined: { kind: 'pod-gone' } };
  if (!target) return { declined: { kind: 'node-changed' } };
  if (offer.targetUid && offer.targetUid !== target.reference.uid) return { declined: { kind: 'recreated' } };
  const earlier = await effectOfEarlierFixes(bot, offer, alongWith);
  if (earlier === 'enough') return { declined: { kind: 'already-fixed' } };
  if (earlier === 'unsettled') throw new NotYet();
  if ((await target.isAhead()) || bot.live.staleSince !== undefined || (await hasUnseenEdit(bot, offer)))
    throw new NotYet();
  const planned = await inquire(bot, function* (inquiry) {
    const cluster = target.putIn(inquiry.cluster);
    const stuck = findStuck(cluster).get(subjectKey(offer.subject));
    if (!stuck) return undefined;
    const pods = stuck.pods.map((pod) => (keyOf(pod) === keyOf(current) ? current : pod));
    const narrowed = { ...inquiry, cluster, alongWith, onlyNode: offer.change.target.name };
    return { pods, ...(yield* new Examination(narrowed, { ...stuck, pods }, current).plan()) };
  });
  if (!planned) return { declined: { kind: 'pod-gone' } };
  const { pods, remedies } = planned;
  const fix = remedies.filter(isFix).find(({ change }) => changeKey(change) === changeKey(offer.change));
  if (!fix) return { declined: { kind: current.nodeName ? 'pod-gone' : 'node-changed' } };
  const shortfall = whatApprovalLacks(offer, fix, bot.rules);
  if (shortfall) return { declined: { kind: shortfall } };
  const namespaces = namespacesOf(offer.subject, fix);
  const write = { ...(await target.writeFor(fix, pods)), at: bot.clock.now() };
  if (write.key && (await isAskedUnrecorded(bot, fix.change, write.key)))
    return { declined: { kind: 'already-asked' } };
  await bot.store.addFixFor([offer.subject, ...alongWith, ...fix.outcome.admits], offer, write.at);
  return { offer: { ...offer, namespaces, risk: fix.risk, change: fix.change, writing: 'apply', write } };
}

async function abandon(bot: Bot, offer: OfferIn<'approved'>, reason: AbandonReason): Promise<Offer> {
  await audit(bot, offer, { event: 'abandoned', at: offer.decidedAt + 1, users: offer.approvers, reason: reason.kind });
  const { writing: _givenUp, ...terms } = offer;
  const abandoned: Offer = { ...terms, state: 'abandoned', setback: reason };
  await bot.store.offers.set(offer.id, abandoned);
  return abandoned;
}

/** Takes the locks in one order and waits for none, so approvals cannot deadlock, and none keeps a worker idle. */
function withWorkloadsLocked<T>(bot: Bot, [key, ...rest]: readonly string[], work: () => Promise<T>): Promise<T> {
  if (key === undefined) return work();
  return bot.store.locked(
    `stuck:${key}`,
    () => withWorkloadsLocked(bot, rest, work),
    () => {
      throw new NotYet();
    },
  );
}

async function carryOut(bot: Bot, offer: OfferIn<'approved'>): Promise<Offer> {
  // A patch that may have landed must be looked for, however late it is.
  if (!offer.writing && !isApprovalCurrent(offer, bot.clock.now())) return abandon(bot, offer, { kind: 'too-late' });
  const alongWith = await subjectsOfThread(bot, offer.threadId);
  const result = await withWorkloadsLocked(bot, unique([offer.subject, ...alongWith].map(subjectKey)).sort(), () =>
    writeOnce(bot, offer, (target) => planAgain(bot, offer, target, alongWith)),
  );
  if (result.kind === 'written') return result.offer;
  return abandon(bot, offer, result.kind === 'declined' ? result.reason : { kind: 'refused', message: result.message });
}

export function apply(bot: Bot, offerId: string): Promise<JobResult> {
  return bot.store.locked(`offer:${offerId}`, async () => {
    const stored = await bot.store.offers.get(offerId);
    if (!stored) return undefined;
    try {
      const offer = stored.state === 'approved' ? await carryOut(bot, stored) : stored;
      if (offer.state === 'applied') return await bot.queues.add({ type: 'verify', offerId });
      // Just after the same fix from another thread, a new diagnosis would show only a passing state.
      const { applied } = await writtenElsewhere(bot, [offer]);
      return await bot.queues.add({
        type: 'refresh',
        threadId: offer.threadId,
        urgent: true,
        recheck: applied.size === 0,
      });
    } catch (error) {
      if (error instanceof NotYet) return { laterMs: 1000 };
      throw error;
    }
  });
}
