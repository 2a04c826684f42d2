import { isBackground, mayMeanEither } from './background.js';
import { AHEAD, DEED, isAsking, OF_A_CLUSTER, SUBJECT } from './mood.js';
import { is, NAME, Tokens, type Token } from './tokens.js';

/** What a sentence asks, once corrections are made and asides are put away. */
export interface Asked {
  tokens: Tokens;
  /** The names and numbers that the person says are not meant. */
  ruledOut: Token[];
  /** The person changed their mind, and it is not certain to what. */
  isUnsure: boolean;
  /** A number in the background, as in "web is at 5, can we double it?" */
  stated?: Token;
}

/** How far "not" reaches, as in "none of the api pods come up". */
const REACH = 5;

/** "Won't start" and 没起来 tell of trouble, and 行不 is a question. Neither denies anything. */
function readNegations(tokens: Tokens): void {
  for (const not of tokens.those('not|notSo')) {
    const clause = tokens.clauseOf(not);
    const at = clause.all.indexOf(not);
    const following = clause.all.slice(at + 1, at + 1 + REACH);
    const denied = following.find((token) => is(token, `runs|fits|fine|trouble|replica|node|${DEED}`));
    const isDeedDenied = is(denied, DEED) || following.some((token) => is(token, 'drain|scale'));
    const isWhyNot = clause.all.slice(0, at).some((token) => is(token, 'why'));
    const next = following.find((token) => !is(token, 'the'));
    const isSubjectDenied = is(not, 'not') && is(next, SUBJECT);
    if (clause.all.length === 1 && not.clause < tokens.all.at(-1)!.clause) not.concepts = ['correction'];
    else if (following.every(({ text }) => text === '?') && /\p{sc=Han}/u.test(not.text)) not.concepts = ['asks'];
    else if (is(denied, 'trouble') && !isSubjectDenied) not.concepts = ['over'];
    else if (!isDeedDenied && (isWhyNot || (denied && !isSubjectDenied))) not.concepts = ['trouble'];
    else if (isWhyNot) not.concepts = ['notSo'];
  }
}

/** Marks each deed that is told of, and not asked for: "we drained gen-1", "after the restart", 扩容之后. */
function markTold(tokens: Tokens): void {
  for (const deed of tokens.those(DEED)) {
    const clause = tokens.clauseOf(deed);
    const isPast = is(deed, 'ed') || clause.has('past|was');
    const isUnderWay = (is(deed, 'ing') || clause.has('underWay')) && !tokens.has(AHEAD);
    const isStory = is(tokens.beside(deed, -1), 'the|after|reason') || clause.has(`${DEED} after`, 'number after');
    const isDone = isPast && !clause.has('can|suppose|request', 'asks fits');
    if (isDone || isUnderWay || (isStory && tokens.has('trouble') && !tokens.has('suppose|feasible')))
      deed.concepts.push('told');
  }
}

/** "Never mind gen-2" after a question may put gen-2 in the place of another node, or only leave it out. */
function readRetractions(tokens: Tokens): boolean {
  const isFollowed = (token: Token): boolean => new Tokens(tokens.all.slice(tokens.all.indexOf(token))).has(SUBJECT);
  const isPreceded = (token: Token): boolean => new Tokens(tokens.all.slice(0, tokens.all.indexOf(token))).has(SUBJECT);
  const retractions = tokens.those('retracts').filter((one) => isPreceded(one) && isFollowed(one));
  // A "no" that stands alone is a plain correction.
  const leading = retractions.filter((one) => !tokens.beside(one, -1) && (tokens.beside(one, 1) || !is(one, 'not')));
  for (const token of leading) token.concepts = ['correction'];
  return leading.length > 0;
}

/** In "can I drain gen-2? sorry, I mean gen-3", the later name or number takes the place of the earlier one. */
function correct(tokens: Tokens): Token[] {
  const mark = tokens.those('correction').find((one) => !tokens.beside(one, -1) || !tokens.beside(one, 1));
  const later = new Tokens(tokens.all.filter(({ clause }) => mark && clause >= mark.clause));
  if (later.has('and') || tokens.all.some((one) => is(one, 'not') && !later.all.includes(one))) return [];
  return ['workload', 'place|stranger', 'number'].flatMap((sort) => {
    const right = later.those(sort);
    const wrong = tokens.those(sort).filter((token) => !right.includes(token));
    if (right.length !== 1 || wrong.length !== 1) return [];
    // "Add 5, I mean 5 in total" corrects more than the number.
    if (!later.has(`to|total|more|${DEED}`)) {
      tokens.drop(right);
      tokens.all.splice(tokens.all.indexOf(wrong[0]!), 0, { ...right[0]!, clause: wrong[0]!.clause });
    }
    tokens.drop(wrong);
    return wrong;
  });
}

/** The part of a clause that says what is not meant. */
function denied(clause: Tokens): Token[] {
  const at = clause.all.findIndex((token) => is(token, 'not|dismiss') && !is(token, 'ing'));
  if (at < 0 || clause.has('suppose')) return [];
  const isTail = is(clause.all[at], 'not') && new Tokens(clause.all.slice(0, at)).has(`${DEED}|trouble|asks|fits`);
  return clause.all.slice(isTail ? at : 0);
}

