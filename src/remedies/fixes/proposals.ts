import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { isControlPlane, labelOwner } from '../../cluster/owned-keys.js';
import { NodeLabels } from '../../diagnosis/node-labels.js';
import type { Blocker } from '../../scheduler/blocker.js';
import { claimsOf, classOf, volumeOf, waitsForPod } from '../../scheduler/claims.js';
import { suitableVolumes } from '../../scheduler/static-volumes.js';
import { obstaclesOf, type Verdict } from '../../scheduler/verdicts.js';
import type { FixPolicy } from '../policy.js';
import type { Hazard, Objection } from './fix.js';
import { daemonSetHazards, stepHazards } from './hazards.js';
import { labelSolver, type Demand } from './label-solver.js';
import { objectionToNode, stepObjections } from './objections.js';
import type { Step } from './step.js';

/** Steps that clear a node's blockers on paper. Only simulation makes a fix of them. */
export interface Proposal {
  node: Node;
  steps: Step[];
  hazards: Hazard[];
}

export interface Proposals {
  /** Fewest steps first. */
  proposals: Proposal[];
  objection?: Objection;
}

const MOST_UNBOUND_TERMS = 16;

const isAboutLabels = (blocker: Blocker): boolean =>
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

/** A claim without a provisioner needs one of the free volumes that suit it, so their affinities are alternatives. */
function volumeDemands(pod: Pod, cluster: Cluster): { bound: Demand[]; unbound: Demand[] } {
  const claims = claimsOf(cluster, pod);
  const bound = claims.map((claim) => (claim.bound ? volumeOf(cluster, claim)?.nodeAffinity : undefined));
  const unbound = claims
    .filter((claim) => waitsForPod(cluster, claim) && !classOf(cluster, claim)?.provisioner)
    .map((claim) => suitableVolumes(cluster, claim).flatMap(({ nodeAffinity }) => nodeAffinity ?? []))
    .map((terms) =>
      terms.filter(({ labels }) => labels.some(({ key }) => !labelOwner(key))).slice(0, MOST_UNBOUND_TERMS),
    );
  return { bound: bound.filter((terms) => terms !== undefined), unbound: unbound.filter((terms) => terms.length > 0) };
}

export function proposer(
  pod: Pod,
  verdicts: readonly Verdict[],
  cluster: Cluster,
  policy: FixPolicy,
  now: number,
): (verdict: Verdict) => Proposals {
  const { nodeSelector, nodeAffinity } = pod.spec;
  const labels = new NodeLabels(cluster);
  const { bound, unbound } = volumeDemands(pod, cluster);
  const demands = [[{ labels: nodeSelector, fields: [] }], ...(nodeAffinity ? [nodeAffinity] : []), ...bound];
  const solve = labelSolver(demands, labels);
  const solveWithUnbound = unbound.length > 0 ? labelSolver([...demands, ...unbound], labels) : () => [];
  const volumeKeys = new Set([...bound, ...unbound].flat().flatMap((term) => term.labels.map(({ key }) => key)));
  const objectionToStep = stepObjections(cluster, policy);

  const isWanted = ({ blockers }: Verdict): boolean => !blockers.some(isAboutLabels);
  const workers = verdicts.filter(({ node }) => !isControlPlane(node));
  const wantsAWorker = workers.some(isWanted);
  const mayTouch = (verdict: Verdict): boolean =>
    !isControlPlane(verdict.node) || workers.length === 0 || (!wantsAWorker && isWanted(verdict));

  return (verdict) => {
    const { node } = verdict;
    const obstacles = obstaclesOf(verdict);
    if (!obstacles.some((blocker) => isNodeSetting(blocker) || blocker.cause === 'node-unhealthy'))
      return { proposals: [] };
    let objection = objectionToNode(node);
    if (objection) return { proposals: [], objection };

    const certain = obstacles.flatMap((blocker): Step[] => {
      if (blocker.cause === 'cordoned') return [{ action: 'uncordon', node: node.name }];
      return blocker.cause === 'taint' ? [{ action: 'remove-taint', node: node.name, ...blocker.taint }] : [];
    });
    const needsVolume = obstacles.some(({ cause }) => cause === 'pvc-unbound');
    const labelSets = isWanted(verdict) ? [[]] : (needsVolume ? solveWithUnbound : solve)(node);
    const proposals: Proposal[] = [];
    for (const labelSet of labelSets) {
      const steps = [
        ...certain,
        ...labelSet.map((label): Step => ({ action: 'label-node', node: node.name, ...label })),
      ];
      const helps = obstacles.every((blocker) => isNodeSetting(blocker) || mayGoWith(blocker, steps));
      const problem =
        steps.map((step) => objectionToStep(step, node)).find(Boolean) ??
        (helps ? undefined : { kind: 'would-not-help' as const }) ??
        (mayTouch(verdict) ? undefined : { kind: 'control-plane' as const });
      objection ??= problem;
      if (problem || steps.length === 0) continue;
      const hazards = [
        ...stepHazards(steps, node, { cluster, labels, volumeKeys, now }),
        ...daemonSetHazards(steps, node, cluster),
      ];
      proposals.push({ node, steps, hazards });
    }
    return { proposals, objection: proposals.length > 0 ? undefined : objection };
  };
}
