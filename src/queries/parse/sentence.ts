import { uniqueByValue } from '../../common/collections.js';
import type { Mentions } from '../mentions.js';
import { askedIn, type Asked } from './clauses.js';
import { AHEAD, DEED, isAsking, isPutAsQuestion } from './mood.js';
import { namesOf, type Reading, type Rule } from './reading.js';
import { RULES } from './rules.js';
import { tokenize } from './tokenize.js';
import { is, NAME, Tokens, type InCluster } from './tokens.js';

// A sentence is read in four steps. tokenize.ts finds its words, names and numbers. clauses.ts makes its corrections
// and puts its asides away. Each rule in rules.ts takes the tokens that it can account for. This file then decides.

/** No one reading accounts for the whole sentence. There may be none at all. */
export interface AskBack {
  verb: 'ask';
  readings: Reading[];
  /** Words that look like names, and that nothing has. */
  unknown: string[];
}

export type Meaning =
  | Reading
  | AskBack
  /** The sentence names nothing, so inside a thread it is about that thread. `otherwise` is its meaning elsewhere. */
  | { verb: 'unnamed'; otherwise: Reading | AskBack };

/** The words of weight. Each may change the question, so a rule must take it or allow it. */
const WEIGHTY = [
  `${NAME}|number|unknown`,
  'drain|remove|dies|upkeep|scale|change|level|add|reduce|action|approves',
  'more|fewer|double|triple|halve|vague|most|some|else',
  'not|notSo|dismiss|except|over|was|later|suppose|why|who|howMany',
  'trouble|cause|capacity|full|cpu|memory|gpu|other|elsewhere|means|incidents|history|alternatives',
].join('|');

/** With one of these left over, the sentence is about something else, and the reading is not even offered. */
const FOREIGN = 'other|elsewhere|not|dismiss|except|who';

/** No question needs more, and the limit bounds the work of reading one. */
const MOST_TOKENS = 80;

interface Attempt {
  rule: Rule;
  readings: Reading[];
  isWhole: boolean;
  isLikely: boolean;
}

/** "Drain gen-1", "web replicas to 5" or "gpu pool capacity". */
const isOrder = (tokens: Tokens): boolean =>
  (is(tokens.all[0], 'drain|scale|double|triple|capacity|free|number|cpu|gpu') && !is(tokens.all[0], 'ing')) ||
  tokens.has('workload replica to number') ||
  tokens.all.every((one) => is(one, 'capacity|place|pool|node|cluster|cpu|memory|gpu|all|in'));

/** A statement, such as "we will drain gen-1 tonight", is no call for a forecast. */
function isForecastWanted(tokens: Tokens): boolean {
  // A forecast tells neither whether a deed is needed, nor what holds at another time.
  const asksOther = (clause: Tokens): boolean =>
    isAsking(clause) && clause.has('need|after') && clause.has(`${DEED}|number`);
  if (tokens.clauses().some(asksOther) && !tokens.has('feasible|fits|impact|howMany')) return false;
  const isStatement = !isPutAsQuestion(tokens);
  // "It fits, I checked" and "we have enough GPUs" tell the answer.
  if (isStatement && tokens.has('enough|past|ed|intends', 'runs|fits|number fine')) return false;
  if (isOrder(tokens) && !tokens.has('intends|past')) return true;
  // A word such as "capacity" is a question only where little else is said.
  if (isStatement && tokens.clauses().length > 1 && !tokens.has('look|feasible', 'number Gi|Mi|cpu')) return false;
  return tokens.clauses().some(isAsking) && tokens.has(`${AHEAD}|request|capacity|full|free|howMany|most|resources`);
}

function attempt(rule: Rule, asked: Asked, known: Mentions[]): Attempt[] {
  const tokens = new Tokens(asked.tokens.all);
  if (!tokens.has(...rule.needs) || tokens.has(...(rule.never ?? []))) return [];
  let isSure = !asked.isUnsure && !tokens.has(...(rule.doubts ?? []));
  const doubt = (): void => void (isSure = false);
  const readings = uniqueByValue(rule.read(tokens, { ...asked, known, doubt }));
  const left = new Tokens(tokens.those(WEIGHTY).filter((token) => !is(token, rule.allows)));
  if (rule.isForecast && !isForecastWanted(asked.tokens)) doubt();
  // No forecast can leave a node out of the cluster.
  const isNodeLeftOut = asked.ruledOut.some((one) => is(one, 'place')) && !asked.tokens.has('place');
  if (readings.length === 0 || (rule.isForecast && isNodeLeftOut && rule !== RULES.drain)) return [];
  const isTrouble = rule === RULES.explain && tokens.has('trouble');
  const isWhole = isSure && readings.length === 1 && left.all.length === 0;
  return [{ rule, readings, isWhole, isLikely: isTrouble || !left.has(FOREIGN) }];
}

/** Any name can be looked at, so that is offered only if nothing more particular is asked. */
function offered(attempts: Attempt[], { tokens }: Asked): Reading[] {
  const likely = attempts.flatMap(({ readings, isLikely }) => (isLikely ? readings : []));
  const particular = likely.filter(({ verb }) => verb !== 'node' && (verb !== 'explain' || tokens.has('trouble')));
  return uniqueByValue(particular.length > 0 || tokens.has('drain|scale|number') ? particular : likely);
}

/** What a sentence means, given what each cluster knows by its words. */
export function meaningOf(text: string, known: InCluster<Mentions>[]): Meaning {
  const all = tokenize(text, known);
  if (all.all.length > MOST_TOKENS) return { verb: 'ask', readings: [], unknown: [] };
  const isUnnamed = !all.has(NAME);
  const asked = askedIn(all);
  const attempts = Object.values(RULES).flatMap((rule) => attempt(rule, asked, known));
  // If a forecast may be wanted, no explanation is given in its place.
  const mayForecast = !asked.tokens.has('why') && attempts.some(({ rule, isLikely }) => rule.isForecast && isLikely);
  const best = attempts.find(
    ({ rule, isWhole }) => isWhole && !(mayForecast && [RULES.explain, RULES.node].includes(rule)),
  )?.readings;
  const misspelt = asked.tokens.all.flatMap((token) => token.misspelt ?? []);
  const unknown = [...misspelt, ...namesOf(asked.tokens.those('stranger'))];
  const meaning: Reading | AskBack =
    best && misspelt.length === 0 ? best[0]! : { verb: 'ask', readings: best ?? offered(attempts, asked), unknown };
  return isUnnamed && ['ask', 'list', 'help'].includes(meaning.verb)
    ? { verb: 'unnamed', otherwise: meaning }
    : meaning;
}

export const asksNothing = (meaning: Meaning): boolean =>
  meaning.verb === 'unnamed' && meaning.otherwise.verb === 'ask' && meaning.otherwise.readings.length === 0;
