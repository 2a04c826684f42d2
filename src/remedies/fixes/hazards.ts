import { sees, type Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import { reservesNode } from '../../cluster/owned-keys.js';
import type { NodeLabels } from '../../diagnosis/node-labels.js';
import { daemonSetChanges } from './daemon-sets.js';
import type { Hazard } from './fix.js';
import { afterSteps, type Step } from './step.js';

const RECENT_CORDON_MS = 60 * 60_000;

export interface HazardContext {
  cluster: Cluster;
  labels: NodeLabels;
  /** Label keys in the node affinity of the pod's volumes. */
  volumeKeys: ReadonlySet<string>;
  now: number;
}

function hazardsOfStep(step: Step, node: Node, { cluster, labels, volumeKeys, now }: HazardContext): Hazard[] {
  const hazards: Hazard[] = [];
  switch (step.action) {
    case 'uncordon': {
      // `kubectl drain` leaves no marker, so these two signs are all that there is. An unknown age counts as recent.
      if (now - (node.cordon?.at ?? now) < RECENT_CORDON_MS) hazards.push({ kind: 'recent-cordon' });
      const count = [...cluster.pods.on(node.name).pods].filter(({ deleting }) => deleting).length;
      if (count > 0) hazards.push({ kind: 'terminating-pods', count });
      return hazards;
    }
    case 'remove-taint':
      return reservesNode(step) ? [{ kind: 'reserved', taint: step }] : [];
    case 'label-node': {
      const previous = node.labels.get(step.key);
      const correction = labels.correctionOf(step);
      if (previous !== undefined) hazards.push({ kind: 'relabel', key: step.key, previous });
      if (volumeKeys.has(step.key)) hazards.push({ kind: 'volume-label' });
      if (correction) hazards.push({ kind: 'typo', correction });
      return hazards;
    }
  }
}

export const stepHazards = (steps: readonly Step[], node: Node, context: HazardContext): Hazard[] =>
  steps.flatMap((step) => hazardsOfStep(step, node, context));

export function daemonSetHazards(steps: readonly Step[], node: Node, cluster: Cluster): Hazard[] {
  if (steps.every(({ action }) => action === 'uncordon')) return [];
  if (!sees(cluster, 'DaemonSet')) return [{ kind: 'daemon-sets-unseen' }];
  if (cluster.workloads.DaemonSet.size === 0) return [];
  const changes = daemonSetChanges(cluster, node, afterSteps(node, steps));
  return changes.starts.length + changes.stops.length > 0 ? [{ kind: 'daemon-sets', ...changes }] : [];
}
