import type { KubernetesObject, V1Condition } from '@kubernetes/client-node';
import type { LocalQueue, PodGroup, QueuedWork, VolcanoQueue } from '../model/queues.js';
import { messageOf, ownerOf, placeOf, timeOf } from './common.js';

interface RawWorkload extends KubernetesObject {
  spec?: { queueName?: string; active?: boolean; podSets?: { count?: number }[] };
  status?: { conditions?: V1Condition[]; admissionChecks?: { name: string; state: string; message?: string }[] };
}

interface RawPodGroup extends KubernetesObject {
  spec?: { minMember?: number; queue?: string };
  status?: { phase?: string };
}

export function pruneQueuedWork({ metadata, spec, status }: RawWorkload): QueuedWork {
  const condition = (type: string, state: string): V1Condition | undefined =>
    status?.conditions?.find((one) => one.type === type && one.status === state);
  const unready = status?.admissionChecks?.filter(({ state }) => state !== 'Ready') ?? [];
  const check = unready.find(({ state }) => state === 'Rejected') ?? (condition('QuotaReserved', 'True') && unready[0]);
  return {
    ...placeOf(metadata),
    owner: ownerOf(metadata),
    createdAt: timeOf(metadata?.creationTimestamp) ?? 0,
    pods: (spec?.podSets ?? []).reduce((sum, { count = 1 }) => sum + count, 0),
    localQueue: spec?.queueName ?? '',
    isWaiting: !condition('Admitted', 'True') && !condition('Finished', 'True'),
    isActive: spec?.active !== false,
    message: messageOf((condition('QuotaReserved', 'False') ?? condition('Evicted', 'True'))?.message),
    check: check && { name: check.name, state: check.state, message: messageOf(check.message) ?? '' },
  };
}

export const pruneLocalQueue = ({ spec }: { spec?: Partial<LocalQueue> }): LocalQueue => ({
  clusterQueue: spec?.clusterQueue ?? '',
});

export const prunePodGroup = ({ metadata, spec, status }: RawPodGroup): PodGroup => ({
  ...placeOf(metadata),
  owner: ownerOf(metadata),
  createdAt: timeOf(metadata?.creationTimestamp) ?? 0,
  minMember: spec?.minMember ?? 1,
  queue: spec?.queue || 'default',
  isWaiting: (status?.phase ?? 'Pending') === 'Pending',
});

export const pruneVolcanoQueue = ({ status }: { status?: { state?: string } }): VolcanoQueue => ({
  isOpen: (status?.state ?? 'Open') === 'Open',
});
