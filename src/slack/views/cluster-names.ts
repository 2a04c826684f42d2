import { phrase, type Value } from '../../i18n/phrase.js';
import type { Translator } from '../../i18n/translator.js';

const MOST_NAMED = 30;

/** A list that can be the subject of a sentence. */
export function clusterNames(names: readonly string[], translator: Translator): Value {
  const listed = (some: readonly string[]): Value => ({ spans: translator.list(some, MOST_NAMED) });
  if (names.length < 2 || names.length > MOST_NAMED) return listed(names);
  return phrase('list.and-last', { items: listed(names.slice(0, -1)), last: names.at(-1)! });
}
