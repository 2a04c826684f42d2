import { sees, type Cluster } from '../cluster/cluster.js';
import { markerFinder } from '../cluster/maintenance.js';
import { isWindows, type Node, type Taint } from '../cluster/model/node.js';
import type { Namespaced } from '../cluster/model/pod.js';
import { matchesAnyTerm, type Label } from '../cluster/model/selectors.js';
import type { Volume } from '../cluster/model/storage.js';
import type { Subject } from '../cluster/model/workload.js';
import { changedNode, nodeChange, type Step } from '../cluster/node-change.js';
import { isConditionTaint, labelOwner, taintOwner, type LabelOwner, type TaintOwner } from '../cluster/owned-keys.js';
import { isAutopilotNode } from '../cluster/pools.js';
import { isControlPlaneKey } from '../cluster/reservations.js';
import { isOnePerNode } from '../cluster/workload-traits.js';
import { memoized } from '../common/collections.js';
import type { BlockedNode } from '../diagnosis/candidates/candidates.js';
import { isManualTaint, isVolumePlace, verdictsReaching } from '../diagnosis/candidates/requirements.js';
import { heldDrainOf } from '../diagnosis/evidence/drain.js';
import { addedSelectors } from '../diagnosis/evidence/provenance.js';
import { isRuntimeLabel, NodeLabels } from '../diagnosis/mistakes/node-labels.js';
import { isKeptForAddOns } from '../diagnosis/scale-up/meant-pool.js';
import type { Blocker } from '../scheduler/blocker.js';
import { selectsNode } from '../scheduler/filters/node-affinity.js';
import type { Verdict } from '../scheduler/verdicts.js';
import type { PlanContext } from './context.js';
import { offersGpu } from './node-hazards.js';

/** Why steps that might help are not offered. */
export type Objection =
  | { kind: 'unhealthy' }
  | { kind: 'deleting' }
  | { kind: 'maintenance'; marker: string }
  | { kind: 'drain' }
  | { kind: 'not-its-own-label' | 'runtime-label'; key: string }
  | { kind: 'leaves-its-pool'; label: Label }
  | { kind: 'owned-taint'; taint: Taint; owner: TaintOwner }
  | { kind: 'owned-label'; key: string; owner: LabelOwner }
  | { kind: 'relied-on'; key: string; by: Namespaced | Volume }
  | { kind: 'unverifiable'; key: string }
  | { kind: 'reserved'; taint: Taint }
  | { kind: 'data-elsewhere' }
  | { kind: 'has-own-pool' }
  | { kind: 'windows' | 'autopilot' }
  | { kind: 'policy'; step: Step }
  | { kind: 'taken'; by: Subject[] }
  | { kind: 'would-not-help' | 'rollout-halts' };

/** Why no step at all may touch this node. */
export function objectionToNode(node: Node, cluster: Cluster, markerOf = markerFinder(cluster)): Objection | undefined {
  if (node.deleting) return { kind: 'deleting' };
  const marker = markerOf(node);
  if (marker) return { kind: 'maintenance', marker };
  if (heldDrainOf(node, cluster)) return { kind: 'drain' };
  return node.badConditions.length > 0 || node.taints.some(({ key }) => isConditionTaint(key))
    ? { kind: 'unhealthy' }
    : undefined;
}

