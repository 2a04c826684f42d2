import type { Cluster } from '../cluster/cluster.js';
import { CORDON_TAINT, HOSTNAME, isDown, type Node, type Taint } from '../cluster/model/node.js';
import type { Pod } from '../cluster/model/pod.js';
import { isConditionTaint } from '../cluster/owned-keys.js';
import { poolNameOf, zoneOf } from '../cluster/pools.js';
import { isControlPlane, isFargate, meansMaintenance } from '../cluster/reservations.js';
import { isTiedToNode } from '../cluster/workload-traits.js';
import { groupBy, memoized, minBy, weaklyMemoized, type NonEmpty } from '../common/collections.js';
import { spend } from '../common/work.js';
import { newPodsOf } from './new-pod.js';
import { isOwnedBy, runsOn } from './node-effects.js';
import type { Pool } from './pools/pool.js';
import type { Snapshot } from './snapshot.js';

/** The nodes of one size in one pool and zone, of which there could be more. */
export interface NodeGroup {
  pool?: string;
  zone?: string;
  nodes: NonEmpty<Node>;
}

/** What a new node of a group would be. */
export interface NodeTemplate extends Omit<NodeGroup, 'nodes'> {
  source: Pool;
  /** A NodePool may have none of this kind yet. */
  nodes: readonly Node[];
  /** The group's most ordinary node, or else an imagined one. */
  like: Node;
  /** It has `like`'s name still. */
  node: Node;
  /** The pods that every such node runs. */
  daemons: Pod[];
}

/** What a new node has left once its DaemonSets run. */
export const roomOn = ({ node, daemons }: Pick<NodeTemplate, 'node' | 'daemons'>, resource: string): bigint =>
  daemons.reduce(
    (left, { spec }) => left - (resource === 'pods' ? 1n : (spec.requests.get(resource) ?? 0n)),
    node.allocatable.get(resource) ?? 0n,
  );

/** Taints that a node has only while it starts, or once it is on its way out. */
const PASSING_TAINT =
  /not-?ready$|uninitiali[sz]ed$|unregistered$|^startup-taint\.|^ignore-taint\.|ByClusterAutoscaler$|OfClusterAutoscaler$|^karpenter\.sh\/disrupt/i;

const isLasting = (taint: Taint): boolean =>
  taint.key !== CORDON_TAINT.key &&
  !isConditionTaint(taint.key) &&
  !PASSING_TAINT.test(taint.key) &&
  !meansMaintenance(taint);

const taintKey = ({ key, value, effect }: Taint): string => `${key}=${value ?? ''}:${effect}`;

const namesNode = ({ name, labels }: Node, value: string): boolean => value === name || value === labels.get(HOSTNAME);

/** Memory is left out, since nodes of one type report slightly different amounts. */
const sizeOf = ({ labels, allocatable }: Node): string =>
  `${labels.get('node.kubernetes.io/instance-type')} ${allocatable.get('cpu')} ${(allocatable.get('memory') ?? 0n) >> 30n}`;

/** Without a pool's name, only equal labels and taints show that nodes are of a kind. */
const kindOfNode = (node: Node): string =>
  poolNameOf(node) ??
  [
    ...[...node.labels].filter(([, value]) => !namesNode(node, value)).map(String),
    ...node.taints.filter(isLasting).map(taintKey),
  ]
    .sort()
    .join();

/** Control-plane nodes are not added for room, and a Fargate node is made for one pod, so they are in no group. */
const groupKeyOf = weaklyMemoized((node: Node): string | undefined =>
  isControlPlane(node) || node.taints.some(isFargate)
    ? undefined
    : `${kindOfNode(node)}\n${zoneOf(node)}\n${sizeOf(node)}`,
);

export function nodeGroupsOf(nodes: Iterable<Node>): NodeGroup[] {
  const groups = groupBy(nodes, groupKeyOf);
  groups.delete(undefined);
  return Array.from(groups.values(), (members) => ({
    pool: poolNameOf(members[0]),
    zone: zoneOf(members[0]),
    nodes: members,
  }));
}

/** Enough to tell what is usual in a group. */
const MOST_COMPARED = 15;

export function daemonsOn(node: Node, like: Node, cluster: Cluster): Pod[] {
  const running = [...cluster.pods.on(like.name).pods];
  const known = [...cluster.workloads.DaemonSet.values()];
  return [
    // A running pod shows what webhooks add.
    ...known
      .filter((daemonSet) => runsOn(daemonSet, node))
      .flatMap((one) => running.find((pod) => isOwnedBy(pod, one)) ?? newPodsOf(one, [one.name], cluster, 0)),
    ...running.filter((pod) => isTiedToNode(pod) && !known.some((one) => isOwnedBy(pod, one))),
  ];
}

/** A label or taint that half of the group lacks was put there by hand, and a new node will not have it. */
export function nodeTemplateOf(group: NodeGroup, cluster: Cluster): NodeTemplate {
  const compared = group.nodes.slice(0, MOST_COMPARED);
  const isUsual = (has: (node: Node) => boolean): boolean => compared.filter(has).length * 2 > compared.length;
  const isUsualUnder = memoized((key: string) =>
    memoized((value: string) => isUsual(({ labels }) => labels.get(key) === value)),
  );
  const isUsualTaint = memoized(
    (taint: Taint) =>
      isLasting(taint) && isUsual((other) => other.taints.some((one) => taintKey(one) === taintKey(taint))),
  );
  const usualLabels = (node: Node): [string, string][] =>
    [...node.labels].filter(([key, value]) => namesNode(node, value) || isUsualUnder(key)(value));
  const usualTaints = ({ taints }: Node): Taint[] => taints.filter(isUsualTaint);
  const like = minBy(compared, (node) => [
    isDown(node),
    node.taints.length - usualTaints(node).length + node.labels.size - usualLabels(node).length,
    // One whose device plugin is not up yet has fewer.
    -[...node.allocatable.values()].filter(Boolean).length,
    node.name,
  ])!;
  const node: Node = {
    ...like,
    labels: new Map(usualLabels(like)),
    taints: usualTaints(like),
    cordon: undefined,
    badConditions: [],
    deleting: false,
  };
  // With labels of their own they form new cohorts, and a snapshot need not copy those that span every node.
  const daemons = daemonsOn(node, like, cluster).map((pod) => ({ ...pod, labels: new Map(pod.labels) }));
  const source = { name: group.pool, nodes: group.nodes, limits: [] };
  return { ...group, source, like, node, daemons };
}

/** Labels that hold the node's name get the new one, so that no local disk of the old node seems to be there. */
export function addNodeFrom({ node: template, like, daemons }: NodeTemplate, snapshot: Snapshot): Node {
  const name = `new node ${snapshot.cluster.nodes.size}`;
  const labels = new Map([...template.labels].map(([key, value]) => [key, namesNode(like, value) ? name : value]));
  const node = { ...template, name, labels };
  spend(8);
  snapshot.addNode(node, like);
  for (const pod of daemons)
    snapshot.putPod({ ...pod, name: `${pod.name} on ${name}`, nodeName: name, phase: 'Running', deleting: false });
  return node;
}
