import { ResourceClaimIndex, SliceIndex } from './device-index.js';
import type { READ_KINDS } from './kinds.js';
import type { LimitRange, PriorityClass, ResourceQuota, RuntimeClass } from './model/admission.js';
import type { Application } from './model/argo-cd.js';
import type { AutoscalerStatus } from './model/autoscaler-status.js';
import type { DeviceClass, DeviceTaintRule } from './model/devices.js';
import type { Kustomization, HelmRelease, FluxSource } from './model/flux.js';
import type { Cached } from './model/gitops.js';
import type { NodeClaim, NodePool } from './model/karpenter.js';
import type { Node } from './model/node.js';
import type { LocalQueue, PodGroup, VolcanoQueue } from './model/queues.js';
import type { Claim, CsiDriver, CsiNode, StorageCapacity, StorageClass, Volume } from './model/storage.js';
import type { Namespace, PodAutoscaler } from './model/workload.js';
import type { Operated } from './operators.js';
import { PodIndex } from './pod-index.js';
import { AttachmentIndex, BudgetIndex, EventIndex, QueuedWorkIndex } from './subject-index.js';
import { WorkloadIndex } from './workload-index.js';
import { WORKLOAD_KINDS, type WorkloadKind } from './workload-traits.js';

export type Kind = keyof typeof READ_KINDS;

type Workloads = Record<WorkloadKind, WorkloadIndex>;

const emptyStores = () => ({
  nodes: new Map<string, Node>(),
  pods: new PodIndex(),
  namespaces: new Map<string, Namespace>(),
  events: new EventIndex(),
  claims: new Map<string, Claim>(),
  volumes: new Map<string, Volume>(),
  storageClasses: new Map<string, StorageClass>(),
  csiNodes: new Map<string, CsiNode>(),
  csiDrivers: new Map<string, CsiDriver>(),
  storageCapacities: new Map<string, StorageCapacity>(),
  attachments: new AttachmentIndex(),
  workloads: Object.fromEntries(WORKLOAD_KINDS.map((kind) => [kind, new WorkloadIndex()])) as Workloads,
  limitRanges: new Map<string, LimitRange>(),
  quotas: new Map<string, ResourceQuota>(),
  podAutoscalers: new Map<string, PodAutoscaler>(),
  runtimeClasses: new Map<string, RuntimeClass>(),
  priorityClasses: new Map<string, PriorityClass>(),
  disruptionBudgets: new BudgetIndex(),
  resourceClaims: new ResourceClaimIndex(),
  resourceSlices: new SliceIndex(),
  deviceClasses: new Map<string, DeviceClass>(),
  deviceTaintRules: new Map<string, DeviceTaintRule>(),
  nodePools: new Map<string, NodePool>(),
  nodeClaims: new Map<string, NodeClaim>(),
  autoscalerStatuses: new Map<string, AutoscalerStatus>(),
  queuedWork: new QueuedWorkIndex(),
  localQueues: new Map<string, LocalQueue>(),
  podGroups: new Map<string, PodGroup>(),
  volcanoQueues: new Map<string, VolcanoQueue>(),
  prometheuses: new Map<string, Operated>(),
  alertmanagers: new Map<string, Operated>(),
  postgresClusters: new Map<string, Operated>(),
  kafkaNodePools: new Map<string, Operated>(),
  kafkas: new Map<string, Operated>(),
  applications: new Map<string, Cached<Application>>(),
  kustomizations: new Map<string, Cached<Kustomization>>(),
  helmReleases: new Map<string, Cached<HelmRelease>>(),
  gitRepositories: new Map<string, FluxSource>(),
});

/** A pruned snapshot, filled from watches, one listing or files. Keys are `name` or `namespace/name`. */
export interface Cluster extends Readonly<ReturnType<typeof emptyStores>> {
  /** Kinds that RBAC or a partial dump hides, each with the namespaces where it could still be read. */
  readonly hidden: Map<Kind, ReadonlySet<string>>;
  /** Kinds that a complete dump does not hold, and that are therefore taken as empty. */
  readonly assumedEmpty: Set<Kind>;
}

export const emptyCluster = (): Cluster => ({ ...emptyStores(), hidden: new Map(), assumedEmpty: new Set() });

/** Whether "not in the snapshot" means "does not exist". */
export const sees = (cluster: Cluster, kind: Kind, namespace = ''): boolean =>
  cluster.hidden.get(kind)?.has(namespace) ?? true;
