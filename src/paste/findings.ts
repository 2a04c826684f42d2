import { sortBy, uniqueBy } from '../common/collections.js';
import type { Finding } from '../diagnosis/diagnosis.js';
import { reportedFindings } from '../diagnosis/reported.js';
import { imageIn, type Symptom } from '../diagnosis/start-up/messages.js';
import { startUpSymptoms } from '../diagnosis/start-up/symptoms.js';
import type { Clause } from '../kube-messages/clauses.js';
import { readStatements } from '../kube-messages/statements.js';
import type { Cause, Speaker } from '../kube-messages/wordings.js';
import { isFailure, type PastedMessage } from './messages.js';
import type { PastedPod } from './read-paste.js';

/** The pod's latest stage first, and within it whoever decides. */
const SPEAKERS_FIRST: readonly Speaker[] = ['kubelet', 'scheduler', 'volumes', 'controller', 'autoscaler'];

export const reported = (cause: Cause, speaker: Speaker, text = ''): Finding => ({
  kind: 'reported',
  cause,
  clause: { cause, speaker, text, start: 0, end: 0 },
});

export const clauseOf = (finding: Finding): Clause | undefined => ('clause' in finding ? finding.clause : undefined);

function nodeSymptoms(messages: readonly PastedMessage[], { containers = [], imageProblem }: PastedPod): Symptom[] {
  const symptoms = startUpSymptoms({
    states: containers,
    // Describe does not say which init containers are sidecars.
    containers: containers.map(({ name, image, init }) => ({ name, image, role: init ? undefined : 'app' })),
    volumeImages: messages
      .flatMap(({ text }) => imageIn(text) ?? [])
      .filter((image) => containers.length > 0 && !containers.some((one) => one.image === image)),
    events: messages.map(({ reason = '', text, ageMs = 0, isWarning = true }) => ({
      reason,
      message: text,
      at: -ageMs,
      isWarning,
    })),
  });
  return symptoms.map(({ finding, quote }) => ({
    quote,
    finding: imageProblem && finding.kind === 'image' ? { ...finding, problem: imageProblem } : finding,
  }));
}

function statedFindings({ speaker, text }: PastedMessage, pod: PastedPod): Finding[] {
  const statements = readStatements(text);
  const findings = statements.flatMap(({ clauses, nodeCount }) =>
    reportedFindings(
      clauses.map((clause) => ({ ...clause, speaker })),
      pod,
      nodeCount,
    ),
  );
  // A provisioner's words are its own, and whatever they are, the claim is not bound.
  if (speaker === 'volumes' && !findings.some(({ cause }) => cause === 'pvc-unbound'))
    return [reported('pvc-unbound', speaker, text)];
  return findings.length > 0 ? findings : [reported('unknown', speaker, text)];
}

/** Best first, each with the message that shows it. */
export function pastedSymptoms(messages: readonly PastedMessage[], pod: PastedPod): (Symptom & { speaker: Speaker })[] {
  const fromNode = messages.filter(({ speaker }) => speaker === 'kubelet');
  const all = [
    ...nodeSymptoms(fromNode, pod).map((symptom) => ({ ...symptom, speaker: 'kubelet' as const })),
    ...messages
      .filter((message) => message.speaker !== 'kubelet' && isFailure(message))
      .flatMap((message) =>
        statedFindings(message, pod).map((finding) => ({ finding, quote: message.text, speaker: message.speaker })),
      ),
  ];
  // A claim that waits for its pod, a bare "forbidden" or a plugin's name says nothing that the other reason does not.
  const isTelling = ({ finding }: Symptom): boolean => {
    const variant = clauseOf(finding)?.variant;
    return variant !== 'waits-for-pod' && !(variant === 'umbrella' && finding.cause === 'unknown');
  };
  return sortBy(all.some(isTelling) ? all.filter(isTelling) : all, ({ speaker }) => [SPEAKERS_FIRST.indexOf(speaker)]);
}

/** Each once, and by name where one message has it. */
export function distinctFindings(symptoms: readonly Symptom[]): Finding[] {
  const findings = symptoms.map(({ finding }) => finding);
  const named = new Set(findings.filter((finding) => clauseOf(finding)?.topic).map(({ cause }) => cause));
  return uniqueBy(
    findings.filter((finding) => !clauseOf(finding) || clauseOf(finding)?.topic || !named.has(finding.cause)),
    (finding) => `${finding.cause} ${clauseOf(finding)?.topic}`,
  );
}
