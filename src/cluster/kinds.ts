import { posix } from 'node:path';
import type { KubernetesObject } from '@kubernetes/client-node';
import type { Cluster, Kind } from './cluster.js';
import { changeable, type ObjectStore } from './hold.js';
import {
  pruneDisruptionBudget,
  pruneLimitRange,
  prunePriorityClass,
  pruneResourceQuota,
  pruneRuntimeClass,
} from './model/admission.js';
import { AUTOSCALER_STATUS, pruneAutoscalerStatus } from './model/autoscaler-status.js';
import { pruneDeviceClass, pruneDeviceTaintRule, pruneResourceClaim, pruneResourceSlice } from './model/devices.js';
import { pruneNodeClaim, pruneNodePool } from './model/karpenter.js';
import { keyOf } from './model/pod.js';
import { pruneLocalQueue, prunePodGroup, pruneQueuedWork, pruneVolcanoQueue } from './model/queues.js';
import {
  pruneAttachment,
  pruneClaim,
  pruneCsiDriver,
  pruneCsiNode,
  pruneStorageCapacity,
  pruneStorageClass,
  pruneVolume,
} from './model/storage.js';
import { OPERATORS, pruneOperated } from './operators.js';
import { pruneArgoRollout } from './prune/argo-rollout.js';
import { nameOf, placeOf } from './prune/common.js';
import { pruneEvent, ROUTINE_REASONS } from './prune/event.js';
import { pruneApplication, pruneGitRepository, pruneHelmRelease, pruneKustomization } from './prune/gitops.js';
import { pruneNode } from './prune/node.js';
import { prunePod } from './prune/pod.js';
import {
  pruneCronJob,
  pruneDaemonSet,
  pruneJob,
  pruneNamespace,
  prunePodAutoscaler,
  pruneReplicated,
} from './prune/workload.js';
import type { WorkloadKind } from './workload-traits.js';

export interface KindInfo {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
  fieldSelector?: string;
  /** No other object of the kind is read, so a role can grant this one by its name. */
  only?: { name: string; usualNamespace: string };
  /** Without it answers say less, and none is wrong. A role written for an earlier release may lack it. */
  isOptional?: boolean;
  /** For an API that a cluster may lack: the versions that can be read, best first. Discovery picks one. */
  versions?: readonly string[];
  storeIn(cluster: Cluster): ObjectStore;
  /** `undefined` for an object that is not worth keeping. */
  prune(raw: KubernetesObject): unknown;
}

type Traits = Pick<KindInfo, 'fieldSelector' | 'only' | 'isOptional' | 'versions'>;

const inScope =
  (namespaced: boolean) =>
  <Item>(
    path: string,
    storeIn: (cluster: Cluster) => ObjectStore<Item>,
    prune: (raw: never) => NoInfer<Item> | undefined,
    traits?: Traits,
  ): KindInfo => ({
    apiVersion: posix.dirname(path),
    plural: posix.basename(path),
    namespaced,
    storeIn,
    prune,
    ...traits,
  });

const namespaced = inScope(true);
const clusterWide = inScope(false);
const operated = (kind: keyof typeof OPERATORS, path: string, traits: Traits): KindInfo =>
  namespaced(path, (c) => c[OPERATORS[kind].store], pruneOperated(kind), traits);

const OPTIONAL = { isOptional: true };
const NOT_ROUTINE = { fieldSelector: ROUTINE_REASONS.map((reason) => `reason!=${reason}`).join(',') };
const STATUS_ONLY = {
  isOptional: true,
  only: { name: AUTOSCALER_STATUS, usualNamespace: 'kube-system' },
  fieldSelector: `metadata.name=${AUTOSCALER_STATUS}`,
};
const DRA = { isOptional: true, versions: ['v1', 'v1beta2', 'v1beta1'] };
const KARPENTER = { isOptional: true, versions: ['v1'] };
const KUEUE = { isOptional: true, versions: ['v1beta2', 'v1beta1'] };
const VOLCANO = { isOptional: true, versions: ['v1beta1'] };
const OPERATOR = { isOptional: true, versions: ['v1'] };
const STRIMZI = { isOptional: true, versions: ['v1', 'v1beta2'] };
const ARGO = { isOptional: true, versions: ['v1alpha1'] };
const FLUX = { isOptional: true, versions: ['v1', 'v1beta2'] };
const FLUX_HELM = { isOptional: true, versions: ['v2', 'v2beta2', 'v2beta1'] };

