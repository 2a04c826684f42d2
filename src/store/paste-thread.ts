import type { Language } from '../i18n/language.js';
import type { PastedPod } from '../paste/read-paste.js';

/** The answer to a paste. It holds what was extracted, never the text. */
export interface PasteThread {
  id: string;
  channel: string;
  user: string;
  language: Language;
  /** The thread that it was asked in. Without one, the first post is a new channel message. */
  parentTs?: string;
  pods: PastedPod[];
  posts: string[];
}
