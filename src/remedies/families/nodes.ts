import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Step } from '../../cluster/node-change.js';
import { labelOwner } from '../../cluster/owned-keys.js';
import { NodeLabels, type Label } from '../../diagnosis/mistakes/node-labels.js';
import type { Blocker } from '../../scheduler/blocker.js';
import { claimsOf, classOf, volumeOf, waitsForPod } from '../../scheduler/claims.js';
import { suitableVolumes } from '../../scheduler/static-volumes.js';
import { distinctBlockers, type Verdict } from '../../scheduler/verdicts.js';
import type { PlanContext } from '../context.js';
import { labelSolver, type Demand } from './label-solver.js';

const MOST_UNBOUND_TERMS = 16;

const isAboutLabels = (blocker: Blocker): boolean =>
  blocker.cause === 'node-selector' ||
  blocker.cause === 'volume-node-affinity' ||
  (blocker.cause === 'pvc-unbound' && blocker.why === 'no-volume');

/** Whether a step on the node could clear this blocker by itself. */
export const isNodeSetting = (blocker: Blocker): boolean =>
  blocker.cause === 'cordoned' || blocker.cause === 'taint' || isAboutLabels(blocker);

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

/** What to set on a node so that the pod's selector and volumes accept it, fewest labels first. */
function labelProposer(
  pod: Pod,
  cluster: Cluster,
  labels: NodeLabels,
): { labelSetsFor: (verdict: Verdict) => Label[][]; volumeKeys: Set<string> } {
  const { nodeSelector, nodeAffinity } = pod.spec;
  const { bound, unbound } = volumeDemands(pod, cluster);
  const demands = [[{ labels: nodeSelector, fields: [] }], ...(nodeAffinity ? [nodeAffinity] : []), ...bound];
  const solve = labelSolver(demands, labels);
  const solveWithUnbound = unbound.length > 0 ? labelSolver([...demands, ...unbound], labels) : () => [];
  return {
    volumeKeys: new Set([...bound, ...unbound].flat().flatMap((term) => term.labels.map(({ key }) => key))),
    labelSetsFor({ node, blockers }) {
      if (!blockers.some(isAboutLabels)) return [[]];
      return blockers.some(({ cause }) => cause === 'pvc-unbound') ? solveWithUnbound(node) : solve(node);
    },
  };
}

export interface NodeProposer {
  /** Label keys in the node affinity of the pod's volumes. */
  volumeKeys: ReadonlySet<string>;
  /** The ways to clear a node's cordon, taints and missing labels on paper, fewest steps first. */
  stepsFor(verdict: Verdict): Generator<Step[]>;
}

export function nodeProposer({ replicas: [pod], cluster }: PlanContext, labels: NodeLabels): NodeProposer {
  const { labelSetsFor, volumeKeys } = labelProposer(pod, cluster, labels);
  return {
    volumeKeys,
    *stepsFor(verdict) {
      const node = verdict.node.name;
      const certain = distinctBlockers(verdict).flatMap((blocker): Step[] => {
        if (blocker.cause === 'cordoned') return [{ action: 'uncordon', node }];
        return blocker.cause === 'taint' ? [{ action: 'remove-taint', node, ...blocker.taint }] : [];
      });
      for (const labelSet of labelSetsFor(verdict))
        yield [...certain, ...labelSet.map((label): Step => ({ action: 'label-node', node, ...label }))];
    },
  };
}
