import type { Change } from '../cluster/change.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Subject, Workload } from '../cluster/model/workload.js';
import { changedNode } from '../cluster/node-change.js';
import { isConditionTaint } from '../cluster/owned-keys.js';
import { daemonTolerations } from '../cluster/pod-spec.js';
import { workloadOf } from '../cluster/subjects.js';
import { isOnePerNode } from '../cluster/workload-traits.js';
import { selectsNode } from '../scheduler/filters/node-affinity.js';
import { tolerates, untoleratedTaints } from '../scheduler/tolerations.js';

/** Whether a DaemonSet has a pod on the node, once the node is healthy. */
export function runsOn({ template }: Workload, node: Node): boolean {
  if (!template || !selectsNode(template.spec, node)) return false;
  return untoleratedTaints(daemonTolerations(template.spec.source), node).every(({ key }) => isConditionTaint(key));
}

export const isOwnedBy = ({ namespace, owner }: Pod, workload: Workload): boolean =>
  namespace === workload.namespace && owner?.kind === workload.kind && owner.name === workload.name;

const hasPodOn = (cluster: Cluster, daemonSet: Workload, node: Node): boolean =>
  [...cluster.pods.on(node.name).pods].some((pod) => isOwnedBy(pod, daemonSet));

export function daemonSetChanges(cluster: Cluster, before: Node, after: Node): { starts: Subject[]; stops: Subject[] } {
  const starts: Subject[] = [];
  const stops: Subject[] = [];
  for (const daemonSet of cluster.workloads.DaemonSet.values()) {
    const { namespace, kind, name, template } = daemonSet;
    if (!template) continue;
    // A NoSchedule taint keeps a new pod away but leaves a running one, so only labels stop one.
    if (selectsNode(template.spec, before) && !selectsNode(template.spec, after)) {
      if (runsOn(daemonSet, before) || hasPodOn(cluster, daemonSet, before)) stops.push({ namespace, kind, name });
    } else if (!runsOn(daemonSet, before) && runsOn(daemonSet, after) && !hasPodOn(cluster, daemonSet, before)) {
      starts.push({ namespace, kind, name });
    }
  }
  return { starts, stops };
}

/** The pods that a change would remove from the node: by a NoExecute taint, or as a DaemonSet's that no longer selects it. */
export function evictedBy(change: Change, node: Node, cluster: Cluster): Pod[] {
  const after = changedNode(node, change);
  const evicting = after.taints.filter((taint) => taint.effect === 'NoExecute' && !node.taints.includes(taint));
  // The first toleration that matches decides, and one with a time limit only delays the eviction.
  const staysFor = (pod: Pod): boolean =>
    evicting.every((taint) => {
      const toleration = pod.spec.tolerations.find((one) => tolerates(one, taint));
      return toleration && typeof toleration.tolerationSeconds !== 'number';
    });
  const losesSelection = ({ owner, namespace, spec }: Pod): boolean => {
    if (!owner || !isOnePerNode(owner)) return false;
    const selecting = workloadOf(cluster, { namespace, ...owner })?.template?.spec ?? spec;
    return selectsNode(selecting, node) && !selectsNode(selecting, after);
  };
  return [...cluster.pods.on(node.name).pods].filter((pod) => !pod.deleting && (!staysFor(pod) || losesSelection(pod)));
}