/** Returns the check of single steps. What it learns about a label key is kept for the next node. */
function stepObjections(
  { cluster, policy, pod: stuck }: PlanContext,
  labels: NodeLabels,
): (step: Step, node: Node) => Objection | undefined {
  const addedKeys = addedSelectors(stuck, cluster).flatMap((added) => added.labels.map(({ key }) => key));
  const factsOf = memoized((key: string): { owner?: LabelOwner; volumes: Volume[] } => {
    const isCsiTopology =
      cluster.csiDrivers.has(/^topology\.(.*)\//.exec(key)?.[1] ?? '') ||
      [...cluster.csiNodes.values()].some(({ drivers }) =>
        drivers.some(({ topologyKeys }) => topologyKeys.includes(key)),
      );
    return {
      owner: labelOwner(key) ?? (isCsiTopology ? 'topology' : undefined),
      volumes: [...cluster.volumes.values()].filter(({ nodeAffinity }) =>
        nodeAffinity?.some(({ labels }) => labels.some((one) => one.key === key)),
      ),
    };
  });

  const objectionToLabel = (step: Step & Label, node: Node): Objection | undefined => {
    const { key } = step;
    const { owner, volumes } = factsOf(key);
    if (owner) return { kind: 'owned-label', key, owner };
    if (isRuntimeLabel(step)) return { kind: 'runtime-label', key };
    if (addedKeys.includes(key)) return { kind: 'not-its-own-label', key };
    const value = node.labels.get(key);
    if (value === undefined) return undefined;
    if (!sees(cluster, 'Pod') || !sees(cluster, 'PersistentVolume')) return { kind: 'unverifiable', key };
    const after = changedNode(node, nodeChange(node, [step]));
    const volume = volumes.find(
      ({ nodeAffinity }) => matchesAnyTerm(nodeAffinity, node) && !matchesAnyTerm(nodeAffinity, after),
    );
    // A DaemonSet pod is meant to follow the labels; that it stops is a hazard, not a bar.
    const pod = [...cluster.pods.on(node.name).pods].find(
      ({ spec, owner: podOwner }) =>
        !isOnePerNode(podOwner) &&
        ((selectsNode(spec, node) && !selectsNode(spec, after)) ||
          [...spec.spread, ...spec.podAffinity, ...spec.podAntiAffinity].some(
            ({ topologyKey }) => topologyKey === key,
          )),
    );
    const by = pod ?? volume;
    if (by) return { kind: 'relied-on', key, by };
    // A label that divides the nodes says what each is for, whether or not a pod selects it just now.
    const servesAPool = labels.countOf(key) > 1 || offersGpu(node);
    return servesAPool ? { kind: 'leaves-its-pool', label: { key, value } } : undefined;
  };

  return (step, node) => {
    const owner = step.action === 'remove-taint' && taintOwner(step.key);
    if (owner) return { kind: 'owned-taint', taint: step, owner };
    const objection = step.action === 'label-node' && objectionToLabel(step, node);
    if (objection) return objection;
    if (step.action !== 'uncordon' && isAutopilotNode(node)) return { kind: 'autopilot' };
    const keyAllowed = !('key' in step) || (policy.allowsKey(step.key) && !policy.protectsKey(step.key));
    return keyAllowed && policy.actions.includes(step.action) && policy.allowsNode(node.name)
      ? undefined
      : { kind: 'policy', step };
  };
}

/** Whether every node is kept for the same purpose, as in a lab that has only its control plane. */
function isOneKindOfNode(nodes: readonly BlockedNode[]): boolean {
  const purposes = nodes.map(
    ({ reservedBy }) => reservedBy && (isControlPlaneKey(reservedBy.key) ? 'control plane' : reservedBy.key),
  );
  return new Set(purposes).size === 1;
}

/** Returns the check of whether a node is a fit place to send this pod at all, whatever the steps. */
function placeObjections(context: PlanContext): (verdict: Verdict) => Objection | undefined {
  const { placement, verdicts, diagnosis, pod } = context;
  const { candidates } = placement;
  const all = [...candidates.nodes, ...candidates.others];
  const reservations = new Map(all.filter((one) => one.reservedBy).map((one) => [one.node, one.reservedBy]));
  const mayOpenReserved = isOneKindOfNode(all);
  const kept = candidates.unmet ? [] : candidates.nodes;
  const keptNodes = new Set(kept.map(({ node }) => node));
  const hasOwnPool = kept.some(({ blockers }) => blockers.every(isManualTaint));

  const isReached = memoized((volume: Volume) => verdictsReaching(volume, verdicts).length > 0);
  const isDataElsewhere = (blocker: Blocker): boolean => isVolumePlace(blocker) && isReached(blocker.volume);

  return (verdict) => {
    const taint = reservations.get(verdict.node);
    if (taint && diagnosis.scaleUp?.leads && isKeptForAddOns(taint, pod)) return { kind: 'reserved', taint };
    if (keptNodes.has(verdict.node)) return undefined;
    if (isWindows(verdict.node) && !isWindows(candidates.nodes[0].node)) return { kind: 'windows' };
    if (taint && !mayOpenReserved) return { kind: 'reserved', taint };
    // The data is on the node that matches, and a label would not move it.
    if (verdict.blockers.some(isDataElsewhere)) return { kind: 'data-elsewhere' };
    return hasOwnPool ? { kind: 'has-own-pool' } : undefined;
  };
}

export const isAboutLabels = (blocker: Blocker): boolean =>
  blocker.cause === 'node-selector' ||
  blocker.cause === 'volume-node-affinity' ||
  (blocker.cause === 'pvc-unbound' && blocker.why === 'no-volume');

/** Whether a step on the node could clear this blocker by itself. */
export const isNodeSetting = (blocker: Blocker): boolean =>
  blocker.cause === 'cordoned' || blocker.cause === 'taint' || isAboutLabels(blocker);

/** Rules between pods see a node differently once it is in another domain, or counts as a domain at all. */
function mayGoWith(blocker: Blocker, steps: readonly Step[]): boolean {
  const sets = (key: string): boolean => steps.some((step) => step.action === 'label-node' && step.key === key);
  if (blocker.cause === 'topology-spread')
    return blocker.constraint.minDomains > 1 || sets(blocker.constraint.topologyKey);
  return (blocker.cause === 'pod-affinity' || blocker.cause === 'pod-anti-affinity') && sets(blocker.term.topologyKey);
}

/** Returns what finds the reason not to touch a node at all, and the reason not to take some steps on it. */
export function objectionFinders(
  context: PlanContext,
  labels: NodeLabels,
): {
  toNode(verdict: Verdict): Objection | undefined;
  toSteps(steps: readonly Step[], verdict: Verdict): Objection | undefined;
} {
  const [toPlace, toStep] = [placeObjections(context), stepObjections(context, labels)];
  const markerOf = markerFinder(context.cluster);
  return {
    toNode: (verdict) => objectionToNode(verdict.node, context.cluster, markerOf) ?? toPlace(verdict),
    toSteps(steps, { node, blockers }): Objection | undefined {
      const helps = blockers.every((blocker) => isNodeSetting(blocker) || mayGoWith(blocker, steps));
      return steps.map((step) => toStep(step, node)).find(Boolean) ?? (helps ? undefined : { kind: 'would-not-help' });
    },
  };
}