/** Everything that Unpend reads. The chart's ClusterRole and `unpend doctor` follow this table. */
export const READ_KINDS = {
  Node: clusterWide('v1/nodes', (c) => c.nodes, pruneNode),
  Pod: namespaced('v1/pods', (c) => c.pods, prunePod),
  Namespace: clusterWide('v1/namespaces', (c) => c.namespaces, pruneNamespace),
  Event: namespaced('v1/events', (c) => c.events, pruneEvent, NOT_ROUTINE),
  PersistentVolumeClaim: namespaced('v1/persistentvolumeclaims', (c) => c.claims, pruneClaim),
  PersistentVolume: clusterWide('v1/persistentvolumes', (c) => c.volumes, pruneVolume),
  StorageClass: clusterWide('storage.k8s.io/v1/storageclasses', (c) => c.storageClasses, pruneStorageClass),
  CSINode: clusterWide('storage.k8s.io/v1/csinodes', (c) => c.csiNodes, pruneCsiNode),
  CSIDriver: clusterWide('storage.k8s.io/v1/csidrivers', (c) => c.csiDrivers, pruneCsiDriver),
  CSIStorageCapacity: namespaced(
    'storage.k8s.io/v1/csistoragecapacities',
    (c) => c.storageCapacities,
    pruneStorageCapacity,
  ),
  VolumeAttachment: clusterWide('storage.k8s.io/v1/volumeattachments', (c) => c.attachments, pruneAttachment),
  Deployment: namespaced('apps/v1/deployments', (c) => c.workloads.Deployment, pruneReplicated('Deployment')),
  Rollout: namespaced('argoproj.io/v1alpha1/rollouts', (c) => c.workloads.Rollout, pruneArgoRollout, ARGO),
  ReplicaSet: namespaced('apps/v1/replicasets', (c) => c.workloads.ReplicaSet, pruneReplicated('ReplicaSet')),
  StatefulSet: namespaced('apps/v1/statefulsets', (c) => c.workloads.StatefulSet, pruneReplicated('StatefulSet')),
  DaemonSet: namespaced('apps/v1/daemonsets', (c) => c.workloads.DaemonSet, pruneDaemonSet),
  Job: namespaced('batch/v1/jobs', (c) => c.workloads.Job, pruneJob),
  CronJob: namespaced('batch/v1/cronjobs', (c) => c.workloads.CronJob, pruneCronJob, OPTIONAL),
  LimitRange: namespaced('v1/limitranges', (c) => c.limitRanges, pruneLimitRange, OPTIONAL),
  ResourceQuota: namespaced('v1/resourcequotas', (c) => c.quotas, pruneResourceQuota, OPTIONAL),
  HorizontalPodAutoscaler: namespaced(
    'autoscaling/v2/horizontalpodautoscalers',
    (c) => c.podAutoscalers,
    prunePodAutoscaler,
    OPTIONAL,
  ),
  RuntimeClass: clusterWide('node.k8s.io/v1/runtimeclasses', (c) => c.runtimeClasses, pruneRuntimeClass, OPTIONAL),
  PriorityClass: clusterWide(
    'scheduling.k8s.io/v1/priorityclasses',
    (c) => c.priorityClasses,
    prunePriorityClass,
    OPTIONAL,
  ),
  PodDisruptionBudget: namespaced(
    'policy/v1/poddisruptionbudgets',
    (c) => c.disruptionBudgets,
    pruneDisruptionBudget,
    OPTIONAL,
  ),
  ResourceClaim: namespaced('resource.k8s.io/v1/resourceclaims', (c) => c.resourceClaims, pruneResourceClaim, DRA),
  ResourceSlice: clusterWide('resource.k8s.io/v1/resourceslices', (c) => c.resourceSlices, pruneResourceSlice, DRA),
  DeviceClass: clusterWide('resource.k8s.io/v1/deviceclasses', (c) => c.deviceClasses, pruneDeviceClass, DRA),
  DeviceTaintRule: clusterWide(
    'resource.k8s.io/v1/devicetaintrules',
    (c) => c.deviceTaintRules,
    pruneDeviceTaintRule,
    DRA,
  ),
  NodePool: clusterWide('karpenter.sh/v1/nodepools', (c) => c.nodePools, pruneNodePool, KARPENTER),
  NodeClaim: clusterWide('karpenter.sh/v1/nodeclaims', (c) => c.nodeClaims, pruneNodeClaim, KARPENTER),
  ConfigMap: namespaced('v1/configmaps', (c) => c.autoscalerStatuses, pruneAutoscalerStatus, STATUS_ONLY),
  Workload: namespaced('kueue.x-k8s.io/v1beta2/workloads', (c) => c.queuedWork, pruneQueuedWork, KUEUE),
  LocalQueue: namespaced('kueue.x-k8s.io/v1beta2/localqueues', (c) => c.localQueues, pruneLocalQueue, KUEUE),
  PodGroup: namespaced('scheduling.volcano.sh/v1beta1/podgroups', (c) => c.podGroups, prunePodGroup, VOLCANO),
  Queue: clusterWide('scheduling.volcano.sh/v1beta1/queues', (c) => c.volcanoQueues, pruneVolcanoQueue, VOLCANO),
  Prometheus: operated('Prometheus', 'monitoring.coreos.com/v1/prometheuses', OPERATOR),
  Alertmanager: operated('Alertmanager', 'monitoring.coreos.com/v1/alertmanagers', OPERATOR),
  Cluster: operated('Cluster', 'postgresql.cnpg.io/v1/clusters', OPERATOR),
  KafkaNodePool: operated('KafkaNodePool', 'kafka.strimzi.io/v1/kafkanodepools', STRIMZI),
  Kafka: operated('Kafka', 'kafka.strimzi.io/v1/kafkas', STRIMZI),
  Application: namespaced('argoproj.io/v1alpha1/applications', (c) => c.applications, pruneApplication, ARGO),
  Kustomization: namespaced(
    'kustomize.toolkit.fluxcd.io/v1/kustomizations',
    (c) => c.kustomizations,
    pruneKustomization,
    FLUX,
  ),
  HelmRelease: namespaced('helm.toolkit.fluxcd.io/v2/helmreleases', (c) => c.helmReleases, pruneHelmRelease, FLUX_HELM),
  GitRepository: namespaced(
    'source.toolkit.fluxcd.io/v1/gitrepositories',
    (c) => c.gitRepositories,
    pruneGitRepository,
    FLUX,
  ),
} satisfies Record<string, KindInfo> & Record<WorkloadKind, KindInfo>;

