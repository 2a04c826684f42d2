import { sees, type Cluster } from '../../cluster/cluster.js';
import { maintenanceMarker } from '../../cluster/maintenance.js';
import type { Node } from '../../cluster/model/node.js';
import { matchesAnyTerm } from '../../cluster/model/selectors.js';
import type { Volume } from '../../cluster/model/storage.js';
import { isConditionTaint, labelOwner, taintOwner, type LabelOwner } from '../../cluster/owned-keys.js';
import { getOrCreate } from '../../common/collections.js';
import { selectsNode } from '../../scheduler/filters/node-affinity.js';
import type { FixPolicy } from '../policy.js';
import type { Objection } from './fix.js';
import { afterSteps, type Step } from './step.js';

/** Why no step at all may touch this node. */
export function objectionToNode(node: Node): Objection | undefined {
  if (node.deleting) return { kind: 'deleting' };
  const marker = maintenanceMarker(node);
  if (marker) return { kind: 'maintenance', marker };
  return node.badConditions.length > 0 || node.taints.some(({ key }) => isConditionTaint(key))
    ? { kind: 'unhealthy' }
    : undefined;
}

/** Returns the check of single steps. What it learns about a label key is kept for the next node. */
export function stepObjections(cluster: Cluster, policy: FixPolicy): (step: Step, node: Node) => Objection | undefined {
  const keyFacts = new Map<string, { owner?: LabelOwner; volumes: Volume[] }>();
  const factsOf = (key: string): { owner?: LabelOwner; volumes: Volume[] } =>
    getOrCreate(keyFacts, key, () => {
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

  const objectionToLabel = (step: Step & { key: string }, node: Node): Objection | undefined => {
    const { key } = step;
    const { owner, volumes } = factsOf(key);
    if (owner) return { kind: 'owned-label', key, owner };
    if (!node.labels.has(key)) return undefined;
    if (!sees(cluster, 'Pod') || !sees(cluster, 'PersistentVolume')) return { kind: 'unverifiable', key };
    const after = afterSteps(node, [step]);
    const volume = volumes.find(
      ({ nodeAffinity }) => matchesAnyTerm(nodeAffinity, node) && !matchesAnyTerm(nodeAffinity, after),
    );
    // A DaemonSet pod is meant to follow the labels; that it stops is a hazard, not a bar.
    const pod = [...cluster.pods.on(node.name).pods].find(
      ({ spec, owner: podOwner }) =>
        podOwner?.kind !== 'DaemonSet' &&
        ((selectsNode(spec, node) && !selectsNode(spec, after)) ||
          [...spec.spread, ...spec.podAffinity, ...spec.podAntiAffinity].some(
            ({ topologyKey }) => topologyKey === key,
          )),
    );
    const by = pod ?? volume;
    return by ? { kind: 'relied-on', key, by } : undefined;
  };

  return (step, node) => {
    const owner = step.action === 'remove-taint' && taintOwner(step.key);
    if (owner) return { kind: 'owned-taint', taint: step, owner };
    const objection = step.action === 'label-node' && objectionToLabel(step, node);
    if (objection) return objection;
    const keyAllowed = !('key' in step) || (policy.allowsKey(step.key) && !policy.protectsKey(step.key));
    return keyAllowed && policy.actions.includes(step.action) && policy.allowsNode(node.name)
      ? undefined
      : { kind: 'policy', step };
  };
}
