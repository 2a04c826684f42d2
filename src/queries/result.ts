import { done, type Work } from '../common/work.js';
import { Translator, type Audience } from '../i18n/translator.js';
import type { Answer } from '../report/answer.js';

/** A question is worked out once, and can then be worded in each language. Each kind adds the data that its JSON needs. */
export interface QuestionResult {
  answersFor(audience: Audience): Work<Answer[]>;
}

/** For a result that is one answer, and needs no more work to be worded. */
export const wordedBy =
  (word: (translator: Translator) => Answer): QuestionResult['answersFor'] =>
  (audience) =>
    done([word(new Translator(audience))]);
