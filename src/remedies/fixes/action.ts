import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import type { WorkloadChange } from './fix.js';
import { formatSteps, type Step } from './step.js';

/** What a fix, an offer or an audit entry changes: a node, or the workload that is stuck. */
export type Action =
  | { node: string; steps: Step[]; workloadChange?: undefined }
  | { node?: undefined; steps?: undefined; subject: Subject; workloadChange: WorkloadChange };

/** Only the fields that say what is changed. */
export const actionOf = (action: Action): Action =>
  action.workloadChange
    ? { subject: action.subject, workloadChange: action.workloadChange }
    : { node: action.node, steps: action.steps };

export const targetNameOf = (action: Action): string => (action.workloadChange ? action.subject.name : action.node);

/** Without its target, as in an Event on that. */
export const formatAction = ({ steps, workloadChange }: Action): string =>
  workloadChange
    ? `${workloadChange.action} ${JSON.stringify(workloadChange.apply.map(({ value }) => value))}`
    : formatSteps(steps);

/** Equal for the same change to the same object. */
export const actionKey = (action: Action): string =>
  action.workloadChange
    ? `${subjectKey(action.subject)}: ${JSON.stringify(action.workloadChange)}`
    : `${action.node}: ${formatSteps(action.steps)}`;
