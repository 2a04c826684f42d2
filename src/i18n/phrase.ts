import type catalogue from '#locales/en.json';
import type { Taint } from '../cluster/model/node.js';
import type { Namespaced } from '../cluster/model/pod.js';

type WithoutPlural<Name> = Name extends `${infer Base}_${'one' | 'other'}` ? Base : Name;

/** A sentence that every catalogue in locales/ has. */
export type Key = WithoutPlural<keyof typeof catalogue>;

/**
 * Evidence for a sentence. A string is an identifier, shown as code. Objects and taints stay whole,
 * so that a report can hide them from a channel that may not see them.
 */
export type Value =
  | string
  | number
  | Phrase
  | Namespaced
  | Taint
  | { time: number }
  | { slackId: string }
  | { plain: string }
  | readonly Value[];

export type Values = Readonly<Record<string, Value>>;

/** Something to say, in no language yet. */
export interface Phrase {
  phrase: Key;
  values: Values;
}

export const phrase = (key: Key, values: Values = {}): Phrase => ({ phrase: key, values });
