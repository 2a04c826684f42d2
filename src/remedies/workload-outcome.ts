import { editOf } from '../cluster/change.js';
import type { Node } from '../cluster/model/node.js';
import type { Pod, PodSpec } from '../cluster/model/pod.js';
import {
  isBelowPartition,
  isOutdated,
  isPredecessor,
  keepsStuckPods,
  podsOf,
  restartedByChange,
} from '../cluster/rollouts.js';
import { changesTemplate } from '../cluster/template-change.js';
import { isTiedToNode } from '../cluster/workload-traits.js';
import { getOrCreate } from '../common/collections.js';
import { pausingEvery, pausingMap, type Work } from '../common/work.js';
import { preempt } from '../simulation/preemption.js';
import { Snapshot } from '../simulation/snapshot.js';
import { successorOf, successorSpec } from '../simulation/successor.js';
import type { WorkloadContext } from './context.js';
import { placing, type Outcome, type Proposal } from './remedy.js';

const NO_EFFECT: Outcome = placing(0);

/** The waiting pods that were made from the template as it is now, and that a change to it would replace. */
export function currentReplicas({ cluster, replicas, workload }: WorkloadContext): Pod[] {
  return replicas.filter(
    (pod) => !workload || !(isOutdated(cluster, pod, workload) || isBelowPartition(workload, pod)),
  );
}

/**
 * Lets a rollout stop an old pod first. The controller picks which, so the leaving of any one must make room, and so
 * must each after it. Nothing if that holds for only some.
 */
function* rolloutOutcome(context: WorkloadContext, snapshot: Snapshot): Work<Outcome | undefined> {
  const { cluster, origin } = context;
  const current = currentReplicas(context);
  const pod = current[0] ?? context.replicas[0]!;
  const old = podsOf(cluster, origin.subject).filter((other) => other.nodeName && isPredecessor(cluster, other, pod));
  // Each may make room only where it ran, and looking everywhere for each would be quadratic.
  const nodeOf = ({ nodeName }: Pod): Node[] => [snapshot.cluster.nodes.get(nodeName!) ?? []].flat();
  const makesRoom = yield* pausingMap(old, (leaving) => {
    snapshot.evict(leaving);
    const fits = nodeOf(leaving).some((node) => snapshot.fits(pod, node));
    snapshot.putPod(leaving);
    return fits;
  });
  if (!makesRoom.includes(true)) return NO_EFFECT;
  const isReplaced = (leaving: Pod): boolean => {
    snapshot.evict(leaving);
    return snapshot.place({ ...pod, name: `${pod.name} ${leaving.name}` }, nodeOf(leaving)) !== undefined;
  };
  if (makesRoom.includes(false) || !(yield* pausingEvery(old, isReplaced))) return undefined;
  return { ...NO_EFFECT, schedules: Math.min(Math.max(1, current.length), old.length), restarts: old.length };
}

/** Has the controller make the waiting pods again from the changed template, and places those. */
function* templateOutcome(
  { change, stopsRunning }: Proposal,
  context: WorkloadContext,
  snapshot: Snapshot,
): Work<Outcome> {
  const { cluster, replicas, origin, workload } = context;
  const above = replicas.filter((pod) => !workload || !isBelowPartition(workload, pod));
  const waiting = above.length > 0 ? above : replicas;
  const running = workload ? restartedByChange(cluster, workload) : [];
  const stopped = stopsRunning ? podsOf(cluster, origin.subject).filter(({ nodeName }) => nodeName) : [];
  const specs = new Map<PodSpec, PodSpec>();
  for (const pod of [...stopped, ...waiting]) yield snapshot.evict(pod);
  const successors = yield* pausingMap([...stopped, ...waiting], (pod) =>
    successorOf(
      pod,
      getOrCreate(specs, pod.spec, () => successorSpec(cluster, pod, change)),
    ),
  );
  const placed = editOf(change, 'priorityClassName')
    ? yield* countPreempting(successors, snapshot)
    : (yield* snapshot.placeAll(successors)).length;
  return {
    ...NO_EFFECT,
    schedules: Math.max(0, placed - stopped.length),
    restarts: running.length,
    toDelete: workload && keepsStuckPods(workload) ? waiting.map(({ name }) => name).sort() : [],
  };
}

const canGoElsewhere = (pod: Pod): boolean => !isTiedToNode(pod);

/** How many of the pods could take the place of others that can run elsewhere. */
function* countPreempting(pods: readonly Pod[], snapshot: Snapshot): Work<number> {
  let count = 0;
  for (const pod of pods) {
    const preemption = yield* preempt(pod, snapshot);
    if (preemption?.victims.every(canGoElsewhere)) count++;
  }
  return count;
}

/** What a change to the workload does. Nothing where a simulation would prove nothing. */
export function* workloadOutcome(proposal: Proposal, context: WorkloadContext): Work<Outcome | undefined> {
  const { change, given, proof } = proposal;
  if (!change || !context.isModelled || proof === 'impossible') return undefined;
  const snapshot = new Snapshot(context.cluster);
  if (given) snapshot.apply(given);
  return yield* changesTemplate(change)
    ? templateOutcome(proposal, context, snapshot)
    : rolloutOutcome(context, snapshot);
}
