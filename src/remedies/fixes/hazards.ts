import { sees, type Cluster } from '../../cluster/cluster.js';
import type { Node, Taint } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { accepts, type Requirement } from '../../cluster/model/selectors.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { isKnownReservation, podsBehind } from '../../cluster/reservations.js';
import { areSiblings, subjectOf } from '../../cluster/subjects.js';
import { getOrCreate, uniqueBy } from '../../common/collections.js';
import type { Label, NodeLabels } from '../../diagnosis/node-labels.js';
import type { FixPolicy } from '../policy.js';
import { daemonSetChanges } from './daemon-sets.js';
import type { Hazard } from './fix.js';
import { afterSteps, type Step } from './step.js';

const RECENT_CORDON_MS = 60 * 60_000;

interface HazardContext {
  pod: Pod;
  cluster: Cluster;
  labels: NodeLabels;
  /** Label keys in the node affinity of the pod's volumes. */
  volumeKeys: ReadonlySet<string>;
  policy: FixPolicy;
  now: number;
}

/** `kubectl drain` leaves no marker, so these two signs are all that there is. An unknown age counts as recent. */
function cordonHazards(node: Node, { cluster, now }: HazardContext): Hazard[] {
  const isRecent = now - (node.cordon?.at ?? now) < RECENT_CORDON_MS;
  const count = [...cluster.pods.on(node.name).pods].filter(({ deleting }) => deleting).length;
  return [
    ...(isRecent ? [{ kind: 'recent-cordon' } as const] : []),
    ...(count > 0 ? [{ kind: 'terminating-pods', count } as const] : []),
  ];
}

/** The cluster does not record why a person set a taint, so only the settings can vouch for removing one. */
export function taintHazards(
  taint: Taint,
  node: Node,
  { pod, cluster, policy }: Pick<HazardContext, 'pod' | 'cluster' | 'policy'>,
): Hazard[] {
  if (policy.isLowRiskKey(taint.key)) return [];
  if (isKnownReservation(taint)) return [{ kind: 'reserved', taint }];
  const strangers = podsBehind(taint, node, cluster).filter((other) => !areSiblings(cluster, pod, other));
  return [
    {
      kind: 'unexplained-taint',
      taint,
      behind: uniqueBy(
        strangers.map((other) => subjectOf(cluster, other)),
        subjectKey,
      ),
    },
  ];
}

function isNeededByAVolume({ key, value }: Label, cluster: Cluster): boolean {
  const asksForIt = (requirement: Requirement): boolean => requirement.key === key && accepts(requirement, value);
  return [...cluster.volumes.values()].some(({ nodeAffinity }) =>
    nodeAffinity?.some(({ labels }) => labels.some(asksForIt)),
  );
}

/** Those that hold on whichever node it is set. */
function labelHazards(label: Label, { cluster, labels, volumeKeys }: HazardContext): Hazard[] {
  const hazards: Hazard[] = [];
  const correction = labels.correctionOf(label);
  if (volumeKeys.has(label.key)) hazards.push({ kind: 'volume-label' });
  else if (isNeededByAVolume(label, cluster)) hazards.push({ kind: 'other-volumes', label });
  if (labels.valuesOf(label.key).includes(label.value)) hazards.push({ kind: 'label-in-use', label });
  if (correction) hazards.push({ kind: 'typo', correction });
  return hazards;
}

function daemonSetHazards(steps: readonly Step[], node: Node, cluster: Cluster): Hazard[] {
  if (steps.every(({ action }) => action === 'uncordon')) return [];
  if (!sees(cluster, 'DaemonSet')) return [{ kind: 'daemon-sets-unseen' }];
  if (cluster.workloads.DaemonSet.size === 0) return [];
  const changes = daemonSetChanges(cluster, node, afterSteps(node, steps));
  return changes.starts.length + changes.stops.length > 0 ? [{ kind: 'daemon-sets', ...changes }] : [];
}

/** Returns what finds the reasons why steps on a node are not shown to be harmless. */
export function hazardFinder(context: HazardContext): (steps: readonly Step[], node: Node) => Hazard[] {
  const byLabel = new Map<string, Hazard[]>();
  const hazardsOf = (step: Step, node: Node): Hazard[] => {
    switch (step.action) {
      case 'uncordon':
        return cordonHazards(node, context);
      case 'remove-taint':
        return taintHazards(step, node, context);
      case 'label-node': {
        const { key, value } = step;
        const previous = node.labels.get(key);
        const anywhere = getOrCreate(byLabel, `${key}=${value}`, () => labelHazards({ key, value }, context));
        return previous === undefined ? anywhere : [{ kind: 'relabel', key, previous }, ...anywhere];
      }
    }
  };
  return (steps, node) => [
    ...steps.flatMap((step) => hazardsOf(step, node)),
    ...daemonSetHazards(steps, node, context.cluster),
  ];
}
