import { isDeepStrictEqual } from 'node:util';
import type { V1Node } from '@kubernetes/client-node';
import { readObject } from '../../cluster/api/objects.js';
import { isOfNode, isOfRunbook } from '../../cluster/change.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { showsChange } from '../../cluster/patch.js';
import { pruneNode } from '../../cluster/prune/node.js';
import { nodesIn } from '../../cluster/runbook-change.js';
import { mapEach, type Work } from '../../common/work.js';
import { findStuck } from '../../diagnosis/stuck.js';
import { nodeGroupsOf, templateOf } from '../../simulation/node-groups.js';
import { addNodes } from '../../simulation/node-plan.js';
import { Snapshot } from '../../simulation/snapshot.js';
import { APPROVAL_LIFETIME_MS, type Offer, type OfferIn } from '../../store/offer.js';
import { inquire, type Bot } from '../bot.js';
import { stillToCome } from '../delivery/runbook-arrival.js';

/** `unsettled` is while the cache, the scheduler or a controller has yet to show what an earlier fix did. */
type Effect = 'enough' | 'unsettled' | 'none';

type Applied = OfferIn<'applied'>;

const settingsOf = ({ labels, taints, cordon }: Node): unknown => [labels, taints, Boolean(cordon)];

/** The nodes that a fix has opened, or that have joined for it and are not in the cache, as the API server has them. */
async function nodesOpenedBy({ kube, live }: Bot, { change, result }: Applied): Promise<Node[]> {
  const unseen = result?.arrival?.joined?.filter(({ name }) => !live.cluster.nodes.has(name)) ?? [];
  const targets = isOfNode(change) ? [change.target] : unseen.map(({ name }) => ({ kind: 'Node', name }));
  const read = await Promise.all(targets.map((target) => readObject(kube, target)));
  return read.flatMap((raw) =>
    raw && (!isOfNode(change) || showsChange(raw, change)) ? pruneNode(raw as V1Node) : [],
  );
}

/** Its controller replaces the pods, which takes a while, so its promise stands for the pods that it was made for. */
async function effectOnWorkload(
  { kube }: Bot,
  { change, write, result }: Applied,
  own: readonly Pod[],
): Promise<Effect> {
  const raw = await readObject(kube, change.target);
  if (!raw || !showsChange(raw, change)) return 'none';
  const wasForAll = write.expected >= write.pods.length && own.every(({ name }) => write.pods.includes(name));
  if (wasForAll && own.length > 0) return 'enough';
  return result ? 'none' : 'unsettled';
}

const addNodesToCome = (bot: Bot, call: Applied, snapshot: Snapshot): Work<Node[]> => {
  const { cluster } = bot.live;
  const additions = stillToCome(bot, call).flatMap((growth) => {
    const [group] = nodeGroupsOf(nodesIn(cluster, growth));
    return group ? { template: templateOf(group, cluster), count: growth.count } : [];
  });
  return addNodes(additions, snapshot);
};

/** What the fixes that were written before this one do for its pods. Call it under the locks of those workloads. */
export async function effectOfEarlierFixes(bot: Bot, offer: Offer, alongWith: readonly Subject[]): Promise<Effect> {
  const { store, live, clock } = bot;
  const others = (await store.recentFixesFor([offer.subject, ...alongWith])).filter(({ id }) => id !== offer.id);
  const isRecent = (at: number): boolean => clock.now() - at < APPROVAL_LIFETIME_MS;
  // Its worker died holding the lock, and the one that takes over will find out whether the write landed.
  if (others.some((other) => other.state === 'approved' && other.writing && isRecent(other.write.at)))
    return 'unsettled';
  const applied = others.filter(
    (other): other is Applied => other.state === 'applied' && (isOfRunbook(other.change) || isRecent(other.write.at)),
  );
  if (applied.length === 0) return 'none';

  const allStuck = findStuck(live.cluster);
  const waitingOf = (subject: Subject): Pod[] =>
    allStuck.get(subjectKey(subject))?.pods.filter(({ nodeName }) => !nodeName) ?? [];
  const own = waitingOf(offer.subject);
  const ofWorkloads = applied.filter(({ change }) => !isOfNode(change) && !isOfRunbook(change));
  const effects = await Promise.all(ofWorkloads.map((fix) => effectOnWorkload(bot, fix, own)));
  if (effects.includes('enough')) return 'enough';

  const opened = (await Promise.all(applied.map((fix) => nodesOpenedBy(bot, fix)))).flat();
  const rest = alongWith.filter((one) => subjectKey(one) !== subjectKey(offer.subject)).flatMap(waitingOf);
  const calls = applied.filter(({ change }) => isOfRunbook(change));
  const { isEnough, isBeingPlaced } = await inquire(bot, function* ({ cluster }) {
    const snapshot = new Snapshot(cluster);
    for (const node of opened) snapshot.addNode(node);
    const left = yield* snapshot.leftOver(own, opened);
    const isPlacing = left.length < own.length || (yield* snapshot.leftOver(rest, opened)).length < rest.length;
    const toCome = (yield* mapEach(calls, (call) => addNodesToCome(bot, call, snapshot))).flat();
    return {
      isEnough: own.length > 0 && (yield* snapshot.leftOver(left, toCome)).length === 0,
      isBeingPlaced: isPlacing,
    };
  });
  if (isEnough) return 'enough';

  const isUnseen = (node: Node): boolean => {
    const cached = live.cluster.nodes.get(node.name);
    return !cached || !isDeepStrictEqual(settingsOf(cached), settingsOf(node));
  };
  return isBeingPlaced || opened.some(isUnseen) || effects.includes('unsettled') ? 'unsettled' : 'none';
}
