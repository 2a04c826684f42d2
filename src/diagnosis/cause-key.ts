import { registryOf, repositoryOf } from '../cluster/images.js';
import { subjectKey, type Subject } from '../cluster/model/workload.js';
import { managedPool } from '../cluster/pools.js';
import { isOnePerNode } from '../cluster/workload-traits.js';
import type { Cause } from '../kube-messages/wordings.js';
import { blockerKey, type Blocker } from '../scheduler/blocker.js';
import { isLargerThanNode } from './candidates/requirements.js';
import { isTiedToOneNode } from './candidates/scope.js';
import { hasTopic, traitsOf } from './causes.js';
import type { Diagnosis, FindingOf, Placement } from './diagnosis.js';

/** The nearest node depends on the pod's size, so the first by name stands for them, or its pool if it has one. */
function placeOf({ groups: [group], candidates }: Placement): string {
  const name = group!.nodes.reduce((a, b) => (a < b ? a : b));
  return managedPool(candidates.nodes.find(({ node }) => node.name === name)!.node)?.name ?? name;
}

/** Equal where one more node, or one node freed, would serve both. */
function roomOf(placement: Placement): string {
  const { scope } = placement;
  if (isTiedToOneNode(placement)) return placement.candidates.nodes[0].node.name;
  return scope.kind === 'all' || scope.kind === 'workers' ? '' : JSON.stringify({ ...scope, isNarrower: undefined });
}

function sharedByBlocker(blocker: Blocker, { subject, placement }: Diagnosis): string | undefined {
  if (blocker.cause === 'pvc-unbound') return `${blocker.cause} ${blocker.claim.className}`;
  const asksForAnyDevice = 'request' in blocker && blocker.request.selectors.length === 0;
  if (asksForAnyDevice && blocker.why !== 'too-few')
    return `${blocker.cause} ${blocker.why} ${blocker.request.deviceClass}`;
  if (traitsOf(blocker.cause).alert === 'own' || placement!.wrongUnit || placement!.leavingPod?.kind === 'rollout')
    return undefined;
  const key = blockerKey(blocker);
  if (placement!.candidates.unmet) return isLargerThanNode(blocker) ? `${key} ${blocker.requested}` : key;
  if (blocker.cause === 'cordoned' || 'taint' in blocker) return `${key} ${placeOf(placement!)}`;
  // A DaemonSet is helped by a priority of its own, which no other workload shares.
  if (isOnePerNode(subject)) return undefined;
  return `${key} ${roomOf(placement!)} ${isLargerThanNode(blocker) ? blocker.requested : ''}`;
}

function sharedByImage({ image, problem }: FindingOf<'image'>, namespace: string | undefined): string {
  // A login is stored in each namespace, and is for a whole registry. CI makes a new tag for every pod.
  if (problem === 'credentials' || problem === 'missing-secret') return `${problem} ${namespace} ${registryOf(image)}`;
  const isOfRegistry = problem === 'rate-limit' || problem === 'unreachable' || problem === 'certificate';
  return `${problem} ${isOfRegistry ? registryOf(image) : repositoryOf(image)}`;
}

const IS_OWN_HOLD = /^(too-large|unsuited|unqueued|namespace-quota|given-up|unknown)$/;

const IS_NODES_PROBLEM = /^(no-addresses|network|runtime-handler|csi-driver|device-driver|mount-client|disk-full)$/;

/** Equal for workloads that one remedy serves, so that they share an alert. Nothing if the cause is this workload's own. */
export function sharedCauseKey(diagnosis: Diagnosis): string | undefined {
  const { subject, scaleUp } = diagnosis;
  const fault = diagnosis.behind?.fault;
  // A component that is stuck itself has an alert, which those that wait for it join.
  if (fault && 'own' in fault) return causeKey(fault.own);
  if (fault) return fault.owner.kind === 'Node' ? `node-down ${fault.owner.name}` : `behind ${subjectKey(fault.owner)}`;
  const [finding] = diagnosis.findings;
  const { cause } = finding;
  const isShared = traitsOf(cause).alert === 'shared';
  if (scaleUp?.leads && scaleUp.state === 'cloud') return `scale-up cloud ${scaleUp.problem}`;
  if (scaleUp?.leads && scaleUp.pool && (scaleUp.state === 'limit' || scaleUp.state === 'pool-not-ready'))
    return `scale-up ${scaleUp.state} ${scaleUp.pool}`;
  switch (finding.kind) {
    case 'blocker':
      return sharedByBlocker(finding.blocker, diagnosis);
    case 'provisioning':
      return `${cause} ${finding.claim.className}`;
    case 'not-created':
      if (isShared) return `${cause} ${finding.topic}`;
      return cause === 'quota' && finding.topic ? `${cause} ${subject?.namespace}/${finding.topic}` : undefined;
    case 'held': {
      const { state, name } = finding.hold;
      return cause === 'gang' || IS_OWN_HOLD.test(state) ? undefined : `held ${state} ${name}`;
    }
    case 'gated':
      return `${cause} ${finding.gates.join()}`;
    case 'unanswered':
      return `${cause} ${finding.scheduler}`;
    case 'image':
      return `${cause} ${sharedByImage(finding, subject?.namespace)}`;
    case 'start-up':
      return IS_NODES_PROBLEM.test(finding.problem) ? `${finding.problem} ${finding.topic}` : undefined;
    case 'node-down':
    case 'starting':
      return `${finding.kind} ${finding.node}`;
    case 'no-nodes':
      return cause;
    case 'reported':
      // The scheduler's words, unchecked, are too vague to show that two workloads have one problem.
      if (!isShared || finding.clause.speaker !== 'kubelet') return undefined;
      return hasTopic(cause) ? `${cause} ${subject?.namespace}/${finding.clause.topic}` : cause;
    case 'disagreement':
      // A scheduler that is behind leaves an outdated verdict on every pod. Words that are new to us may be a rule's.
      return finding.error ? undefined : `${finding.kind} ${diagnosis.pod?.spec.schedulerName}`;
    case 'init':
    case 'no-evidence':
      return undefined;
  }
}

export const causeKeyOf = (shared: string | undefined, cause: Cause, subject: Subject | undefined): string =>
  shared ?? `${cause} ${subject ? subjectKey(subject) : ''}`;

export const causeKey = (diagnosis: Diagnosis): string =>
  causeKeyOf(sharedCauseKey(diagnosis), diagnosis.findings[0].cause, diagnosis.subject);
