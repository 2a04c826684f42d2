import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import type { Work } from '../../common/work.js';
import { cordonNote } from '../../diagnosis/evidence/blockers.js';
import { findStuck, leadPod } from '../../diagnosis/stuck.js';
import { ForecastError } from '../../forecast/errors.js';
import { inLanguage, type Translated } from '../../i18n/language.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { duration, type Translator } from '../../i18n/translator.js';
import { isRemedy, plainPart, type Answer } from '../../report/answer.js';
import { endingSentence } from '../../report/incidents.js';
import type { Ending } from '../../report/past-alert.js';
import { isInScope, type NamespaceScope } from '../audience.js';
import { Examination } from '../explain.js';
import { wordedBy, type Inquiry, type QuestionResult } from '../inquiry.js';

export type FollowUp = 'status' | 'fix' | 'changes';

/** A question that names nothing, asked in a thread. It carries what that thread is about. */
export interface FollowUpQuestion {
  verb: 'follow-up';
  asks: FollowUp;
  workloads: Subject[];
  /** The workload and the pod that the thread explains. It is absent once nothing waits. */
  about?: { subject: Subject; pod?: string };
  /** What the thread shows, if that is current. A remedy is quoted from it, so that its buttons are those above. */
  shown?: Translated<Answer>;
  since: number;
  waitedMs: number;
  ending?: Ending;
}

const answerOnEnding = ({ ending, workloads }: FollowUpQuestion, translator: Translator): Answer => ({
  mark: 'good',
  title: translator.say('follow-up.over', { workloads }),
  headline: translator.paragraph([ending ? endingSentence(ending) : phrase('follow-up.nothing-to-do')]),
  parts: [],
});

function changesIn(examination: Examination): Phrase[] {
  const { highlights, notes, placement } = examination.explanation();
  const nearest = placement?.candidates.nodes[0].node;
  const changes = [...highlights, ...notes].filter(({ role }) => role === 'change');
  return nearest?.cordon ? [...changes, cordonNote(nearest)] : changes;
}

function answerOn(
  { asks, shown, since, waitedMs }: FollowUpQuestion,
  examination: Examination,
  translator: Translator,
): Answer {
  const { audience } = translator;
  const values = { workload: examination.diagnosis.subject!, duration: duration(waitedMs), since: { time: since } };
  const still = { mark: 'bad' as const, title: translator.say('follow-up.still', values), parts: [] };
  if (asks === 'status') return { ...still, headline: examination.headlineFor(audience) };
  if (asks === 'changes') {
    const changes = changesIn(examination);
    const says = changes.length > 0 ? changes : [phrase('follow-up.no-change', values)];
    return { ...still, headline: translator.paragraph(says) };
  }
  const best = (shown ? inLanguage(shown, audience.language) : examination.answerFor(audience)).parts.find(isRemedy);
  if (!best) return { ...still, headline: translator.say('follow-up.no-remedy') };
  const headline = translator.say(best.role === 'fix' ? 'follow-up.best-fix' : 'follow-up.best');
  const blocks = best.blocks.filter(({ isDetail }) => !isDetail);
  return { ...still, headline, parts: plainPart(best.id, best.title, blocks) };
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
  if (!stuck) return { answersFor: wordedBy((translator) => answerOnEnding(question, translator)) };
  // The pod may have gone since the question was put. A thread about a refused creation has none.
  const pod = about.pod
    ? (stuck.pods.find(({ name }) => name === about.pod) ?? leadPod(stuck, inquiry.cluster))
    : undefined;
  const examination = new Examination({ ...inquiry, alongWith: workloads }, stuck, pod);
  if (asks === 'changes' || (asks === 'fix' && !shown)) yield* examination.plan();
  return { answersFor: wordedBy((translator) => answerOn(question, examination, translator)) };
}
