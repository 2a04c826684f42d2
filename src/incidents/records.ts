import type { Namespaced } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import type { NodeEdit } from '../cluster/node-edit.js';
import type { Risk } from '../fixes/fix.js';
import type { Step } from '../fixes/step.js';
import type { Cause } from '../messages/cause.js';
import type { PastedPod } from '../paste/read-paste.js';
import type { Language } from '../report/language.js';
import type { Report, Text } from '../report/text.js';

// Everything here is stored in Redis as JSON. Add optional fields freely; anything else needs a migration.

export interface Member {
  subject: Subject;
  /** The pod that shows the cause. */
  pod?: string;
  cause?: Cause;
}

/** Something that the bot follows. Once it exists, only the sweep writes it. */
export interface Incident {
  id: string;
  kind: 'question' | 'alert' | 'digest';
  channel: string;
  language: Language;
  mention: string[];
  /** Capped; `workloads` and `pods` count them all. */
  members: Member[];
  workloads: number;
  pods: number;
  /** A question about one pod follows that pod alone. */
  onlyPod?: boolean;
  /** When each cause was last seen. Only a digest has more than one. */
  causes: Record<string, number>;
  openedAt: number;
  since: number;
  clearSince?: number;
  resolvedAt?: number;
  /** Its workloads are still stuck, and belong to another incident now. */
  merged?: boolean;
  /** Changes whenever the thread should be looked at again. */
  revision: string;
}

export type Phase = 'stuck' | 'starting' | 'resolved' | 'merged';

/** A reply that tells of a change, since an edit notifies nobody. */
export interface Notice {
  id: string;
  kind: 'cause-changed' | 'reopened' | 'reminder';
  headline: Record<Language, Text>;
}

/** The buttons under one fix: one offer, or one for each node that might hold a volume's data. */
export interface OfferSlot {
  key: string;
  offers: { id: string; node: string }[];
  /** Why the API server would not take the patch. */
  refusal?: string;
  /** The thread still shows the fix, but it is not known to hold now. */
  withdrawn?: boolean;
}

export interface Post {
  ts: string;
  hash: string;
  postedAt: number;
  editedAt?: number;
}

/** What a Slack thread shows. Written only under the thread's lock. */
export interface Thread {
  id: string;
  kind: Incident['kind'];
  channel: string;
  /** Set when the question was asked inside someone else's thread. */
  parentTs?: string;
  language: Language;
  mention: string[];
  phase: Phase;
  members: Member[];
  onlyPod?: boolean;
  counts: { workloads: number; waiting: number; wanted: number };
  since: number;
  resolvedAt?: number;
  staleSince?: number;
  causeKey?: string;
  /** In every language, so that the thread can still be switched when the pods are gone. */
  reports?: Record<Language, Report>;
  /** Other waiting pods of the workload may have another cause than this one. */
  examinedPod?: string;
  slots: OfferSlot[];
  notices: Notice[];
  snooze?: { by: string; until?: number };
  /** By the name of the message: `head`, `detail`, a notice's id or an offer's. */
  posts: Record<string, Post>;
}

/** The answer to a paste. It holds what was extracted, never the text. */
export interface PasteThread {
  id: string;
  channel: string;
  user: string;
  language: Language;
  /** The thread that it was asked in. Without one, the first post is a new channel message. */
  parentTs?: string;
  pods: PastedPod[];
  posts: string[];
}

export interface FixResult {
  total: number;
  scheduled: number;
  running: number;
  nodes: string[];
  afterMs: number;
}

export type Setback =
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
  setback?: Setback;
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
