import type { Blocker } from '../scheduler/blocker.js';

/** The names in `unpend explain -o json`. Scripts rely on them. */
export type Cause =
  | Blocker['cause']
  | 'quota'
  | 'scheduling-gate'
  | 'no-scheduler'
  | 'no-nodes'
  | 'resource-claim'
  | 'image-pull'
  | 'attach-failed'
  | 'mount-failed'
  | 'config-missing'
  | 'sandbox-failed'
  | 'init-blocked'
  | 'unknown';
