import type { Work } from '../common/work.js';
import type { Limits, NamespaceScope } from './audience.js';
import type { Inquiry, QuestionResult } from './inquiry.js';
import type { Knowledge } from './knowledge.js';
import {
  answerCapacity,
  answerFit,
  answerHeadroom,
  type CapacityQuestion,
  type FitQuestion,
  type HeadroomQuestion,
} from './questions/capacity.js';
import { answerExplain, knowsExplain, type ExplainQuestion } from './questions/explain.js';
import { answerFollowUp, type FollowUpQuestion } from './questions/follow-up.js';
import {
  answerApply,
  answerDrain,
  answerScale,
  knowsDrain,
  knowsScale,
  type ApplyQuestion,
  type DrainQuestion,
  type ScaleQuestion,
} from './questions/forecasts.js';
import { answerList, knowsList, type ListQuestion } from './questions/list.js';
import { answerPasted, knowsPasted, type PastedQuestion } from './questions/pasted.js';

/** Whatever can be asked of a cluster, from Slack, a terminal or an assistant. It is plain data, and changes nothing. */
export type Question = { namespace?: string } & (
  | ListQuestion
  | ExplainQuestion
  | PastedQuestion
  | FollowUpQuestion
  | ScaleQuestion
  | ApplyQuestion
  | DrainQuestion
  | CapacityQuestion
  | FitQuestion
  | HeadroomQuestion
);

export type QuestionKind = Question['verb'];
export type QuestionOf<Kind extends QuestionKind> = Question & { verb: Kind };

interface QuestionRow<Asked> {
  /** It is `undefined` where the question names nothing by which one cluster could be told from another. */
  knows: ((question: Asked, inquiry: Inquiry, scope: NamespaceScope) => Work<Knowledge>) | undefined;
  answer: (question: Asked, inquiry: Inquiry, scope: NamespaceScope) => Work<QuestionResult>;
}

const QUESTIONS = {
  list: { knows: knowsList, answer: answerList },
  explain: { knows: knowsExplain, answer: answerExplain },
  pasted: { knows: knowsPasted, answer: answerPasted },
  'follow-up': { knows: undefined, answer: answerFollowUp },
  scale: { knows: knowsScale, answer: answerScale },
  apply: { knows: undefined, answer: answerApply },
  drain: { knows: knowsDrain, answer: answerDrain },
  capacity: { knows: undefined, answer: answerCapacity },
  fit: { knows: undefined, answer: answerFit },
  headroom: { knows: knowsScale, answer: answerHeadroom },
} satisfies { [Kind in QuestionKind]: QuestionRow<QuestionOf<Kind>> };

export const isQuestion = <Parsed extends { verb: string }>(command: Parsed): command is Extract<Parsed, Question> =>
  Object.hasOwn(QUESTIONS, command.verb);

export type ResultOf<Kind extends QuestionKind> =
  ReturnType<(typeof QUESTIONS)[Kind]['answer']> extends Work<infer Result> ? Result : never;

const rowOf = ({ verb }: Question): QuestionRow<Question> => QUESTIONS[verb] as QuestionRow<Question>;

export const tellsClustersApart = (question: Question): boolean => rowOf(question).knows !== undefined;

/** How well the cluster matches a question that tells clusters apart. */
export function* knows(question: Question, inquiry: Inquiry, { sees }: Limits): Work<Knowledge> {
  return yield* rowOf(question).knows!(question, inquiry, { sees, namespace: question.namespace });
}

/** Throws a `ForecastError` if the question cannot be answered as it was put. */
export const answer = <Kind extends QuestionKind>(
  question: QuestionOf<Kind>,
  inquiry: Inquiry,
  { sees }: Limits,
): Work<ResultOf<Kind>> =>
  rowOf(question).answer(question, inquiry, { sees, namespace: question.namespace }) as Work<ResultOf<Kind>>;
