import { unique } from '../../common/collections.js';
import type { Mentions } from '../mentions.js';
import { kindNamed } from '../target.js';
import { conceptsOf, corrected, isOrdinary, phraseOf, type Concept } from './lexicon.js';
import { withDigits } from './numbers.js';
import { is, NAME, Tokens, type InCluster, type Token } from './tokens.js';

const WORD = /[a-z\d](?:[\w.-]*[a-z\d])?/g;
/** A ratio, a time of day, a word, an arrow or one character. In Chinese a space may end a clause. */
const PIECE = new RegExp(
  String.raw`\d+[/:]\d+|${WORD.source}|->|\p{L}|[,;!?。、+%=&→#]|(?<=\p{sc=Han}) (?=\p{sc=Han})`,
  'gu',
);
const ENDS_CLAUSE = /^[,;!?。 ]$/;
/** No question needs more words, and the limit bounds the work of looking them up. */
const MOST_WORDS = 60;
const LONGEST_PHRASE = 6;
/** "worker-1 through worker-4" names the nodes between them too. */
const RANGE = /(?<!from |[\w.-])([a-z][\w.-]*?)(\d{1,3}) ?(?:through|thru|to|[到至~]) ?\1(\d{1,3})\b/g;
/** 能不能 and 有没有 ask what 能…吗 and 有…吗 do, and deny nothing. */
const YES_OR_NO = /(?<!不)(\p{sc=Han})[不没]\1/gu;
const HOURS = { hour: 1, day: 24, week: 7 * 24, month: 30 * 24 };

function spelledOut(range: string, stem: string, first: string, last: string): string {
  const numbers = Array.from({ length: Number(last) - Number(first) + 1 }, (_none, at) => String(Number(first) + at));
  return numbers.length > 2 ? numbers.map((number) => stem + number.padStart(first.length, '0')).join(' ') : range;
}

/** The words to look up. `apis` may have lost an apostrophe, and "mongo express" a hyphen. */
export function lookedUp(text: string): string[] {
  const words = (text.replace(RANGE, spelledOut).match(WORD) ?? []).slice(0, MOST_WORDS);
  return unique(words.flatMap((word, at) => [word, word.replace(/s$/, ''), words.slice(at, at + 2).join('-')]));
}

/** The words that stand where a cluster's name could. */
export const possibleClusters = (text: string): string[] =>
  text.match(/(?<=\b(?:in|on|cluster) (?:the )?|在 ?)[a-z\d][\w.-]*|(?<![\w.-])[\w.-]+(?= ?(?:cluster|集群))/g) ?? [];

type Meant = Omit<Token, 'clause'>;

/** What a word names in the clusters. An ordinary word does so only beside words that say what kind of name is due. */
function nameOf(
  text: string,
  [before, after]: (string | undefined)[],
  known: InCluster<Mentions>[],
): Meant | undefined {
  const follows = (...concepts: Concept[]): boolean => conceptsOf(before ?? '').some((one) => concepts.includes(one));
  const precedes = (...concepts: Concept[]): boolean => conceptsOf(after ?? '').some((one) => concepts.includes(one));
  const isSpelt = (name?: string): boolean => name === text || (`${name}s` === text && text !== 'gpus');
  const all = known.flatMap(({ workloads, cluster }) => workloads.map((one) => ({ ...one, cluster })));
  const workloads = all.filter((one) => isSpelt(one.typed));
  const placeName = known.flatMap(({ places }) => places).find(isSpelt);
  const isNode = known.some(({ nodes }) => placeName !== undefined && nodes.includes(placeName));

  const kind = kindNamed(before ?? '') ?? kindNamed(after ?? '');
  const workload: Meant | false = workloads.length > 0 && { text, concepts: ['workload'], workloads, kind };
  const place: Meant | false = placeName !== undefined && { text: placeName, concepts: ['place'], isNode };
  const namespace: Meant | false = known.some((one) => one.namespaces.includes(text)) && {
    text,
    concepts: ['namespace'],
  };
  const isOwnName = workloads.some(({ word }) => isSpelt(word));

  if (namespace && (follows('namespaceWord', 'in') || precedes('namespaceWord'))) return namespace;
  // A zone may be called `a`, and a pool `gpu`.
  const isListed = follows('drain', 'capacity', 'and') && (!after || after.length === 1 || precedes('and'));
  if (place && (follows('pool') || isListed || (precedes('pool', 'node') && text !== 'a'))) return place;
  if (!isOrdinary(text) && !/^(gpu|drain)/.test(conceptsOf(text).join()))
    return (isOwnName && workload) || place || namespace || workload || undefined;
  const isLast = !after || ENDS_CLAUSE.test(after);
  const isObject = isLast && (!before || before === 'with' || follows('trouble', 'look', 'on'));
  const isSubject =
    precedes('trouble', 'why', 'scale', 'notSo', 'fits', 'replica') || (follows('opens', 'notSo') && precedes('runs'));
  return (isOwnName && (isObject || isSubject || kind || follows('scale')) && workload) || undefined;
}

/** A word that no list has may be a slip for a name or for a word, or a name that nothing has. */
function unlisted(text: string, known: InCluster<Mentions>[]): Meant {
  if (/^\d+(\.\d+)?$/.test(text)) return { text, concepts: ['number'], value: Number(text) };
  if (/^\d+[/:]\d+$/.test(text)) return { text, concepts: [text.includes('/') ? 'trouble' : 'filler'] };
  const near = known.flatMap(({ similar }) => similar).find(({ word }) => word === text);
  const meant = near && nameOf(near.name, [], known);
  if (meant) return { ...meant, misspelt: text };
  const word = corrected(text);
  return { text, concepts: word ? [...conceptsOf(word)] : [/[a-z].*\d/.test(text) ? 'stranger' : 'unknown'] };
}

