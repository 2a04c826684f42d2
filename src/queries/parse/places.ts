import { unique } from '../../common/collections.js';
import { TAKES_OUT } from './forecast-question.js';

const NAME = /[a-z\d](?:[\w.-]*[a-z\d])?/g;
const KIND = String.raw`(?:(?:node ?)?pools?|zones?|nodes?|节点池|可用区|节点)`;
const AND = String.raw` ?(?:[,、&+/]|\b(?:and|or|plus)\b|[和与及跟或]|以及|还有) ?(?:also |then |the |${KIND} ?)*`;
const ORDINARY =
  /^(and|or|for|if|then|also|too|both|all|each|every|one|once|time|by|together|now|today|tonight|tomorrow|first|next|safe|safely|ok|okay|yes|i|we|will|would|room|full|capacity|free|left|fit|have|same|other|whole|entire|new|per|single|largest|biggest|reserved|upgrade|patch|restart|replace|delete|cordon|survive|nodes?|pools?|zones?|nodepool)$/;

/** Where the pods would go is not among the places that are asked about. */
const DESTINATION =
  /(\b(onto|(move|go|moving|them|pods) to)|\bdrain\b.*\b(fit|land|run) (on|in)|[挪迁移搬]到) ?(the |pool |zone )*$/;

/**
 * Every node, pool or zone that a sentence names, in its order. A word that is not `known` counts too if it stands where
 * only a place can, since an answer that left it out would be about another question. `isOther` knows words of other kinds.
 */
export function placesMeant(text: string, known: readonly string[], isOther: (word: string) => boolean): string[] {
  const isKnown = (word: string): boolean => known.includes(word);
  const stems = known.filter((word) => /\d$/.test(word)).map((word) => word.replace(/\d+$/, ''));
  const isUnknown = (word: string): boolean => !isOther(word) && !ORDINARY.test(word) && !TAKES_OUT.test(word);
  const words = Array.from(text.matchAll(NAME), ([word]) => word);
  const isBareList =
    /^(drain|腾空|capacity|容量) [\w ,.-]+$/.test(text) &&
    words.slice(1).every((word) => isKnown(word) || !isOther(word));
  const places: { word: string; end: number }[] = [];
  for (const { 0: word, index } of text.matchAll(NAME)) {
    const [before, after] = [text.slice(0, index), text.slice(index + word.length)];
    const gap = text.slice(places.at(-1)?.end ?? 0, index);
    const follows = places.length > 0 && new RegExp(`^ ?${KIND}?${AND}$`).test(gap);
    const [, next = ''] = new RegExp(`^${AND}(${NAME.source})`).exec(after) ?? [];
    const endsClause = new RegExp(`^(${AND}| ?$| ?[^ a-z\\d]| (at|one|together|now|today|tonight)\\b)`).test(after);
    const isCalledPlace =
      (/(\b(pool|zones?)|节点池|可用区) ?$/.test(before) && endsClause) ||
      /^ ?((node ?)?pool\b|节点池|可用区)/.test(after);
    const isListed =
      (follows && (endsClause || /[\d-]/.test(word))) ||
      (isKnown(next) && isUnknown(next) && !/\b(for|after|before) \S*$/.test(before));
    // A zone's name may be a common word, and then counts only after "zone" or in a list.
    const isPlace = isKnown(word)
      ? word.length > 1 || /(zones?|可用区) ?$/.test(before) || isCalledPlace || (follows && endsClause) || isBareList
      : isUnknown(word) && (isBareList || isCalledPlace || isListed || stems.includes(word.replace(/\d+$/, '')));
    // "worker-1 in pool general" and "general 的 worker-1" each name one node.
    const onlyLocates = places.length > 0 && new RegExp(`^ (in|from|of) (the |${KIND} )*$`).test(gap);
    if (!isPlace || onlyLocates || DESTINATION.test(before)) continue;
    if (places.length > 0 && new RegExp(`^ ?${KIND}?[里中]?的 ?$`).test(gap)) places.pop();
    places.push({ word, end: index + word.length });
  }
  return unique(places.map(({ word }) => word));
}
