import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import { labelOwner } from '../../cluster/owned-keys.js';
import { NodeLabels, type Label } from '../../diagnosis/node-labels.js';
import type { Blocker } from '../../scheduler/blocker.js';
import { claimsOf, classOf, volumeOf, waitsForPod } from '../../scheduler/claims.js';
import { suitableVolumes } from '../../scheduler/static-volumes.js';
import { distinctBlockers, type Verdict } from '../../scheduler/verdicts.js';
import type { PlanContext } from '../context.js';
import type { Hazard, Objection } from './fix.js';
import { hazardFinder } from './hazards.js';
import { labelSolver, type Demand } from './label-solver.js';
import { objectionToNode, stepObjections } from './objections.js';
import { placeObjections } from './place-objections.js';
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
/** In one plan, across all nodes. Past it each node gets its first workable proposal only. */
const MOST_ALTERNATIVES = 60;

const isAboutLabels = (blocker: Blocker): boolean =>
  blocker.cause === 'node-selector' ||
  blocker.cause === 'volume-node-affinity' ||
  (blocker.cause === 'pvc-unbound' && blocker.why === 'no-volume');

/** Whether a step on the node could clear this blocker by itself. */
const isNodeSetting = (blocker: Blocker): boolean =>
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

/** A right value is never overwritten with its own misspelling. */
const spoilsALabel = (hazards: readonly Hazard[]): boolean =>
  ['typo', 'relabel'].every((kind) => hazards.some((hazard) => hazard.kind === kind));

export function proposer(context: PlanContext): (verdict: Verdict) => Proposals {
  const {
    replicas: [pod],
    cluster,
    policy,
    now,
  } = context;
  const labels = new NodeLabels(cluster);
  const { labelSetsFor, volumeKeys } = labelProposer(pod, cluster, labels);
  const objectionToStep = stepObjections(cluster, policy);
  const objectionToPlace = placeObjections(context);
  const hazardsOf = hazardFinder({ pod, cluster, labels, volumeKeys, policy, now });

  let alternatives = 0;
  return (verdict) => {
    const { node } = verdict;
    const blockers = distinctBlockers(verdict);
    if (!blockers.some((blocker) => isNodeSetting(blocker) || blocker.cause === 'node-unhealthy'))
      return { proposals: [] };
    let objection = objectionToNode(node) ?? objectionToPlace(verdict);
    if (objection) return { proposals: [], objection };

    const certain = blockers.flatMap((blocker): Step[] => {
      if (blocker.cause === 'cordoned') return [{ action: 'uncordon', node: node.name }];
      return blocker.cause === 'taint' ? [{ action: 'remove-taint', node: node.name, ...blocker.taint }] : [];
    });
    const proposals: Proposal[] = [];
    for (const labelSet of labelSetsFor(verdict)) {
      if (proposals.length > 0 && ++alternatives > MOST_ALTERNATIVES) break;
      const steps = [
        ...certain,
        ...labelSet.map((label): Step => ({ action: 'label-node', node: node.name, ...label })),
      ];
      const helps = blockers.every((blocker) => isNodeSetting(blocker) || mayGoWith(blocker, steps));
      const problem =
        steps.map((step) => objectionToStep(step, node)).find(Boolean) ??
        (helps ? undefined : { kind: 'would-not-help' as const });
      objection ??= problem;
      if (problem || steps.length === 0) continue;
      const hazards = hazardsOf(steps, node);
      if (!spoilsALabel(hazards)) proposals.push({ node, steps, hazards });
    }
    return { proposals, objection: proposals.length > 0 ? undefined : objection };
  };
}
