/** The command line itself is wrong. Exits with 2, where any other error exits with 1. */
export class UsageError extends Error {}

/** Puts what failed in front of why. */
export const blaming =
  (what: string) =>
  (error: unknown): never => {
    const { message, cause, code } = error as Error & { code?: string };
    throw new Error(`${what}: ${(cause as Error | undefined)?.message ?? (message || code)}`);
  };
