import type { Cluster } from '../../cluster/cluster.js';
import { workloadOf } from '../../cluster/subjects.js';
import { groupBy, unique } from '../../common/collections.js';
import { hashOf, newId } from '../../common/ids.js';
import type { Timings } from '../../common/timings.js';
import { causeKeyOf } from '../../diagnosis/cause-key.js';
import type { Stuck } from '../../diagnosis/stuck.js';
import type { Language } from '../../i18n/language.js';
import { MOST_MEMBERS, type Incident, type Member } from '../../store/incident.js';
import type { Bot } from '../bot.js';
import { memberKey, podOf, waitingOf } from '../members.js';
import { DiagnosisCache } from './diagnosis-cache.js';
import { nextQuestion } from './lifecycle.js';
import type { FoundProblem } from './problems.js';
import { reconcile } from './reconcile.js';

/** Remembers since when each untold cause has been seen without a break. Each replica watches for itself. */
export class Settling {
  private earlier = new Map<string, number>();
  private current = new Map<string, number>();

  constructor(private readonly timings: Timings) {}

  /** A cause that the last sweep did not ask about starts afresh. */
  beginSweep(): void {
    [this.earlier, this.current] = [this.current, new Map()];
  }

  isSettled(key: string, { mayPass }: { mayPass: boolean }, now: number): boolean {
    const since = this.earlier.get(key) ?? now;
    this.current.set(key, since);
    return now - since >= (mayPass ? this.timings.settleIfMayPassMs : this.timings.settleMs);
  }
}

/** What one sweep has seen. */
interface Sweep {
  problems: readonly FoundProblem[];
  stuck: ReadonlyMap<string, Stuck>;
  diagnoses: DiagnosisCache;
  settling: Settling;
  now: number;
}

/** The revision changes with the incident, and with whatever else its thread should be refreshed for. */
const revised = (incident: Incident, detail: unknown): Incident => ({
  ...incident,
  revision: hashOf([{ ...incident, revision: '' }, detail]),
});

/** A message says how many replicas serve. */
const readyIn = ({ members, resolvedAt }: Incident, cluster: Cluster): unknown =>
  resolvedAt ? undefined : members.map(({ subject }) => workloadOf(cluster, subject)?.ready);

function withWaiting(incident: Incident, stuck: Sweep['stuck']): Incident {
  const keys = incident.resolvedAt ? [] : unique([...incident.members.map(memberKey), ...(incident.waiting ?? [])]);
  return { ...incident, waiting: keys.filter((key) => stuck.has(key)).slice(0, 2 * MOST_MEMBERS) };
}

async function followQuestion(
  incident: Incident,
  { live, timings }: Bot,
  { stuck, diagnoses, settling, now }: Sweep,
): Promise<Incident> {
  const member = incident.members[0]!;
  const waiting = incident.resolvedAt ? undefined : waitingOf(stuck, member, incident.onlyPod);
  if (!waiting) return revised(nextQuestion(incident, undefined, now, timings.clearForMs), undefined);
  const pod = podOf(waiting, member, incident, live.cluster);
  const summary = await diagnoses.summaryOf(waiting, pod);
  const key = summary && causeKeyOf(summary.sharedKey, summary.cause, member.subject);
  const isStarting = pod?.nodeName !== undefined && summary?.expectedWait !== undefined;
  const hasChanged =
    key &&
    !isStarting &&
    !Object.hasOwn(incident.causes, key) &&
    settling.isSettled(`${incident.id} ${key}`, summary, now);
  const seen = { pods: waiting.pods.length, causeKey: hasChanged ? key : undefined };
  return revised(nextQuestion(incident, seen, now, timings.clearForMs), [
    summary,
    pod?.uid,
    readyIn(incident, live.cluster),
  ]);
}

/** For each workload of these alerts, how many pods of its alert have no node yet. */
function backlogsOf(open: readonly Incident[], stuck: Sweep['stuck']): Map<string, number> {
  return new Map(
    open.flatMap(({ members }) => {
      const backlog = members.flatMap((one) => waitingOf(stuck, one)?.pods.filter((pod) => !pod.nodeName) ?? []).length;
      return members.map((one) => [memberKey(one), backlog] as const);
    }),
  );
}

/** Every incident as it should be. It writes nothing. */
export async function nextIncidents(
  bot: Bot,
  stored: readonly Incident[],
  languages: ReadonlyMap<string, Language>,
  sweep: Sweep,
): Promise<Incident[]> {
  const { stuck, diagnoses, settling, now } = sweep;
  const alerts = stored.filter(({ kind }) => kind !== 'question');
  const open = alerts.filter(({ resolvedAt }) => !resolvedAt);
  const openIn = groupBy(open, ({ channel }) => channel);
  const backlogs = backlogsOf(sweep.problems.some(({ mayPass }) => mayPass) ? open : [], stuck);
  const problems = sweep.problems.map((problem) => {
    const { channel, causeKey } = problem;
    // A cause that is told must settle again if its incident moves on, or two replicas could hand it to and fro.
    const isTold = openIn.get(channel)?.some(({ causes }) => Object.hasOwn(causes, causeKey));
    // While the scheduler works through an alert's pods, those that it has yet to reach have no cause of their own.
    const backlog = problem.mayPass && backlogs.get(memberKey(problem.members[0]!));
    return {
      ...problem,
      language: languages.get(channel) ?? problem.language,
      settled: !isTold && settling.isSettled(`${channel} ${causeKey} ${backlog}`, problem, now),
    };
  });
  const hashes = new Map(
    problems.map(({ channel, causeKey, blockersHash }) => [`${channel} ${causeKey}`, blockersHash]),
  );
  const isWaiting = (member: Member): boolean => Boolean(waitingOf(stuck, member));
  const present = { now, isWaiting, newId, isPartial: diagnoses.skipped > 0, clearForMs: bot.timings.clearForMs };
  const next = reconcile(alerts, problems, present).map((incident) =>
    revised(withWaiting(incident, stuck), [
      incident.kind === 'alert' && Object.keys(incident.causes).map((key) => hashes.get(`${incident.channel} ${key}`)),
      readyIn(incident, bot.live.cluster),
    ]),
  );
  for (const incident of stored)
    if (incident.kind === 'question') next.push(await followQuestion(incident, bot, sweep));
  return next;
}