export const KINDS: Record<Kind, KindInfo> = READ_KINDS;

export const ALL_KINDS = Object.keys(KINDS) as Kind[];

/** Without any other kind, most pods can still be explained. */
export const isEssential = (kind: Kind): boolean => kind === 'Pod' || kind === 'Node';

const groupIn = (apiVersion: string): string => apiVersion.split('/').at(-2) ?? '';

export const groupOf = (kindName: Kind): string => groupIn(KINDS[kindName].apiVersion);

/** Whether Unpend reads an object of this kind and name. */
export const isRead = (kind: unknown, name: string | undefined): kind is Kind =>
  ALL_KINDS.includes(kind as Kind) && (KINDS[kind as Kind].only?.name ?? name) === name;

/** The kind of an object in a file, if it is one that Unpend reads. Other APIs reuse names such as Job and Node. */
export function kindOf({ kind, apiVersion, metadata }: KubernetesObject): Kind | undefined {
  const group = groupIn(String(apiVersion ?? ''));
  return isRead(kind, metadata?.name) && ['', groupOf(kind), 'events.k8s.io'].includes(group) ? kind : undefined;
}

export const objectKey = (kindName: Kind, { metadata }: KubernetesObject): string =>
  KINDS[kindName].namespaced ? keyOf(placeOf(metadata)) : nameOf(metadata);

export const storeToChange = (cluster: Cluster, kindName: Kind): ObjectStore =>
  changeable(cluster, KINDS[kindName].storeIn(cluster));

/** Prunes an object into the cluster. Throws if it is malformed. */
export function put(cluster: Cluster, kindName: Kind, raw: KubernetesObject, key = objectKey(kindName, raw)): void {
  const item = KINDS[kindName].prune(raw);
  if (item !== undefined) storeToChange(cluster, kindName).set(key, item);
}
