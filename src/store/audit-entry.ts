import type { Subject } from '../cluster/model/workload.js';
import type { WorkloadEdit } from '../cluster/workload-edit.js';
import type { Action } from '../remedies/fixes/action.js';
import type { Risk } from '../remedies/fixes/fix.js';

export interface NodeState {
  labels: Record<string, string | null>;
  taints: string[];
  unschedulable: boolean;
}

/** The part of a node or workload that an edit touches. */
export type TargetState = NodeState | WorkloadEdit;

export type AuditEntry = Action & {
  at: number;
  cluster: string;
  event: 'approved' | 'rejected' | 'refused' | 'abandoned' | 'applying' | 'applied' | 'undoing' | 'undone';
  users: string[];
  offer: string;
  incident: string;
  subject: Subject;
  risk: Risk;
  reason?: string;
  before?: TargetState;
  after?: TargetState;
};
