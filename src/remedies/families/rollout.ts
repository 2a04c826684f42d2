import type { Change } from '../../cluster/change.js';
import type { Workload } from '../../cluster/model/workload.js';
import { keepsStuckPods, unavailableToProceed } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { ROLLING_UPDATE_PATH } from '../../cluster/template-change.js';
import type { Stuck } from '../../diagnosis/stuck.js';
import { phrase } from '../../i18n/phrase.js';
import type { WorkloadContext } from '../context.js';
import { deleteCommand } from '../instructions.js';
import { kubectl } from '../kubectl.js';
import { suggest, type Proposal } from '../remedy.js';

/** Lets a rollout stop an old pod before it starts the new one. Replicas that are Pending already count as unavailable. */
export function stopOldFirst({ cluster, origin: { subject } }: WorkloadContext, maxUnavailable?: number): Change {
  const { kind, namespace, name } = subject;
  const workload = workloadOf(cluster, subject);
  const after = {
    maxSurge: 0,
    maxUnavailable: maxUnavailable ?? (workload ? unavailableToProceed(cluster, workload) : 1),
  };
  return {
    target: { kind, namespace, name },
    edits: [{ path: ROLLING_UPDATE_PATH, before: workload?.rollout?.rollingUpdate ?? null, after }],
  };
}

export const unblockRollout = (context: WorkloadContext, proof: Proposal['proof']): Proposal => ({
  ...suggest('unblock-rollout', phrase('advice.rollout')),
  change: stopOldFirst(context),
  proof,
});

/** For pods of an earlier template than the workload's, whose successors would fit. */
export function adviceOnCorrected(workload: Workload, { pods }: Stuck): Proposal {
  const names = pods.filter(({ nodeName }) => !nodeName).map(({ name }) => name);
  const values = { workload: workload.name, kind: { plain: workload.kind }, count: names.length };
  return keepsStuckPods(workload)
    ? suggest('next-step', phrase('advice.delete-outdated', values), deleteCommand(workload, names))
    : suggest(
        'wait',
        phrase('advice.rollout-replaces', values),
        kubectl(workload, 'rollout', 'status', `${workload.kind.toLowerCase()}/${workload.name}`),
      );
}
