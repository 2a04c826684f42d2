import type { Change } from '../../cluster/change.js';
import { sees } from '../../cluster/cluster.js';
import type { Manager } from '../../cluster/model/pod.js';
import { deriveSpec } from '../../cluster/pod-spec.js';
import { formatAmount } from '../../cluster/quantity.js';
import { isOutdated, podsOf } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import type { Workload } from '../../cluster/model/workload.js';
import { isOnePerNode, workloadTraits } from '../../cluster/workload-traits.js';
import type { Work } from '../../common/work.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { withLearnedMutations } from '../../simulation/injected.js';
import { newPodsOf } from '../../simulation/new-pod.js';
import type { NodePlan } from '../../simulation/node-plan.js';
import { Snapshot } from '../../simulation/snapshot.js';
import type { WorkloadContext } from '../context.js';
import { instructionsFor } from '../instructions.js';
import { placing, type Advice, type Remedy } from '../remedy.js';
import { newNodesOf, newNodesPhrase } from './add-nodes.js';
import { newValuesOf, quotaChanges } from './quota.js';

/** More than anyone raises a quota for in one go. */
const MOST_SIMULATED = 5_000;

/** Says how to raise a limit. Its object is not the workload, so it may have another manager. */
function raising(change: Change, manager: Manager | undefined, says: Phrase, context: WorkloadContext): Advice {
  const origin = { subject: { namespace: '', ...change.target }, manager, isUnseen: false };
  const instructions = instructionsFor(change, { ...context, origin, replicas: [] });
  return { ...instructions, says: [says, ...instructions.says] };
}

/** `maker` is the workload whose pods are refused, such as a Deployment's ReplicaSet. */
export function* quotaRemedies(maker: Workload, context: WorkloadContext): Work<Remedy[]> {
  const { cluster, origin, now } = context;
  const workload = maker.template ? maker : workloadOf(cluster, origin.subject);
  if (!workload?.template || !sees(cluster, 'Pod', workload.namespace)) return [];
  const pods = podsOf(cluster, origin.subject);
  const old = pods.filter((pod) => isOutdated(cluster, pod, workload));
  const missing =
    workload.desired - (workloadTraits(workload).runsToCompletion ? workload.existing : pods.length - old.length);
  if (missing <= 0 || missing > MOST_SIMULATED) return [];
  const template = { ...workload.template, spec: deriveSpec(withLearnedMutations(workload, workload, cluster).source) };
  const made = newPodsOf(
    { ...workload, template },
    Array.from({ length: missing }, (_none, at) => `new ${at}`),
    cluster,
    now,
  );
  const changes = quotaChanges({ model: made[0]!, missing, old }, cluster);
  // Where claims or the choice of node come into it, these pods do not show what the real ones would do.
  const isPlain = !isOnePerNode(workload) && template.claimNames.length + template.claimTemplates.length === 0;
  const outcome =
    changes.length === 1 && isPlain ? placing((yield* new Snapshot(cluster).placeAll(made)).length) : undefined;
  return changes.map(({ quota: { name, manager }, change }) => {
    const says = phrase('advice.raise-quota', { quota: name, values: newValuesOf(change) });
    return {
      kind: 'raise-quota',
      parts: [raising(change, manager, says, context)],
      change,
      manager,
      outcome,
      hazards: [],
    };
  });
}

/** Karpenter counts its nodes' whole capacity against a limit, and launches none that would pass it. */
export function karpenterLimitRemedy(
  name: string,
  { additions, schedules }: NodePlan,
  context: WorkloadContext,
): Remedy | undefined {
  const pool = context.cluster.nodePools.get(name);
  const edits = [...(pool?.limits ?? [])].flatMap(([resource, limit]) => {
    const needed = additions.reduce(
      (sum, { template: { node }, count }) =>
        sum + BigInt(count) * (resource === 'nodes' ? 1n : (node.capacity.get(resource) ?? 0n)),
      pool!.used.get(resource) ?? 0n,
    );
    const before = pool!.writtenLimits[resource];
    return needed > limit ? { path: ['spec', 'limits', resource], before, after: formatAmount(resource, needed) } : [];
  });
  if (!pool || edits.length === 0) return undefined;
  const change = { target: { kind: 'NodePool', name }, edits };
  const addNodes = newNodesOf(additions);
  const says = phrase('advice.raise-limit', {
    pool: name,
    values: newValuesOf(change),
    nodes: addNodes.map(newNodesPhrase),
  });
  const { manager } = pool;
  return {
    kind: 'scale-up',
    parts: [{ ...raising(change, manager, says, context), addNodes }],
    change,
    manager,
    outcome: placing(schedules),
    hazards: [],
  };
}
