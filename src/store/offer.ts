import type { Change, ChangeTarget } from '../cluster/change.js';
import type { Namespaced } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import type { Refused } from '../gitops/refusal.js';
import type { Translated } from '../i18n/language.js';
import type { Risk } from '../remedies/hazards.js';
import type { RemedyKind } from '../remedies/ranking.js';
import type { Dip } from '../remedies/remedy.js';
import type { PartText } from '../report/answer.js';

/** The ways in which an approved change is made. Each has a row in `bot/deliveries/table.ts`. */
export const DELIVERY_KINDS = ['node', 'workload', 'runbook', 'pull-request'] as const;

export type DeliveryKind = (typeof DELIVERY_KINDS)[number];

/** With these, the bot makes the change itself. */
export type FixDeliveryKind = Exclude<DeliveryKind, 'pull-request'>;

/** How many of the nodes that a runbook was asked for have joined. */
export interface RunbookArrival {
  added: number;
  asked: number;
  isOverdue: boolean;
  joined?: { name: string; uid: string; pool: string; zone?: string }[];
}

export interface FixResult {
  total: number;
  scheduled: number;
  running: number;
  /** Of each of those counts, this many ran before the write. `nodes` and `afterMs` are of the others. */
  kept?: number;
  nodes: string[];
  afterMs: number;
  arrival?: RunbookArrival;
  /** The other workloads whose pods are on the nodes that have joined. */
  takenBy?: Subject[];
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
        | 'over-budget'
        | 'already-asked'
        | 'already-fixed'
        | 'replayed';
    }
  | { kind: 'refused'; message: string };

/** What was known when the change was sent. */
export interface Write {
  at: number;
  /** The pods that waited, as `namespace/name` outside the subject's own, and how many of them the simulation placed. */
  pods: string[];
  expected: number;
  /** A patch records the uid of the object that was read just before. */
  uid?: string;
  /** A workload's patch records the template's revision before the change. */
  revision?: string;
  /** How many pods the fix is judged by, with those that are yet to be made. */
  total?: number;
  /** The threads that were open about those pods. An undo reopens them. */
  threads?: string[];
  /** A runbook's call records its idempotency key, the uids of its pools' nodes, and whether the runbook answered. */
  key?: string;
  nodes?: string[];
  isAcknowledged?: boolean;
}

/** What every offer says: who may have which change made, and for whom. */
export interface OfferTerms {
  id: string;
  threadId: string;
  channel: string;
  subject: Subject;
  /** The pod that was examined. */
  pod?: { name: string };
  change: Change;
  risk: Risk;
  /** The approvers of these namespaces may approve it. For a fix, they are those of the pods that it lets in. */
  namespaces: string[];
}

interface FixTerms extends OfferTerms {
  delivery: FixDeliveryKind;
  pod: { name: string; uid: string };
  /** The uid of the node or workload that was shown. */
  targetUid?: string;
  /** The words above its buttons. They never change: other words are another offer. */
  text?: Translated<PartText>;
  /** The offers of one fix share this, on whichever node and with whatever words. */
  fixKey: string;
  /** The `hazardKeys` that its thread showed. */
  hazards: string[];
  /** How many running pods its thread said would restart, and which stuck pods a person must delete. */
  restarts?: number;
  toDelete?: string[];
  /** How far its thread said that serving would drop. */
  dips?: Dip[];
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
 * One fix, from its button to its undo. It is written only under the offer's lock.
 * `writing` is saved before the change is sent, so that a worker that takes over can tell whether it landed.
 */
export type FixOffer = FixTerms &
  (
    | { state: 'open' }
    | {
        state: 'rejected';
        decidedAt: number;
        rejectedBy: string;
        /** It stands until an approver asks for the fix again. */
        stands?: boolean;
      }
    | ({ state: 'approved'; decidedAt: number } & ({ writing?: undefined } | { writing: 'apply'; write: Write }))
    | { state: 'abandoned'; decidedAt: number; reason: AbandonReason }
    | ({ state: 'applied'; undoQuestion?: UndoQuestion } & Written &
        ({ writing?: undefined } | { writing: 'undo'; undo: Undo }))
    | ({ state: 'undone'; undo: Undo } & Written)
  );

/** A proven edit, as a thread shows it. */
export interface ShownEdit {
  /** The same for this change to this file, whichever thread or cluster finds it. */
  pullRequestId: string;
  repository: { url: string; name: string };
  base: string;
  path: string;
  /** The migration drops it, and the next proof brings it back. */
  shortDiff?: string;
  /** The release's other workloads that get the change too. */
  reaches?: string[];
  /** The commit of which it undoes a part. */
  undone?: { commit: string; author: string };
  /** `isManual`: after a merge, a person must still sync it. */
  deployer: ChangeTarget & { isManual: boolean };
}

/** A change that belongs in Git. It is written only under the thread's lock. */
export interface PullRequestOffer extends OfferTerms {
  delivery: 'pull-request';
  /** A click does not change the offer. It begins a `PullRequest`, which has the state. */
  state?: undefined;
  remedy: RemedyKind;
  /** When to prove it, or prove it again. */
  dueAt: number;
  /** Once it has been tried, it has one of these. */
  edit?: ShownEdit;
  refused?: Refused;
  /** Whoever sees one of these may be shown the edit or the refusal, which tell of the source. */
  sourceNamespaces?: string[];
  /** The button holds it, so that a click covers only the edit that was on the screen. */
  digest?: string;
  /** The number of a closed pull request, after someone has asked to be offered the change again. */
  replaces?: number;
}

/** One remedy with a button, in one thread. */
export type Offer = FixOffer | PullRequestOffer;

export const isFixOffer = (offer: Offer): offer is FixOffer => offer.delivery !== 'pull-request';

export const isPullRequestOffer = (offer: Offer): offer is PullRequestOffer => offer.delivery === 'pull-request';

export type OfferIn<State extends FixOffer['state']> = Extract<FixOffer, { state: State }>;

export type SentOffer = OfferIn<'applied' | 'undone'>;

export const isSent = (offer: Offer): offer is SentOffer => offer.state === 'applied' || offer.state === 'undone';

/** An offer whose change is on its way. */
export type WritingOffer = Extract<FixOffer, { writing: string }>;

/** An approval is for now. After an outage longer than this, someone must look again. */
export const APPROVAL_LIFETIME_MS = 5 * 60_000;
const UNDO_WINDOW_MS = 7 * 24 * 60 * 60_000;

export const isApprovalCurrent = ({ decidedAt }: OfferIn<'approved'>, now: number): boolean =>
  now - decidedAt <= APPROVAL_LIFETIME_MS;

export const isInUndoWindow = ({ write }: { write: Pick<Write, 'at'> }, now: number): boolean =>
  now - write.at <= UNDO_WINDOW_MS;

/** An offer's state changes only under this lock. */
export const offerLock = (id: string): string => `offer:${id}`;
