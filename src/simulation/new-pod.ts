import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Labels } from '../cluster/model/selectors.js';
import type { Workload } from '../cluster/model/workload.js';
import { deriveSpec } from '../cluster/pod-spec.js';
import { NONE } from '../cluster/prune/common.js';
import { isOutdated, podsOf } from '../cluster/rollouts.js';
import { admitted } from './admission.js';

/** By which a controller tells its templates apart. Rules name these in `matchLabelKeys`, to overlook older pods. */
const REVISION_LABELS = new Map([
  ['Deployment', 'pod-template-hash'],
  ['StatefulSet', 'controller-revision-hash'],
  ['DaemonSet', 'controller-revision-hash'],
]);

/** A template that has no pod yet gets a revision that no other pod has. */
function withRevision(labels: Labels, workload: Workload, cluster: Cluster): Labels {
  const key = REVISION_LABELS.get(workload.kind);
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
  const spec = deriveSpec(admitted(template.spec.source, cluster, labels));
  const owner = { kind, name: workload.name };
  const alike = { namespace, uid: '', labels, owner, spec, claims: NONE, createdAt: now };
  return names.map((name) => ({ ...alike, name, phase: 'Pending', deleting: false }));
}
