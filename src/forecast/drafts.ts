import type { V1CronJob, V1PersistentVolume, V1Pod, V1StatefulSet } from '@kubernetes/client-node';
import type { Cluster } from '../cluster/cluster.js';
import { withOwnCopy } from '../cluster/hold.js';
import { KINDS, objectKey, put } from '../cluster/kinds.js';
import { keyOf } from '../cluster/model/pod.js';
import type { Claim } from '../cluster/model/storage.js';
import { subjectKey, type Workload } from '../cluster/model/workload.js';
import { pruneJob } from '../cluster/prune/workload.js';
import { workloadOf } from '../cluster/subjects.js';
import { isScalable, workloadTraits } from '../cluster/workload-traits.js';
import type { Work } from '../common/work.js';
import { QuotaLedger } from '../simulation/quota.js';
import { makesPods, type Draft } from './manifest.js';
import { claimRefusal, quotaRefusal, type AdmissionRefusal } from './refusals.js';

export const inNamespace = (draft: Draft, namespace: string): Draft =>
  KINDS[draft.object.kind].namespaced
    ? { ...draft, object: { ...draft.object, metadata: { namespace, ...draft.object.metadata } } }
    : draft;

const withDefaultClass = <T extends Claim>(claim: T, { storageClasses }: Cluster): T => ({
  ...claim,
  className: claim.className ?? [...storageClasses.values()].findLast(({ isDefault }) => isDefault)?.name,
});

export interface Supported {
  cluster: Cluster;
  newClaims: Claim[];
  /** By the claim's key. */
  refusedClaims: Map<string, AdmissionRefusal>;
}

/** The cluster with all of a manifest that makes no pods. A claim or a volume that exists stays as it is. */
export function* withSupporting(base: Cluster, drafts: readonly Draft[]): Work<Supported> {
  const cluster = { ...base, storageClasses: new Map(base.storageClasses) };
  const claims: Claim[] = [];
  for (const { object } of drafts.filter((draft) => !makesPods(draft))) {
    yield;
    const { kind } = object;
    const [store, key] = [KINDS[kind].storeIn(cluster), objectKey(kind, object)];
    if (store === KINDS[kind].storeIn(base)) withOwnCopy(cluster, store);
    if (kind === 'PersistentVolumeClaim') {
      if (!base.claims.has(key)) claims.push(KINDS[kind].prune(object) as Claim);
    } else if (kind === 'Namespace') {
      const labels = Object.fromEntries(base.namespaces.get(key)?.labels ?? [['kubernetes.io/metadata.name', key]]);
      put(cluster, kind, { metadata: { ...object.metadata, labels: { ...labels, ...object.metadata?.labels } } });
    } else if (kind !== 'PersistentVolume') put(cluster, kind, object);
    else if (!base.volumes.has(key))
      put(cluster, kind, { ...object, status: { phase: 'Available' } } as V1PersistentVolume);
  }
  const ledger = new QuotaLedger(cluster);
  const refusedClaims = new Map<string, AdmissionRefusal>();
  const newClaims = claims.map((claim) => withDefaultClass(claim, cluster));
  for (const claim of newClaims) {
    yield;
    const refusal = quotaRefusal(ledger, claim) ?? claimRefusal(claim, cluster);
    if (refusal) refusedClaims.set(keyOf(claim), refusal);
    else {
      ledger.charge(claim, 1n);
      // The volume controller binds at once a claim that names its volume.
      cluster.claims.set(keyOf(claim), { ...claim, bound: cluster.volumes.has(claim.volumeName ?? '') });
    }
  }
  return { cluster, newClaims, refusedClaims };
}

/** A lone pod is taken as a Job that wants one, and a CronJob as one of its runs. */
function pruned({ object }: Draft): Workload {
  const { kind, metadata } = object;
  if (kind === 'Pod') return { ...pruneJob({ metadata, spec: { template: object as V1Pod } }), kind };
  if (workloadTraits(object).sizedBy !== 'schedule') return KINDS[kind].prune(object) as Workload;
  const { jobTemplate, suspend } = (object as V1CronJob).spec!;
  return { ...pruneJob({ metadata, spec: { ...jobTemplate.spec!, suspend } }), kind, queued: undefined };
}

/** The workload as the API server would have it, defaults and all. */
export function workloadFrom(draft: Draft, cluster: Cluster): Workload {
  const workload = pruned(draft);
  const { template, rollout } = workload;
  const { spec } = draft.object as V1StatefulSet;
  const live = workloadOf(cluster, workload);
  const scaler = [...cluster.podAutoscalers.values()].find(({ target }) => subjectKey(target) === subjectKey(workload));
  const isByOrdinal = workloadTraits(workload).rolls === 'by-ordinal';
  return {
    ...workload,
    isDraft: true,
    uid: live?.uid ?? '',
    revision: live?.revision,
    progress: live?.progress,
    desired: isScalable(workload) ? (spec?.replicas ?? live?.desired ?? scaler?.min ?? 1) : workload.desired,
    rollout: rollout && { ...rollout, isOrdered: isByOrdinal && spec?.podManagementPolicy !== 'Parallel' },
    template: template && {
      ...template,
      claimTemplates: template.claimTemplates.map((one) => withDefaultClass(one, cluster)),
    },
  };
}