/** The places and workloads that follow "except" or "keep", or that come before 以外. */
function excepted(tokens: Tokens): Token[] {
  const keeps = tokens.those('keep').filter((keep) => is(tokens.beside(keep, 1), 'place'));
  return [...tokens.those('except'), ...keeps].flatMap((except) => {
    const { all } = tokens.clauseOf(except);
    const [before, after] = [all.slice(0, all.indexOf(except)).reverse(), all.slice(all.indexOf(except) + 1)];
    const list = after.some((token) => is(token, 'place|workload')) ? after : before;
    return new Tokens(list).runFrom(list[0]!, 'place|workload|and|reason|node|the|on').those('place|workload');
  });
}

/** Any word of the clauses that carry the question may be what it is really about. A reason for asking is not. */
function forgiveUnknown(tokens: Tokens): void {
  if (!tokens.has(OF_A_CLUSTER)) return;
  const isDeedAsked = tokens
    .clauses()
    .some((clause) => clause.has('drain|scale') && isAsking(clause) && !clause.has(NAME));
  for (const clause of tokens.clauses()) {
    // "gen-3 needs a new disk, can I drain it?" The first clause only names the node.
    if (isDeedAsked && !isAsking(clause) && tokens.those(NAME).length === 1 && !clause.has(`${NAME} unknown|in|on`))
      tokens.drop(clause.those('unknown|cause|cpu|memory|trouble|past|action'));
    const carries = isAsking(clause) || clause.has(`${SUBJECT}|${DEED}|trouble|again|more|to|by`);
    const lastPoint = clause.all.findLastIndex((token) => is(token, `${SUBJECT}|trouble|fits|capacity`));
    const reason = clause.all.findIndex((token, at) => is(token, 'reason|after') && at > lastPoint && at > 1);
    const free = carries ? clause.all.slice(reason < 0 || !clause.has(NAME) ? Infinity : reason) : clause.all;
    tokens.drop(free.filter((token) => is(token, carries ? 'unknown|action' : 'unknown')));
  }
}

/** In "the web team wants to know why api is stuck", what comes first is only who asks. */
function dropAskers(tokens: Tokens): void {
  for (const relays of tokens.those('relays')) {
    const { all } = tokens.clauseOf(relays);
    const askers = all.slice(0, all.indexOf(relays));
    if (tokens.those(NAME).some((name) => !askers.includes(name)))
      tokens.drop(askers.filter((one) => is(one, 'unknown|workload')));
    relays.concepts = ['look'];
  }
}

export function askedIn(tokens: Tokens): Asked {
  dropAskers(tokens);
  const isUnsure = readRetractions(tokens);
  readNegations(tokens);
  markTold(tokens);
  const ruledOut = [...correct(tokens), ...excepted(tokens)];
  tokens.drop(ruledOut);

  const denials = tokens.clauses().flatMap(denied);
  // A last "never mind" or "don't do it" takes the question back.
  const last = tokens.clauses().at(-1);
  if (last?.has('not|dismiss') && !last.has(`${SUBJECT}|action|scale`)) last.all[0]!.concepts = ['over'];
  const background = tokens
    .clauses()
    .filter((clause) => isBackground(clause, tokens))
    .flatMap(({ all }) => all);
  const rest = new Tokens(tokens.all.filter((one) => is(one, 'over') || ![...denials, ...background].includes(one)));
  const isQuestionLeft = rest.clauses().some(isAsking) || rest.has('trouble', NAME);
  if (!isQuestionLeft) return { tokens, ruledOut, isUnsure };

  // In "I don't want to drain gen-1, how full is it?" only the deed is denied, and the name is still the subject.
  const [subject, second] = new Tokens([...denials, ...background]).those('workload|place');
  const isDeedAside = subject && tokens.clauseOf(subject).has(`${DEED}|number`);
  const lacksSubject =
    rest.has(`it|trouble|why|look|number|howMany|${DEED}`) && !rest.has(`${NAME}|else|except|cluster`);
  // "The next" and 坏的那台 point away from that name.
  const isAnother = rest.has('the', 'in it') && !rest.has(`the ${OF_A_CLUSTER}|capacity|full`);
  if (isDeedAside && !second && lacksSubject && !isAnother)
    rest.all.unshift({ ...subject, clause: rest.all[0]!.clause });
  else ruledOut.push(...new Tokens(denials).those(SUBJECT));
  forgiveUnknown(rest);
  const isDeniedToo = ({ text }: Token): boolean => ruledOut.some((one) => one.text === text);
  const stated = background.find((one) => is(one, 'number') && tokens.clauseOf(one).has('workload'));
  return {
    tokens: rest,
    ruledOut,
    stated,
    isUnsure: isUnsure || mayMeanEither(rest, background) || rest.those(SUBJECT).some(isDeniedToo),
  };
}
