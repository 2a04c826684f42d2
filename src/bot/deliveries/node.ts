import { isDeepStrictEqual } from 'node:util';
import type { V1Node, V1PodList } from '@kubernetes/client-node';
import { pathOf } from '../../cluster/api/paths.js';
import { isOfNode, type Change } from '../../cluster/change.js';
import type { Kind } from '../../cluster/cluster.js';
import { KINDS } from '../../cluster/kinds.js';
import { formatTaint, type Node } from '../../cluster/model/node.js';
import { keyOf, type Pod } from '../../cluster/model/pod.js';
import type { Subject, Workload } from '../../cluster/model/workload.js';
import { changedNode, formatSteps, stepsOf } from '../../cluster/node-change.js';
import { pruneNode } from '../../cluster/prune/node.js';
import { prunePod } from '../../cluster/prune/pod.js';
import { workloadOf } from '../../cluster/subjects.js';
import { isFix } from '../../remedies/remedy.js';
import { evictedBy } from '../../simulation/node-effects.js';
import { Snapshot } from '../../simulation/snapshot.js';
import type { NodeState } from '../../store/audit-entry.js';
import type { Bot } from '../bot.js';
import type { FixDelivery } from './delivery.js';
import { PATCHING, readIfJustPatched, readToPatch, type PatchTarget } from './patch.js';
import { cameTo, podsThatWaited, podsToFollow, withoutNode } from './pods.js';

/** A pod's start is stamped in whole seconds by its node's clock. */
const SKEW_MS = 5000;
const STARTS_WITHIN_MS = 2 * 60_000;

const fixableFieldsOf = ({ labels, taints, cordon }: Node): unknown => [labels, taints, Boolean(cordon)];

/** Whether two copies of a node agree in all that a fix can change. */
export const isAlike = (node: Node, other: Node | undefined): boolean =>
  other !== undefined && (node === other || isDeepStrictEqual(fixableFieldsOf(node), fixableFieldsOf(other)));

function stateAfter(node: Node, change: Change): NodeState {
  const { labels, taints, cordon } = changedNode(node, change);
  const keys = change.edits.flatMap(({ path: [, field, key] }) => (field === 'labels' ? [key!] : []));
  return {
    labels: Object.fromEntries(keys.map((key) => [key, labels.get(key) ?? null])),
    taints: taints.map(formatTaint),
    unschedulable: Boolean(cordon),
  };
}

/** A drain does not change the node's version, so it shows only as a terminating pod that the cache may not know of yet. */
async function hasUnseenDrain({ kube, live }: Bot, { name, cordon }: Node): Promise<boolean> {
  if (!cordon) return false;
  const { items } = await kube.request<V1PodList>('GET', pathOf('Pod'), {
    query: { fieldSelector: `spec.nodeName=${name},status.phase!=Succeeded,status.phase!=Failed` },
  });
  return items.map(prunePod).some((pod) => pod.deleting && !live.cluster.pods.get(keyOf(pod))?.deleting);
}

/** A node is changed for the workload's template as it is now, which the cache may not have heard of yet. */
async function hasUnseenEdit({ kube, live }: Bot, subject: Subject): Promise<boolean> {
  const cached = workloadOf(live.cluster, subject);
  if (!cached?.rollout) return false;
  const kind = subject.kind as Kind;
  // The role may list workloads, and not get one.
  const { items } = await kube.request<{ items: object[] }>('GET', pathOf(kind, { namespace: subject.namespace }), {
    query: { fieldSelector: `metadata.name=${subject.name}` },
  });
  const [current] = items.map((item) => KINDS[kind].prune(item) as Workload);
  // A Rollout with a `workloadRef` has no template of its own, and its revision shows an edit.
  const template = current?.templateFrom ? cached.template : current?.template;
  return !isDeepStrictEqual(template, cached.template) || current?.revision !== cached.revision;
}

/** Patches a node's labels, taints or cordon. */
export const nodeDelivery: FixDelivery<PatchTarget & { node: Node }> = {
  ...PATCHING,
  takes: (remedy) => isFix(remedy) && isOfNode(remedy.change),
  actsAtOnce: true,
  async read(bot, wanted) {
    const target = await readToPatch(bot, wanted);
    if (!target) return undefined;
    const node = pruneNode(target.raw as V1Node);
    return { ...target, node, stateAfter: (change) => stateAfter(node, change) };
  },
  mustWait: async (bot, { subject }, { node }) => (await hasUnseenDrain(bot, node)) || hasUnseenEdit(bot, subject),
  withTarget: (cached, { node }) => new Snapshot(cached).addNode(node).cluster,
  draftWrite: async (_bot, fix, waiting, { node }) => ({ uid: node.uid, ...podsToFollow(fix, withoutNode(waiting)) }),
  describe: ({ change }) => formatSteps(stepsOf(change)),
  progress: ({ live }, offer) => podsThatWaited(live.cluster, offer),
  async accountsFor({ clock, store }, { id, change, write }, pods, stalled) {
    const { revertedAt = Infinity } = (await store.nodeFixes.get(id)) ?? {};
    const at = write.at + clock.clusterNow() - clock.now();
    const until = Math.min(stalled ? Infinity : at + STARTS_WITHIN_MS, revertedAt + SKEW_MS);
    const isInTime = ({ startedAt = at }: Pod): boolean => startedAt >= at - SKEW_MS && startedAt <= until;
    return cameTo([change.target.name], pods.filter(isInTime), write);
  },
  async effectOf(bot, offer) {
    const raw = await readIfJustPatched(bot, offer);
    return raw && { opened: [pruneNode(raw as V1Node)] };
  },
  undo: { stops: (cluster, inverse, { node }) => evictedBy(inverse, node, cluster), refusal: 'would-evict' },
};
