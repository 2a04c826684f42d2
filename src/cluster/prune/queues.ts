import type { KubernetesObject, V1Condition } from '@kubernetes/client-node';
import type { LocalQueue, PodGroup, QueuedWork, VolcanoQueue } from '../model/queues.js';
import { parseResources } from '../quantity.js';
import { messageOf, ownerOf, placeOf, timeOf } from './common.js';

interface RawWorkload extends KubernetesObject {
  spec?: { queueName?: string; active?: boolean; podSets?: { count?: number }[] };
  status?: { conditions?: V1Condition[]; admissionChecks?: { name: string; state: string; message?: string }[] };
}

interface RawPodGroup extends KubernetesObject {
  spec?: { minMember?: number; minResources?: Record<string, string>; queue?: string };
  status?: { phase?: string };
}

interface RawQueue {
  spec?: { capability?: Record<string, string> };
  status?: { state?: string; allocated?: Record<string, string> };
}

export function pruneQueuedWork({ metadata, spec, status }: RawWorkload): QueuedWork {
  const condition = (type: string, state: string): V1Condition | undefined =>
    status?.conditions?.find((one) => one.type === type && one.status === state);
  const unready = status?.admissionChecks?.filter(({ state }) => state !== 'Ready') ?? [];
  const isActive = spec?.active !== false;
  // A rejection deactivates and evicts the Workload, which resets the check. Its message keeps the earlier state.
  const rejected = unready.find(
    ({ state, message }) => state === 'Rejected' || (!isActive && /Previously: Rejected/.test(message ?? '')),
  );
  const check = rejected ? { ...rejected, state: 'Rejected' } : condition('QuotaReserved', 'True') && unready[0];
  const [unreserved, evicted] = [condition('QuotaReserved', 'False'), condition('Evicted', 'True')];
  const why = isActive ? (unreserved ?? evicted) : (evicted ?? unreserved);
  return {
    ...placeOf(metadata),
    owner: ownerOf(metadata),
    createdAt: timeOf(metadata?.creationTimestamp) ?? 0,
    pods: (spec?.podSets ?? []).reduce((sum, { count = 1 }) => sum + count, 0),
    localQueue: spec?.queueName ?? '',
    isWaiting: !condition('Admitted', 'True') && !condition('Finished', 'True'),
    isActive,
    message: messageOf(why?.message),
    reason: why?.reason,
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
  minResources: parseResources(spec?.minResources),
  queue: spec?.queue || 'default',
  isWaiting: (status?.phase ?? 'Pending') === 'Pending',
});

export const pruneVolcanoQueue = ({ spec, status }: RawQueue): VolcanoQueue => ({
  isOpen: (status?.state ?? 'Open') === 'Open',
  // Volcano reads zero as no limit.
  capability: new Map([...parseResources(spec?.capability)].filter(([, most]) => most > 0n)),
  allocated: parseResources(status?.allocated),
});
