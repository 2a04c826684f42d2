import { groupBy, isNonEmpty, sortBy, uniqueBy, type NonEmpty } from '../common/collections.js';
import { startUpStepOf } from '../diagnosis/causes.js';
import type { Finding } from '../diagnosis/diagnosis.js';
import { picksItsNodes, selectedHost, selectsControlPlane } from '../diagnosis/partial-pod.js';
import { isBackground, reportedFindings } from '../diagnosis/reported.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import type { Clause } from '../kube-messages/clauses.js';
import type { Speaker } from '../kube-messages/wordings.js';
import { imageAdvice } from '../remedies/advice/images.js';
import { adviceOnClause, settlingAdvice } from '../remedies/advice/reported.js';
import { kubectl } from '../remedies/kubectl.js';
import type { Advice, Answer } from '../remedies/remedy.js';
import { isWaiting, type PastedPod } from './read-paste.js';

/** The pod's latest stage first, and within it whoever decides. */
const SPEAKERS_FIRST: readonly Speaker[] = ['kubelet', 'scheduler', 'volumes', 'controller', 'autoscaler'];
const MOST_ADVISED = 3;
const MOST_QUOTED = 8;

function findingsOf(pod: PastedPod): Finding[] {
  const { said, imageProblem } = pod;
  const image = said.flat().find(({ cause, topic }) => cause === 'image-pull' && topic)?.topic;
  const all = said
    .flatMap((clauses) => reportedFindings(clauses, pod))
    .map((finding): Finding => {
      const isPull = finding.cause === 'image-pull' && image;
      return isPull ? { kind: 'image', cause: 'image-pull', image, problem: imageProblem ?? 'other' } : finding;
    });
  const clauseOf = (finding: Finding): Clause | undefined => ('clause' in finding ? finding.clause : undefined);
  // A claim that waits for its pod, or a bare "forbidden", says nothing that the other reason does not.
  const telling = all.filter((finding) => {
    const { variant, speaker } = clauseOf(finding) ?? {};
    return variant !== 'waits-for-pod' && !(variant === 'umbrella' && speaker === 'controller');
  });
  const ranked = sortBy(telling.length > 0 ? telling : all, (finding) => {
    const { speaker = 'kubelet' } = clauseOf(finding) ?? {};
    return [SPEAKERS_FIRST.indexOf(speaker), speaker === 'kubelet' ? startUpStepOf(finding.cause) : 0];
  });
  const named = new Set(ranked.filter((finding) => clauseOf(finding)?.topic).map(({ cause }) => cause));
  return uniqueBy(
    ranked.filter((finding) => !clauseOf(finding) || clauseOf(finding)?.topic || !named.has(finding.cause)),
    (finding) => `${finding.cause} ${clauseOf(finding)?.topic}`,
  );
}

const isBackgroundTaint = (finding: Finding): boolean =>
  finding.kind === 'reported' && finding.cause === 'taint' && isBackground(finding.clause);

/** Behind another cause, these are the reasons of nodes that the pod was never meant for. */
const concernsOtherNodes = (finding: Finding, pod: PastedPod): boolean =>
  finding.cause === 'node-selector' ? picksItsNodes(pod) : isBackgroundTaint(finding);

/** Which of the nodes' reasons to heed. */
function notesOnRanking(pod: PastedPod, findings: readonly Finding[]): Phrase[] {
  const host = selectedHost(pod);
  if (host && findings.length > 1 && findings.some(({ cause }) => cause === 'node-selector'))
    return [phrase('note.pasted-host', { host })];
  return [
    ...(findings.slice(1).some(isBackgroundTaint) ? [phrase('note.background-taint')] : []),
    ...(findings[0]?.cause === 'taint' && selectsControlPlane(pod) ? [phrase('note.pasted-control-plane')] : []),
  ];
}

function notesOn(pod: PastedPod, findings: readonly Finding[]): Phrase[] {
  const has = (pattern: RegExp): boolean => findings.some(({ cause }) => pattern.test(cause));
  const { requests, claims, taints, node, row } = pod;
  const notes: (Phrase | false | undefined | null | '')[] = [
    ...notesOnRanking(pod, findings),
    node && phrase('note.has-node', { node }),
    has(/^insufficient/) && requests.length > 0 && phrase('note.pasted-requests', { requests }),
    has(/^(pvc|volume)-/) && claims.length > 0 && phrase('note.pasted-claims', { claims }),
    has(/^taint$/) && taints.length > 0 && phrase('note.pasted-taints', { taints }),
    row?.status === 'Pending' && !node && phrase('lesson.no-node-yet', { ready: `READY ${row.ready}` }),
    phrase(pod.said.some(([clause]) => clause?.speaker === 'scheduler') ? 'note.pasted-first-reason' : 'note.pasted'),
  ];
  return notes.filter((note): note is Phrase => Boolean(note));
}

function adviceOn(finding: Finding, pod: PastedPod): Advice[] {
  if (finding.kind === 'reported') return adviceOnClause(finding.clause, pod);
  if (finding.kind !== 'image') return [];
  return imageAdvice(
    finding,
    pod,
    finding.problem === 'credentials' ? { says: [phrase('advice.use-pull-secret')] } : undefined,
  );
}

/** Never has a fix: nothing in a paste can be simulated. */
function diagnosePasted(pod: PastedPod): Answer {
  const found = findingsOf(pod);
  const otherwise: Finding = pod.isUnanswered
    ? {
        kind: 'reported',
        cause: 'no-scheduler',
        clause: { cause: 'no-scheduler', speaker: 'scheduler', text: '', start: 0, end: 0 },
      }
    : { kind: 'no-evidence', cause: 'unknown' };
  const findings: NonEmpty<Finding> = isNonEmpty(found) ? found : [otherwise];
  const quotes = [...groupBy(pod.said.flat(), ({ speaker }) => speaker)].map(([speaker, clauses]) => ({
    speaker,
    text: uniqueBy(clauses, ({ text }) => text)
      .slice(0, MOST_QUOTED)
      .map(({ count, text }) => (count ? `${count} ${text}` : text))
      .join('\n'),
  }));
  return {
    subject: pod.name === undefined ? undefined : { kind: 'Pod', namespace: pod.namespace ?? '', name: pod.name },
    findings,
    highlights: [],
    notes: notesOn(pod, findings),
    remedies: [],
    withheld: [],
    quotes,
    advice: [
      ...uniqueBy(findings, ({ cause }) => cause)
        .filter((finding, at) => at === 0 || !concernsOtherNodes(finding, pod))
        .slice(0, MOST_ADVISED)
        .flatMap((finding) => adviceOn(finding, pod)),
      settlingAdvice(findings[0].cause, pod),
    ],
  };
}

/** Those with a stated reason first. */
export const explainPaste = (pods: readonly PastedPod[]): Answer[] =>
  sortBy(pods.filter(isWaiting), ({ said }) => [said.length === 0]).map(diagnosePasted);

/** What to say about a paste in which no pod waits. */
export function nothingWaits(pods: readonly PastedPod[]): Advice {
  const crashing = pods.find(({ isCrashing }) => isCrashing);
  if (!crashing?.name) return { says: [phrase(pods.length > 0 ? 'paste.none-pending' : 'paste.unrecognised')] };
  return {
    says: [phrase('paste.crashing', { name: crashing.name }), phrase('healthy.read-logs')],
    command: kubectl(crashing, 'logs', crashing.name, '--previous'),
  };
}
