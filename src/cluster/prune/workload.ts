import type {
  V1CronJob,
  V1DaemonSet,
  V1DaemonSetSpec,
  V1Deployment,
  V1DeploymentSpec,
  V1Job,
  V1Namespace,
  V1ObjectMeta,
  V1PersistentVolumeClaim,
  V1PodTemplateSpec,
  V1ReplicaSet,
  V1StatefulSet,
  V1StatefulSetSpec,
  V1StatefulSetStatus,
  V2HorizontalPodAutoscaler,
} from '@kubernetes/client-node';
import { hashOf } from '../../common/ids.js';
import { isRecord, parseIfJson } from '../../common/json.js';
import { pruneClaim, type Claim } from '../model/storage.js';
import {
  CHANNEL_ANNOTATION,
  MENTION_ANNOTATION,
  type Namespace,
  type PodAutoscaler,
  type PodTemplate,
  type Rollout,
  type Workload,
} from '../model/workload.js';
import { workloadTraits } from '../workload-traits.js';
import {
  conditionOf,
  createdAtOf,
  isOptedOut,
  messageOf,
  nameOf,
  ownerOf,
  placeOf,
  shared,
  sharedLabels,
  timeOf,
  toLabels,
} from './common.js';
import { immutableFieldsOf } from './immutable.js';
import { markedManager } from './manager.js';
import { pruneSpec, serviceAccountOf } from './spec.js';

type Progress = Pick<
  Workload,
  'desired' | 'existing' | 'ready' | 'createFailure' | 'queued' | 'rollout' | 'revision' | 'isUnobserved' | 'immutable'
>;

function pruneTemplate(
  metadata: V1ObjectMeta | undefined,
  template: V1PodTemplateSpec,
  claims: readonly V1PersistentVolumeClaim[] = [],
): PodTemplate {
  const { namespace } = placeOf(metadata);
  // A StatefulSet's claim takes the place of a volume of the same name.
  const volumes = (template.spec?.volumes ?? []).filter(
    ({ name }) => !claims.some((one) => one.metadata?.name === name),
  );
  const claimTemplate = (
    claim: V1PersistentVolumeClaim,
    name: string | undefined,
    ephemeral: boolean,
  ): Claim & { ephemeral: boolean } => ({
    ...pruneClaim({ metadata: { ...claim.metadata, namespace, name }, spec: claim.spec }),
    ephemeral,
  });
  return {
    labels: sharedLabels(template.metadata?.labels ?? {}),
    spec: pruneSpec(namespace, template.spec),
    optedOut: isOptedOut(template.metadata) || isOptedOut(metadata),
    claimNames: volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []),
    claimTemplates: [
      ...claims.map((claim) => claimTemplate(claim, claim.metadata?.name, false)),
      ...volumes.flatMap(({ name, ephemeral }) =>
        ephemeral?.volumeClaimTemplate ? claimTemplate(ephemeral.volumeClaimTemplate, name, true) : [],
      ),
    ],
    nodeName: template.spec?.nodeName || undefined,
    serviceAccount: serviceAccountOf(template.spec),
  };
}

function workload(
  kind: string,
  metadata: V1ObjectMeta | undefined,
  template: V1PodTemplateSpec | undefined,
  progress: Progress,
  claims?: readonly V1PersistentVolumeClaim[],
): Workload {
  const { namespace, name } = placeOf(metadata);
  return {
    kind,
    namespace,
    name,
    uid: metadata?.uid ?? '',
    owner: ownerOf(metadata),
    manager: ownerOf(metadata) ? undefined : markedManager(kind, metadata),
    createdAt: createdAtOf(metadata),
    template: template && pruneTemplate(metadata, template, claims),
    ...progress,
  };
}

const sharedRollout = shared((rollout: Rollout) => rollout);

function rolloutOf(kind: string, spec: Partial<V1DeploymentSpec & V1StatefulSetSpec> | V1DaemonSetSpec = {}): Rollout {
  const { strategy, updateStrategy, paused, podManagementPolicy, ordinals } = spec as V1DeploymentSpec &
    V1StatefulSetSpec;
  const { type = 'RollingUpdate', rollingUpdate } = strategy ?? updateStrategy ?? {};
  return sharedRollout({
    strategy: type,
    rollingUpdate: rollingUpdate as Rollout['rollingUpdate'],
    isPaused: paused ?? false,
    isOrdered: workloadTraits({ kind }).rolls === 'by-ordinal' && podManagementPolicy !== 'Parallel',
    firstOrdinal: ordinals?.start,
  });
}

const isUnobserved = (metadata: V1ObjectMeta | undefined, observedGeneration = Infinity): boolean =>
  (metadata?.generation ?? 0) > observedGeneration;

/** The fields that a remedy may edit, and the label in which a ReplicaSet's template differs from its owner's. */
const NOT_HASHED =
  /^(tolerations|nodeSelector|affinity|topologySpreadConstraints|priorityClassName|imagePullSecrets|requests|limits|pod-template-hash)$/;

const fingerprintOf = (metadata: V1ObjectMeta | undefined, template: V1PodTemplateSpec): Workload['fingerprint'] => ({
  rest: hashOf(JSON.stringify(template, (key, value: unknown) => (NOT_HASHED.test(key) ? undefined : value))),
  source: pruneSpec(placeOf(metadata).namespace, template.spec).source,
});

