import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { retryAfterMs } from './errors.js';

/** For a call that no queue retries. The pauses grow, and are never shorter than a rate limit asks. */
export const retrySlack = <T>(
  call: () => Promise<T>,
  retries: number,
  mayPass: (error: Error) => boolean,
): Promise<T> =>
  pRetry(call, {
    retries,
    minTimeout: 500,
    maxTimeout: 1500,
    shouldRetry: async ({ error }) => mayPass(error) && sleep(retryAfterMs(error) ?? 0, true),
  });
