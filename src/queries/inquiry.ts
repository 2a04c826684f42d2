import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { done, type Work } from '../common/work.js';
import type { Stuck } from '../diagnosis/stuck.js';
import { Translator, type Audience } from '../i18n/translator.js';
import type { PlanOptions } from '../remedies/context.js';
import type { Answer } from '../report/answer.js';

/** Keeps the work on one pod from taking down the process twice. */
export interface PodGuard {
  holds(stuck: Stuck, pod: Pod | undefined): boolean;
  handle<T>(stuck: Stuck, pod: Pod | undefined, work: () => T): T;
}

/** What every query is put to: a cluster at one moment, and the rules for fixing it. */
export interface Inquiry extends PlanOptions {
  cluster: Cluster;
  guard?: PodGuard;
}

/** A question is worked out once, and can then be worded in each language. Each kind adds the data that its JSON needs. */
export interface QuestionResult {
  answersFor(audience: Audience): Work<Answer[]>;
}

/** For a result that is one answer, and needs no more work to be worded. */
export const wordedBy =
  (word: (translator: Translator) => Answer): QuestionResult['answersFor'] =>
  (audience) =>
    done([word(new Translator(audience))]);
