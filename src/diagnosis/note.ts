import { phrase, type Key, type Phrase, type Values } from '../i18n/phrase.js';

type Role =
  /** It tells of something that was different before. */
  | 'change'
  /** It tells where a part of the pod's spec came from that the workload did not write. */
  | 'origin'
  /** It says how far the answer can be trusted, so nobody should miss it. */
  | 'caveat'
  /** It suggests where to look, and goes once the object behind the blocker is known. */
  | 'guess'
  /** It says who manages the object, which holds for every remedy that changes that object. */
  | 'manager'
  /** It speaks of the YAML beside it, and goes when a diff takes that YAML's place. */
  | 'about-yaml';

/** A sentence, with the role that decides where it is shown. Most sentences need none. */
export interface Note extends Phrase {
  role?: Role;
  /** When the change that it tells of first showed. */
  at?: number;
}

export const noteOf = (role: Role, key: Key, values?: Values): Note => ({ ...phrase(key, values), role });
