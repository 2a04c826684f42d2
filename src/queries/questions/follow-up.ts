import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { sortBy } from '../../common/collections.js';
import type { Work } from '../../common/work.js';
import { cordonNote } from '../../diagnosis/evidence/blockers.js';
import { findStuck, leadPod } from '../../diagnosis/stuck.js';
import { ForecastError } from '../../forecast/errors.js';
import { inLanguage, type Translated } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { joinText, type Text } from '../../i18n/text.js';
import { duration, type Audience, type Translator } from '../../i18n/translator.js';
import { isRemedy, plainPart, type Answer, type Block, type Part } from '../../report/answer.js';
import { blockerLine } from '../../report/blockers.js';
import { partIdOf } from '../../report/remedies.js';
import { distinctBlockers } from '../../scheduler/verdicts.js';
import { isInScope, type NamespaceScope } from '../audience.js';
import { Examination } from '../explain.js';
import { wordedBy, type Inquiry, type QuestionResult } from '../inquiry.js';

export type FollowUp =
  'status' | 'fix' | 'alternatives' | 'changes' | 'risk' | 'approvers' | 'rollback' | 'pull-request';

/** Without `at`, it tells of the moment at which the wait began. */
export type Dated = Phrase & { at?: number };

/** What only the bot's records can tell. */
export interface ThreadFacts {
  says: Dated[];
  severity: Answer['severity'];
  /** What still serves, or else how many pods wait. */
  counts: Phrase[];
  /** A fix or a pull request of Unpend's ended the wait. */
  isOwnEnding: boolean;
  /** The nodes that the workloads' pods are on. */
  hosts: Node[];
  /** The ids of the parts that have a button now. */
  offered: string[];
  /** These lead to the replies that have the buttons, so that no copy of one goes stale. */
  links: { offer?: string; undo?: string; pull?: string };
}

/** What is said to the bot in a thread. It carries what that thread is about. */
export interface FollowUpQuestion {
  verb: 'follow-up';
  asks: FollowUp;
  /** The node of "why not worker-1?". */
  node?: string;
  facts: ThreadFacts;
  workloads: Subject[];
  /** The workload and the pod that the thread explains. It is absent once nothing waits. */
  about?: { subject: Subject; pod?: string };
  /** What the thread shows, if that is current. A remedy is quoted from it, so that its buttons are those above. */
  shown?: Translated<Answer>;
  since: number;
  waitedMs: number;
  /** The thread is over, and this wait began afterwards. */
  isBack?: boolean;
}

const MOST_NODES = 3;
/** More would fill a phone's screen. */
const MOST_BUTTONS = 5;
export const MOST_CHANGES = 8;

/** What the buttons ask. */
const TYPED = {
  status: 'is it still stuck',
  fix: 'how do I fix it',
  risk: 'is it safe',
  approvers: 'who can approve it',
  changes: 'what changed',
};

function nextSteps({ asks, about, facts }: FollowUpQuestion, translator: Translator): Answer['next'] {
  const links = (['offer', 'undo', 'pull'] as const)
    .map((to) => ({ label: translator.plain(`follow-up.to-${to}`), url: facts.links[to] ?? '' }))
    .filter(({ url }) => /^https?:\/\/\S+$/.test(url));
  const onRemedy = facts.offered.length > 0 ? (['risk', 'approvers'] as const) : (['fix'] as const);
  const questions = [...(about ? ([...onRemedy, 'status'] as const) : []), 'changes' as const]
    .filter((topic) => topic !== asks || topic === 'status')
    .map((topic) => ({
      label: translator.plain(`follow-up.ask.${topic}`),
      ask: `${TYPED[topic]} --lang ${translator.audience.language}`,
    }));
  return [...links, ...questions].slice(0, MOST_BUTTONS);
}

function editsTo(node: Node, { sees }: Audience): Dated[] {
  const edits = (node.edits ?? []).flatMap(({ what, at }) => {
    const values = { node: node.name, what, at: { time: at } };
    if (typeof what !== 'string') return { ...phrase('follow-up.tainted', values), at };
    // A label may name another tenant.
    return sees ? [] : { ...phrase('follow-up.labelled', values), at };
  });
  return node.cordon ? [...edits, { ...cordonNote(node), at: node.cordon.at }] : edits;
}

/** Lists what was done to the workloads, and to the nodes that are nearest to their pods or have taken them. */
function changeList(question: FollowUpQuestion, examined: Examination | undefined, translator: Translator): Text {
  const { facts, since } = question;
  const { highlights = [], notes = [], placement } = examined?.explanation() ?? {};
  const nodes = placement?.candidates.nodes.slice(0, MOST_NODES).map(({ node }) => node) ?? facts.hosts;
  const edits = nodes.flatMap((node) => editsTo(node, translator.audience));
  const outside = [...[...highlights, ...notes].filter(({ role }) => role === 'change'), ...edits];
  const changes = sortBy<Dated>([...outside, ...facts.says], ({ at = since }) => [at]).slice(-MOST_CHANGES);
  const lines = changes.map((one) => [{ words: '• ' }, ...translator.show(one)]);
  const none = translator.say(examined ? 'follow-up.no-change' : 'follow-up.nothing-to-do', { since: { time: since } });
  const caveat = facts.isOwnEnding && outside.length === 0 ? [] : [translator.say('follow-up.who-unknown')];
  return joinText([...(lines.length > 0 ? lines : [none]), ...caveat], '\n');
}

