import { sees, type Cluster } from '../cluster/cluster.js';
import { isDown } from '../cluster/model/node.js';
import { hasWaitingError, type ContainerState, type Pod } from '../cluster/model/pod.js';
import type { ClusterEvent } from '../cluster/model/workload.js';
import { podSubject } from '../cluster/subjects.js';
import { isNonEmpty, sortBy, uniqueBy, type NonEmpty } from '../common/collections.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { imageProblem } from '../kube-messages/image-problem.js';
import { readClauses } from '../kube-messages/statements.js';
import type { Cause } from '../kube-messages/wordings.js';
import { claimsOf, waitsForPod } from '../scheduler/claims.js';
import { blindSpots } from './blind-spots.js';
import { causeOfEvent, startUpStepOf } from './causes.js';
import type { Explanation, Finding } from './diagnosis.js';
import { isTinyLimit, slipNote, slipsIn } from './unit-slips.js';

interface Symptom {
  finding: Finding;
  quote?: string;
}

const IMAGE_REASONS =
  /^(ErrImage\w+|ImagePullBackOff|ImageInspectError|InvalidImageName|RegistryUnavailable|SignatureValidationFailed)$/;
function reported(message: string, fallback: Cause): Symptom[] {
  const clauses = readClauses(message).filter(({ speaker }) => speaker === 'kubelet');
  const isCovered = clauses.some(({ cause }) => cause === fallback) || (fallback === 'unknown' && clauses.length > 0);
  if (!isCovered) clauses.push({ cause: fallback, speaker: 'kubelet', text: message, start: 0, end: 0 });
  return clauses.map((clause) => ({ finding: { kind: 'reported', cause: clause.cause, clause }, quote: message }));
}

function containerSymptoms(pod: Pod, container: ContainerState, events: readonly ClusterEvent[]): Symptom[] {
  const { state, reason = '', message = '' } = container;
  const source = pod.spec.source.containers.find(({ name }) => name === container.name);
  if (state === 'waiting' && IMAGE_REASONS.test(reason)) {
    const image = source?.image ?? '';
    // The back-off message usually drops the registry's answer; the last failed attempt has it.
    const attempts = events.filter((event) => /^(Inspect)?Failed$/.test(event.reason) && event.message.includes(image));
    const telling = [message, ...attempts.map((event) => event.message)].find((text) => imageProblem(text) !== 'other');
    const quote = telling ?? attempts[0]?.message ?? message;
    return [
      { finding: { kind: 'image', cause: 'image-pull', image, problem: imageProblem(`${reason} ${quote}`) }, quote },
    ];
  }
  const crashed = reason === 'CrashLoopBackOff' || (state === 'terminated' && container.exitCode !== 0);
  if (container.init && (crashed || (state === 'running' && source?.role === 'init'))) {
    return [{ finding: { kind: 'init', cause: 'init-blocked', container } }];
  }
  return hasWaitingError(container) && !crashed ? reported(message || reason, 'unknown') : [];
}

/** Volumes and the sandbox come before any image or container, so their failures are past once either shows. */
function setUpSymptoms(containers: readonly ContainerState[], events: readonly ClusterEvent[]): Symptom[] {
  if (containers.some((container) => container.state !== 'waiting' || hasWaitingError(container))) return [];
  const lastAt = (pattern: RegExp): number => events.find(({ reason }) => pattern.test(reason))?.at ?? -1;
  const isPast = ({ reason, at }: ClusterEvent): boolean =>
    at < lastAt(/^Pull(ing|ed)$/) ||
    (reason === 'FailedAttachVolume' && at < lastAt(/^SuccessfulAttachVolume$/)) ||
    (/Volume|Mount/.test(reason) && at < lastAt(/^FailedCreatePodSandBox$/));
  const failures = events.filter((event) => causeOfEvent(event.reason) && !isPast(event));
  // The kubelet's periodic time-out says less than the failure behind it.
  return sortBy(failures, ({ message }) => [message.startsWith('Unable to')]).flatMap(({ reason, message }) =>
    reported(message, causeOfEvent(reason)!),
  );
}

function notesOn(finding: Finding, pod: Pod, events: readonly ClusterEvent[]): Phrase[] {
  if (finding.kind === 'provisioning') return [phrase('note.node-name-skips-binding', { claim: finding.claim.name })];
  if (finding.kind !== 'image' || finding.problem !== 'credentials') return [];
  const secrets = pod.spec.source.pullSecrets;
  if (secrets.length === 0) return [phrase('note.no-pull-secrets')];
  const unreadable = events.some(({ reason }) => reason === 'FailedToRetrieveImagePullSecret');
  return [phrase(unreadable ? 'note.pull-secret-missing' : 'note.pull-secret-refused', { secrets })];
}

/** Why a pod that has a node is still Pending. Its FailedScheduling events are history and play no part. */
export function explainScheduled(pod: Pod, nodeName: string, cluster: Cluster): Explanation {
  const events = cluster.events.about(podSubject(pod), pod.uid);
  const containers = pod.trouble?.containers ?? [];
  const node = cluster.nodes.get(nodeName);
  const isLost = node ? isDown(node) : sees(cluster, 'Node');
  const own = [
    ...setUpSymptoms(containers, events),
    ...containers.flatMap((container) => containerSymptoms(pod, container, events)),
  ];
  const symptoms: Symptom[] = [
    ...(isLost
      ? [{ finding: { kind: 'node-down', cause: 'node-unhealthy', node: nodeName, exists: Boolean(node) } } as const]
      : []),
    ...claimsOf(cluster, pod)
      .filter((claim) => waitsForPod(cluster, claim) && !claim.selectedNode)
      .map((claim): Symptom => ({ finding: { kind: 'provisioning', cause: 'pvc-unbound', claim } })),
    ...sortBy(own, ({ finding }) => [startUpStepOf(finding.cause)]),
  ];
  const distinct = uniqueBy(symptoms, ({ finding }) => finding.cause);
  const found = distinct.map(({ finding }) => finding);
  const findings: NonEmpty<Finding> = isNonEmpty(found)
    ? found
    : [{ kind: 'starting', cause: 'unknown', node: nodeName }];
  const [first] = findings;

  const lastPull = events.find(({ reason }) => /^Pull(ing|ed)$/.test(reason));
  const isPulling = first.kind === 'starting' && lastPull?.reason === 'Pulling';
  const isUnderWay =
    first.kind === 'starting' ||
    (first.kind === 'init' && first.container.state === 'running' && first.container.restarts === 0);
  const quotes = new Set([...distinct.map(({ quote }) => quote), isPulling ? lastPull.message : undefined]);
  return {
    findings,
    highlights: [
      ...notesOn(first, pod, events),
      ...slipsIn(pod.spec.source, cluster).filter(isTinyLimit).map(slipNote),
    ],
    notes: [
      ...(first.kind === 'starting' || first.kind === 'node-down' ? [] : [phrase('note.has-node', { node: nodeName })]),
      ...blindSpots(cluster, pod).notes,
    ],
    quotes: [...quotes].flatMap((text) => (text ? [{ speaker: 'kubelet' as const, text }] : [])),
    expectedWait: isPulling ? 'pulling' : isUnderWay ? 'starting' : undefined,
  };
}
