import { isOfRunbook, type Change } from '../cluster/change.js';
import type { Namespaced } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import type { Translated } from '../i18n/language.js';
import type { Risk } from '../remedies/hazards.js';
import type { PartText } from '../report/answer.js';

export interface FixResult {
  total: number;
  scheduled: number;
  running: number;
  nodes: string[];
  afterMs: number;
  /** Of the nodes that a runbook was asked for. */
  arrival?: {
    added: number;
    asked: number;
    isOverdue: boolean;
    joined?: { name: string; uid: string; pool: string; zone?: string }[];
  };
}

/** `node-changed` is stored and audited for any target whose fix no longer holds. */
export type AbandonReason =
  | {
      kind:
        | 'pod-gone'
        | 'node-changed'
        | 'recreated'
        | 'needs-cluster-approver'
        | 'more-than-shown'
        | 'now-high-risk'
        | 'too-late'
        | 'already-asked'
        | 'already-fixed'
        | 'replayed';
    }
  | { kind: 'refused'; message: string };

/** What was known when the change was sent. */
export interface Write {
  at: number;
  /** Of the object that was read just before. */
  uid: string;
  /** The pods that waited, and how many of them the simulation placed. */
  pods: string[];
  expected: number;
  /** Of a workload: its template's revision before the change, and how many pods are to run in the end. */
  revision?: string;
  total?: number;
  /** Of a runbook: it said that it had the request. */
  isAcknowledged?: boolean;
  /** Of a runbook: its idempotency key, and the uids of its pools' nodes. */
  key?: string;
  nodes?: string[];
}

interface Terms {
  id: string;
  threadId: string;
  channel: string;
  subject: Subject;
  change: Change;
  pod: { name: string; uid: string };
  /** Of the node or workload. A runbook has none. */
  targetUid?: string;
  /** What stands above its buttons. It never changes: other words are another offer. */
  text?: Translated<PartText>;
  /** Shared by the offers of one fix, on whichever node and with whatever words. */
  fixKey: string;
  risk: Risk;
  /** The `hazardKeys` that its thread showed. */
  hazards: string[];
  /** Of the pods that the fix lets in. */
  namespaces: string[];
  /** Of a workload fix, as its thread showed them. */
  restarts?: number;
  toDelete?: string[];
  offeredAt: number;
  expiresAt: number;
  approvers: string[];
  /** Whether every approval so far came from a cluster approver. */
  clusterApproved: boolean;
  /** The requests that have been counted. */
  clicks?: string[];
}

interface Written {
  decidedAt: number;
  write: Write;
  result?: FixResult;
  /** The hash of the result that the thread was last asked to show. */
  reported?: string;
}

interface Undo {
  by: string;
  at: number;
}

/** An undo that would stop pods, waiting for a second click. */
interface UndoQuestion {
  id: string;
  pods: (Namespaced & { uid: string })[];
}

/**
 * One fix on one node or workload, from its button to its undo. Written only under the offer's lock.
 * `writing` is saved before a patch is sent, so that a worker that takes over can tell whether it landed.
 */
export type Offer = Terms &
  (
    | { state: 'open' }
    | {
        state: 'rejected';
        decidedAt: number;
        rejectedBy: string;
        /** Until an approver asks for the fix again. */ stands?: boolean;
      }
    | ({ state: 'approved'; decidedAt: number } & ({ writing?: undefined } | { writing: 'apply'; write: Write }))
    | { state: 'abandoned'; decidedAt: number; setback: AbandonReason }
    | ({ state: 'applied'; undoQuestion?: UndoQuestion } & Written &
        ({ writing?: undefined } | { writing: 'undo'; undo: Undo }))
    | ({ state: 'undone'; undo: Undo } & Written)
  );

export type OfferIn<State extends Offer['state']> = Extract<Offer, { state: State }>;

/** An offer whose patch is on its way. */
export type WritingOffer = Extract<Offer, { writing: string }>;

/** An approval is for now. After an outage longer than this, someone must look again. */
export const APPROVAL_LIFETIME_MS = 5 * 60_000;
const UNDO_WINDOW_MS = 7 * 24 * 60 * 60_000;

export const isApprovalCurrent = ({ decidedAt }: OfferIn<'approved'>, now: number): boolean =>
  now - decidedAt <= APPROVAL_LIFETIME_MS;

export const isUndoable = ({ write, change }: OfferIn<'applied'>, now: number): boolean =>
  !isOfRunbook(change) && now - write.at <= UNDO_WINDOW_MS;
