import type { Resources } from '../quantity.js';
import type { Namespaced, Owner } from './pod.js';

/** Kueue's Workload: the request for quota of a job, a pod or a group of pods. */
export interface QueuedWork extends Namespaced {
  owner?: Owner;
  createdAt: number;
  pods: number;
  localQueue: string;
  /** Neither admitted nor finished. */
  isWaiting: boolean;
  isActive: boolean;
  /** Why it has no quota, or lost it. */
  message?: string;
  /** Of the same condition. Before 0.19 it is only `Pending` or `Inadmissible`. */
  reason?: string;
  /** The admission check that has rejected it, or that it waits for once it has quota. */
  check?: { name: string; state: string; message: string };
}

export interface LocalQueue {
  clusterQueue: string;
}

/** Volcano's. */
export interface PodGroup extends Namespaced {
  owner?: Owner;
  createdAt: number;
  minMember: number;
  minResources: Resources;
  queue: string;
  /** Its queue has not let it in. */
  isWaiting: boolean;
}

export interface VolcanoQueue {
  isOpen: boolean;
  /** The most that its jobs may use together. A resource that is left out has no limit. */
  capability: Resources;
  allocated: Resources;
}
