import type { Change } from '../cluster/change.js';
import type { Subject } from '../cluster/model/workload.js';
import type { Translated } from '../i18n/language.js';
import type { Text } from '../i18n/text.js';
import type { Risk } from '../remedies/hazards.js';
import type { AuditReason } from './audit-reason.js';

export interface NodeState {
  labels: Record<string, string | null>;
  taints: string[];
  unschedulable: boolean;
}

/** The part of a node or workload that an edit touches. */
export type TargetState = NodeState | { path: readonly string[]; value: unknown }[];

export type AuditEntry = {
  change: Change;
  at: number;
  cluster: string;
  event: 'approved' | 'rejected' | 'refused' | 'abandoned' | 'applying' | 'applied' | 'undoing' | 'undone';
  users: string[];
  offer: string;
  incident: string;
  subject: Subject;
  risk: Risk;
  reason?: AuditReason;
  /** Of a decision: the words above the button, which were written for that channel's eyes. */
  shown?: { channel: string; text: Translated<Text> };
  before?: TargetState;
  after?: TargetState;
};
