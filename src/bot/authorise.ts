import { phrase, type Phrase } from '../i18n/phrase.js';
import type { Person } from '../queue/request.js';
import { TooSoon } from '../slack/errors.js';
import type { FleetMember } from '../store/fleet-store.js';
import type { Bot } from './bot.js';

export type Denial = 'outsider' | 'not-approver' | 'lookup-failed';

const warnOfLookUp = ({ log }: Bot, { user }: Person, error: Error): void =>
  log.warn({ user, reason: error.message }, 'Could not look a person up');

/**
 * Why this person is not among the users and groups listed, if they are not. In doubt, they are not.
 * To `read`, a recent look-up of a group will do. To `decide` takes a fresh one, and throws `TooSoon` at a rate limit.
 */
export async function denialOf(
  bot: Bot,
  person: Person,
  allowed: readonly string[],
  purpose: 'read' | 'decide' = 'read',
): Promise<Denial | undefined> {
  const { slack } = bot;
  const failures: Error[] = [];
  const failed = (error: Error): false => {
    warnOfLookUp(bot, person, error);
    failures.push(error);
    return false;
  };
  const isIn = (group: string): Promise<boolean> =>
    (purpose === 'read' ? slack.people.recentMembersOf(group) : slack.people.membersOf(group)).then(
      (members) => members.includes(person.user),
      failed,
    );
  const isColleague = await slack.people.isColleague(person).catch(failed);
  if (isColleague && allowed.includes(person.user)) return undefined;
  if (isColleague && (await Promise.all(allowed.filter((id) => id.startsWith('S')).map(isIn))).includes(true))
    return undefined;
  const rateLimit = failures.find((error) => error instanceof TooSoon);
  if (rateLimit && purpose === 'decide') throw rateLimit;
  if (failures.length > 0) return 'lookup-failed';
  return isColleague ? 'not-approver' : 'outsider';
}

/**
 * Those of the clusters that answer this person here, as far as being a guest goes. A guest needs a listed channel, or
 * to be an approver. So does anyone whom Slack cannot look up.
 */
export async function clustersOpenTo(bot: Bot, from: Person, clusters: readonly FleetMember[]): Promise<FleetMember[]> {
  const limits = clusters.map((cluster) => bot.fleet.accessIn(from.channel, cluster).guests);
  if (limits.every((guests) => !guests)) return [...clusters];
  const isGuest = await bot.slack.people.isGuest(from.user).catch((error: Error) => warnOfLookUp(bot, from, error));
  if (isGuest === false) return [...clusters];
  const open: FleetMember[] = [];
  // In turn, so that a group that many clusters list is looked up once.
  for (const [at, guests] of limits.entries())
    if (!guests || !(await denialOf(bot, from, guests))) open.push(clusters[at]!);
  return open;
}

/** Why none of the clusters answers someone who is, or may be, a guest. */
export async function refusalOfGuest(bot: Bot, from: Person, clusters = [bot.fleet.own]): Promise<Phrase | undefined> {
  if ((await clustersOpenTo(bot, from, clusters)).length > 0) return undefined;
  return phrase(bot.slack.people.wasGuest(from.user) ? 'refusal.guest' : 'refusal.membership-unknown');
}

/** Slack keeps outsiders from slash commands, but not from mentions and buttons. It keeps guests from nothing. */
export async function refusalOfOutsider(bot: Bot, from: Person, clusters?: FleetMember[]): Promise<Phrase | undefined> {
  const denial = await denialOf(bot, from, [from.user]);
  if (!denial) return refusalOfGuest(bot, from, clusters);
  return phrase(denial === 'outsider' ? 'refusal.outsider' : 'refusal.membership-unknown');
}

/** Why this person may not ask about the cluster here, if they may not. */
export async function refusalToAnswer(bot: Bot, from: Person): Promise<Phrase | undefined> {
  const { onlyFor } = bot.fleet.accessIn(from.channel);
  if (!onlyFor) return refusalOfOutsider(bot, from);
  const denial = await denialOf(bot, from, onlyFor);
  return denial && phrase(denial === 'lookup-failed' ? 'refusal.groups-unknown' : 'refusal.unlisted-channel');
}
