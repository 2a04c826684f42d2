import { setTimeout as sleep } from 'node:timers/promises';
import type { webApi } from '@slack/bolt';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../common/clock.js';
import { getOrCreate } from '../common/collections.js';
import { languageNamed, type Language } from '../i18n/language.js';
import type { Person } from '../queue/request.js';
import { respond } from './client.js';
import { isTooLong, lastingError, retryAfterMs, ThreadGone, TooSoon } from './errors.js';
import type { Pacer } from './pacer.js';
import type { Message, SlackBlock } from './views/blocks.js';
import { shortened } from './views/shorten.js';
import { isMemberOf, isOwnTeam, type Workspace } from './workspace.js';

/** A longer wait goes back to the queue, and frees the worker. */
const LONGEST_INLINE_WAIT_MS = 1500;
/** A response URL may be used five times. */
const MOST_SHORTENINGS = 3;
/** How far Slack's clock may be from the bot's. */
const CLOCK_SKEW_SECONDS = 600;
const MOST_PAGES_SEARCHED = 25;
/** Who may read is looked up again after the first time, and is not taken on trust after the second. */
const GROUP_MS = { fresh: 60_000, usable: 10 * 60_000 };
const PROFILE_MS = { fresh: 60_000, usable: 60 * 60_000 };

/** Slack's limit on a message is undocumented, and has been seen below the bot's own. */
async function sendFitting<T>(message: Message, send: (message: Message) => Promise<T>): Promise<T> {
  for (let shortenings = 0; ; shortenings++, message = shortened(message)) {
    try {
      return await send(message);
    } catch (error) {
      if (!isTooLong(error) || shortenings === MOST_SHORTENINGS) throw error;
    }
  }
}

/** Commands and clicks bring a response URL, so this is something typed in the app's Messages tab. */
const isDirectMessage = ({ channel, responseUrl }: Person): boolean => channel.startsWith('D') && !responseUrl;

/** The Web API calls that workers make. */
export class SlackApi {
  private readonly profiles = new LRUCache<string, { locale?: string; isGuest: boolean; at: number }>({ max: 20_000 });
  private readonly lookUps = new Map<string, Promise<void>>();
  private readonly groups = new Map<string, { members: string[]; at: number }>();
  private lastCallFailed = false;

  constructor(
    readonly web: webApi.WebClient,
    private readonly workspace: Workspace,
    private readonly pacer: Pacer,
    private readonly clock: Clock,
    private readonly onError: (method: string) => void,
  ) {}

  async post(channel: string, message: Message, threadTs: string | undefined, urgent: boolean): Promise<string> {
    const { ts, message: posted } = await this.paced('chat.postMessage', channel, urgent, () =>
      sendFitting(message, (content) =>
        this.web.chat.postMessage({
          ...content,
          channel,
          thread_ts: threadTs,
          unfurl_links: false,
          unfurl_media: false,
        }),
      ),
    );
    if (!threadTs || posted?.thread_ts) return ts!;
    // Slack does not refuse a reply to a deleted message, but leaves it loose in the channel.
    await this.paced('chat.delete', undefined, true, () => this.web.chat.delete({ channel, ts: ts! })).catch(() => {});
    throw new ThreadGone();
  }

  async update(channel: string, ts: string, message: Message, urgent: boolean): Promise<void> {
    await this.paced('chat.update', 'edits', urgent, () =>
      sendFitting(message, (content) => this.web.chat.update({ ...content, channel, ts })),
    );
  }

  /** The bot's own message with this first `block_id`, posted since `since`. Nothing if the app may not read history. */
  async findPost(
    channel: string,
    threadTs: string | undefined,
    blockId: string,
    since: number,
  ): Promise<string | undefined> {
    const oldest = String(Math.floor(since / 1000) - CLOCK_SKEW_SECONDS);
    const query = { channel, oldest, limit: 200, cursor: undefined as string | undefined };
    const { conversations } = this.web;
    const read = (): Promise<
      webApi.WebAPICallResult & { messages?: { ts?: string; blocks?: { block_id?: string }[] }[] }
    > => (threadTs ? conversations.replies({ ...query, ts: threadTs }) : conversations.history(query));
    try {
      for (let page = 0; page < MOST_PAGES_SEARCHED && query.cursor !== ''; page++) {
        const { messages = [], response_metadata } = await this.paced('conversations.history', undefined, true, read);
        const found = messages.findLast(({ blocks }) => blocks?.[0]?.block_id === blockId);
        if (found) return found.ts;
        query.cursor = response_metadata?.next_cursor ?? '';
      }
      return undefined;
    } catch (error) {
      if (lastingError(error)) return undefined;
      throw error;
    }
  }

  /** A response URL reaches channels that the bot is not in; only `postEphemeral` is sure to land inside a thread. */
  async replyPrivately(person: Person, message: Message): Promise<void> {
    const { channel, user, responseUrl, threadTs } = person;
    if (isDirectMessage(person)) {
      // Nobody else sees it there, and it should still be there tomorrow.
      await this.post(channel, message, threadTs, true);
      return;
    }
    if (threadTs || !responseUrl) {
      try {
        await this.paced('chat.postEphemeral', undefined, true, () =>
          sendFitting(message, (content) =>
            this.web.chat.postEphemeral({ ...content, channel, user, thread_ts: threadTs }),
          ),
        );
        return;
      } catch (error) {
        if (!responseUrl) throw error;
      }
    }
    await this.paced('response_url', undefined, true, () =>
      sendFitting(message, (content) => respond(responseUrl, content, threadTs)),
    );
  }

