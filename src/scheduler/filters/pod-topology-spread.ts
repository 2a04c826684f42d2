import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod, SpreadConstraint } from '../../cluster/model/pod.js';
import { matches, type Selector } from '../../cluster/model/selectors.js';
import type { Check, Filter } from '../filter.js';
import { placedPods } from '../placed-pods.js';
import { untoleratedTaints } from '../tolerations.js';
import { selectsNode } from './node-affinity.js';

function selectorFor(pod: Pod, { selector, matchLabelKeys }: SpreadConstraint): Selector {
  const own = [...pod.labels].filter(([key]) => matchLabelKeys.includes(key));
  return selector && [...selector, ...own.map(([key, value]) => ({ key, operator: 'In', values: [value] }))];
}

function checkConstraint(pod: Pod, cluster: Cluster, constraint: SpreadConstraint): Check {
  const selector = selectorFor(pod, constraint);
  const domainOf = (node: Node): string | undefined => {
    const counts =
      pod.spec.spread.every(({ topologyKey }) => node.labels.has(topologyKey)) &&
      (!constraint.honorAffinity || selectsNode(pod.spec, node)) &&
      (!constraint.honorTaints || untoleratedTaints(pod.spec.tolerations, node).length === 0);
    return counts ? node.labels.get(constraint.topologyKey) : undefined;
  };
  const countIn = (counts: Map<string, number>, node: Node, pods: number): void => {
    const domain = domainOf(node);
    if (domain !== undefined) counts.set(domain, (counts.get(domain) ?? 0) + pods);
  };

  const placed = new Map<string, number>();
  for (const node of cluster.nodes.values()) countIn(placed, node, 0);
  // An empty selector counts no placed pod, although it does match this pod and nominated ones.
  const countsPlaced = Boolean(selector?.length);
  const others = placedPods(
    cluster,
    (namespace) => countsPlaced && namespace === pod.namespace,
    (labels) => matches(selector, labels),
  );
  for (const other of others) if (!other.pod.deleting) countIn(placed, other.node, 1);
  const emptiestFirst = [...placed].sort((a, b) => a[1] - b[1]);
  const self = matches(selector, pod.labels) ? 1 : 0;

  return (node, assumedPods) => {
    const domain = node.labels.get(constraint.topologyKey);
    if (domain === undefined) return [{ cause: 'topology-spread', constraint }];
    const imagined = new Map<string, number>();
    for (const assumed of assumedPods) {
      const isPeer = assumed.pod.namespace === pod.namespace && matches(selector, assumed.pod.labels);
      if (isPeer && (countsPlaced || assumed.nominated)) countIn(imagined, assumed.node, 1);
    }
    const total = (name: string): number => (placed.get(name) ?? 0) + (imagined.get(name) ?? 0);

    let emptiest: string | undefined;
    if (placed.size >= constraint.minDomains) {
      for (const [name] of emptiestFirst) {
        if (emptiest === undefined || total(name) < total(emptiest)) emptiest = name;
        if (!imagined.has(name)) break;
      }
    }
    const skew = { domain, matching: total(domain), fewest: emptiest === undefined ? 0 : total(emptiest), emptiest };
    return skew.matching + self - skew.fewest > constraint.maxSkew
      ? [{ cause: 'topology-spread', constraint, skew }]
      : [];
  };
}

export const podTopologySpread: Filter = (pod, cluster) => {
  if (pod.spec.spread.length === 0) return undefined;
  const checks = pod.spec.spread.map((constraint) => checkConstraint(pod, cluster, constraint));
  return (node, assumedPods) => checks.flatMap((check) => check(node, assumedPods));
};
