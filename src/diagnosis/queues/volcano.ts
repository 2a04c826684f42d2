import { sees, type Cluster } from '../../cluster/cluster.js';
import type { PodGroup, VolcanoQueue } from '../../cluster/model/queues.js';
import { formatAmount, type Resources } from '../../cluster/quantity.js';
import type { Hold, HoldReason } from './hold.js';

/** Every group that waits gets this summary, whatever it waits for. */
const SUMMARY = /tasks in gang unschedulable|pod group is (not )?ready/;

/** By the plugin that refuses to let a group in. */
const REFUSALS: [RegExp, HoldReason][] = [
  [/queue resource quota insufficient/, { state: 'full' }],
  [/resource in cluster is overused/, { state: 'cluster-full' }],
  [/resource quota insufficient, requested/, { state: 'namespace-quota' }],
];

/** What the queue's own figures show, if they leave no room for `needs`. */
function overCapability({ capability, allocated }: VolcanoQueue, needs: Resources): HoldReason | undefined {
  const usages = [...capability]
    .map(([resource, most]) => ({
      resource,
      most,
      needed: needs.get(resource) ?? 0n,
      used: allocated.get(resource) ?? 0n,
    }))
    .filter(({ needed, used, most }) => needed > 0n && needed + used > most);
  const excess = usages.find(({ needed, most }) => needed > most);
  if (!excess) return usages[0] && { state: 'full', usage: usages[0] };
  const { resource, needed, most } = excess;
  return { state: 'too-large', resource, amount: formatAmount(resource, needed), most: formatAmount(resource, most) };
}

/**
 * No event names a queue that is missing or closed, and only a Normal one says that it is full. Once a group is let
 * in, the queue still holds each pod whose `podRequests` it has no room for, and says nothing.
 */
export function volcanoQueueHold(group: PodGroup, cluster: Cluster, podRequests?: Resources): Hold | undefined {
  const common = {
    system: 'Volcano',
    name: group.queue,
    inspect: ['describe', 'queues.scheduling.volcano.sh', group.queue],
  } as const;
  const queue = cluster.volcanoQueues.get(group.queue);
  if (!queue && sees(cluster, 'Queue') && cluster.volcanoQueues.size > 0) {
    // `root` is only the parent of the others.
    const queues = [...cluster.volcanoQueues.keys()].filter((name) => name !== 'root').sort();
    return { ...common, state: 'no-queue', queues, inspect: ['get', 'queues.scheduling.volcano.sh'] };
  }
  if (queue && !queue.isOpen) return { ...common, state: 'stopped' };
  const needs = group.isWaiting ? group.minResources : podRequests;
  const figures = queue && needs && overCapability(queue, needs);
  if (!group.isWaiting) return figures && { ...common, ...figures };

  const message = cluster.events
    .about({ ...group, kind: 'PodGroup' }, '')
    .find((event) => !SUMMARY.test(event.message))?.message;
  if (!message) return { ...common, ...(figures ?? { state: 'waiting' }) };
  const said = REFUSALS.find(([wording]) => wording.test(message))?.[1] ?? { state: 'unknown' };
  if (figures && (said.state === 'full' || figures.state === 'too-large')) return { ...common, ...figures, message };
  if (said.state === 'full') return { ...common, ...said, message };
  const inspect =
    said.state === 'namespace-quota'
      ? ['describe', 'resourcequota']
      : ['describe', 'podgroups.scheduling.volcano.sh', group.name];
  return { ...common, ...said, message, inspect };
}
