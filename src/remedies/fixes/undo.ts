import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { editedNode, type NodeEdit } from '../../cluster/node-edit.js';
import { selectsNode } from '../../scheduler/filters/node-affinity.js';
import { tolerates } from '../../scheduler/tolerations.js';
import { editOf, type Step } from './step.js';

/** The edit that applies the steps to this node, and the one that restores exactly what they change. */
export function editsFor(steps: readonly Step[], node: Node): { apply: NodeEdit; undo: NodeEdit } {
  const apply = editOf(steps);
  return {
    apply,
    undo: {
      labels: apply.labels.map(({ key }) => ({ key, value: node.labels.get(key) ?? null })),
      addTaints: apply.removeTaints,
      removeTaints: apply.addTaints,
      cordoned: apply.cordoned === undefined ? undefined : !apply.cordoned,
    },
  };
}

/** The pods that an edit would remove from the node: by a NoExecute taint, or as a DaemonSet's that no longer selects it. */
export function evictedBy(edit: NodeEdit, node: Node, cluster: Cluster): Pod[] {
  const after = editedNode(node, edit);
  const evicting = edit.addTaints.filter(({ effect }) => effect === 'NoExecute');
  // The first toleration that matches decides, and one with a time limit only delays the eviction.
  const staysFor = (pod: Pod): boolean =>
    evicting.every((taint) => {
      const toleration = pod.spec.tolerations.find((one) => tolerates(one, taint));
      return toleration && typeof toleration.tolerationSeconds !== 'number';
    });
  const losesSelection = ({ owner, namespace, spec }: Pod): boolean => {
    if (owner?.kind !== 'DaemonSet') return false;
    const selecting = cluster.workloads.DaemonSet.get(`${namespace}/${owner.name}`)?.template?.spec ?? spec;
    return selectsNode(selecting, node) && !selectsNode(selecting, after);
  };
  return [...cluster.pods.on(node.name).pods].filter((pod) => !pod.deleting && (!staysFor(pod) || losesSelection(pod)));
}
