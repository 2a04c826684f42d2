/** The command line itself is wrong. Exits with 2, where any other error exits with 1. */
export class UsageError extends Error {}
