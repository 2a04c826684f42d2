import { setTimeout as sleep } from 'node:timers/promises';
import type { webApi } from '@slack/bolt';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../common/clock.js';
import { getOrCreate } from '../common/collections.js';
import { languageNamed, type Language } from '../i18n/language.js';
import type { Person } from '../queue/request.js';
import { isMemberOf, isOwnTeam, type Workspace } from './workspace.js';

/** Who may read is looked up again after the first time, and is not taken on trust after the second. */
const GROUP_MS = { fresh: 60_000, usable: 10 * 60_000 };
const PROFILE_MS = { fresh: 60_000, usable: 60 * 60_000 };

/** Who the people in Slack are: their languages, whether they are guests or outsiders, and their groups. */
export class People {
  private readonly profiles = new LRUCache<string, { locale?: string; isGuest: boolean; at: number }>({ max: 20_000 });
  private readonly lookUps = new Map<string, Promise<void>>();
  private readonly groups = new Map<string, { members: string[]; at: number }>();

  constructor(
    private readonly web: webApi.WebClient,
    private readonly workspace: Workspace,
    private readonly clock: Clock,
    private readonly call: <T>(method: string, request: () => Promise<T>, lane?: string) => Promise<T>,
  ) {}

  /** For readers outside Slack, and where a mention would notify. Anyone can take any name, so the id goes with it. */
  nameOf(user: string): Promise<string> {
    return this.call('users.info', () => this.web.users.info({ user })).then(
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

  /** Whether the user was a guest at the last look-up. */
  wasGuest(user: string): boolean {
    return this.profiles.get(user)?.isGuest ?? false;
  }

  /** From an earlier look-up, for when there is no time for another. */
  likelyLanguage(user: string): Language | undefined {
    return languageNamed(this.profiles.get(user)?.locale);
  }

  /** People from other workspaces see and can click the bot's buttons in a shared channel. */
  async isColleague({ user, team }: Person): Promise<boolean> {
    const isOwn = isOwnTeam(this.workspace, team);
    if (isOwn !== undefined) return isOwn;
    const { user: profile } = await this.call('users.info', () => this.web.users.info({ user }));
    return isMemberOf(this.workspace, profile);
  }

  /** Never cached, so that someone who is taken out of a group loses the right to approve at once. */
  async membersOf(usergroup: string, lane?: string): Promise<string[]> {
    const list = (): Promise<{ users?: string[] }> => this.web.usergroups.users.list({ usergroup });
    const { users: members = [] } = await this.call('usergroups.users.list', list, lane);
    this.groups.set(usergroup, { members, at: this.clock.now() });
    return members;
  }

  /** For deciding what to show, which anyone can ask for at any rate. */
  async recentMembersOf(usergroup: string): Promise<string[]> {
    const known = this.groups.get(usergroup);
    const ageMs = this.clock.now() - (known?.at ?? 0);
    if (!known || ageMs > GROUP_MS.usable) return this.membersOf(usergroup, 'new-groups');
    return ageMs <= GROUP_MS.fresh
      ? known.members
      : this.membersOf(usergroup, 'known-groups').catch(() => known.members);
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
      this.call('users.info', () => this.web.users.info({ user, include_locale: true }))
        .then(({ user: { locale, is_restricted, is_ultra_restricted } = {} }) => {
          const isGuest = Boolean(is_restricted || is_ultra_restricted);
          this.profiles.set(user, { locale, isGuest, at: this.clock.now() });
        })
        .finally(() => this.lookUps.delete(user)),
    );
  }
}
