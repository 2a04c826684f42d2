import type { Request } from './request.js';

/** A job holds a key, and its worker reads the present. A change to these shapes needs a conversion in `store/migrate.ts`. */
export type Job =
  | Request
  | { type: 'refresh'; threadId: string; urgent?: boolean; recheck?: boolean }
  | { type: 'apply'; offerId: string }
  | { type: 'verify'; offerId: string }
  | { type: 'summary'; channel: string }
  | { type: 'prove'; offerId: string }
  | { type: 'pull-request'; pullRequestId: string; clickId: string };

/** `laterMs` is returned by a job that wants to run again. Waiting is not a failure. */
export type JobResult = { laterMs: number } | void;

export interface JobRunner {
  run: (job: Job) => Promise<JobResult>;
  /** Whether trying again would only fail in the same way. */
  isLasting: (error: Error) => boolean;
  onSetAside: () => void;
  onGiveUp: (job: Job) => Promise<void>;
}
