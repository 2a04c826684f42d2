import type { Person } from '../slack/requests.js';
import type { Bot } from './bot.js';

export type Denial = 'outsider' | 'not-approver' | 'lookup-failed';

/** Why this person is not among the users and groups listed, if they are not. In doubt, they are not. */
export async function denialOf(
  { slack, log }: Bot,
  person: Person,
  allowed: readonly string[],
): Promise<Denial | undefined> {
  const failed = (error: Error): 'lookup-failed' => {
    log.warn({ user: person.user, reason: error.message }, 'Could not check an approver');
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
