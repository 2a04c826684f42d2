import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  timeoutMs?: number;
  intervalMs?: number;
  /** Ends the wait early, with the signal's reason as the error. */
  signal?: AbortSignal;
}

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/** Retries until `attempt` stops throwing, as a block of `expect`s does. On time-out it throws the last failure. */
export async function eventually<T>(attempt: () => T | Promise<T>, options: WaitOptions = {}): Promise<T> {
  const { timeoutMs = 30_000, intervalMs = 50, signal } = options;
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (failure) {
      if (Date.now() >= deadline) throw failure;
    }
    await sleep(intervalMs);
  }
}

/** Retries until `check` returns something truthy, and returns that. */
export function until<T>(
  check: () => T | Promise<T>,
  options: WaitOptions & { what?: string } = {},
): Promise<Truthy<T>> {
  return eventually(async () => {
    const value = await check();
    if (!value) throw new Error(`Timed out waiting for ${options.what ?? check.toString()}`);
    return value as Truthy<T>;
  }, options);
}
