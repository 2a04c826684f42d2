import type { Language } from '../i18n/language.js';
import type { Answer } from '../report/answer.js';

/** Messages that are posted once, and afterwards change only their language. */
export interface PostedAnswer {
  id: string;
  channel: string;
  user: string;
  language: Language;
  /** The thread that it was asked in. Without one, the first post is a new channel message. */
  parentTs?: string;
  posts: string[];
}

/** A forecast or the like, as it was when it was asked for. It holds the words, never a manifest. */
export interface PageThread extends PostedAnswer {
  pages: Record<Language, Answer[]>;
}
