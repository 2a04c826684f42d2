import { firstResult, sumBy } from '../common/collections.js';
import { traitsOf } from '../diagnosis/causes.js';
import type { Finding } from '../diagnosis/diagnosis.js';
import { nearest } from '../diagnosis/mistakes/near-miss.js';
import { isTinyLimit, wrongUnitsIn } from '../diagnosis/mistakes/wrong-units.js';
import { isBackground } from '../diagnosis/reported.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { readStatements } from '../kube-messages/statements.js';
import type { Cause } from '../kube-messages/wordings.js';
import { describePod, kubectl } from '../remedies/kubectl.js';
import type { Advice } from '../remedies/remedy.js';
import type { Story } from './as-cluster.js';
import { asUndecided, byNodes, byRoom } from './by-nodes.js';
import { byClaims } from './claims.js';
import { hasFailedInit } from './containers.js';
import { clauseOf } from './findings.js';
import { currentMessages } from './messages.js';
import { NODE_CLAIMED } from './openings.js';
import type { PastedPod } from './pasted-pod.js';

/** What the rest of a paste makes of the components' messages. */
export interface Interpretation {
  /** This is said in place of the first finding's sentence. */
  lead?: Phrase;
  /** Set if it is not the first that the messages give. */
  cause?: Cause;
  highlights?: Phrase[];
  /** In place of the advice on the messages. */
  advice?: Advice[];
}

/** `findings` are the messages' own, best first. */
type Rule = (pod: PastedPod, findings: readonly Finding[], story: Story) => Interpretation | undefined;

/** Looks for a missing object in the listing that the answer asks for. */
function byListing({ surroundings }: PastedPod, [first]: readonly Finding[]): Interpretation | undefined {
  const { listed = {} } = surroundings ?? {};
  const { inspect } = traitsOf(first?.cause ?? 'unknown');
  const topic = first?.cause.endsWith('-missing') && clauseOf(first)?.topic;
  const names = listed[inspect[2] ?? ''] ?? listed['any'];
  if (!topic || !names) return undefined;
  const name = /"(.+)"/.exec(topic)?.[1] ?? topic;
  const known = nearest(name, names) ?? '';
  const result = names.includes(name) ? 'present' : known ? 'near' : 'absent';
  return { highlights: [phrase(`paste.listed.${result}`, { name, known })] };
}

/** A container with a limit of less than a byte fails in many ways, none of which says so. */
function byLimits({ pod, cluster }: Story): Interpretation | undefined {
  const tiny = pod.nodeName && wrongUnitsIn(pod.spec.source, cluster).find(isTinyLimit);
  if (!tiny) return undefined;
  const says = [phrase('paste.correct-unit', { typed: `memory: ${tiny.typed}`, meant: tiny.meant })];
  return { lead: phrase('start-up.memory-limit'), advice: [{ says }] };
}

/** No node has a hundred cores to give one pod, and `m` is easily left off. */
function byRequests({ requests }: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  const cores = requests.map((request) => /^cpu: (\d{3,})$/.exec(request)?.[1]).find(Boolean);
  if (!cores || !findings.some((finding) => clauseOf(finding)?.topic === 'cpu')) return undefined;
  const values = { typed: `cpu: ${cores}`, meant: `${cores}m` };
  return {
    cause: 'insufficient-resource',
    lead: phrase('headline.wrong-unit.cpu', values),
    advice: [{ says: [phrase('paste.correct-unit', values)] }],
  };
}

/** The message names the pod that has the disk. A Deployment's pods differ in their last two parts. */
function byHolder(pod: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  const said = currentMessages(pod).map(({ text }) => text);
  const holder = /already used by pod\(s\) ([a-z\d.-]*[a-z\d])/.exec(said.join('\n'))?.[1];
  if (!holder || !findings.some(({ cause }) => cause === 'volume-in-use')) return undefined;
  const [, revision = '', deployment] = /^((.+-)[a-z\d]{6,10}-)[a-z\d]{5}$/.exec(holder) ?? [];
  const isRollout = deployment && pod.name?.startsWith(deployment) && !pod.name.startsWith(revision);
  return {
    lead: phrase('paste.holder', { holder }),
    highlights: isRollout ? [phrase('paste.holder.rollout')] : [],
    advice: [{ says: [phrase('next.volume-in-use'), ...(isRollout ? [phrase('paste.holder.recreate')] : [])] }],
  };
}

function byNodeClaim(pod: PastedPod): Interpretation | undefined {
  if (!currentMessages(pod).some(({ reason }) => reason === NODE_CLAIMED)) return undefined;
  const advice = [{ says: [phrase('paste.node-claim.check')], command: kubectl({}, 'describe', 'nodeclaims') }];
  return { lead: phrase('paste.node-claim'), advice };
}

const STATUS_WORDS = [
  'ContainerCreating',
  'PodInitializing',
  'CreateContainerConfigError',
  'Pending',
  'Unknown',
] as const;

function byStatusWord(
  { row, waitsAs, isUnanswered, isCutOff, node }: PastedPod,
  findings: readonly Finding[],
): Interpretation | undefined {
  if (findings.length > 0 || (isCutOff && !row && waitsAs === 'Pending')) return undefined;
  if (isUnanswered) return node === null ? undefined : { lead: phrase('paste.no-events') };
  if (row?.status.startsWith('Init:') && hasFailedInit(row)) return { lead: phrase('paste.init-failing') };
  const status = STATUS_WORDS.find((word) => word === (row?.status ?? waitsAs));
  return status && { lead: phrase(`paste.status.${status === 'Pending' && !row?.ready ? 'Unknown' : status}`) };
}

/** The control plane's taint comes first in the scheduler's list, and is often all that a narrow window shows of it. */
function asCutOff(pod: PastedPod, findings: readonly Finding[]): Interpretation | undefined {
  const { text = '' } = currentMessages(pod).find(({ speaker }) => speaker === 'scheduler') ?? {};
  const { clauses, nodeCount: total = 0 } = readStatements(text)[0] ?? { clauses: [] };
  const shown = sumBy(clauses, ({ count = total }) => count);
  if (findings[0]?.cause !== 'taint' || shown >= total || !clauses.every(isBackground) || /\w\.$|preemption/.test(text))
    return undefined;
  const advice = [{ says: [phrase('paste.whole-message')], command: describePod(pod) }];
  return { lead: phrase('paste.cut-message', { shown, total }), advice };
}

/** The first rule that has something to say decides. */
const RULES: Rule[] = [
  byRequests,
  (_pod, _findings, story) => byLimits(story),
  byHolder,
  byNodeClaim,
  byClaims,
  byNodes,
  byRoom,
  byListing,
  asUndecided,
  asCutOff,
  byStatusWord,
];

export const interpretPaste: Rule = (...known) => firstResult(RULES, (rule) => rule(...known));
