import type { Cluster } from '../cluster/cluster.js';
import type { Pod, PodTerm } from '../cluster/model/pod.js';
import { matches, type Labels } from '../cluster/model/selectors.js';
import { spend } from '../common/work.js';
import type { PlacedPod } from './filter.js';

/** Those of the pods whose node exists, each with that node. */
export function* located(cluster: Cluster, pods: Iterable<Pod>): Generator<PlacedPod> {
  for (const pod of pods) {
    const node = cluster.nodes.get(pod.nodeName ?? '');
    spend(1 / 2);
    if (node) yield { pod, node };
  }
}

export function* placedPods(
  cluster: Cluster,
  inNamespace: (namespace: string) => boolean,
  hasLabels: (labels: Labels) => boolean,
): Generator<PlacedPod> {
  for (const [namespace, cohorts] of cluster.pods.cohorts) {
    if (!inNamespace(namespace)) continue;
    spend(cohorts.size / 8);
    for (const [labels, pods] of cohorts) if (hasLabels(labels)) yield* located(cluster, pods);
  }
}

function coversNamespace(cluster: Cluster, term: PodTerm, namespace: string): boolean {
  if (term.namespaces.includes(namespace)) return true;
  if (!term.namespaceSelector) return false;
  const labels = cluster.namespaces.get(namespace)?.labels ?? new Map([['kubernetes.io/metadata.name', namespace]]);
  return matches(term.namespaceSelector, labels);
}

export const termMatches = (cluster: Cluster, term: PodTerm, pod: Pod): boolean =>
  matches(term.selector, pod.labels) && coversNamespace(cluster, term, pod.namespace);

export const placedMatching = (cluster: Cluster, terms: readonly PodTerm[]): Generator<PlacedPod> =>
  placedPods(
    cluster,
    (namespace) => terms.every((term) => coversNamespace(cluster, term, namespace)),
    (labels) => terms.every(({ selector }) => matches(selector, labels)),
  );
