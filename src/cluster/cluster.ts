import { ResourceClaimIndex, SliceIndex } from './device-index.js';
import { EventIndex } from './event-index.js';
import type { DisruptionBudget, LimitRange, PriorityClass, ResourceQuota, RuntimeClass } from './model/admission.js';
import type { DeviceClass, DeviceTaintRule } from './model/devices.js';
import type { Application, Cached, FluxSource, HelmRelease, Kustomization } from './model/gitops.js';
import type { NodeClaim, NodePool } from './model/karpenter.js';
import type { Node } from './model/node.js';
import type { LocalQueue, PodGroup, VolcanoQueue } from './model/queues.js';
import type {
  Claim,
  CsiDriver,
  CsiNode,
  StorageCapacity,
  StorageClass,
  Volume,
  VolumeAttachment,
} from './model/storage.js';
import type { Namespace, PodAutoscaler, Workload } from './model/workload.js';
import { PodIndex } from './pod-index.js';
import { QueuedWorkIndex } from './queued-work-index.js';
import { WORKLOAD_KINDS, type WorkloadKind } from './workload-traits.js';

export type Kind =
  | WorkloadKind
  | 'Node'
  | 'Pod'
  | 'Namespace'
  | 'Event'
  | 'PersistentVolumeClaim'
  | 'PersistentVolume'
  | 'StorageClass'
  | 'CSINode'
  | 'CSIDriver'
  | 'CSIStorageCapacity'
  | 'VolumeAttachment'
  | 'LimitRange'
  | 'ResourceQuota'
  | 'HorizontalPodAutoscaler'
  | 'RuntimeClass'
  | 'PriorityClass'
  | 'PodDisruptionBudget'
  | 'ResourceClaim'
  | 'ResourceSlice'
  | 'DeviceClass'
  | 'DeviceTaintRule'
  | 'NodePool'
  | 'NodeClaim'
  | 'Workload'
  | 'LocalQueue'
  | 'PodGroup'
  | 'Queue'
  | 'Application'
  | 'Kustomization'
  | 'HelmRelease'
  | 'GitRepository';

/** A pruned snapshot, filled from watches, one listing or files. Keys are `name` or `namespace/name`. */
export interface Cluster {
  readonly nodes: Map<string, Node>;
  readonly pods: PodIndex;
  readonly namespaces: Map<string, Namespace>;
  readonly events: EventIndex;
  readonly claims: Map<string, Claim>;
  readonly volumes: Map<string, Volume>;
  readonly storageClasses: Map<string, StorageClass>;
  readonly csiNodes: Map<string, CsiNode>;
  readonly csiDrivers: Map<string, CsiDriver>;
  readonly storageCapacities: Map<string, StorageCapacity>;
  readonly attachments: Map<string, VolumeAttachment>;
  readonly workloads: Record<WorkloadKind, Map<string, Workload>>;
  readonly limitRanges: Map<string, LimitRange>;
  readonly quotas: Map<string, ResourceQuota>;
  readonly podAutoscalers: Map<string, PodAutoscaler>;
  readonly runtimeClasses: Map<string, RuntimeClass>;
  readonly priorityClasses: Map<string, PriorityClass>;
  readonly disruptionBudgets: Map<string, DisruptionBudget>;
  readonly resourceClaims: ResourceClaimIndex;
  readonly resourceSlices: SliceIndex;
  readonly deviceClasses: Map<string, DeviceClass>;
  readonly deviceTaintRules: Map<string, DeviceTaintRule>;
  readonly nodePools: Map<string, NodePool>;
  readonly nodeClaims: Map<string, NodeClaim>;
  readonly queuedWork: QueuedWorkIndex;
  readonly localQueues: Map<string, LocalQueue>;
  readonly podGroups: Map<string, PodGroup>;
  readonly volcanoQueues: Map<string, VolcanoQueue>;
  readonly applications: Map<string, Cached<Application>>;
  readonly kustomizations: Map<string, Cached<Kustomization>>;
  readonly helmReleases: Map<string, Cached<HelmRelease>>;
  readonly gitRepositories: Map<string, FluxSource>;
  /** Kinds that RBAC or a partial dump hides, each with the namespaces where it could still be read. */
  readonly hidden: Map<Kind, ReadonlySet<string>>;
  /** Kinds that a complete dump does not hold, and that are therefore taken as empty. */
  readonly assumedEmpty: Set<Kind>;
}

export const emptyCluster = (): Cluster => ({
  nodes: new Map(),
  pods: new PodIndex(),
  namespaces: new Map(),
  events: new EventIndex(),
  claims: new Map(),
  volumes: new Map(),
  storageClasses: new Map(),
  csiNodes: new Map(),
  csiDrivers: new Map(),
  storageCapacities: new Map(),
  attachments: new Map(),
  workloads: Object.fromEntries(WORKLOAD_KINDS.map((kind) => [kind, new Map()])) as Cluster['workloads'],
  limitRanges: new Map(),
  quotas: new Map(),
  podAutoscalers: new Map(),
  runtimeClasses: new Map(),
  priorityClasses: new Map(),
  disruptionBudgets: new Map(),
  resourceClaims: new ResourceClaimIndex(),
  resourceSlices: new SliceIndex(),
  deviceClasses: new Map(),
  deviceTaintRules: new Map(),
  nodePools: new Map(),
  nodeClaims: new Map(),
  queuedWork: new QueuedWorkIndex(),
  localQueues: new Map(),
  podGroups: new Map(),
  volcanoQueues: new Map(),
  applications: new Map(),
  kustomizations: new Map(),
  helmReleases: new Map(),
  gitRepositories: new Map(),
  hidden: new Map(),
  assumedEmpty: new Set(),
});

/** Whether "not in the snapshot" means "does not exist". */
export const sees = (cluster: Cluster, kind: Kind, namespace = ''): boolean =>
  cluster.hidden.get(kind)?.has(namespace) ?? true;