export const pruneReplicated =
  (kind: string) =>
  ({ metadata, spec, status }: V1Deployment | V1ReplicaSet | V1StatefulSet): Workload => {
    const failure = status?.conditions?.find(
      ({ reason, status: state }) => reason === 'FailedCreate' && state === 'True',
    );
    const { isRevision, rolls } = workloadTraits({ kind });
    // A Deployment keeps many old ReplicaSets, and its own template is the one that advice edits.
    // A custom owner may be out of sight, so its ReplicaSets keep theirs while they are in use.
    const owner = ownerOf(metadata);
    const template = isRevision && owner && !(owner.isCustom && spec?.replicas) ? undefined : spec?.template;
    const annotated = (key: string): string | undefined => metadata?.annotations?.[key];
    const applied = /"replicas":(\d+)/.exec(annotated('kubectl.kubernetes.io/last-applied-configuration') ?? '');
    const progress = {
      desired: spec?.replicas ?? 1,
      existing: status?.replicas ?? 0,
      ready: status?.readyReplicas,
      rollout: rolls && rolloutOf(kind, spec),
      immutable: template && immutableFieldsOf(spec),
      fingerprint: spec?.template?.spec && spec.replicas !== 0 ? fingerprintOf(metadata, spec.template) : undefined,
      revision:
        (status as V1StatefulSetStatus | undefined)?.updateRevision ??
        metadata?.annotations?.['deployment.kubernetes.io/revision'] ??
        metadata?.annotations?.['rollout.argoproj.io/revision'],
      ownerDesired:
        Number(
          annotated('rollout.argoproj.io/desired-replicas') ?? annotated('deployment.kubernetes.io/desired-replicas'),
        ) || undefined,
      appliedReplicas: Number(applied?.[1]) || undefined,
      isUnobserved: isUnobserved(metadata, status?.observedGeneration),
      createFailure: failure && { message: messageOf(failure.message) ?? '', at: timeOf(failure.lastTransitionTime) },
    };
    return workload(kind, metadata, template, progress, (spec as V1StatefulSetSpec | undefined)?.volumeClaimTemplates);
  };

export const pruneDaemonSet = ({ metadata, spec, status }: V1DaemonSet): Workload =>
  workload('DaemonSet', metadata, spec?.template, {
    desired: status?.desiredNumberScheduled ?? 0,
    existing: status?.currentNumberScheduled ?? 0,
    ready: status?.numberReady,
    rollout: rolloutOf('DaemonSet', spec),
    immutable: immutableFieldsOf(spec as Pick<V1DaemonSetSpec, 'selector'>),
    revision: metadata?.annotations?.['deprecated.daemonset.template.generation'],
  });

export function pruneJob({ metadata, spec, status }: V1Job): Workload {
  const ended = conditionOf(status, 'Complete') ?? conditionOf(status, 'Failed');
  const remaining = (spec?.completions ?? Infinity) - (status?.succeeded ?? 0);
  const pods = ended ? 0 : Math.min(spec?.parallelism ?? 1, remaining);
  // Kueue can be set to manage Jobs that name no queue.
  const localQueue = metadata?.labels?.['kueue.x-k8s.io/queue-name'] ?? '';
  // A Job that belongs to a larger one, such as a JobSet, is queued as a part of that.
  const isQueued = spec?.suspend && pods > 0 && !ownerOf(metadata)?.isCustom;
  return workload('Job', metadata, spec?.template, {
    desired: spec?.suspend ? 0 : pods,
    queued: isQueued ? { localQueue, pods } : undefined,
    existing: status?.active ?? 0,
  });
}

/** Its Jobs say what is wanted; it is read for its template and its manager. */
export const pruneCronJob = ({ metadata, spec }: V1CronJob): Workload =>
  workload('CronJob', metadata, spec?.jobTemplate.spec?.template, { desired: 0, existing: 0 });

export function prunePodAutoscaler({ metadata, spec }: V2HorizontalPodAutoscaler): PodAutoscaler {
  const place = placeOf(metadata);
  const { kind = '', name = '' } = spec?.scaleTargetRef ?? {};
  return { ...place, target: { ...place, kind, name }, min: spec?.minReplicas ?? 1, max: spec?.maxReplicas ?? 1 };
}

const SELECTOR_ANNOTATIONS = ['scheduler.alpha.kubernetes.io/node-selector', 'openshift.io/node-selector'];

function defaultsOf(annotations: Record<string, string> = {}): Namespace['defaults'] {
  const annotation = SELECTOR_ANNOTATIONS.find((key) => annotations[key]);
  const pairs =
    annotation && annotations[annotation]!.split(',').map((pair) => pair.split('=').map((part) => part.trim()));
  const listed = parseIfJson<unknown>(annotations['scheduler.alpha.kubernetes.io/defaultTolerations'] ?? '');
  const tolerations = Array.isArray(listed) ? listed.filter(isRecord) : [];
  if (!pairs && tolerations.length === 0) return undefined;
  const labels = Object.fromEntries((pairs || []).map(([key = '', value = '']) => [key, value]));
  return { nodeSelector: annotation ? { annotation, labels } : undefined, tolerations };
}

export function pruneNamespace({ metadata }: V1Namespace): Namespace {
  const { [CHANNEL_ANNOTATION]: channel, [MENTION_ANNOTATION]: mention } = metadata?.annotations ?? {};
  return {
    name: nameOf(metadata),
    labels: toLabels(metadata?.labels),
    optedOut: isOptedOut(metadata),
    ...(metadata?.deletionTimestamp && { isTerminating: true }),
    defaults: defaultsOf(metadata?.annotations),
    ...((channel || mention) && { alerts: { channel, mention } }),
  };
}
