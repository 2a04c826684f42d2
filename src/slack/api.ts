import { setTimeout as sleep } from 'node:timers/promises';
import { webApi, type Logger } from '@slack/bolt';
import { LRUCache } from 'lru-cache';
import { languageNamed, type Language } from '../i18n/language.js';
import type { Person } from '../queue/request.js';
import type { Pacer } from './pacer.js';
import type { Message } from './views/blocks.js';

const TIMEOUT_MS = 8000;
/** A longer wait goes back to the queue, and frees the worker. */
const LONGEST_INLINE_WAIT_MS = 1500;
const PASSING_ERRORS = new Set([
  'internal_error',
  'fatal_error',
  'service_unavailable',
  'request_timeout',
  'ratelimited',
  'rate_limited',
]);

/** Not a failure: the call may be made after this long. */
export class TooSoon extends Error {
  constructor(readonly waitMs: number) {
    super(`Slack may be called again in ${waitMs} ms`);
  }
}

/** Slack's code for a refusal that trying again will not change. */
export function lastingError(error: unknown): string | undefined {
  const code = error instanceof webApi.WebAPIPlatformError ? error.data.error : undefined;
  return code && !PASSING_ERRORS.has(code) ? code : undefined;
}

/** The client's own retries would post twice and sleep without limit, so the queue does the retrying. */
export const clientOptions = (slackApiUrl: string | undefined): webApi.WebClientOptions => ({
  slackApiUrl,
  timeout: TIMEOUT_MS,
  retryConfig: { retries: 0 },
  rejectRateLimitedCalls: true,
});

export const webClient = (token: string, apiUrl: string | undefined, logger: Logger): webApi.WebClient =>
  new webApi.WebClient(token, { ...clientOptions(apiUrl), logger });

/** Slack's answer goes to the person alone, and leaves the clicked message as it is. */
export async function respond(responseUrl: string, message: Message, threadTs?: string): Promise<void> {
  const response = await fetch(responseUrl, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ ...message, response_type: 'ephemeral', replace_original: false, thread_ts: threadTs }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (response.status === 429) throw new TooSoon(Number(response.headers.get('retry-after') ?? 1) * 1000);
  // Any other 4xx is a used-up or expired address, and there is no other way to the person.
  if (response.status >= 500) throw new Error(`Slack answered a private reply with ${response.status}`);
}

/** The Web API calls that workers make. */
export class SlackApi {
  private readonly locales = new LRUCache<string, string>({ max: 5000, ttl: 60_000, noDeleteOnStaleGet: true });
  private lastCallFailed = false;

  constructor(
    readonly web: webApi.WebClient,
    readonly teamId: string | undefined,
    private readonly pacer: Pacer,
    private readonly onError: (method: string) => void,
  ) {}

  async post(channel: string, message: Message, threadTs: string | undefined, urgent: boolean): Promise<string> {
    const { ts } = await this.paced('chat.postMessage', channel, urgent, () =>
      this.web.chat.postMessage({ ...message, channel, thread_ts: threadTs, unfurl_links: false, unfurl_media: false }),
    );
    return ts!;
  }

  async update(channel: string, ts: string, message: Message, urgent: boolean): Promise<void> {
    await this.paced('chat.update', 'edits', urgent, () => this.web.chat.update({ ...message, channel, ts }));
  }

  /** The bot's own message with this first `block_id`, posted since `since`. Nothing if the app may not read history. */
  async findPost(
    channel: string,
    threadTs: string | undefined,
    blockId: string,
    since: number,
  ): Promise<string | undefined> {
    // Slack's clock is not the bot's.
    const query = { channel, oldest: String(Math.floor(since / 1000) - 600), limit: 200 };
    const { conversations } = this.web;
    const read = (): Promise<{ messages?: { ts?: string; blocks?: { block_id?: string }[] }[] }> =>
      threadTs ? conversations.replies({ ...query, ts: threadTs }) : conversations.history(query);
    try {
      const { messages = [] } = await this.paced('conversations.history', undefined, true, read);
      return messages.findLast(({ blocks }) => blocks?.[0]?.block_id === blockId)?.ts;
    } catch (error) {
      if (lastingError(error)) return undefined;
      throw error;
    }
  }

  /** A response URL reaches channels that the bot is not in; only `postEphemeral` is sure to land inside a thread. */
  async replyPrivately({ channel, user, responseUrl, threadTs }: Person, message: Message): Promise<void> {
    if (threadTs || !responseUrl) {
      try {
        await this.paced('chat.postEphemeral', undefined, true, () =>
          this.web.chat.postEphemeral({ ...message, channel, user, thread_ts: threadTs }),
        );
        return;
      } catch (error) {
        if (!responseUrl) throw error;
      }
    }
    await this.paced('response_url', undefined, true, () => respond(responseUrl, message, threadTs));
  }

  /** A language is not worth a late answer, so a slow or failed look-up gives none. */
  async localeOf(user: string): Promise<string | undefined> {
    const known = this.locales.get(user);
    if (known !== undefined) return known;
    const lookUp = this.paced('users.info', undefined, true, () =>
      this.web.users.info({ user, include_locale: true }),
    ).then(
      (answer) => this.locales.set(user, answer.user?.locale ?? '').get(user),
      () => undefined,
    );
    return Promise.race([lookUp, sleep(1500, undefined, { ref: false })]);
  }

  /** True unless the last call got no usable answer and a fresh check gets none either. */
  async isReachable(): Promise<boolean> {
    if (this.lastCallFailed) await this.paced('auth.test', undefined, true, () => this.web.auth.test()).catch(() => {});
    return !this.lastCallFailed;
  }

  /** From an earlier look-up, for when there is no time for another. */
  likelyLanguage(user: string): Language | undefined {
    return languageNamed(this.locales.get(user, { allowStale: true }));
  }

  /** People from other workspaces see and can click the bot's buttons in a shared channel. */
  async isColleague({ user, team }: Person): Promise<boolean> {
    if (team) return team === this.teamId;
    const { user: profile } = await this.paced('users.info', undefined, true, () => this.web.users.info({ user }));
    return !profile?.is_stranger && (profile?.team_id ?? this.teamId) === this.teamId;
  }

  /** Never cached: someone taken out of a group loses the right at once. */
  async membersOf(usergroup: string): Promise<string[]> {
    return (
      (await this.paced('usergroups.users.list', undefined, true, () => this.web.usergroups.users.list({ usergroup })))
        .users ?? []
    );
  }

  private async paced<T>(
    method: string,
    lane: string | undefined,
    urgent: boolean,
    call: () => Promise<T>,
  ): Promise<T> {
    for (let waited = 0; lane;) {
      const waitMs = await this.pacer.waitFor(lane, urgent);
      if (waitMs === 0) break;
      if ((waited += waitMs) > LONGEST_INLINE_WAIT_MS) throw new TooSoon(waitMs);
      await sleep(waitMs);
    }
    try {
      const answer = await call();
      this.lastCallFailed = false;
      return answer;
    } catch (error) {
      this.lastCallFailed =
        !(error instanceof webApi.WebAPIRateLimitedError) &&
        /^(|invalid_auth|token_revoked|account_inactive)$/.test(lastingError(error) ?? '');
      this.onError(method);
      if (!(error instanceof webApi.WebAPIRateLimitedError)) throw error;
      if (lane) await this.pacer.pause(lane, error.retryAfter * 1000);
      throw new TooSoon(error.retryAfter * 1000);
    }
  }
}
