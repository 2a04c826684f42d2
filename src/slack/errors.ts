import { webApi } from '@slack/bolt';

const PASSING_ERRORS = new Set([
  'internal_error',
  'fatal_error',
  'service_unavailable',
  'request_timeout',
  'ratelimited',
  'rate_limited',
  'update_failed',
  // While a workspace is being moved into an Enterprise Grid organisation.
  'team_added_to_org',
  'org_login_required',
]);

/** Not a failure: the call may be made after this long. */
export class TooSoon extends Error {
  constructor(readonly waitMs: number) {
    super(`Slack may be called again in ${waitMs} ms`);
  }
}

/** The message that a reply was meant for has been deleted. */
export class ThreadGone extends Error {}

/** Slack's code for a refusal that trying again will not change. */
export function lastingError(error: unknown): string | undefined {
  if (error instanceof ThreadGone) return 'thread_not_found';
  const code = error instanceof webApi.WebAPIPlatformError ? error.data.error : undefined;
  return code && !PASSING_ERRORS.has(code) ? code : undefined;
}

/** How long Slack has asked for, if the error is a rate limit. */
export const retryAfterMs = (error: unknown): number | undefined =>
  error instanceof webApi.WebAPIRateLimitedError ? error.retryAfter * 1000 : undefined;

const TOO_LONG = /msg_(blocks_)?too_long/;

/** The error may come from a Web API call or from a response URL. */
export const isTooLong = (error: unknown): boolean => TOO_LONG.test((error as Error).message);

export const hasInvalidBlocks = (error: unknown): boolean => (error as Error).message.includes('invalid_blocks');
