/** The command line itself is wrong. Exits with 2, where any other error exits with 1. */
export class UsageError extends Error {}

export function reasonOf(error: unknown): string {
  const { message, cause, code = '' } = error as Error & { code?: string };
  return (cause as Error | undefined)?.message ?? (message || code);
}

/** Puts what failed in front of why. */
export const blaming =
  (what: string) =>
  (error: unknown): never => {
    throw new Error(`${what}: ${reasonOf(error)}`);
  };
