import type { Change } from '../../cluster/change.js';
import type { Workload } from '../../cluster/model/workload.js';
import { keepsStuckPods, revisionOf, unavailableToProceed } from '../../cluster/rollouts.js';
import { workloadOf } from '../../cluster/subjects.js';
import { paceEdits } from '../../cluster/template-change.js';
import { rollsByReplicaSet } from '../../cluster/workload-traits.js';
import type { BadRevision } from '../../diagnosis/rollouts/revision.js';
import type { Stuck } from '../../diagnosis/stuck.js';
import { phrase } from '../../i18n/phrase.js';
import type { PlanContext, WorkloadContext } from '../context.js';
import { atSource, deleteCommand, thenDeleteStuck, withDeletion } from '../instructions.js';
import { rollout } from '../kubectl.js';
import { suggest, type Proposal } from '../remedy.js';

/** Lets a rollout stop an old pod before it starts the new one. Replicas that are Pending already count as unavailable. */
export function stopOldFirst({ cluster, origin, workload }: WorkloadContext, maxUnavailable?: number): Change {
  const { kind, namespace, name } = origin.subject;
  const after = {
    maxSurge: 0,
    maxUnavailable: maxUnavailable ?? (workload ? unavailableToProceed(cluster, workload) : 1),
  };
  return { target: { kind, namespace, name }, edits: paceEdits(workload ?? origin.subject, after) };
}

export function unblockRollout(context: WorkloadContext, proof: Proposal['proof']): Proposal {
  const change = stopOldFirst(context);
  if (change.edits.length === 0) return suggest('make-room', phrase('advice.room-for-both'));
  const isAlone = context.workload?.desired === 1;
  const says = [phrase('advice.stop-old-first'), ...(isAlone ? [phrase('advice.only-replica')] : [])];
  return { kind: 'unblock-rollout', parts: [{ says }], change, proof };
}

/** For pods of an earlier template than the workload's, whose successors would fit. */
function adviceOnCorrected(workload: Workload, { pods }: Stuck): Proposal {
  const names = pods.filter(({ nodeName }) => !nodeName).map(({ name }) => name);
  const values = { workload: workload.name, kind: { plain: workload.kind }, count: names.length };
  return keepsStuckPods(workload)
    ? suggest('next-step', phrase('advice.delete-outdated', values), deleteCommand(workload, names))
    : suggest('wait', phrase('advice.rollout-replaces', values), rollout('status', workload));
}

/** A pod of an earlier template needs no remedy of its own, if a newer pod exists or would have a place. */
export function adviceOnOutdatedPod({ diagnosis: { superseded }, stuck, cluster }: WorkloadContext): Proposal[] {
  if (!superseded || (superseded.ownVerdicts && !superseded.current)) return [];
  const proposal = superseded.current
    ? suggest('next-step', phrase('advice.see-current', { pod: superseded.current.name }))
    : adviceOnCorrected(workloadOf(cluster, stuck.subject)!, stuck);
  return [{ ...proposal, isFinal: true }];
}

function undoRevision({ running, isImpossible }: BadRevision, context: WorkloadContext): Proposal {
  const { subject, manager } = context.origin;
  const kind = isImpossible ? 'correct' : 'roll-back';
  if (manager && manager.tool !== 'helm')
    return { kind, parts: [withDeletion(atSource({ says: [phrase('advice.revert-commit')] }, context), context)] };
  // Only a ReplicaSet tells the number of the revision that a pod is of.
  const revision = !manager && rollsByReplicaSet(subject) && revisionOf(context.cluster, running);
  const undo = manager
    ? { program: 'helm', args: ['-n', subject.namespace, 'rollback', manager.name] }
    : rollout('undo', subject, ...(revision ? [`--to-revision=${revision}`] : []));
  const says = [phrase('advice.undo-revision'), ...(revision ? [] : [phrase('advice.one-revision-back')])];
  return { kind, parts: [{ says, command: thenDeleteStuck(undo, context) }] };
}

/** A draft has not been applied, so there is nothing to go back from. */
export function rollBack(context: WorkloadContext): Proposal[] {
  const { revision, cluster, stuck } = context;
  return revision && !workloadOf(cluster, stuck.subject)?.isDraft ? [undoRevision(revision, context)] : [];
}

/** For a pod of an earlier template, where a new one would not fit either. */
export function deleteOutdatedPod({ diagnosis, workload, pod }: PlanContext): Proposal[] {
  if (!diagnosis.superseded || !keepsStuckPods(workload!)) return [];
  const says = phrase('advice.then-delete', { kind: { plain: workload!.kind } });
  return [{ ...suggest('next-step', says, deleteCommand(pod, [pod.name])), isLastStep: true }];
}