  /** `channel` comes back with each click, which otherwise has nowhere to be answered. */
  async publishHome(user: string, channel: string, blocks: SlackBlock[]): Promise<void> {
    const view = { type: 'home' as const, private_metadata: channel, blocks };
    await this.paced('views.publish', undefined, true, () => this.web.views.publish({ user_id: user, view }));
  }

  /** Nothing if Slack gives none, as for a message that has been deleted. */
  linkTo(channel: string, ts: string): Promise<string | undefined> {
    return this.paced('chat.getPermalink', undefined, true, () =>
      this.web.chat.getPermalink({ channel, message_ts: ts }),
    ).then(
      ({ permalink }) => permalink,
      () => undefined,
    );
  }

  /** For readers outside Slack. Anyone can take any name, so the id goes with it. */
  nameOf(user: string): Promise<string> {
    return this.paced('users.info', undefined, true, () => this.web.users.info({ user })).then(
      ({ user: { real_name, name } = {} }) => (real_name || name ? `${real_name || name} (${user})` : user),
      () => user,
    );
  }

  /** Has the person looked up afresh at their next request. */
  forgetLocale(user: string): void {
    const known = this.profiles.get(user);
    if (known) known.at = Math.min(known.at, this.clock.now() - PROFILE_MS.fresh - 1);
  }

  /** A language is not worth a late answer, so a slow or failed look-up gives the last one known, or none. */
  async localeOf(user: string): Promise<string | undefined> {
    await this.brieflyLookUp(user);
    return this.profiles.get(user)?.locale;
  }

  /** An earlier answer covers a failed look-up for a while. With none, this throws. */
  async isGuest(user: string): Promise<boolean> {
    await (this.ageOfProfile(user) > PROFILE_MS.usable ? this.lookUpProfile(user) : this.brieflyLookUp(user));
    return this.wasGuest(user);
  }

  /** At the last look-up. */
  wasGuest(user: string): boolean {
    return this.profiles.get(user)?.isGuest ?? false;
  }

  /** True unless the last call got no usable answer and a fresh check gets none either. */
  async isReachable(): Promise<boolean> {
    if (this.lastCallFailed) await this.paced('auth.test', undefined, true, () => this.web.auth.test()).catch(() => {});
    return !this.lastCallFailed;
  }

  /** From an earlier look-up, for when there is no time for another. */
  likelyLanguage(user: string): Language | undefined {
    return languageNamed(this.profiles.get(user)?.locale);
  }

  /** People from other workspaces see and can click the bot's buttons in a shared channel. */
  async isColleague({ user, team }: Person): Promise<boolean> {
    const isOwn = isOwnTeam(this.workspace, team);
    if (isOwn !== undefined) return isOwn;
    const { user: profile } = await this.paced('users.info', undefined, true, () => this.web.users.info({ user }));
    return isMemberOf(this.workspace, profile);
  }

  /** For approvals. Never cached: someone taken out of a group loses the right at once. */
  membersOf(usergroup: string): Promise<string[]> {
    return this.lookUpGroup(usergroup, undefined);
  }

  /** For deciding what to show, which anyone can ask for at any rate. */
  async recentMembersOf(usergroup: string): Promise<string[]> {
    const known = this.groups.get(usergroup);
    const ageMs = this.clock.now() - (known?.at ?? 0);
    if (!known || ageMs > GROUP_MS.usable) return this.lookUpGroup(usergroup, 'new-groups');
    return ageMs <= GROUP_MS.fresh
      ? known.members
      : this.lookUpGroup(usergroup, 'known-groups').catch(() => known.members);
  }

  private ageOfProfile(user: string): number {
    return this.clock.now() - (this.profiles.get(user)?.at ?? -Infinity);
  }

  private async brieflyLookUp(user: string): Promise<void> {
    if (this.ageOfProfile(user) <= PROFILE_MS.fresh) return;
    await Promise.race([this.lookUpProfile(user).catch(() => {}), sleep(1500, undefined, { ref: false })]);
  }

  private lookUpProfile(user: string): Promise<void> {
    return getOrCreate(this.lookUps, user, () =>
      this.paced('users.info', undefined, true, () => this.web.users.info({ user, include_locale: true }))
        .then(({ user: { locale, is_restricted, is_ultra_restricted } = {} }) => {
          const isGuest = Boolean(is_restricted || is_ultra_restricted);
          this.profiles.set(user, { locale, isGuest, at: this.clock.now() });
        })
        .finally(() => this.lookUps.delete(user)),
    );
  }

  private async lookUpGroup(usergroup: string, lane: string | undefined): Promise<string[]> {
    const { users: members = [] } = await this.paced('usergroups.users.list', lane, false, () =>
      this.web.usergroups.users.list({ usergroup }),
    );
    this.groups.set(usergroup, { members, at: this.clock.now() });
    return members;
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
      const waitMs = retryAfterMs(error);
      this.lastCallFailed =
        waitMs === undefined && /^(|invalid_auth|token_revoked|account_inactive)$/.test(lastingError(error) ?? '');
      this.onError(method);
      if (waitMs === undefined) throw error;
      if (lane) await this.pacer.pause(lane, waitMs);
      throw new TooSoon(waitMs);
    }
  }
}
