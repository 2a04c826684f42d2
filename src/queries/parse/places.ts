import { unique } from '../../common/collections.js';
import { TAKES_OUT } from './forecast-question.js';

const NAME = /[a-z\d](?:[\w.-]*[a-z\d])?/g;
const KIND = String.raw`(?:(?:node ?)?pools?|zones?|nodes?|节点池|可用区|节点)`;
const AND = String.raw` ?(?:[,、&+/]|\b(?:and|or|plus|as well as)\b|[和与及跟或]|以及|还有) ?(?:also |then |the |${KIND} ?)*`;
const ORDINARY =
  /^(and|or|for|if|then|also|too|both|all|each|every|one|once|time|by|together|now|today|tonight|tomorrow|first|next|here|total|through|safe|safely|ok|okay|yes|i|we|will|would|room|full|capacity|free|left|fit|have|same|other|whole|entire|new|per|single|largest|biggest|reserved|upgrade|patch|restart|replace|delete|cordon|survive|nodes?|pools?|zones?|nodepool)$/;

/** These are matched against the text between a place and the next name. */
const JOINS = new RegExp(`^ ?${KIND}?${AND}$`);
const LOCATES = new RegExp(`^ (in|from|of) (the |${KIND} )*$`);
const OWNS = new RegExp(`^ ?${KIND}?[里中]?的 ?$`);
const SPANS = /^ ?(to|through|thru|到|至|~) ?$/;

/** These are matched against the text after a name. */
const NEXT_IN_LIST = new RegExp(`^${AND}(${NAME.source})`);
const ENDS_CLAUSE = new RegExp(`^(${AND}| ?$| ?[^ a-z\\d]| (at|one|together|now|today|tonight)\\b)`);

/** Neither a namespace nor where the pods would go is among the places that are asked about. */
const LEADS_TO_OTHER =
  /(\b(onto|namespace|ns|with the|(move|go|moving|them|pods) to)|\bdrain\b.*\b(fit|land|run) (on|in)|[挪迁移搬]到) ?(the |pool |zone )*$/;

const LONGEST_RANGE = 1000;

const stemOf = (word: string): string => word.replace(/\d+$/, '');

/** The names that "worker-1 to worker-4" leaves out. */
function namesBetween(first: string, last: string): string[] {
  const stem = stemOf(first);
  const [from = '', to] = [first, last].map((name) => name.slice(stem.length));
  const length = stem === stemOf(last) ? Math.min(LONGEST_RANGE, Number(to) - Number(from) - 1) : 0;
  return Array.from({ length }, (_none, at) => stem + String(Number(from) + at + 1).padStart(from.length, '0'));
}

/**
 * Every node, pool or zone that a sentence names, in its order. A word that is not `known` counts too if it stands where
 * only a place can, since an answer that left it out would be about another question. `others` name other things.
 */
export function placesMeant(
  text: string,
  known: readonly string[],
  others: readonly string[],
  isFiller: (word: string) => boolean,
): string[] {
  const isName = (word: string): boolean => !isFiller(word) && !ORDINARY.test(word) && !TAKES_OUT.test(word);
  const words = Array.from(text.matchAll(NAME), ([word]) => word);
  const isBareList =
    /^(drain|腾空|capacity|容量) [\w ,.-]+$/.test(text) &&
    words.slice(1).every((word) => known.includes(word) || !isFiller(word));
  const places: string[] = [];
  let end: number | undefined;
  for (const { 0: word, index } of text.matchAll(NAME)) {
    const [before, after] = [text.slice(0, index), text.slice(index + word.length)];
    const gap = end === undefined ? '' : text.slice(end, index);
    const [, next = ''] = NEXT_IN_LIST.exec(after) ?? [];
    const endsClause = ENDS_CLAUSE.test(after);
    const isInPlace =
      (endsClause && (JOINS.test(gap) || /(\b(pool|zones?|fit (in|on))|节点池|可用区) ?$/.test(before))) ||
      /^ ?((node ?)?pool\b|节点池|可用区)/.test(after);
    const looksLikeOne =
      (known.includes(next) && isName(next)) ||
      (JOINS.test(gap) && /[\d-]/.test(word)) ||
      /^[a-z].*-\d+$/.test(word) ||
      known.some((place) => /\d$/.test(place) && stemOf(place) === stemOf(word));
    const isReason = /\b(for|after|before|ticket|issue) (the |an? )?$/.test(before);
    // A zone's name may be a common word, and then counts only after "zone" or in a list.
    const isPlace = known.includes(word)
      ? !isFiller(word) || isBareList || isInPlace || (endsClause ? /(drain|lose|腾空) ?$/ : /zones? $/).test(before)
      : isName(word) && (isBareList || (!others.includes(word) && (isInPlace || (looksLikeOne && !isReason))));
    if (!isPlace || LEADS_TO_OTHER.test(before) || /^ ?(namespace|命名空间)/.test(after)) continue;
    // "worker-1 in pool general" and "general 的 worker-1" each name one node.
    if (LOCATES.test(gap)) continue;
    if (OWNS.test(gap)) places.pop();
    places.push(...(SPANS.test(gap) ? namesBetween(places.at(-1)!, word) : []), word);
    end = index + word.length;
  }
  return unique(places);
}
