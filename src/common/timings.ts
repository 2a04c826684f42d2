/** The pauses and deadlines that pace the bot. They are not settings: only the tests' entry point changes them. */
export const TIMINGS = {
  /** The least time between two edits of one message, unless a person has clicked it. */
  betweenEditsMs: 10_000,
  /** Slack allows about one post a second in a channel. */
  betweenPostsMs: 1100,
  /** Slack counts edits and look-ups over this period. */
  ratePeriodMs: 60_000,

  betweenSweepsMs: 1000,
  /** A new cause must last this long before it is told. */
  settleMs: 2500,
  /** A cause that may pass must last longer, as the scheduler can take ten seconds to retry a pod that now fits. */
  settleIfMayPassMs: 15_000,
  /** A ReplicaSet takes a moment to replace a deleted pod, and a gap this short is no recovery. */
  clearForMs: 3000,
  /** A thread is looked at again this soon when the replica that refreshed it did not see what the sweep saw. */
  unsettledLookMs: 15_000,
  /** A thread that Slack refused is tried again no sooner than this. */
  threadRetryMs: 10_000,

  /** Another replica takes over the jobs of one that was killed after this long. */
  jobLockMs: 10_000,
  /** A holder renews its lock on a record, so this is only how long a dead one keeps others waiting. */
  recordLockMs: 6000,
  longestJobBackoffMs: 15_000,

  /** The pods of a fix are counted this often at first. */
  fixPollMs: 2000,
  /** The forge is asked about a pull request no more often than this. */
  forgePollMs: 3000,
  /** An open pull request is called needless once nothing has waited for this long. */
  needlessAfterMs: 5000,

  /** A bot on its own exits if the API server has listed nothing by then. */
  firstContactMs: 15_000,
  /** For this long a failing kind makes the whole cache stale, as it may be the start of an outage. */
  blipMs: 5000,
  /** The API server is asked to end each watch after this long. */
  watchSeconds: 20,
  /** A watch that outlives its time by this much has gone silent. */
  watchGraceMs: 5000,
  longestWatchBackoffMs: 10_000,
  /** A kind that RBAC hides, or that the cluster lacks, is asked for again this often. */
  missingKindRetryMs: 60_000,
};

export type Timings = Readonly<typeof TIMINGS>;
