import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { subjectKey, type Subject, type Workload } from '../cluster/model/workload.js';
import { finish, type Work } from '../common/work.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { innermostError } from '../kube-messages/innermost.js';
import { readClauses } from '../kube-messages/statements.js';
import type { FaultSearch } from './behind/behind.js';
import { findBehind } from './behind/rules.js';
import type { Diagnosis, StageFindings } from './diagnosis.js';
import { withReplicaSlip } from './mistakes/replica-slip.js';
import { explainHold } from './queues/hold.js';
import { currentPods, explainAsItIsNow } from './rollouts/superseded.js';
import { arrivalFor } from './scale-up/arrival.js';
import { withShortfall } from './scale-up/shortfall.js';
import { startingNodes, type StartUpTimes } from './scale-up/starting-nodes.js';
import { explainScheduled } from './start-up/scheduled.js';
import type { Stuck, CreateFailure } from './stuck.js';
import { explainUnscheduled } from './unscheduled/unscheduled.js';

function quotaNotes(message: string): Phrase[] {
  const [, requested, used, limited] = /requested: (\S+), used: (\S+), limited: (\S+)/.exec(message) ?? [];
  if (requested && used && limited) return [phrase('note.quota-figures', { requested, used, limited })];
  return message.includes('match these scopes') ? [phrase('note.quota-scope')] : [];
}

/** Why a workload has no pod to look at. */
function explainNotCreated(subject: Subject, { workload, message }: CreateFailure, cluster: Cluster): StageFindings {
  const clause = readClauses(message).find(({ speaker, cause }) => speaker === 'controller' && cause !== 'unknown');
  const hasOldPods = (other: Workload): boolean =>
    other !== workload &&
    other.namespace === subject.namespace &&
    other.owner?.name === subject.name &&
    other.existing > 0;
  const isBlockedByRollout =
    message.includes('exceeded quota') && [...cluster.workloads.ReplicaSet.values()].some(hasOldPods);
  const { cause = 'unknown', topic } = clause ?? {};
  const error = innermostError(message, cause, 'controller');
  return {
    findings: [{ kind: 'not-created', cause, topic, error, workload, isBlockedByRollout }],
    highlights: [...quotaNotes(message), ...(isBlockedByRollout ? [phrase('note.rollout-quota')] : [])],
    notes: [],
    quotes: [{ speaker: 'controller', text: message }],
  };
}

/** An autoscaler that follows its own new node knows more about it than the node shows. */
const isFollowed = ({ scaleUp }: StageFindings): boolean =>
  scaleUp?.state === 'coming' || (scaleUp?.state === 'late' && scaleUp.stage === 'initialize');

function* explainWaiting(stuck: Stuck, pod: Pod, cluster: Cluster, now: number, times: StartUpTimes): Work<Diagnosis> {
  const present = yield* explainAsItIsNow(stuck, pod, cluster, now);
  const isBlocked = present.findings[0].kind === 'blocker' && !present.superseded && !pod.trouble?.nominatedNode;
  if (!isBlocked) return present;
  const [pods, starting] = [currentPods(stuck, cluster), startingNodes(cluster, now, times)];
  if (starting.length === 0 || isFollowed(present)) return withShortfall(present, pods, starting, cluster);
  const arrival = arrivalFor(pod, pods, starting, cluster);
  return withShortfall({ pod, ...(yield* explainUnscheduled(pod, cluster, now, arrival)) }, pods, starting, cluster);
}

/** A DaemonSet's pod is given its node before that is ready. */
function explainPlaced(pod: Pod, name: string, cluster: Cluster, now: number, times: StartUpTimes): StageFindings {
  const present = explainScheduled(pod, name, cluster, now);
  const isDown = present.findings[0].kind === 'node-down';
  const starting = isDown && startingNodes(cluster, now, times).find(({ node }) => node.name === name);
  if (!starting) return present;
  const { node, taints, dueAt } = starting;
  const arrival = { cluster, starting: [node], nodes: [name], taints, waiting: 1, places: 1, dueAt };
  return { ...present, arrival, expectedWait: 'autoscaler' };
}

function* explainBlocker(
  cluster: Cluster,
  stuck: Stuck,
  pod: Pod | undefined,
  now: number,
  times: StartUpTimes,
): Work<Diagnosis> {
  const { subject, createFailure } = stuck;
  if (pod?.nodeName) return { subject, pod, ...explainPlaced(pod, pod.nodeName, cluster, now, times) };
  if (pod) return withReplicaSlip({ subject, ...(yield* explainWaiting(stuck, pod, cluster, now, times)) }, cluster);
  if (!createFailure) throw new Error(`Nothing of ${subject.name} is waiting`);
  const { hold } = createFailure;
  const found = hold ? explainHold(hold) : explainNotCreated(subject, createFailure, cluster);
  return withReplicaSlip({ subject, ...found }, cluster);
}

/**
 * Explains one pod of a stuck workload or, given none, why its pods cannot be created. It plans no remedy.
 * `waiting` has the keys of the workloads on whose behalf this one is looked into.
 */
export function* diagnosing(
  cluster: Cluster,
  stuck: Stuck,
  pod: Pod | undefined,
  now: number,
  times: StartUpTimes = [],
  waiting: readonly string[] = [],
): Work<Diagnosis> {
  const diagnosis = yield* explainBlocker(cluster, stuck, pod, now, times);
  const chain = [...waiting, subjectKey(stuck.subject)];
  const examine: FaultSearch['examine'] = (other, its) => diagnose(cluster, other, its, now, times, chain);
  const behind = findBehind({ diagnosis, cluster, now, chain, examine });
  if (!behind) return diagnosis;
  const notes = diagnosis.notes.filter(({ role }) => role !== 'guess');
  return { ...diagnosis, behind, notes, expectedWait: undefined };
}

export const diagnose = (...about: Parameters<typeof diagnosing>): Diagnosis => finish(diagnosing(...about));
