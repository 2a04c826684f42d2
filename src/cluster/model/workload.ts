import type { Manager, Namespaced, Owner, PodSpec, Toleration } from './pod.js';
import type { Labels } from './selectors.js';
import type { Claim } from './storage.js';

/** What a person asks about: the top owner of some pods, or a pod that has none. */
export interface Subject extends Namespaced {
  kind: string;
  /** It is a pod that makes pods, as a Spark driver does, and those are meant. */
  isParentPod?: boolean;
}

export const subjectKey = ({ namespace, kind, name }: Subject): string => `${namespace}/${kind}/${name}`;

/** How a Deployment, StatefulSet or DaemonSet replaces its pods when its template changes. */
export interface Rollout {
  strategy: string;
  rollingUpdate?: Record<string, number | string>;
  isPaused: boolean;
  /** A StatefulSet that touches no pod until all of them are ready. */
  isOrdered: boolean;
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
}

export interface Workload extends Subject {
  uid: string;
  owner?: Owner;
  manager?: Manager;
  createdAt: number;
  desired: number;
  existing: number;
  /** As its controller last counted. */
  ready?: number;
  /** Why the controller cannot create a pod, where its status says so. */
  createFailure?: { message: string; at?: number };
  /** For a suspended Job, which Kueue may hold. `localQueue` is empty if it names none. */
  queued?: { localQueue: string; pods: number };
  template?: PodTemplate;
  rollout?: Rollout;
  /** Of its template, as its controller last saw that. */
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
