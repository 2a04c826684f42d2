import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod, PodSpec } from '../../cluster/model/pod.js';
import { deriveSpec } from '../../cluster/pod-spec.js';
import { getOrCreate, groupBy } from '../../common/collections.js';
import { constraintsKey } from '../../scheduler/constraints-key.js';
import type { AssumedPod } from '../../scheduler/filter.js';
import { fitOf } from '../../scheduler/verdicts.js';
import type { PlanContext } from '../context.js';
import type { Edit } from './edits.js';

/** Bounds the search beyond one pass over the nodes. Past it, the count is a lower bound. */
const MOST_FURTHER_CHECKS = 2000;

/** How many of the pods fit on the nodes, tried in their order, once their workload is changed. */
export function placedAfter(edit: Edit, replicas: readonly Pod[], nodes: readonly Node[], cluster: Cluster): number {
  const specs = new Map<PodSpec, PodSpec>();
  const placed: AssumedPod[] = [];
  let checksLeft = nodes.length + MOST_FURTHER_CHECKS;
  let at = 0;
  for (const alike of groupBy(replicas, (pod) => constraintsKey(pod, cluster)).values()) {
    const spec = getOrCreate(specs, alike[0].spec, () => deriveSpec(edit(alike[0].spec.source).source));
    const pod = { ...alike[0], spec };
    const fits = fitOf(pod, cluster);
    // Round and round, since placing one replica can open a node to the next, until a whole round places none.
    for (let left = alike.length, misses = 0; left > 0 && misses < nodes.length && checksLeft > 0;) {
      const node = nodes[at]!;
      if (fits(node, placed)) {
        placed.push({ pod, node });
        left--;
        misses = 0;
      } else {
        at = (at + 1) % nodes.length;
        misses++;
        checksLeft--;
      }
    }
  }
  return placed.length;
}

/** How many of the waiting replicas fit once their workload is changed. */
export function replicasPlaced(edit: Edit, { replicas, placement: { candidates }, cluster }: PlanContext): number {
  // From the cluster, which may differ from the one diagnosed by a node.
  const nodes = [...candidates.nodes, ...candidates.others].map(({ node }) => cluster.nodes.get(node.name)!);
  return placedAfter(edit, replicas, nodes, cluster);
}
