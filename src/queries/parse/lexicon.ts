// oxlint-disable-next-line no-restricted-imports -- the word lists are loaded once, like any other module
import { createRequire } from 'node:module';
import type english from '#locales/words/en.json';
import type chinese from '#locales/words/zh-CN.json';
import { getOrCreate } from '../../common/collections.js';
import { LANGUAGES } from '../../i18n/language.js';
import { kindNamed } from '../target.js';

// The files in locales/words list the words of each concept, with `_` for the space in a phrase. A word may be in several
// lists. `filler` is grammar, and `harmless` has the other words that a question about scheduling is ordinarily made of.
// A word that could be the topic of another question belongs in `other`, or in no list. `elsewhere` names another cluster.

export type Concept =
  | keyof typeof english
  | keyof typeof chinese
  // These are told from the cluster, or from a word's form. A stranger can only be a name, and nothing has it.
  | ('workload' | 'place' | 'namespace' | 'stranger' | 'number' | 'period' | 'unknown')
  // Two forms of a verb, a deed that is only told of, and a number of pieces.
  | ('ed' | 'ing' | 'told' | 'counted');

/** The other forms of an English word. Those that are no words do no harm. */
function formsOf(word: string): [form: string, ...concepts: Concept[]][] {
  if (!/^[a-z]{3,}$/.test(word)) return [];
  const stems = [word.replace(/e$/, ''), word.replace(/y$/, 'i'), word + word.at(-1)];
  return [
    [`${word}s`],
    [`${word}ly`],
    ...stems.flatMap((stem): ReturnType<typeof formsOf> => [[`${stem}es`], [`${stem}ing`, 'ing'], [`${stem}ed`, 'ed']]),
  ];
}

function readLexicon(): Map<string, Concept[]> {
  const load = createRequire(import.meta.url);
  const [listed, inflected] = [new Map<string, Concept[]>(), new Map<string, Concept[]>()];
  const lists = LANGUAGES.flatMap((language) => Object.entries(load(`#locales/words/${language}.json`) as object));
  for (const [concept, lines] of lists as [Concept, string[]][])
    for (const entry of lines.join(' ').split(' ')) {
      const [first = '', ...rest] = entry.split('_');
      getOrCreate(listed, entry, () => []).push(concept);
      for (const [form, ...tense] of formsOf(first))
        getOrCreate(inflected, [form, ...rest].join('_'), () => []).push(concept, ...tense);
    }
  // "Pending" and "keeping" mean what they are listed for, and not what their stems mean.
  return new Map([...inflected, ...listed]);
}

let lexicon: Map<string, Concept[]> | undefined;

/** What a word or a phrase means. */
export function conceptsOf(word: string): Concept[] {
  lexicon ??= readLexicon();
  return lexicon.get(word) ?? (kindNamed(word) ? ['filler'] : []);
}

/** The word of the lexicon that has two of these letters the other way round, or one of them not doubled. */
export function corrected(word: string): string | undefined {
  if (!/^[a-z]{5,}$/.test(word)) return undefined;
  const guesses = Array.from(word.slice(1), (next, at) => {
    const pair = next === word[at] ? next : next + word[at];
    return word.slice(0, at) + pair + word.slice(at + 2);
  });
  return guesses.find((guess) => conceptsOf(guess).length > 0);
}

/** The pieces of a phrase as the lexicon writes them. Chinese has no spaces. */
export const phraseOf = (pieces: string[]): string =>
  pieces.join('_').replace(/_(?=\p{sc=Han})|(?<=\p{sc=Han})_/gu, '');

/** Workloads and pools are often called by such words, as `cache`, `training` and `gpu` are. */
const NAMEABLE: Concept[] = [
  'harmless',
  'other',
  'elsewhere',
  'cause',
  'action',
  'storage',
  'drain',
  'gpu',
  'incidents',
  'ed',
  'ing',
];

/** Whether a word is part of a question's frame, and so is no name unless it stands where only a name can. */
export const isOrdinary = (word: string): boolean => conceptsOf(word).some((concept) => !NAMEABLE.includes(concept));