/** What keeps the pod off one node. A pod that waits for something other than a node has no verdicts. */
function keptOff(name: string, { nodes }: Cluster, examination?: Examination): Phrase[] {
  // People leave out the domain that ends the name of an EKS node.
  const meant = [...nodes.keys()].find((whole) => [whole, whole.split('.')[0]].includes(name));
  if (!meant) return [phrase('ask.unknown', { names: [name] })];
  const { verdicts, subject } = examination?.diagnosis ?? {};
  const verdict = verdicts?.find(({ node }) => node.name === meant);
  if (!verdict) return [];
  const reasons = distinctBlockers(verdict).map(blockerLine);
  const values = { workload: subject!, node: verdict.node.name, reasons };
  return [phrase(reasons.length > 0 ? 'follow-up.kept-off' : 'follow-up.not-kept-off', values)];
}

/** What was asked for, and the remedies to quote with it. There is no examination once nothing waits. */
function replyTo(
  { asks, facts: { says, offered, links }, shown }: FollowUpQuestion,
  examination: Examination | undefined,
  { audience }: Translator,
): { says: Phrase[]; quoted?: Part[] } {
  const remedies = (): Part[] =>
    (shown ? inLanguage(shown, audience.language) : examination?.answerFor(audience))?.parts.filter(isRemedy) ?? [];
  const orElse = (found: Phrase[], none: Phrase): Phrase[] => (found.length > 0 ? found : [none]);
  if (asks === 'approvers' || asks === 'risk') {
    const quoted = asks === 'risk' ? remedies().filter(({ id }) => offered.includes(id)) : [];
    return { says: orElse(says, phrase('follow-up.no-offer')), quoted };
  }
  if (asks === 'rollback') {
    const back = examination?.explanation().remedies.find(({ kind, goesBack }) => goesBack ?? kind === 'roll-back');
    const quoted = remedies().filter(({ id }) => back && id === partIdOf(back));
    const ways = [...says, ...quoted.map(() => phrase('follow-up.rollback'))];
    const caveat = links.undo || quoted.length > 0 ? [phrase('follow-up.buttons-only')] : [];
    return { says: [...caveat, ...orElse(ways, phrase('follow-up.no-rollback'))], quoted };
  }
  if (asks === 'pull-request') return { says };
  if (!examination) return { says: orElse(says, phrase('follow-up.nothing-to-do')) };
  if (asks === 'status' || asks === 'changes') return { says: [] };
  const [best, ...others] = remedies();
  if (!best) return { says: [phrase('follow-up.no-remedy')] };
  if (asks === 'alternatives')
    return { says: [phrase(others.length > 0 ? 'follow-up.others' : 'follow-up.no-other')], quoted: others };
  const hasButton = offered.includes(best.id);
  return {
    says: hasButton ? [phrase('follow-up.best-fix'), phrase('follow-up.buttons-only')] : [phrase('follow-up.best')],
    quoted: [best],
  };
}

function answerOn(
  question: FollowUpQuestion,
  cluster: Cluster,
  examination: Examination | undefined,
  translator: Translator,
): Answer {
  const { asks, node, workloads, waitedMs, isBack, facts } = question;
  const { says, quoted = [] } = replyTo(question, examination, translator);
  const workload = examination?.diagnosis.subject;
  const still = workloads.length > 1 ? 'follow-up.still-several' : isBack ? 'follow-up.again' : 'follow-up.still';
  const state = [phrase(still, { workload: workload!, workloads, duration: duration(waitedMs) }), ...facts.counts];
  const inBrief = ({ blocks }: Part): Block[] => blocks.filter(({ isDetail }) => !isDetail);
  const reply = (): Text => {
    if (asks === 'changes') return changeList(question, examination, translator);
    const all = [...(node ? keptOff(node, cluster, examination) : []), ...says];
    if (all.length > 0) return translator.paragraph(all);
    const headline = examination!.headlineFor(translator.audience);
    const values = { pod: workload!, headline: { spans: headline } };
    return workloads.length > 1 ? translator.say('head.for-example', values) : headline;
  };
  return {
    mark: workload ? 'bad' : 'good',
    severity: workload && facts.severity,
    title: workload ? translator.facts(...state) : translator.say('follow-up.over', { workloads }),
    headline: reply(),
    parts: quoted.flatMap((part) => plainPart(part.id, part.title, inBrief(part))),
    next: nextSteps(question, translator),
  };
}

export function* answerFollowUp(
  question: FollowUpQuestion,
  inquiry: Inquiry,
  scope: NamespaceScope,
): Work<QuestionResult> {
  const { asks, workloads, about, shown } = question;
  if (!workloads.every(({ namespace }) => isInScope(namespace, scope)))
    throw new ForecastError('refusal.other-namespace');
  const stuck = about && findStuck(inquiry.cluster).get(subjectKey(about.subject));
  if (!stuck)
    return { answersFor: wordedBy((translator) => answerOn(question, inquiry.cluster, undefined, translator)) };
  // The pod may have gone since the question was put. A thread about a refused creation has none.
  const pod = about.pod
    ? (stuck.pods.find(({ name }) => name === about.pod) ?? leadPod(stuck, inquiry.cluster))
    : undefined;
  const examination = yield* Examination.of({ ...inquiry, alongWith: workloads }, stuck, pod);
  if (asks === 'changes' || asks === 'rollback' || (asks !== 'status' && !shown)) yield* examination.plan();
  return { answersFor: wordedBy((translator) => answerOn(question, inquiry.cluster, examination, translator)) };
}
