import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Labels } from '../cluster/model/selectors.js';
import type { Workload } from '../cluster/model/workload.js';
import { daemonTolerations, deriveSpec } from '../cluster/pod-spec.js';
import { NONE } from '../cluster/prune/common.js';
import { isOutdated, podsOf } from '../cluster/rollouts.js';
import { isOnePerNode, workloadTraits } from '../cluster/workload-traits.js';
import { admitted } from './admission.js';

/** A template that has no pod yet gets a revision that no other pod has. */
function withRevision(labels: Labels, workload: Workload, cluster: Cluster): Labels {
  const key = workloadTraits(workload).hashLabel;
  if (!key) return labels;
  const current = podsOf(cluster, workload).find(
    (pod) => !workload.isUnobserved && !isOutdated(cluster, pod, workload),
  );
  return new Map(labels).set(key, current?.labels.get(key) ?? 'next');
}

/**
 * The waiting pods, by these names, that a workload's controller and admission would make from its template. They have
 * no claims, which the cache does not keep of a template, and a DaemonSet's are not pinned to a node.
 */
export function newPodsOf(workload: Workload, names: readonly string[], cluster: Cluster, now: number): Pod[] {
  const { namespace, kind, template } = workload;
  if (!template) return [];
  const labels = withRevision(template.labels, workload, cluster);
  const { source } = template.spec;
  const made = isOnePerNode(workload) ? { ...source, tolerations: daemonTolerations(source) } : source;
  const spec = deriveSpec(admitted(made, cluster, labels));
  const owner = { kind, name: workload.name };
  const alike = { namespace, uid: '', labels, owner, spec, claims: NONE, createdAt: now };
  return names.map((name) => ({ ...alike, name, phase: 'Pending', deleting: false }));
}
