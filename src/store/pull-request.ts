import type { Change, ChangeTarget } from '../cluster/change.js';
import type { Subject } from '../cluster/model/workload.js';
import { hashOf } from '../common/ids.js';
import type { RefusalReason } from '../gitops/refusal.js';
import type { Risk } from '../remedies/hazards.js';
import type { RemedyKind } from '../remedies/ranking.js';

export interface Refused {
  reason: RefusalReason;
  detail: string;
}

/** A proven edit, as a thread shows it. */
export interface ShownEdit {
  /** The same for this change to this file, whichever thread or cluster finds it. */
  pullRequestId: string;
  repository: { url: string; name: string };
  base: string;
  path: string;
  /** Absent in an edit from 0.3.0, until it is proven again. */
  shortDiff?: string;
  /** `isManual`: after a merge, a person must still sync it. */
  deployer: ChangeTarget & { isManual: boolean };
}

/** One remedy in one thread that may become a pull request. Written only under the thread's lock. */
export interface GitOffer {
  id: string;
  threadId: string;
  channel: string;
  subject: Subject;
  /** The one that was examined. */
  pod?: string;
  remedy: RemedyKind;
  change: Change;
  risk: Risk;
  /** Whose approvers may open it. */
  namespaces: string[];
  /** When to prove it, or prove it again. */
  dueAt: number;
  /** Once it has been tried, it has one of these. */
  edit?: ShownEdit;
  refused?: Refused;
  /** Whoever sees one of these may be shown the edit or the refusal, which tell of the source. */
  sourceNamespaces?: string[];
  /** The digest in the button that 0.3.0 posted, and the edit that this stands for. */
  postedAs?: { digest: string } & Pick<ShownEdit, 'pullRequestId' | 'shortDiff'>;
  /** The number of a closed pull request, after someone has asked to be offered the change again. */
  replaces?: number;
}

export type ProvenOffer = GitOffer & { edit: ShownEdit };

export type Setback = Refused | { reason: 'not-stuck' | 'other-remedy' | 'other-edit' | 'too-late' | 'no-branch' };

export interface PodCounts {
  total: number;
  running: number;
  /** Those that have no node, or report an error. */
  stuck: number;
}

interface Terms {
  id: string;
  /** As it was when it was clicked. */
  offer: ProvenOffer;
  asked: { by: string; at: number; clickId: string };
  /** Every thread that tells of it. */
  threads: string[];
  /** Why the forge was last asked in vain. */
  hitch?: Refused;
  /** The hash of what the threads were last asked to show. */
  reported?: string;
}

interface OnForge {
  number: number;
  url: string;
  /** It was there before the click, as when another cluster has opened it. */
  wasFound?: boolean;
  /** When it was first seen in its present state, and when the forge or the deployer was last asked. */
  since: number;
  polledAt: number;
  /** Since when the pods have not waited, while it is open. */
  clearSince?: number;
  isNeedless?: boolean;
  mergeCommit?: string;
  /** The deployer's revisions when they were last found to lack the merge. */
  behindAt?: string;
  syncedAt?: number;
  /** Once they run, or have had time to. */
  pods?: PodCounts;
  isGivenUp?: boolean;
}

/**
 * One change to one file, from the click to Running pods. It outlives offers and threads. Written only under its lock.
 * `branch` is saved before anything is written to the forge, so that a worker that takes over knows where to look.
 */
export type PullRequest = Terms &
  (
    | { state: 'asked'; branch?: string }
    | { state: 'not-opened'; setback: Setback }
    | ({ state: 'open' | 'merged' | 'closed' } & OnForge)
  );

export type AskedPullRequest = Extract<PullRequest, { state: 'asked' }>;
export type OpenedPullRequest = Extract<PullRequest, OnForge>;

export const isOpened = (pull: PullRequest | undefined): pull is OpenedPullRequest =>
  pull !== undefined && 'number' in pull;

/** Such as `acme/deploy#412`. */
export const nameOf = ({ offer, number }: OpenedPullRequest): string => `${offer.edit.repository.name}#${number}`;

/** Whether it is still on its way to the cluster. Once it has arrived, Git may lose the change and need it again. */
export function isUnderWay(pull: PullRequest | undefined): boolean {
  if (!isOpened(pull)) return pull?.state === 'asked';
  return pull.state !== 'closed' && !pull.pods && !pull.isGivenUp;
}

/** Whether this pull request takes the place of the offer's button. */
export const standsFor = (pull: PullRequest | undefined, { replaces }: GitOffer): boolean =>
  isUnderWay(pull) || (pull?.state === 'closed' && pull.number !== replaces);

/** In its button, so that a click covers only the edit that was on the screen. */
export function digestOf({ edit: { pullRequestId, shortDiff }, replaces, postedAs }: ProvenOffer): string {
  const isAsPosted = postedAs?.pullRequestId === pullRequestId && (postedAs.shortDiff ?? shortDiff) === shortDiff;
  return isAsPosted ? postedAs.digest : hashOf([pullRequestId, shortDiff, replaces]);
}

export const isProven = (offer: GitOffer | undefined): offer is ProvenOffer => offer?.edit !== undefined;

/** `sees` is absent for a channel that has no limits. */
export const maySeeSource = (
  namespaces: readonly string[] | undefined,
  sees?: (namespace: string) => boolean,
): boolean => !sees || Boolean(namespaces?.some(sees));
