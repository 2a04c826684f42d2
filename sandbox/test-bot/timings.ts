import type { Timings } from '../../src/common/timings.js';

/**
 * What tests run with, unless they ask for others. The locks stay long enough for an overloaded machine, and whatever
 * waits for the real scheduler or API server keeps its real length.
 */
export const SHORT_TIMINGS = {
  betweenEditsMs: 500,
  betweenPostsMs: 50,
  ratePeriodMs: 5000,
  betweenSweepsMs: 250,
  settleMs: 1000,
  clearForMs: 1500,
  unsettledLookMs: 3000,
  threadRetryMs: 2000,
  jobLockMs: 5000,
  recordLockMs: 4000,
  longestJobBackoffMs: 3000,
  fixPollMs: 250,
  forgePollMs: 500,
  needlessAfterMs: 2500,
  longestWatchBackoffMs: 2000,
} satisfies Partial<Timings>;