/** `4c8g`, `2x` and `dry-run` are read in parts, if each part is a number or a known word. `gpu-7` is a name. */
function partsOf(piece: string, known: InCluster<Mentions>[]): string[] {
  const parts = piece.match(/\d+(?:\.\d+)?|[a-z]+/g) ?? [];
  const isWhole = conceptsOf(piece).length > 0 || /^\d+[/:]|\w-\d/.test(piece) || nameOf(piece, [], known);
  const isKnown = parts.every((part) => /\d/.test(part) || conceptsOf(part).length > 0);
  return !isWhole && parts.length > 1 && isKnown ? parts : [piece];
}

/** The longest word or phrase of the lexicon that the pieces begin with. Latin pieces count only as whole words. */
function longestIn(pieces: string[]): string[] {
  const beginnings = Array.from({ length: LONGEST_PHRASE }, (_none, at) => pieces.slice(0, at + 1));
  return beginnings.findLast((some) => conceptsOf(phraseOf(some)).length > 0) ?? pieces.slice(0, 1);
}

/** The token that begins at a piece, and how many pieces it has. */
function tokenAt(pieces: string[], at: number, known: InCluster<Mentions>[]): [Meant, number] {
  const [piece = '', next = ''] = pieces.slice(at);
  const pair = nameOf(`${piece}-${next}`, [], known);
  const isPair = pair?.isNode
    ? piece !== 'gpu'
    : pair?.workloads?.some(({ word }) => word === pair.text && !/\d/.test(next));
  if (pair && isPair) return [pair, 2];
  const words = longestIn(pieces.slice(at));
  const around = [pieces[at - 1], phraseOf(longestIn(pieces.slice(at + 1)))];
  const name = words.length === 1 && nameOf(piece, around, known);
  if (name) return [name, 1];
  // A cluster's name has already decided who is asked.
  if (known.some(({ cluster }) => cluster?.toLowerCase() === piece)) return [{ text: piece, concepts: ['cluster'] }, 1];
  const [text, concepts] = [phraseOf(words), conceptsOf(phraseOf(words))];
  return [concepts.length > 0 ? { text, concepts: [...concepts] } : unlisted(text, known), words.length];
}

/** A number that tells a time or labels a ticket is no count of anything. */
function joinMeasures(tokens: Tokens): void {
  tokens.take('number clock', 'label number|stranger');
  for (const piece of tokens.those('piece')) tokens.beside(piece, -1)?.concepts.push('counted');
  tokens.take('piece');
  for (const [unit, hours] of Object.entries(HOURS))
    for (const token of tokens.those(unit)) {
      const count =
        is(tokens.beside(token, -1), 'number') && !is(token, 'now|past') ? tokens.beside(token, -1) : undefined;
      // Yesterday began up to two days ago.
      token.value = hours * (count?.value ?? (unit === 'day' && is(token, 'past') ? 2 : 1));
      token.concepts.push('period');
      tokens.drop(count ? [count] : []);
    }
}

/** An unknown word is taken for a name where only a name can stand. */
function findStrangers(tokens: Tokens): void {
  const slots = ['pool unknown', 'unknown pool', 'place and unknown', 'unknown and place', 'drain place unknown'];
  if (!tokens.has('place')) slots.push('pool harmless', 'the harmless pool');
  if (!tokens.has('workload|place|stranger', 'unknown pool', 'pool unknown'))
    slots.push('drain unknown', 'why|opens unknown trouble|notSo', 'scale unknown to|by', 'replica in|reason unknown');
  const latin = (pattern: string): Token[] =>
    tokens.find(pattern)?.filter((token) => is(token, 'unknown|harmless') && /^[a-z]/.test(token.text)) ?? [];
  const [first] = tokens.all;
  if (!tokens.has(NAME) && is(first, 'unknown') && /\p{sc=Han}/u.test(tokens.all[1]?.text ?? '')) slots.push('unknown');
  if (tokens.has('drain') && is(tokens.all.at(-2), 'place') && !tokens.beside(tokens.all.at(-1)!, -1))
    slots.push('unknown');
  for (const token of ['namespaceWord unknown', 'unknown namespaceWord'].flatMap(latin)) token.concepts = ['namespace'];
  for (const token of slots.flatMap(latin)) token.concepts = ['stranger'];
}

/** Turns a sentence into tokens, given what each cluster knows by its words. Filler is left out. */
export function tokenize(sentence: string, known: InCluster<Mentions>[]): Tokens {
  const text = withDigits(sentence.replace(RANGE, spelledOut).replace(YES_OR_NO, '吗$1')).replace(/(?<!\S):\w+/g, '');
  const pieces = (text.match(PIECE) ?? []).flatMap((piece) => partsOf(piece, known));
  const all: Token[] = [];
  for (let [at, clause] = [0, 0]; at < pieces.length;) {
    const [meant, length] = tokenAt(pieces, at, known);
    const token = { ...meant, clause };
    // "Will web fit" asks, and "we will drain" does not.
    const isFirst = all.at(-1)?.clause !== clause || is(all.at(-1), 'and|or|greeting|reason');
    if (isFirst && is(token, 'opens')) token.concepts.push('asks');
    if (token.text === '?') all.push({ ...token, concepts: ['asks'] });
    if (ENDS_CLAUSE.test(token.text) || is(token, 'but')) clause++;
    else all.push(token);
    at += length;
  }
  const tokens = new Tokens(all.filter(({ concepts }) => concepts.some((concept) => concept !== 'filler')));
  joinMeasures(tokens);
  findStrangers(tokens);
  return tokens;
}
