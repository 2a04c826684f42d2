import { keyOf, type Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { nodesIn, runbookChange } from '../../cluster/runbook-change.js';
import { minBy, unique } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import { amountOf } from '../../diagnosis/amounts.js';
import { isTiedToOneNode } from '../../diagnosis/candidates/scope.js';
import type { Diagnosis } from '../../diagnosis/diagnosis.js';
import { currentPods } from '../../diagnosis/rollouts/superseded.js';
import { coversAll, type Arrival } from '../../diagnosis/scale-up/arrival.js';
import { autoscalerOf } from '../../diagnosis/scale-up/presence.js';
import { findStuck } from '../../diagnosis/stuck.js';
import { phrase, type Key, type Phrase } from '../../i18n/phrase.js';
import type { Blocker } from '../../scheduler/blocker.js';
import { nodeGroupsOf, templateOf, type NodeTemplate } from '../../simulation/node-groups.js';
import {
  mayUseNewNode,
  nodeCountOf,
  planNodes,
  roomOn,
  templatesFor,
  type NodePlan,
} from '../../simulation/node-plan.js';
import { Snapshot } from '../../simulation/snapshot.js';
import type { PlanContext, WorkloadContext } from '../context.js';
import { placing, suggest, type Proposal, type Remedy } from '../remedy.js';
import { adviceOnNewNodes } from './add-nodes.js';
import { karpenterLimitRemedy } from './limits.js';
import { moveAdvice } from './move-pods.js';

/** What another node of the same kind would be free of. */
const CROWDING: readonly Blocker['cause'][] = [
  'insufficient-resource',
  'too-many-pods',
  'host-port',
  'pod-anti-affinity',
  'topology-spread',
  'volume-limit',
];

/** Advice to add a node that has no number, and gives way to advice that has. */
const UNCOUNTED: readonly Key[] = [
  'advice.add-node',
  'advice.grow-pool',
  'advice.karpenter-should-add',
  'advice.larger-node',
  'advice.node-per-replica',
];

const isUncounted = ({ parts }: Remedy): boolean => UNCOUNTED.includes(parts[0]!.says[0]!.phrase);

/** The waiting pods of the other workloads that are told of in the same message. */
function podsAlongWith({ cluster, origin, alongWith = [] }: WorkloadContext): Pod[] {
  const others = alongWith.map(subjectKey).filter((key) => key !== subjectKey(origin.subject));
  const allStuck = others.length > 0 ? findStuck(cluster) : undefined;
  return others
    .flatMap((key) => (allStuck!.has(key) ? currentPods(allStuck!.get(key)!, cluster) : []))
    .filter(({ nodeName, spec }) => !nodeName && spec.source.gates.length === 0);
}

/** The pods told of in the same message that the starting nodes have no room for. */
const leftBehind = ({ cluster, starting }: Arrival, context: WorkloadContext): Work<readonly Pod[]> =>
  new Snapshot(cluster).leftOver(podsAlongWith({ ...context, cluster }), starting);

/** For a workload that the starting nodes will take. Waiting is no remedy if they leave others in its message behind. */
export function* adviceOnArrival(arrival: Arrival, context: WorkloadContext): Work<Proposal[]> {
  if (!context.replicas[0]?.nodeName && (yield* leftBehind(arrival, context)).length > 0) return [];
  return [waitFor(arrival)];
}

const waitFor = ({ nodes, dueAt }: Arrival): Proposal =>
  suggest('wait', phrase('advice.arrival', { count: nodes.length, due: { time: dueAt } }));

/** With a button, if one runbook serves every pool of the plan and may add that many. */
function withRunbook(remedy: Remedy, { additions }: NodePlan, { policy, cluster }: PlanContext): Remedy {
  const runbook = policy.runbooks.find(
    ({ serves, maxNodes }) =>
      nodeCountOf(additions) <= maxNodes && additions.every(({ template: { pool } }) => pool && serves(pool)),
  );
  const growths = additions.map(({ template: { pool = '', zone }, count }) => ({
    pool,
    zone,
    count,
    from: nodesIn(cluster, { pool, zone }).length,
  }));
  // A pool's nodes of two sizes cannot be told apart in a request.
  const isClear = unique(growths.map(({ pool, zone }) => `${pool} ${zone}`)).length === growths.length;
  return runbook && isClear
    ? { ...remedy, change: runbookChange(runbook.name, growths), risk: 'high', isPatchable: true }
    : remedy;
}

function nodesRemedy(
  plan: NodePlan,
  others: number,
  { scaleUp, arrival }: Diagnosis,
  context: PlanContext,
): Remedy | undefined {
  const { additions } = plan;
  const schedules = plan.schedules + (arrival?.places ?? 0);
  const isAtLimit = scaleUp?.leads && scaleUp.state === 'limit';
  if (isAtLimit && scaleUp.controller === 'karpenter')
    return karpenterLimitRemedy(additions[0]!.template.pool!, plan, context);
  const isAutomatic = !isAtLimit && (scaleUp !== undefined || autoscalerOf(additions, context.cluster) !== undefined);
  const advice = adviceOnNewNodes(additions, isAtLimit ? 'maximum' : isAutomatic ? undefined : 'size', context.cluster);
  const [first, ...rest] = advice.says;
  const more = [
    ...(others > 0
      ? [phrase('advice.add-nodes.together', { schedules, count: context.replicas.length + others })]
      : []),
    ...(isAutomatic ? [phrase('advice.add-nodes.automatic')] : []),
  ];
  const parts = [{ ...advice, says: [first!, ...more, ...rest] }];
  const remedy: Remedy = {
    kind: isAtLimit ? 'scale-up' : 'make-room',
    parts,
    outcome: placing(schedules),
    hazards: [],
  };
  return isAutomatic ? remedy : withRunbook(remedy, plan, context);
}

/** Why no number of the pod's nodes would do, where that is their size. */
function sizeSentences(templates: readonly NodeTemplate[], { replicas: [pod], cluster }: PlanContext): Phrase[] {
  const fits = (template: NodeTemplate): boolean =>
    [...pod.spec.requests].every(([name, amount]) => amount <= roomOn(template, name));
  const largest = minBy(templates, (template) => [-roomOn(template, 'cpu'), -roomOn(template, 'memory')]);
  if (!largest || templates.some(fits)) return [];
  const [resource, amount] = [...pod.spec.requests].find(([name, wanted]) => wanted > roomOn(largest, name))!;
  const daemons = (largest.node.allocatable.get(resource) ?? 0n) - roomOn(largest, resource);
  const larger = nodeGroupsOf(cluster.nodes.values()).filter(
    (group) =>
      group.pool && (group.nodes[0].allocatable.get(resource) ?? 0n) >= amount && fits(templateOf(group, cluster)),
  );
  const pools = unique(larger.map(({ pool }) => pool!));
  return [
    phrase(daemons > 0n ? 'advice.no-number.with-daemons' : 'advice.no-number', {
      needs: amountOf(resource, amount + daemons),
    }),
    ...(pools.length > 0 ? [phrase('advice.larger-pool', { pools, count: pools.length })] : []),
  ];
}

/** The nodes to add for the other workloads of a message, where the starting ones are enough only for this one. */
function* roomForOthers(arrival: Arrival, diagnosis: Diagnosis, present: PlanContext): Work<Remedy> {
  const context = { ...present, cluster: arrival.cluster };
  const others = podsAlongWith(context);
  const plan = yield* planNodes(others, context.cluster, yield* templatesFor(others, context.cluster));
  return (plan && nodesRemedy(plan, others.length, diagnosis, context)) ?? { ...waitFor(arrival), hazards: [] };
}

/** Puts numbers on the advice to make room, and adds a move where that would do. `remedies` are all but the fixes. */
export function* withRoomCounted(
  remedies: readonly Remedy[],
  diagnosis: Diagnosis,
  present: PlanContext,
): Work<Remedy[]> {
  const { scaleUp, superseded, arrival } = diagnosis;
  if (arrival && coversAll(arrival)) return [yield* roomForOthers(arrival, diagnosis, present)];
  const context = { ...present, cluster: arrival?.cluster ?? present.cluster };
  const { replicas, placement, cluster } = context;
  const { nodes, unmet } = placement.candidates;
  const crowded = nodes.filter(({ blockers }) => blockers.every(({ cause }) => CROWDING.includes(cause)));
  // A mistake in the workload, or a rollout that blocks itself, has a nearer remedy.
  const isMistaken = remedies.some(({ kind, outcome }) => kind === 'correct' && outcome?.schedules);
  if (
    !placement.isModelled ||
    isMistaken ||
    unmet ||
    crowded.length === 0 ||
    (placement.slip ?? placement.handover ?? superseded)
  )
    return [...remedies];

  const isAtPoolLimit = scaleUp?.state === 'limit' && !scaleUp.isClusterWide;
  const mayAdd = mayUseNewNode(replicas[0]) && !isTiedToOneNode(placement) && (!scaleUp?.leads || isAtPoolLimit);
  const others = mayAdd ? podsAlongWith(context) : [];
  const pods = [...replicas.filter((pod) => !cluster.pods.get(keyOf(pod))?.nodeName), ...others];
  const templates = (mayAdd ? yield* templatesFor(pods, cluster) : []).filter(
    (template) => !scaleUp?.leads || (scaleUp.pool ?? template.pool) === template.pool,
  );
  const plan = templates.length > 0 ? yield* planNodes(pods, cluster, templates) : undefined;
  const added = plan && nodesRemedy(plan, others.length, diagnosis, context);
  const moved = replicas.length === 1 || !added ? yield* moveAdvice(present) : undefined;
  const ofSize = plan
    ? []
    : sizeSentences(
        templates.filter(({ like }) => nodes.some(({ node }) => node === like)),
        context,
      );
  const kept = remedies.flatMap((remedy) => {
    if (added) return isUncounted(remedy) || (remedy.kind === 'scale-up' && added.kind === 'scale-up') ? [] : remedy;
    return isUncounted(remedy) && ofSize.length > 0 ? { ...remedy, parts: [{ says: ofSize }] } : remedy;
  });
  return [...(moved ? [moved] : []), ...(added ? [added] : []), ...kept];
}
