import { subjectKey } from '../../cluster/model/workload.js';
import { groupBy, sortBy, unique, uniqueBy } from '../../common/collections.js';
import type { Language } from '../../i18n/language.js';
import type { Incident, Member } from '../../store/incident.js';

export const REOPEN_WINDOW_MS = 15 * 60_000;
/** A ReplicaSet takes a moment to replace a deleted pod, and that gap is no recovery. */
const CLEAR_FOR_MS = 3000;
const MOST_MEMBERS = 200;
const BURST_WINDOW_MS = 60_000;
const MOST_ALERTS_PER_BURST = 4;
const DIGEST_OPEN_MS = 10 * 60_000;

/** The workloads that one cause has held past their threshold, in one channel. */
export interface Problem {
  channel: string;
  causeKey: string;
  members: Member[];
  pods: number;
  since: number;
  language: Language;
  mention: string[];
  /** It has lasted long enough not to be a passing state. */
  settled: boolean;
}

export interface Present {
  now: number;
  isWaiting: (member: Member) => boolean;
  newId: () => string;
}

const memberKey = ({ subject }: Member): string => subjectKey(subject);

function holding(incident: Incident, problems: readonly Problem[], now: number): Incident {
  const members = uniqueBy(
    problems.flatMap((problem) => problem.members),
    memberKey,
  );
  const recent = Object.entries(incident.causes).filter(
    ([, seenAt]) => incident.kind === 'digest' && now - seenAt < REOPEN_WINDOW_MS,
  );
  // Rounded, so that the record is not rewritten on every sweep.
  const seenAt = now - (now % 60_000);
  return {
    ...incident,
    causes: Object.fromEntries([...recent, ...problems.map(({ causeKey }) => [causeKey, seenAt] as const)]),
    members: members.slice(0, MOST_MEMBERS),
    workloads: members.length,
    pods: problems.reduce((sum, { pods }) => sum + pods, 0),
    mention: unique([...incident.mention, ...problems.flatMap(({ mention }) => mention)]),
    since: incident.resolvedAt ? Math.min(...problems.map(({ since }) => since)) : incident.since,
    clearSince: undefined,
    resolvedAt: undefined,
    merged: undefined,
  };
}

/** An incident whose cause is not seen: still starting, or over once nothing has waited for a moment. */
export function clearing(incident: Incident, { now, isWaiting }: Pick<Present, 'now' | 'isWaiting'>): Incident {
  if (incident.resolvedAt) return incident;
  if (incident.members.some(isWaiting)) return { ...incident, clearSince: undefined };
  const clearSince = incident.clearSince ?? now;
  return { ...incident, clearSince, resolvedAt: now - clearSince >= CLEAR_FOR_MS ? clearSince : undefined };
}

function opened(kind: 'alert' | 'digest', problems: readonly Problem[], { now, newId }: Present): Incident {
  const { channel, language } = problems[0]!;
  const since = Math.min(...problems.map((problem) => problem.since));
  const empty = { mention: [], members: [], workloads: 0, pods: 0, causes: {}, revision: '' };
  return holding({ id: newId(), kind, channel, language, openedAt: now, since, ...empty }, problems, now);
}

function reconcileChannel(incidents: readonly Incident[], problems: readonly Problem[], present: Present): Incident[] {
  const { now, isWaiting } = present;
  const assigned = new Map<Incident, Problem[]>();
  const assign = (problem: Problem, incident: Incident | undefined): boolean =>
    Boolean(incident && assigned.set(incident, [...(assigned.get(incident) ?? []), problem]));
  const openFirst = sortBy(incidents, ({ resolvedAt = Infinity }) => [-resolvedAt]);
  const withSameCause = ({ causeKey, settled }: Problem): Incident | undefined =>
    openFirst.find(({ causes, resolvedAt }) => Object.hasOwn(causes, causeKey) && (settled || !resolvedAt));
  // When an incident's workloads are now held by something else, its thread goes on with the new cause.
  const withSameWorkload = ({ members }: Problem): Incident | undefined => {
    const keys = new Set(members.map(memberKey));
    return openFirst.find(
      (one) =>
        !one.resolvedAt &&
        (one.kind === 'digest' || !assigned.has(one)) &&
        one.members.some((member) => keys.has(memberKey(member))),
    );
  };

  const fresh = sortBy(problems, ({ pods, causeKey }) => [-pods, causeKey])
    .filter((problem) => !assign(problem, withSameCause(problem)))
    .filter((problem) => problem.settled && !assign(problem, withSameWorkload(problem)));

  const room = Math.max(
    0,
    MOST_ALERTS_PER_BURST - incidents.filter(({ openedAt }) => now - openedAt < BURST_WINDOW_MS).length,
  );
  const alone = fresh.length <= room ? fresh : fresh.slice(0, Math.max(0, room - 1));
  const digest = incidents.find(
    ({ kind, openedAt, resolvedAt }) => kind === 'digest' && !resolvedAt && now - openedAt < DIGEST_OPEN_MS,
  );
  const overflow = fresh.slice(alone.length).filter((problem) => !assign(problem, digest));

  const placed = new Set([...assigned.values(), fresh].flat().flatMap(({ members }) => members.map(memberKey)));
  const updated = incidents.map((incident): Incident => {
    const own = assigned.get(incident);
    if (own) return holding(incident, own, now);
    const waiting = incident.resolvedAt ? [] : incident.members.filter(isWaiting);
    const hasMoved = waiting.length > 0 && waiting.every((member) => placed.has(memberKey(member)));
    return hasMoved ? { ...incident, resolvedAt: now, merged: true } : clearing(incident, present);
  });
  return [
    ...updated,
    ...alone.map((problem) => opened('alert', [problem], present)),
    ...(overflow.length > 0 ? [opened('digest', overflow, present)] : []),
  ];
}

/** The alerts and digests as they should be, given what is stuck now. */
export function reconcile(incidents: readonly Incident[], problems: readonly Problem[], present: Present): Incident[] {
  const incidentsIn = groupBy(incidents, ({ channel }) => channel);
  const problemsIn = groupBy(problems, ({ channel }) => channel);
  return unique([...incidentsIn.keys(), ...problemsIn.keys()]).flatMap((channel) =>
    reconcileChannel(incidentsIn.get(channel) ?? [], problemsIn.get(channel) ?? [], present),
  );
}
