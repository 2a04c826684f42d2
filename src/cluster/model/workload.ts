import type { Manager, Namespaced, Owner, PodSpec, SpecSource, Toleration } from './pod.js';
import type { Labels } from './selectors.js';
import type { Claim } from './storage.js';

/** What a person asks about: the top owner of some pods, or a pod that has none. */
export interface Subject extends Namespaced {
  kind: string;
  /** It is a pod that makes pods, as a Spark driver does, and those are meant. */
  isParentPod?: boolean;
}

export const subjectKey = ({ namespace, kind, name }: Subject): string => `${namespace}/${kind}/${name}`;

/** Where an Argo Rollout stands during one step. Weights are out of `maxWeight`. */
export interface CanaryStep {
  /** The share of traffic that goes to the new pods. */
  weight: number;
  /** The size of the new ReplicaSet, where that does not follow the traffic. */
  scale?: { replicas?: number; weight?: number };
}

/** An Argo Rollout's strategy. A blue-green one is kept as a canary whose only step is its preview. */
export interface Canary {
  steps: CanaryStep[];
  maxWeight: number;
  /** A router or a Service moves the traffic, so `maxSurge` does not apply and the stable pods stay meanwhile. */
  isRouted: boolean;
  /** The stable ReplicaSet shrinks as traffic leaves it. */
  isDynamic: boolean;
  minPods: number;
  /** The fields that bear on its pods and that a forecast does not play. */
  unplayed: string[];
}

/** How a workload replaces its pods when its template changes. */
export interface Rollout {
  strategy: string;
  rollingUpdate?: Record<string, number | string>;
  isPaused: boolean;
  /** A StatefulSet that touches no pod until all of them are ready. */
  isOrdered: boolean;
  /** A StatefulSet's `ordinals.start`. */
  firstOrdinal?: number;
  canary?: Canary;
}

export interface PodTemplate {
  labels: Labels;
  spec: PodSpec;
  optedOut: boolean;
  /** The claims that all of its pods share. */
  claimNames: readonly string[];
  /** Those of which each pod gets one to itself: a StatefulSet's, and ephemeral volumes. */
  claimTemplates: readonly (Claim & { ephemeral: boolean })[];
  /** Set if its pods skip the scheduler. */
  nodeName?: string;
  /** Absent for `default`, which every namespace has. */
  serviceAccount?: string;
}

export interface Workload extends Subject {
  uid: string;
  owner?: Owner;
  manager?: Manager;
  createdAt: number;
  desired: number;
  existing: number;
  /** How many pods were ready when its controller last counted. */
  ready?: number;
  /** Why the controller cannot create a pod, where its status says so. */
  createFailure?: { message: string; at?: number };
  /** For a suspended Job, which Kueue may hold. `localQueue` is empty if it names none. */
  queued?: { localQueue: string; pods: number };
  template?: PodTemplate;
  /** Tells whether two templates are the same: `rest` is a hash of all that no remedy edits, and `source` has what one may. */
  fingerprint?: { rest: string; source: SpecSource };
  /** An Argo Rollout's `workloadRef`. */
  templateFrom?: Subject & { scaleDown?: string };
  rollout?: Rollout;
  /** The template hash of an Argo Rollout's stable ReplicaSet, and the step that it has reached. */
  progress?: { stableHash?: string; step: number };
  /** For a ReplicaSet, the number of replicas that its owner wanted when it last scaled it. */
  ownerDesired?: number;
  /** The count in the manifest that `kubectl apply` was last given. */
  appliedReplicas?: number;
  /** Hashes of the fields of its spec that no update may change, by name. */
  immutable?: Record<string, string>;
  /** The revision of its template, as its controller last saw it. */
  revision?: string;
  /** It has been edited, and its controller has yet to see that. */
  isUnobserved?: boolean;
  /** It is as a manifest has it, which has not been applied. */
  isDraft?: boolean;
}

export interface PodAutoscaler extends Namespaced {
  target: Subject;
  min: number;
  max: number;
}

export const CHANNEL_ANNOTATION = 'unpend.dev/channel';
export const MENTION_ANNOTATION = 'unpend.dev/mention';

export interface Namespace {
  name: string;
  labels: Labels;
  optedOut: boolean;
  isTerminating?: boolean;
  /** What admission adds to its pods, where the plugin that reads the annotation is on. */
  defaults?: { nodeSelector?: { annotation: string; labels: Record<string, string> }; tolerations: Toleration[] };
  /** Its annotations about alerts, as they were typed. */
  alerts?: { channel?: string; mention?: string };
}

export interface ClusterEvent {
  about: Subject & { uid?: string };
  reason: string;
  message: string;
  isWarning: boolean;
  source: string;
  firstAt: number;
  at: number;
}
