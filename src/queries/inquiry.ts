import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Stuck } from '../diagnosis/stuck.js';
import type { PlanOptions } from '../remedies/context.js';

/** Keeps the work on one pod from taking down the process twice. */
export interface PodGuard {
  holds(stuck: Stuck, pod: Pod | undefined): boolean;
  handle<T>(stuck: Stuck, pod: Pod | undefined, work: () => T): T;
}

/** What every query is put to: a cluster at one moment, and the rules for fixing it. */
export interface Inquiry extends PlanOptions {
  cluster: Cluster;
  guard?: PodGuard;
}
