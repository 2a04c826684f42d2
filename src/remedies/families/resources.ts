import { requestsOf, type SpecSource } from '../../cluster/model/pod.js';
import { formatAmount, parseAmount } from '../../cluster/quantity.js';
import { originOf } from '../../cluster/subjects.js';
import { isOnePerNode } from '../../cluster/workload-traits.js';
import { isNonEmpty, minBy, type NonEmpty } from '../../common/collections.js';
import { amountOf } from '../../diagnosis/amounts.js';
import type { BlockedNode } from '../../diagnosis/candidates/candidates.js';
import { isDevice } from '../../diagnosis/candidates/requirements.js';
import { isTiedToOneNode } from '../../diagnosis/candidates/scope.js';
import { freeOf } from '../../diagnosis/evidence/resources.js';
import { wrongUnitsIn } from '../../diagnosis/mistakes/wrong-units.js';
import { phrase } from '../../i18n/phrase.js';
import { newNodeNoun } from '../capacity/new-node.js';
import { isDueToWrongUnit, largerThanEveryNode, shortagesOn, type Shortage } from '../capacity/shortages.js';
import type { PlanContext } from '../context.js';
import { suggest, type Proposal } from '../remedy.js';
import { adviceOnAddedRequests } from './added-requests.js';
import { correctUnits, editing, setAmounts, unitSentence, type Edit } from './template-edits.js';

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

/** Makes room on the only node that the pod may use. `tooSmall` is a request that exceeds that node's whole size. */
export function roomOnOwnNode(nearest: BlockedNode, context: PlanContext, tooSmall?: Shortage): Proposal[] {
  if (!isTiedToOneNode(context.placement)) return [];
  const values = { node: nearest.node.name, nodes: newNodeNoun(nearest.node, context.placement) };
  if (!tooSmall)
    return [...priorityAdvice(nearest, context), suggest('make-room', phrase('advice.free-this-node', values))];
  const needs = amountOf(tooSmall.resource, tooSmall.requested);
  return [suggest('make-room', phrase('advice.enlarge-node', { ...values, needs }))];
}

export function adviceOnShortages(nearest: BlockedNode, context: PlanContext): Proposal[] {
  const {
    replicas: [pod],
    placement,
    cluster,
  } = context;
  const shortages = shortagesOn(nearest);
  if (!isNonEmpty(shortages)) return [];
  const { template } = originOf(cluster, pod);
  // The template shows whether it was written as a request or a limit.
  const [wrongUnit] = isDueToWrongUnit(shortages, context)
    ? [template, pod.spec].flatMap(({ source }) => wrongUnitsIn(source, cluster))
    : [];
  if (wrongUnit) return [editing('correct-unit', unitSentence(wrongUnit), correctUnits(cluster), context)];

  const lower = lowerRequests(template.source, shortages);
  return [
    ...adviceOnAddedRequests(shortages, context),
    ...roomOnOwnNode(nearest, context, largerThanEveryNode(shortages, placement)),
    ...(lower ? [editing('lower-requests', phrase('advice.lower-requests'), lower, context)] : []),
  ];
}
