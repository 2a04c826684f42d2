import { sees, type Cluster } from '../../cluster/cluster.js';
import { keyOf, type Pod } from '../../cluster/model/pod.js';
import type { PodGroup } from '../../cluster/model/queues.js';
import type { Hold } from './hold.js';

/** No event names a queue that is missing or closed, and only a Normal one says that it is full. */
export function volcanoQueueHold(group: PodGroup, cluster: Cluster): Hold | undefined {
  const common = {
    system: 'Volcano',
    name: group.queue,
    inspect: ['describe', 'queues.scheduling.volcano.sh', group.queue],
  } as const;
  const queue = cluster.volcanoQueues.get(group.queue);
  if (!queue && sees(cluster, 'Queue') && cluster.volcanoQueues.size > 0)
    return { ...common, state: 'no-queue', inspect: ['get', 'queues.scheduling.volcano.sh'] };
  if (queue && !queue.isOpen) return { ...common, state: 'stopped' };
  if (!group.isWaiting) return undefined;
  const full = cluster.events
    .about({ ...group, kind: 'PodGroup' }, '')
    .find(({ message }) => /quota insufficient|is overused/.test(message));
  return { ...common, state: full ? 'full' : 'waiting', message: full?.message };
}

/** From `pod group is not ready, 3 Pending, 4 minAvailable`. Its reason says NotEnoughResources whatever the cause. */
function volcanoCounts(message: string): { members: number; needed: number } | undefined {
  const counts = [...(/pod group is not ready, ([^;]*)/.exec(message)?.[1] ?? '').matchAll(/\b(\d+) (\w+)/g)];
  const needed = Number(counts.find(([, , what]) => what === 'minAvailable')?.[1]);
  return needed ? { needed, members: counts.reduce((sum, [, count]) => sum + Number(count), -needed) } : undefined;
}

/** `fits` says that some node would take this pod by itself. If none would, that is the cause, and not its gang. */
export function gangHold(pod: Pod, message: string, fits: boolean, cluster: Cluster): Hold | undefined {
  const volcanoName = pod.trouble?.podGroup;
  const name = volcanoName ?? pod.labels.get('scheduling.x-k8s.io/pod-group');
  if (name === undefined) return undefined;
  const system = volcanoName ? 'Volcano' : 'coscheduling';
  const resource = volcanoName ? 'podgroups.scheduling.volcano.sh' : 'podgroups.scheduling.x-k8s.io';
  const common = { system, name, inspect: ['describe', resource, name] } as const;

  const [, members, needed] = /current pods number: (\d+), minMember of group: (\d+)/.exec(message) ?? [];
  const counts = needed ? { members: Number(members), needed: Number(needed) } : volcanoCounts(message);
  if (counts && counts.members < counts.needed) return { ...common, state: 'gang-short', ...counts };
  if (/PodGroup not found|can not find pod group/.test(message))
    return { ...common, state: 'no-group', inspect: ['get', resource] };
  const group = volcanoName ? cluster.podGroups.get(keyOf({ namespace: pod.namespace, name })) : undefined;
  const isWaitingForGang = fits && /pod ?group|minAvailable|resource gap|rejection in/i.test(message);
  return (
    (group && volcanoQueueHold(group, cluster)) ?? (isWaitingForGang ? { ...common, state: 'gang-waiting' } : undefined)
  );
}
