import type { Subject } from '../cluster/model/workload.js';

/** A pod that is being diagnosed or planned for. */
export interface InHand {
  /** Equal for pods that would be examined in the same way. */
  key: string;
  subject: Subject;
}

/** A process died with this pod in hand. `at` is when its successor found that out. */
export type Death = InHand & { at: number };
