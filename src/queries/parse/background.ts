import { DEED, isAsking, SUBJECT } from './mood.js';
import { is, Tokens, type Token } from './tokens.js';

/** "We launch at noon. Can web scale to 10?" The question that follows needs nothing from it. */
function isPreamble(clause: Tokens, whole: Tokens): boolean {
  const later = whole.clauses().filter(({ all }) => all[0]!.clause > clause.all[0]!.clause);
  // What is said of nodes or requests beforehand is a condition of a question about replicas.
  const isCondition = clause.has('node|pool|cause|cpu|memory');
  const counts = isCondition ? [] : ['scale|counted', 'number replica|workload'];
  const isWhole = (one: Tokens): boolean =>
    (one.has('workload|place') && one.has('trouble|drain', ...counts)) ||
    (!isCondition && one.has('howMany more workload')) ||
    (one.has('node|pool|cluster') && one.has('full|capacity') && !clause.has(`suppose|${DEED}`));
  // A figure of another kind, such as 3000 rps, is the reason for asking.
  const rest = new Tokens(clause.all);
  rest.take('number other', 'other number', 'other harmless number', 'number harmless');
  // Another topic may be what a bare number counts, as in "about the timeout, can web scale to 30?"
  const isOnTopic = !rest.has('other') || later.some((one) => one.has('replica|drain|node|pool|cluster|scheduling'));
  const matters = rest.has(`${SUBJECT}|request|suppose|except|some|over|elsewhere|vague`);
  return later.filter(isAsking).some(isWhole) && isOnTopic && !matters;
}

/** "We planned 8, then cut it to 3." What is said later may take the place of what came before. */
function mayReplaceEarlier(clause: Tokens, whole: Tokens): boolean {
  const earlier = new Tokens(whole.all.filter((one) => one.clause < clause.all[0]!.clause));
  const sorts = clause.has('told') ? ['number', 'place', 'workload'] : ['number'];
  return sorts.some((sort) => clause.has(sort) && earlier.has(sort));
}

/** "Web is at 2, would 11 fit?" */
const isPresentCount = (clause: Tokens, whole: Tokens): boolean =>
  clause.has('workload opens|now|on|past number', 'workload opens|past on|opens number') &&
  !clause.has(`${DEED}|can|most`, 'workload to') &&
  !isAsking(clause) &&
  whole.those('number|howMany|most|double').some((one) => !clause.all.includes(one));

/** "Web is fine, why is api stuck?" */
const isFine = (clause: Tokens, whole: Tokens): boolean =>
  clause.has('workload|place fine', 'workload|place opens|runs|look|now|and fine', 'place opens cause') &&
  !clause.has('asks|trouble') &&
  whole.those('workload|place|else').length > 1;

/** "We drained gen-1." But "we are draining gen-2 as well" adds to the question. */
const isDone = (clause: Tokens): boolean =>
  clause.has('told') && !isAsking(clause) && !clause.has('trouble', 'ing place and');

/** Whether a clause only gives the background, and is no part of what is asked. */
export const isBackground = (clause: Tokens, whole: Tokens): boolean =>
  isPreamble(clause, whole) ||
  (!mayReplaceEarlier(clause, whole) && [isPresentCount, isFine, isDone].some((rule) => rule(clause, whole)));

/** With two nodes in the story and none in the question, "that one" may be either. */
export const mayMeanEither = (asked: Tokens, background: readonly Token[]): boolean =>
  asked.has(`${DEED}|number`) &&
  ['place', 'workload'].some(
    (sort) =>
      asked.has(sort) &&
      background.some((one) => is(one, sort) && !asked.all.some(({ text }) => text === one.text)) &&
      !asked.clauses().some((clause) => clause.has(sort) && (isAsking(clause) || clause.has(DEED))),
  );
