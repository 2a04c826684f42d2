import { webApi } from '@slack/bolt';
import { isTooLong, TooSoon } from './errors.js';
import { boltLogger } from './logger.js';
import type { Message } from './views/blocks.js';

const TIMEOUT_MS = 8000;

/** The client's own retries would post twice and sleep without limit, so the queue does the retrying. */
export const clientOptions = (slackApiUrl: string | undefined): webApi.WebClientOptions => ({
  slackApiUrl,
  timeout: TIMEOUT_MS,
  retryConfig: { retries: 0 },
  rejectRateLimitedCalls: true,
});

/** Without a logger it is silent, for a command that reports each failure itself. */
export const webClient = (token: string, apiUrl: string | undefined, logger = boltLogger()): webApi.WebClient =>
  new webApi.WebClient(token, { ...clientOptions(apiUrl), logger });

/** Slack's answer goes to the person alone, and leaves the clicked message as it is. */
export async function respond(responseUrl: string, message: Message, threadTs?: string): Promise<void> {
  const response = await fetch(responseUrl, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ ...message, response_type: 'ephemeral', replace_original: false, thread_ts: threadTs }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const answer = await response.text();
  if (isTooLong(new Error(answer))) throw new Error('Slack refused a private reply: msg_too_long');
  if (response.status === 429) throw new TooSoon(Number(response.headers.get('retry-after') ?? 1) * 1000);
  // Any other 4xx is a used-up or expired address, and there is no other way to the person.
  if (response.status >= 500) throw new Error(`Slack answered a private reply with ${response.status}`);
}
