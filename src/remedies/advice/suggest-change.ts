import type { Phrase } from '../../i18n/phrase.js';
import type { PlanContext } from '../context.js';
import { templateFix } from '../fixes/workload-fixes.js';
import type { Suggestion, SuggestionKind } from '../remedy.js';
import type { Edit } from './edits.js';
import { replicasPlaced } from './simulate-change.js';
import { workloadAdvice } from './workload.js';

/** A change to the workload, with what it achieves where that can be simulated. */
export function suggestChange(kind: SuggestionKind, says: Phrase, edit: Edit, context: PlanContext): Suggestion {
  const {
    replicas: [pod],
    cluster,
    placement,
  } = context;
  return {
    kind,
    parts: [workloadAdvice(says, edit, pod, cluster)],
    schedules: placement.isModelled ? replicasPlaced(edit, context) : undefined,
    fix:
      placement.isModelled && (kind === 'correct-selector' || kind === 'correct-unit')
        ? templateFix(kind, edit, context)
        : undefined,
  };
}
