export function reasonOf(error: unknown): string {
  const { message, cause, code = '' } = error as Error & { code?: string };
  return cause instanceof Error ? reasonOf(cause) : message || code;
}

/** Puts what failed in front of why. */
export const blaming =
  (what: string) =>
  (error: unknown): never => {
    throw new Error(`${what}: ${reasonOf(error)}`);
  };
