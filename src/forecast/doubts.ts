import { sees, type Cluster, type Kind } from '../cluster/cluster.js';
import { DEFAULT_SCHEDULER, type Pod } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import { unique } from '../common/collections.js';
import { phrase, type Key, type Phrase } from '../i18n/phrase.js';
import { ForecastError } from './errors.js';
import type { Doubt } from './forecast.js';

export function refuseIfBlind(cluster: Cluster): void {
  if (!sees(cluster, 'Node')) throw new ForecastError('forecast.error.no-nodes');
}

/** The kinds that decide what becomes of such a pod. */
function kindsFor({ spec: { source } }: Pod, hasClaims: boolean): Kind[] {
  const kinds: (Kind | false | '' | undefined)[] = [
    'ResourceQuota',
    'LimitRange',
    source.priorityClassName && !source.priorityClassName.startsWith('system-') && 'PriorityClass',
    source.runtimeClassName && 'RuntimeClass',
    ...(hasClaims ? (['PersistentVolumeClaim', 'PersistentVolume', 'StorageClass'] as const) : []),
  ];
  return kinds.flatMap((kind) => kind || []);
}

/** What Unpend cannot see hides obstacles, except that a claim or a class that it cannot see may well be there. */
export function unseenDoubts(cluster: Cluster, pods: readonly Pod[], more: readonly Kind[] = []): Doubt[] {
  const hidden = pods.flatMap((pod) =>
    [...more, ...kindsFor(pod, pod.claims.length > 0)].filter((kind) => !sees(cluster, kind, pod.namespace)),
  );
  const kinds = unique([...(cluster.hidden.has('Pod') ? ['Pod'] : []), ...hidden]);
  if (kinds.length === 0) return [];
  const says = phrase('forecast.doubt.unseen', { kinds: kinds.map((plain) => ({ plain })) });
  return [{ says, about: kinds.some((kind) => /Class$|Volume/.test(kind)) ? undefined : 'fits' }];
}

export function assumedEmptyNotes(cluster: Cluster, pods: readonly Pod[], more: readonly Kind[] = []): Phrase[] {
  const kinds = unique([...more, ...pods.flatMap((pod) => kindsFor(pod, false))]).filter((kind) =>
    cluster.assumedEmpty.has(kind),
  );
  return kinds.length > 0 ? [phrase('forecast.note.assumed-empty', { kinds: kinds.map((plain) => ({ plain })) })] : [];
}

/** For a pod that something other than the filters decides about. */
export function podDoubts({ spec }: Pod, workload: Subject): Doubt[] {
  const doubt = (key: Key, about?: 'fits'): Doubt[] => [
    { says: phrase(key, { workload, scheduler: spec.schedulerName }), about },
  ];
  return [
    ...(spec.schedulerName === DEFAULT_SCHEDULER ? [] : doubt('forecast.doubt.scheduler', 'fits')),
    ...(spec.source.gates.length > 0 ? doubt('forecast.doubt.gates', 'fits') : []),
    ...(spec.source.claimsDevices ? doubt('forecast.doubt.devices', 'fits') : []),
  ];
}
