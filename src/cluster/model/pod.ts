import type { V1Affinity, V1PodSpec, V1Toleration, V1TopologySpreadConstraint } from '@kubernetes/client-node';
import type { Resources } from '../quantity.js';
import type { Labels, NodeTerm, Requirement, Selector } from './selectors.js';

export interface Namespaced {
  namespace: string;
  name: string;
}

export const keyOf = ({ namespace, name }: { namespace?: string; name: string }): string =>
  namespace ? `${namespace}/${name}` : name;

export interface Owner {
  kind: string;
  name: string;
  /** The owner belongs to an API other than Kubernetes' own, which may reuse a name such as Job. */
  isCustom?: boolean;
}

/** The scale set, workflow or the like that a short-lived pod is known by. With `tool`, no object has that name. */
export interface Burst extends Owner {
  tool?: string;
}

/** A tool that would revert a direct change to an object, or trip over it. `name` is the release's, or the like. */
export type Manager =
  | { tool: 'helm' | 'argo-cd' | 'flux-helm' | 'flux-kustomize' | 'olm' | 'other'; name: string }
  | { tool: 'operator'; kind: string; name: string };

export type Toleration = V1Toleration;

export interface HostPort {
  ip: string;
  protocol: string;
  port: number;
}

export interface PodTerm {
  selector: Selector;
  namespaces: readonly string[];
  namespaceSelector: Selector;
  topologyKey: string;
}

export interface SpreadConstraint {
  selector: Selector;
  matchLabelKeys: readonly string[];
  topologyKey: string;
  maxSkew: number;
  minDomains: number;
  honorAffinity: boolean;
  honorTaints: boolean;
}

/** A disk named in the pod itself, without a claim. */
export interface InlineDisk {
  type: string;
  id: string;
  readOnly: boolean;
  /** Ceph images clash only when their monitors overlap. */
  monitors?: readonly string[];
}

export interface ContainerSource {
  name: string;
  image?: string;
  role: 'app' | 'init' | 'sidecar';
  requests?: Record<string, string>;
  limits?: Record<string, string>;
  /** What the kubelet has granted during an in-place resize. */
  granted?: Record<string, string>[];
  hostPorts: HostPort[];
}

/** The part of a pod's spec that is kept, as written. Advice edits it and derives a `PodSpec` again. */
export interface SpecSource extends Pick<
  V1PodSpec,
  | 'nodeSelector'
  | 'overhead'
  | 'priority'
  | 'priorityClassName'
  | 'preemptionPolicy'
  | 'runtimeClassName'
  | 'schedulerName'
> {
  namespace: string;
  containers: ContainerSource[];
  podRequests?: Record<string, string>;
  /** What the kubelet has granted the pod as a whole, from 1.36. */
  podGranted?: Record<string, string>[];
  resizeInfeasible: boolean;
  tolerations: Toleration[];
  affinity?: V1Affinity;
  topologySpreadConstraints?: V1TopologySpreadConstraint[];
  gates: string[];
  pullSecrets: string[];
  volumeImages?: string[];
  /** The names of what it mounts or reads, and never their contents. */
  references?: string[];
  disks: InlineDisk[];
  /** It keeps files on its node: in an `emptyDir`, which goes with the pod, or else in a `hostPath`. */
  localData?: 'emptyDir' | 'hostPath';
  claimsDevices?: true;
  /** A quota's scopes tell pods apart by `activeDeadlineSeconds`. */
  hasDeadline?: true;
  hostNetwork?: true;
}

/** Shared between replicas, so never mutated. */
export interface PodSpec {
  source: SpecSource;
  schedulerName: string;
  priority: number;
  requests: Resources;
  hostPorts: readonly HostPort[];
  tolerations: readonly Toleration[];
  nodeSelector: readonly Requirement[];
  nodeAffinity?: readonly NodeTerm[];
  podAffinity: readonly PodTerm[];
  podAntiAffinity: readonly PodTerm[];
  spread: readonly SpreadConstraint[];
}

export interface ClaimUse {
  name: string;
  /** A generic ephemeral volume, whose claim a controller creates for the pod. */
  ephemeral: boolean;
}

export interface ResourceClaimUse {
  alias: string;
  template?: string;
  /** Absent until the claim has been made from its template. */
  name?: string;
}

export interface ContainerState {
  name: string;
  init: boolean;
  state: 'waiting' | 'running' | 'terminated';
  reason?: string;
  message?: string;
  /** Why the runtime could not run it. */
  startError?: string;
  exitCode?: number;
  wasOutOfMemory?: boolean;
  /** Running, and not yet past its startup probe. */
  awaitsProbe?: boolean;
  runsSince?: number;
  restarts: number;
}

/** Kept only for pods that are Pending or crash-looping, which are few. */
export interface PodTrouble {
  scheduled?: { status: string; reason?: string; message?: string; at?: number };
  nominatedNode?: string;
  containers: readonly ContainerState[];
  resourceClaims: readonly ResourceClaimUse[];
  /** Volcano's PodGroup. */
  podGroup?: string;
  /** Kubernetes' own PodGroup. */
  schedulingGroup?: string;
  /** The Kueue Workload that it names, as a pod of a group does. */
  queuedWork?: string;
  /** Its `restartPolicy` lets it end. */
  runsToCompletion?: boolean;
  optedOut: boolean;
  manager?: Manager;
}

export interface Pod extends Namespaced {
  uid: string;
  resourceVersion?: string;
  labels: Labels;
  owner?: Owner;
  burst?: Burst;
  spec: PodSpec;
  claims: readonly ClaimUse[];
  nodeName?: string;
  phase: string;
  createdAt: number;
  /** Of equally important pods, preemption spares the one that has run longest. */
  startedAt?: number;
  deleting: boolean;
  /** It runs, and its kubelet does not call it unready. */
  isReady?: boolean;
  /** An annotation asks autoscalers not to move it. */
  isMarkedToStay?: true;
  /** One in memory counts too, as it does for `kubectl drain`. */
  hasEmptyDir?: true;
  trouble?: PodTrouble;
  /** Its workload would make it now, in place of the pod whose name it has. */
  isImagined?: true;
}

export const DEFAULT_SCHEDULER = 'default-scheduler';

export const isPending = (pod: Pod): boolean => pod.phase === 'Pending' && !pod.deleting;

/** It has no node, and no gate keeps it from the scheduler. */
export const awaitsScheduler = ({ nodeName, spec }: Pod): boolean => !nodeName && spec.source.gates.length === 0;

export const labelsAskedBy = ({ spec }: Pod): Requirement[] => [
  ...spec.nodeSelector,
  ...(spec.nodeAffinity ?? []).flatMap(({ labels }) => labels),
];

/** The wait starts again when a pod is bound. */
export const waitingSince = (pod: Pod): number =>
  (pod.nodeName ? pod.trouble?.scheduled?.at : undefined) ?? pod.createdAt;

/** Until it has something to report, the kubelet gives one of these reasons, or none. */
export const hasWaitingError = ({ state, reason = '' }: ContainerState): boolean =>
  state === 'waiting' && !['ContainerCreating', 'PodInitializing', ''].includes(reason);

export const isCrashing = ({ reason, state, exitCode }: ContainerState): boolean =>
  reason === 'CrashLoopBackOff' || (state === 'terminated' && Boolean(exitCode));

export const isStartError = (reason: string | undefined): boolean =>
  reason === 'StartError' || reason === 'ContainerCannotRun';

/** Admission copies a limit to a missing request; templates have not been through it. */
export const requestsOf = ({ requests, limits }: ContainerSource): Record<string, string> => ({
  ...limits,
  ...requests,
});
