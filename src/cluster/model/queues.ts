import type { KubernetesObject, V1Condition } from '@kubernetes/client-node';
import { conditionOf, createdAtOf, messageOf, ownerOf, placeOf } from '../prune/common.js';
import { parseResources, type Resources } from '../quantity.js';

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

/** Kueue's Workload: the request for quota of a job, a pod or a group of pods. */
export function pruneQueuedWork({ metadata, spec, status }: RawWorkload) {
  const unready = status?.admissionChecks?.filter(({ state }) => state !== 'Ready') ?? [];
  const isActive = spec?.active !== false;
  // A rejection deactivates and evicts the Workload, which resets the check. Its message keeps the earlier state.
  const rejected = unready.find(
    ({ state, message }) => state === 'Rejected' || (!isActive && /Previously: Rejected/.test(message ?? '')),
  );
  const check = rejected ? { ...rejected, state: 'Rejected' } : conditionOf(status, 'QuotaReserved') && unready[0];
  const [unreserved, evicted] = [conditionOf(status, 'QuotaReserved', 'False'), conditionOf(status, 'Evicted')];
  const why = isActive ? (unreserved ?? evicted) : (evicted ?? unreserved);
  return {
    owner: ownerOf(metadata),
    ...placeOf(metadata),
    createdAt: createdAtOf(metadata),
    pods: (spec?.podSets ?? []).reduce((sum, { count = 1 }) => sum + count, 0),
    localQueue: spec?.queueName ?? '',
    isWaiting: !conditionOf(status, 'Admitted') && !conditionOf(status, 'Finished'),
    isActive,
    /** Why it has no quota, or lost it. */
    message: messageOf(why?.message),
    /** The reason of the same condition. Before 0.19 it is only `Pending` or `Inadmissible`. */
    reason: why?.reason,
    /** The admission check that has rejected it, or that it waits for once it has quota. */
    check: check && { name: check.name, state: check.state, message: messageOf(check.message) ?? '' },
  };
}

export type QueuedWork = ReturnType<typeof pruneQueuedWork>;

export const pruneLocalQueue = ({ spec }: { spec?: { clusterQueue?: string } }) => ({
  clusterQueue: spec?.clusterQueue ?? '',
});

export type LocalQueue = ReturnType<typeof pruneLocalQueue>;

/** Volcano's. */
export const prunePodGroup = ({ metadata, spec, status }: RawPodGroup) => ({
  ...placeOf(metadata),
  owner: ownerOf(metadata),
  createdAt: createdAtOf(metadata),
  minMember: spec?.minMember ?? 1,
  minResources: parseResources(spec?.minResources),
  queue: spec?.queue || 'default',
  /** Its queue has not let it in. */
  isWaiting: (status?.phase ?? 'Pending') === 'Pending',
});

export type PodGroup = ReturnType<typeof prunePodGroup>;

export const pruneVolcanoQueue = ({ spec, status }: RawQueue) => ({
  isOpen: (status?.state ?? 'Open') === 'Open',
  /** The most that its jobs may use together. A resource that is left out has no limit, nor has one at zero. */
  capability: new Map([...parseResources(spec?.capability)].filter(([, most]) => most > 0n)) as Resources,
  allocated: parseResources(status?.allocated),
});

export type VolcanoQueue = ReturnType<typeof pruneVolcanoQueue>;
