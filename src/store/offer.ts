import type { Namespaced } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import type { NodeEdit } from '../cluster/node-edit.js';
import type { Risk } from '../remedies/fixes/fix.js';
import type { Step } from '../remedies/fixes/step.js';

export interface FixResult {
  total: number;
  scheduled: number;
  running: number;
  nodes: string[];
  afterMs: number;
}

export type AbandonReason =
  { kind: 'pod-gone' | 'node-changed' | 'needs-cluster-approver' | 'too-late' } | { kind: 'refused'; message: string };

/** One fix on one node, from its button to its undo. Written only under the offer's lock. */
export interface Offer {
  id: string;
  threadId: string;
  channel: string;
  subject: Subject;
  pod: { name: string; uid: string };
  node: string;
  steps: Step[];
  risk: Risk;
  /** Of the pods that the fix lets in. */
  namespaces: string[];
  expiresAt: number;
  state: 'open' | 'rejected' | 'approved' | 'abandoned' | 'applied' | 'undone';
  approvers: string[];
  /** Whether every approval so far came from a cluster approver. */
  clusterApproved: boolean;
  /** The requests that have been counted. */
  clicks?: string[];
  rejectedBy?: string;
  decidedAt?: number;
  setback?: AbandonReason;
  /** Saved before a patch is sent, so that a worker that takes over can tell whether it landed. */
  writing?: 'apply' | 'undo';
  change?: { nodeUid: string; apply: NodeEdit; undo: NodeEdit; at: number; pods: string[]; expected: number };
  result?: FixResult;
  /** The hash of the result that the thread was last asked to show. */
  reported?: string;
  /** An undo that would evict pods, waiting for a second click. */
  undoQuestion?: { id: string; pods: (Namespaced & { uid: string })[] };
  undo?: { by: string; at: number };
}

export const UNDO_WINDOW_MS = 7 * 24 * 60 * 60_000;
