import { HOSTNAME, type Node } from '../../cluster/model/node.js';
import { requestsOf, type SpecSource } from '../../cluster/model/pod.js';
import { isKarpenterNode, managedPool } from '../../cluster/pools.js';
import { formatAmount, parseAmount } from '../../cluster/quantity.js';
import { originOf } from '../../cluster/subjects.js';
import { isOnePerNode } from '../../cluster/workload-traits.js';
import { minBy, type NonEmpty } from '../../common/collections.js';
import { amountOf } from '../../diagnosis/amounts.js';
import type { BlockedNode } from '../../diagnosis/candidates/candidates.js';
import { isDevice } from '../../diagnosis/candidates/requirements.js';
import { isTiedToOneNode, poolName, scopeNoun } from '../../diagnosis/candidates/scope.js';
import type { Placement } from '../../diagnosis/diagnosis.js';
import { freeOf } from '../../diagnosis/evidence/resources.js';
import { explainsShortage, slipsIn } from '../../diagnosis/mistakes/unit-slips.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import type { BlockerOf } from '../../scheduler/blocker.js';
import type { PlanContext } from '../context.js';
import { suggest, type Proposal } from '../remedy.js';
import { adviceOnAddedRequests } from './added-requests.js';
import { correctUnits, editing, setAmounts, unitSentence, type Edit } from './template-edits.js';

export type Shortage = BlockerOf<'insufficient-resource'>;

const CRITICAL_CLASS = 'system-node-critical';

/** Takes each shortfall from the container that asks for the most, unless that would leave it under half. */
function lowerRequests({ containers, podRequests }: SpecSource, shortages: NonEmpty<Shortage>): Edit | undefined {
  const { resource: leading } = shortages[0];
  const largest = minBy(containers, (container) => [-parseAmount(leading, requestsOf(container)[leading] ?? 0)]);
  const isPodLevel = podRequests?.[leading] !== undefined;
  const requests: Record<string, string> = {};
  for (const shortage of shortages) {
    const { resource } = shortage;
    const current = parseAmount(resource, (isPodLevel ? podRequests : requestsOf(largest!))[resource] ?? 0);
    const fitting = current - (shortage.requested - freeOf(shortage));
    // A device's request must equal its limit, and half a GPU is no advice.
    if (isDevice(resource) || fitting <= 0n || fitting * 2n < current) return undefined;
    requests[resource] = formatAmount(resource, fitting);
  }
  return isPodLevel
    ? (source) => ({ ...source, podRequests: { ...source.podRequests, ...requests } })
    : setAmounts(({ name }) => (name === largest!.name ? { requests } : undefined));
}

/** A DaemonSet's pod can go nowhere else, but with a priority it can push out pods that can. */
function priorityAdvice({ node }: BlockedNode, context: PlanContext): Proposal[] {
  if (!isOnePerNode(context.replicas[0].owner) || !context.isModelled) return [];
  const edit: Edit = (source) => ({ ...source, priorityClassName: CRITICAL_CLASS });
  return [{ ...editing('priority', phrase('advice.priority', { node: node.name }), edit, context), proof: 'required' }];
}

/** What a new node must be. If a spread rule closes the other candidates, it must be in the nearest one's domain. */
export function newNodeNoun(nearest: Node, { scope, groups }: Placement): Phrase {
  const spread = groups.flatMap(({ blockers }) => blockers).find((blocker) => blocker.cause === 'topology-spread');
  const key = spread?.constraint.topologyKey ?? HOSTNAME;
  const domain = key === HOSTNAME ? undefined : nearest.labels.get(key);
  if (domain !== undefined) return phrase('nodes.labels', { count: 1, labels: `${key}=${domain}` });
  return scopeNoun({ ...scope, isNarrower: false }, 1);
}

/** How to get more room where the pod may go. `tooSmall` is a request that exceeds every candidate's whole size. */
export function roomAdvice(nearest: BlockedNode, context: PlanContext, tooSmall?: Shortage): Proposal[] {
  const { placement } = context;
  const { node } = nearest;
  const pool = managedPool(node);
  const values = { node: node.name, nodes: newNodeNoun(node, placement) };
  if (tooSmall) {
    const needs = amountOf(tooSmall.resource, tooSmall.requested);
    return [
      suggest(
        'make-room',
        phrase(isTiedToOneNode(placement) ? 'advice.enlarge-node' : 'advice.larger-node', { ...values, needs }),
      ),
    ];
  }
  if (isTiedToOneNode(placement))
    return [...priorityAdvice(nearest, context), suggest('make-room', phrase('advice.free-this-node', values))];
  return [
    suggest(
      'make-room',
      pool
        ? phrase(isKarpenterNode(node) ? 'advice.karpenter-should-add' : 'advice.grow-pool', {
            ...values,
            pool: poolName(pool),
          })
        : phrase('advice.add-node', values),
    ),
  ];
}

export function adviceOnShortages(nearest: BlockedNode, context: PlanContext): Proposal[] {
  const {
    replicas: [pod],
    placement,
    cluster,
  } = context;
  const shortages = nearest.blockers.filter(
    (blocker) => blocker.cause === 'insufficient-resource',
  ) as NonEmpty<Shortage>;
  const isSlip = slipsIn(pod.spec.source, cluster).some((slip) =>
    shortages.some((shortage) => explainsShortage(slip, shortage)),
  );
  // The template shows whether it was written as a request or a limit.
  const [slip] = isSlip
    ? [originOf(cluster, pod).template, pod.spec].flatMap(({ source }) => slipsIn(source, cluster))
    : [];
  if (slip) return [editing('correct-unit', unitSentence(slip), correctUnits(cluster), context)];

  const exceedsAll = ({ resource, requested }: Shortage): boolean =>
    placement.candidates.nodes.every(({ node }) => requested > (node.allocatable.get(resource) ?? 0n));
  const lower = lowerRequests(originOf(cluster, pod).template.source, shortages);
  return [
    ...adviceOnAddedRequests(shortages, context),
    ...roomAdvice(nearest, context, shortages.find(exceedsAll)),
    ...(lower ? [editing('lower-requests', phrase('advice.lower-requests'), lower, context)] : []),
  ];
}
