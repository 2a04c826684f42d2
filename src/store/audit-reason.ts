import type { AbandonReason } from './offer.js';

/** Why a click changed nothing. `not-approver-ask` is `not-approver`, where the person was told whom to ask. */
export type ClickRefusal =
  | 'outsider'
  | 'not-approver'
  | 'not-approver-ask'
  | 'lookup-failed'
  | 'expired'
  | 'replayed'
  | 'needs-someone-else'
  | 'stale'
  | 'undo-expired'
  | 'changed-since'
  | 'set-again'
  | 'would-evict'
  | 'would-stop'
  | 'api-server';

/** Stored and logged, so none is ever renamed. */
export type AuditReason = ClickRefusal | AbandonReason['kind'];
