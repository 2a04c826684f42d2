import type { KubernetesObject } from '@kubernetes/client-node';
import type { Cluster, Kind } from './cluster.js';
import { changeable, type ObjectStore } from './hold.js';
import { keyOf } from './model/pod.js';
import type { Workload } from './model/workload.js';
import {
  pruneDisruptionBudget,
  pruneLimitRange,
  prunePriorityClass,
  pruneResourceQuota,
  pruneRuntimeClass,
} from './prune/admission.js';
import { nameOf, placeOf } from './prune/common.js';
import { pruneDeviceClass, pruneDeviceTaintRule, pruneResourceClaim, pruneResourceSlice } from './prune/devices.js';
import { pruneEvent, ROUTINE_REASONS } from './prune/event.js';
import { pruneApplication, pruneGitRepository, pruneHelmRelease, pruneKustomization } from './prune/gitops.js';
import { pruneNodeClaim, pruneNodePool } from './prune/karpenter.js';
import { pruneNode } from './prune/node.js';
import { prunePod } from './prune/pod.js';
import { pruneLocalQueue, prunePodGroup, pruneQueuedWork, pruneVolcanoQueue } from './prune/queues.js';
import {
  pruneAttachment,
  pruneClaim,
  pruneCsiDriver,
  pruneCsiNode,
  pruneStorageCapacity,
  pruneStorageClass,
  pruneVolume,
} from './prune/storage.js';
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
  /** Without it answers say less, and none is wrong. A role written for an earlier release may lack it. */
  isOptional?: boolean;
  /** For an API that a cluster may lack: the versions that can be read, best first. Discovery picks one. */
  versions?: readonly string[];
  storeIn(cluster: Cluster): ObjectStore;
  /** `undefined` for an object that is not worth keeping. */
  prune(raw: KubernetesObject): unknown;
}

function kind<Item>(
  path: string,
  scope: 'cluster' | 'namespaced',
  storeIn: (cluster: Cluster) => ObjectStore<Item>,
  prune: (raw: never) => NoInfer<Item> | undefined,
): KindInfo {
  const cut = path.lastIndexOf('/');
  return {
    apiVersion: path.slice(0, cut),
    plural: path.slice(cut + 1),
    namespaced: scope === 'namespaced',
    storeIn,
    prune,
  };
}

const workloads = (name: WorkloadKind, path: string, prune: (raw: never) => Workload): KindInfo =>
  kind(path, 'namespaced', (c) => c.workloads[name], prune);

const DRA = { isOptional: true, versions: ['v1', 'v1beta2', 'v1beta1'] };
const KARPENTER = { isOptional: true, versions: ['v1'] };
const KUEUE = { isOptional: true, versions: ['v1beta2', 'v1beta1'] };
const VOLCANO = { isOptional: true, versions: ['v1beta1'] };
const ARGO_CD = { isOptional: true, versions: ['v1alpha1'] };
const FLUX = { isOptional: true, versions: ['v1', 'v1beta2'] };
const FLUX_HELM = { isOptional: true, versions: ['v2', 'v2beta2', 'v2beta1'] };

