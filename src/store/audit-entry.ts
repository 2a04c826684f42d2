import type { Subject } from '../cluster/model/workload.js';
import type { Risk } from '../remedies/fixes/fix.js';
import type { Step } from '../remedies/fixes/step.js';

/** The part of a node that an edit touches. */
export interface NodeState {
  labels: Record<string, string | null>;
  taints: string[];
  unschedulable: boolean;
}

export interface AuditEntry {
  at: number;
  cluster: string;
  event: 'approved' | 'rejected' | 'refused' | 'abandoned' | 'applying' | 'applied' | 'undoing' | 'undone';
  users: string[];
  offer: string;
  incident: string;
  subject: Subject;
  node: string;
  steps: Step[];
  risk: Risk;
  reason?: string;
  before?: NodeState;
  after?: NodeState;
}
