import { phrase, type Phrase } from '../i18n/phrase.js';
import type { Audience } from '../i18n/translator.js';
import type { Person } from '../queue/request.js';
import type { Bot } from './bot.js';

export type Denial = 'outsider' | 'not-approver' | 'lookup-failed';

/** Why this person is not among the users and groups listed, if they are not. In doubt, they are not. */
export async function denialOf(
  { slack, log }: Bot,
  person: Person,
  allowed: readonly string[],
): Promise<Denial | undefined> {
  const failed = (error: Error): 'lookup-failed' => {
    log.warn({ user: person.user, reason: error.message }, 'Could not look a person up');
    return 'lookup-failed';
  };
  const isColleague = await slack.isColleague(person).catch(failed);
  if (isColleague !== true) return isColleague || 'outsider';
  if (allowed.includes(person.user)) return undefined;
  const groups = await Promise.all(
    allowed.filter((id) => id.startsWith('S')).map((group) => slack.membersOf(group).catch(failed)),
  );
  if (groups.some((members) => members !== 'lookup-failed' && members.includes(person.user))) return undefined;
  return groups.includes('lookup-failed') ? 'lookup-failed' : 'not-approver';
}

/** Slack keeps outsiders from slash commands, but not from mentions and buttons. */
export async function refusalOfOutsider(bot: Bot, from: Person): Promise<Phrase | undefined> {
  const denial = await denialOf(bot, from, [from.user]);
  return denial && phrase(denial === 'outsider' ? 'refusal.outsider' : 'refusal.membership-unknown');
}

/** Why this person may not ask about the cluster here, if they may not. */
export async function refusalToAnswer(bot: Bot, from: Person): Promise<Phrase | undefined> {
  const { onlyFor } = bot.fleet.accessIn(from.channel);
  if (!onlyFor) return refusalOfOutsider(bot, from);
  return (await denialOf(bot, from, onlyFor)) && phrase('refusal.unlisted-channel');
}

/** Whether a namespace is the one asked for, if any, and the channel may see it. */
export const isInScope = (namespace: string, { sees }: Pick<Audience, 'sees'>, asked = namespace): boolean =>
  asked === namespace && (sees?.(namespace) ?? true);
