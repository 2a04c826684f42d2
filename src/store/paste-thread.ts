import type { PastedPod } from '../paste/read-paste.js';
import type { PostedAnswer } from './page-thread.js';

/** The answer to a paste. It holds what was extracted, never the text. */
export interface PasteThread extends PostedAnswer {
  pods: PastedPod[];
  /** Someone has opened Details. */
  showsDetails?: boolean;
}
