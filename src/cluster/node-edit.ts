import { sameTaint, type Node, type Taint } from './model/node.js';

/** All that Unpend can ever change on a node. A `null` value removes the label. */
export interface NodeEdit {
  labels: { key: string; value: string | null }[];
  addTaints: Taint[];
  removeTaints: Taint[];
  cordoned?: boolean;
}

export const editedTaints = <T extends Taint>(taints: readonly T[], edit: NodeEdit): Taint[] => [
  ...taints.filter((held) => !edit.removeTaints.some((taint) => sameTaint(taint, held))),
  ...edit.addTaints,
];

export function editedNode(node: Node, edit: NodeEdit): Node {
  const labels = new Map(node.labels);
  for (const { key, value } of edit.labels) {
    if (value === null) labels.delete(key);
    else labels.set(key, value);
  }
  const cordoned = edit.cordoned ?? Boolean(node.cordon);
  return {
    ...node,
    labels,
    taints: editedTaints(node.taints, edit),
    cordon: cordoned ? (node.cordon ?? {}) : undefined,
  };
}

/** Whether the node is as the edit leaves it. */
export function showsEdit(node: Node, edit: NodeEdit): boolean {
  const held = (taint: Taint): Taint | undefined => node.taints.find((other) => sameTaint(taint, other));
  return (
    edit.labels.every(({ key, value }) => (node.labels.get(key) ?? null) === value) &&
    edit.addTaints.every((taint) => held(taint) && held(taint)?.value === taint.value) &&
    !edit.removeTaints.some(held) &&
    (edit.cordoned ?? Boolean(node.cordon)) === Boolean(node.cordon)
  );
}
