import { keyOf, waitingSince } from '../../cluster/model/pod.js';
import { uniqueBy } from '../../common/collections.js';
import { hashOf } from '../../common/ids.js';
import { findStuck, hasError, type Stuck } from '../../diagnosis/stuck.js';
import { isMixed, MOST_KEPT_WORKLOADS } from '../../report/past-alert.js';
import { MOST_MEMBERS } from '../../store/incident.js';
import type { ListedMember, Thread } from '../../store/thread.js';
import type { Bot } from '../bot.js';
import { memberKey, waitingOf } from '../members.js';
import { endingOf, endingOfAll } from './ending.js';

/** Keeps spells of one thread, each given as a thread that has ended, for `/pending incidents`. */
async function keepPastAlerts({ store, slack, rules }: Bot, spells: readonly Thread[]): Promise<void> {
  const head = spells[0]?.posts['head'];
  const url = head && (await slack.linkTo(spells[0]!.channel, head.ts));
  for (const { id, since, resolvedAt = since, members, announced, ending } of spells) {
    const workloads = (announced?.members ?? members)
      .slice(0, MOST_KEPT_WORKLOADS)
      .map(({ subject: { namespace, kind, name }, cause }) => ({ namespace, kind, name, cause }));
    const endedBy = isMixed(ending) ? undefined : ending?.by;
    const alert = { id, cluster: rules.clusterName, since, resolvedAt, workloads, endedBy, ending, url };
    await store.addPastAlert(alert, rules.keepIncidentsMs);
  }
}

/** The workloads that a thread has had and that are not yet past, each with the time since which it has waited. */
function listedIn({ live, clock }: Bot, thread: Thread, before: Thread, stuck: Map<string, Stuck>): ListedMember[] {
  // A thread that is new, or that an earlier release opened, has no list yet.
  const { listed = before.phase === 'resolved' ? [] : undefined } = before;
  const past = new Set(thread.past?.filter((one) => !waitingOf(stuck, one)).map(memberKey));
  const current = thread.phase === 'resolved' ? [] : thread.members.filter((one) => !past.has(memberKey(one)));
  const arrivals = [...current, ...(listed ? [] : before.members)].map((member) => {
    const pod = live.cluster.pods.get(keyOf({ namespace: member.subject.namespace, name: member.pod ?? '' }));
    return { ...member, since: Math.max(thread.since, pod ? waitingSince(pod) : listed ? clock.now() : 0) };
  });
  return uniqueBy([...(listed ?? []), ...arrivals], memberKey);
}

/** Notes each workload's own time and ending as it stops waiting. A digest stands for many alerts, so each is kept as one. */
async function withoutPastMembers(bot: Bot, thread: Thread, before: Thread): Promise<Thread> {
  if (thread.staleSince !== undefined) return thread;
  const stuck = findStuck(bot.live.cluster);
  const isOver = thread.resolvedAt !== undefined;
  const shown = new Set(thread.members.map(memberKey));
  // One that has left for another cause is still stuck.
  const isPast = (member: ListedMember): boolean => {
    const waiting = waitingOf(stuck, member);
    const isHeld = waiting?.createFailure || waiting?.pods.some((pod) => !pod.nodeName || hasError(pod));
    return !waiting || (shown.has(memberKey(member)) ? thread.phase === 'resolved' : isOver && !isHeld);
  };
  const listed: ListedMember[] = [];
  const spells: Thread[] = [];
  const past = new Map(thread.past?.map((member) => [memberKey(member), member]));
  for (const member of listedIn(bot, thread, before, stuck)) {
    past.delete(memberKey(member));
    if (!isPast(member)) {
      if (!isOver) listed.push({ ...member, resolvedAt: undefined });
      continue;
    }
    const { since, resolvedAt = thread.resolvedAt ?? bot.clock.now() } = member;
    const heldAt = thread.kind === 'digest' ? since : (thread.heldAt ?? thread.since);
    const alone = { ...thread, members: [member], announced: undefined, since, heldAt, resolvedAt };
    const { ending, credited } = await endingOf(bot, alone);
    spells.push({ ...alone, id: hashOf([thread.id, memberKey(member)]), ending });
    // It is kept again once its ending has been confirmed.
    if (ending) past.set(memberKey(member), { ...member, resolvedAt, ending, credited });
    else listed.push({ ...member, resolvedAt });
  }
  if (thread.kind === 'digest') await keepPastAlerts(bot, spells);
  return { ...thread, listed, past: [...past.values()].slice(-MOST_MEMBERS) };
}

/** For a thread that has been resolved: says what ended it, and keeps an alert for `/pending incidents`. */
export async function withEnding(bot: Bot, next: Thread, before: Thread): Promise<Thread> {
  const isShared = next.kind === 'digest' || (next.kind === 'alert' && (next.announced?.workloads ?? 1) > 1);
  const past = before.resolvedAt && !next.resolvedAt ? undefined : next.past;
  const thread = isShared ? await withoutPastMembers(bot, { ...next, past }, before) : next;
  if (thread.phase !== 'resolved') return { ...thread, ending: undefined };
  if (before.phase === 'resolved' && !before.isEndingDue) return thread;
  const ending = await endingOfAll(bot, thread);
  if (thread.kind === 'alert') await keepPastAlerts(bot, [{ ...thread, ending }]);
  return { ...thread, ending, isEndingDue: !ending };
}
