import type { Cluster } from '../cluster/cluster.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { sortBy } from '../common/collections.js';
import { findStuck, leadPod, podCounts, type Stuck } from '../diagnosis/stuck.js';
import type { Cause } from '../kube-messages/wordings.js';
import { isInScope, type Extent } from './audience.js';
import { Examination } from './explain.js';
import type { Inquiry } from './inquiry.js';

/** One workload in a list. Clusters of a fleet send these to each other, so they only ever gain fields. */
export interface Listed {
  subject: Subject;
  waiting: number;
  cause?: Cause;
  starting: boolean;
}

export const stuckIn = (cluster: Cluster, extent: Extent): Stuck[] =>
  [...findStuck(cluster).values()].filter(({ subject }) => isInScope(subject.namespace, extent, extent.namespace));

export const lacksNamespace = (cluster: Cluster, namespace: string): boolean =>
  !cluster.namespaces.has(namespace) && !cluster.hidden.has('Namespace');

export const mostPodsFirst = (cluster: Cluster, all: readonly Stuck[]): Stuck[] =>
  sortBy(all, (stuck) => [-podCounts(cluster, stuck).waiting, subjectKey(stuck.subject)]);

/** With its first cause, unless it is set aside. */
export function listed(inquiry: Inquiry, stuck: Stuck): Listed {
  const { cluster, guard } = inquiry;
  const pod = leadPod(stuck, cluster);
  const finding = guard?.holds(stuck, pod) ? undefined : new Examination(inquiry, stuck, pod).diagnosis.findings[0];
  return {
    subject: stuck.subject,
    waiting: podCounts(cluster, stuck).waiting,
    cause: finding?.cause,
    starting: finding?.kind === 'starting',
  };
}