/** Everything that Unpend reads. The chart's ClusterRole and `unpend doctor` follow this table. */
export const KINDS: Record<Kind, KindInfo> = {
  Node: kind('v1/nodes', 'cluster', (c) => c.nodes, pruneNode),
  Pod: kind('v1/pods', 'namespaced', (c) => c.pods, prunePod),
  Namespace: kind('v1/namespaces', 'cluster', (c) => c.namespaces, pruneNamespace),
  Event: {
    ...kind('v1/events', 'namespaced', (c) => c.events, pruneEvent),
    fieldSelector: ROUTINE_REASONS.map((reason) => `reason!=${reason}`).join(','),
  },
  PersistentVolumeClaim: kind('v1/persistentvolumeclaims', 'namespaced', (c) => c.claims, pruneClaim),
  PersistentVolume: kind('v1/persistentvolumes', 'cluster', (c) => c.volumes, pruneVolume),
  StorageClass: kind('storage.k8s.io/v1/storageclasses', 'cluster', (c) => c.storageClasses, pruneStorageClass),
  CSINode: kind('storage.k8s.io/v1/csinodes', 'cluster', (c) => c.csiNodes, pruneCsiNode),
  CSIDriver: kind('storage.k8s.io/v1/csidrivers', 'cluster', (c) => c.csiDrivers, pruneCsiDriver),
  CSIStorageCapacity: kind(
    'storage.k8s.io/v1/csistoragecapacities',
    'namespaced',
    (c) => c.storageCapacities,
    pruneStorageCapacity,
  ),
  VolumeAttachment: kind('storage.k8s.io/v1/volumeattachments', 'cluster', (c) => c.attachments, pruneAttachment),
  Deployment: workloads('Deployment', 'apps/v1/deployments', pruneReplicated('Deployment')),
  ReplicaSet: workloads('ReplicaSet', 'apps/v1/replicasets', pruneReplicated('ReplicaSet')),
  StatefulSet: workloads('StatefulSet', 'apps/v1/statefulsets', pruneReplicated('StatefulSet')),
  DaemonSet: workloads('DaemonSet', 'apps/v1/daemonsets', pruneDaemonSet),
  Job: workloads('Job', 'batch/v1/jobs', pruneJob),
  CronJob: { ...workloads('CronJob', 'batch/v1/cronjobs', pruneCronJob), isOptional: true },
  LimitRange: { ...kind('v1/limitranges', 'namespaced', (c) => c.limitRanges, pruneLimitRange), isOptional: true },
  ResourceQuota: { ...kind('v1/resourcequotas', 'namespaced', (c) => c.quotas, pruneResourceQuota), isOptional: true },
  HorizontalPodAutoscaler: {
    ...kind('autoscaling/v2/horizontalpodautoscalers', 'namespaced', (c) => c.podAutoscalers, prunePodAutoscaler),
    isOptional: true,
  },
  RuntimeClass: {
    ...kind('node.k8s.io/v1/runtimeclasses', 'cluster', (c) => c.runtimeClasses, pruneRuntimeClass),
    isOptional: true,
  },
  PriorityClass: {
    ...kind('scheduling.k8s.io/v1/priorityclasses', 'cluster', (c) => c.priorityClasses, prunePriorityClass),
    isOptional: true,
  },
  PodDisruptionBudget: {
    ...kind('policy/v1/poddisruptionbudgets', 'namespaced', (c) => c.disruptionBudgets, pruneDisruptionBudget),
    isOptional: true,
  },
  ResourceClaim: {
    ...kind('resource.k8s.io/v1/resourceclaims', 'namespaced', (c) => c.resourceClaims, pruneResourceClaim),
    ...DRA,
  },
  ResourceSlice: {
    ...kind('resource.k8s.io/v1/resourceslices', 'cluster', (c) => c.resourceSlices, pruneResourceSlice),
    ...DRA,
  },
  DeviceClass: {
    ...kind('resource.k8s.io/v1/deviceclasses', 'cluster', (c) => c.deviceClasses, pruneDeviceClass),
    ...DRA,
  },
  DeviceTaintRule: {
    ...kind('resource.k8s.io/v1/devicetaintrules', 'cluster', (c) => c.deviceTaintRules, pruneDeviceTaintRule),
    ...DRA,
  },
  NodePool: { ...kind('karpenter.sh/v1/nodepools', 'cluster', (c) => c.nodePools, pruneNodePool), ...KARPENTER },
  NodeClaim: { ...kind('karpenter.sh/v1/nodeclaims', 'cluster', (c) => c.nodeClaims, pruneNodeClaim), ...KARPENTER },
  Workload: {
    ...kind('kueue.x-k8s.io/v1beta2/workloads', 'namespaced', (c) => c.queuedWork, pruneQueuedWork),
    ...KUEUE,
  },
  LocalQueue: {
    ...kind('kueue.x-k8s.io/v1beta2/localqueues', 'namespaced', (c) => c.localQueues, pruneLocalQueue),
    ...KUEUE,
  },
  PodGroup: {
    ...kind('scheduling.volcano.sh/v1beta1/podgroups', 'namespaced', (c) => c.podGroups, prunePodGroup),
    ...VOLCANO,
  },
  Queue: {
    ...kind('scheduling.volcano.sh/v1beta1/queues', 'cluster', (c) => c.volcanoQueues, pruneVolcanoQueue),
    ...VOLCANO,
  },
  Application: {
    ...kind('argoproj.io/v1alpha1/applications', 'namespaced', (c) => c.applications, pruneApplication),
    ...ARGO_CD,
  },
  Kustomization: {
    ...kind('kustomize.toolkit.fluxcd.io/v1/kustomizations', 'namespaced', (c) => c.kustomizations, pruneKustomization),
    ...FLUX,
  },
  HelmRelease: {
    ...kind('helm.toolkit.fluxcd.io/v2/helmreleases', 'namespaced', (c) => c.helmReleases, pruneHelmRelease),
    ...FLUX_HELM,
  },
  GitRepository: {
    ...kind('source.toolkit.fluxcd.io/v1/gitrepositories', 'namespaced', (c) => c.gitRepositories, pruneGitRepository),
    ...FLUX,
  },
};

export const ALL_KINDS = Object.keys(KINDS) as Kind[];

export const groupOf = (kindName: Kind): string => KINDS[kindName].apiVersion.split('/').at(-2) ?? '';

export const isKind = (name: unknown): name is Kind => ALL_KINDS.includes(name as Kind);

/** The kind of an object in a file, if it is one that Unpend reads. Other APIs reuse names such as Job and Node. */
export function kindOf({ kind, apiVersion }: KubernetesObject): Kind | undefined {
  const group =
    String(apiVersion ?? '')
      .split('/')
      .at(-2) ?? '';
  return isKind(kind) && ['', groupOf(kind), 'events.k8s.io'].includes(group) ? kind : undefined;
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
