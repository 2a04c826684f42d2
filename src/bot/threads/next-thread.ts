import { newId } from '../../common/ids.js';
import { limitsOf } from '../../config/rules.js';
import { causeKey } from '../../diagnosis/cause-key.js';
import { diagnose } from '../../diagnosis/diagnose.js';
import type { Diagnosis } from '../../diagnosis/diagnosis.js';
import { findStuck, podCounts, situationsOf } from '../../diagnosis/stuck.js';
import { LANGUAGES, type Language } from '../../i18n/language.js';
import { reportOf } from '../../report/report.js';
import type { Incident } from '../../store/incident.js';
import type { Notice, Phase, Thread } from '../../store/thread.js';
import { planOptions, type Bot } from '../bot.js';
import { podOf, waitingOf } from '../members.js';

const MOST_NOTICES = 10;

const inEveryLanguage = <T>(make: (language: Language) => T): Record<Language, T> =>
  Object.fromEntries(LANGUAGES.map((language) => [language, make(language)])) as Record<Language, T>;

function notify(thread: Thread, kind: Notice['kind']): void {
  if (thread.snooze) return;
  const notice = {
    id: newId(),
    kind,
    headline: inEveryLanguage((language) => thread.reports?.[language]?.headline ?? []),
  };
  for (const { id } of thread.notices.splice(0, thread.notices.length + 1 - MOST_NOTICES)) delete thread.posts[id];
  thread.notices.push(notice);
}

function enter(thread: Thread, phase: Phase, incident: Incident | undefined): void {
  const isOver = phase === 'resolved' || phase === 'merged';
  thread.phase = phase;
  thread.resolvedAt = isOver ? (thread.resolvedAt ?? incident?.resolvedAt ?? Date.now()) : undefined;
  if (isOver && thread.snooze && !thread.snooze.until) thread.snooze = undefined;
}

/**
 * Brings a thread's record up to date with the cluster. Returns the diagnosis that it now shows,
 * or nothing if it keeps an earlier one, whose fixes must then not be offered.
 */
export function examine(
  bot: Bot,
  thread: Thread,
  incident: Incident | undefined,
  recheck: boolean,
): Diagnosis | undefined {
  const { cluster } = bot.live;
  const wasOver = thread.resolvedAt !== undefined;
  const snoozeEnded = (thread.snooze?.until ?? Infinity) <= Date.now();
  if (snoozeEnded) thread.snooze = undefined;
  if (incident) Object.assign(thread, { members: incident.members, mention: incident.mention, since: incident.since });
  if (incident && incident.kind !== 'question')
    thread.counts = { ...thread.counts, workloads: incident.workloads, waiting: incident.pods };

  const allStuck = findStuck(cluster);
  const member = thread.members.find((one) => waitingOf(allStuck, one, thread.onlyPod));
  if (incident?.resolvedAt || (!incident && wasOver) || (!member && (recheck || !incident))) {
    enter(thread, incident?.merged || thread.phase === 'merged' ? 'merged' : 'resolved', incident);
    return undefined;
  }
  if (!member) return undefined;

  let diagnosis: Diagnosis | undefined;
  let causeChanged = false;
  if (thread.kind !== 'digest') {
    const stuck = waitingOf(allStuck, member)!;
    diagnosis = diagnose(cluster, stuck, podOf(stuck, member, thread), planOptions(bot));
    const key = causeKey(diagnosis);
    // A cause that the sweep has not confirmed may be a passing state, such as the moment after a fix.
    const isConfirmed = !thread.reports || (incident ? Object.hasOwn(incident.causes, key) : key === thread.causeKey);
    const isStarting = diagnosis.pod?.nodeName !== undefined && diagnosis.expectedWait !== undefined;
    if (!isConfirmed && isStarting) enter(thread, 'starting', incident);
    if (!isConfirmed && (isStarting || !(recheck || key === thread.causeKey))) return undefined;

    const shown = diagnosis;
    const unscheduled = stuck.pods.filter(({ nodeName }) => !nodeName).length;
    causeChanged = thread.causeKey !== undefined && thread.causeKey !== key;
    thread.causeKey = key;
    thread.reports = inEveryLanguage((language) =>
      reportOf(shown, { language, ...limitsOf(bot.rules, thread.channel) }, unscheduled),
    );
    thread.examinedPod =
      thread.counts.workloads > 1 || (!thread.onlyPod && situationsOf(stuck.pods).length > 1)
        ? shown.pod?.name
        : undefined;
    if (thread.counts.workloads === 1)
      thread.counts = { workloads: 1, ...(thread.onlyPod ? { waiting: 1, wanted: 1 } : podCounts(cluster, stuck)) };
  }
  enter(thread, 'stuck', incident);
  if (wasOver) notify(thread, 'reopened');
  else if (causeChanged && !recheck) notify(thread, 'cause-changed');
  else if (snoozeEnded) notify(thread, 'reminder');
  return diagnosis;
}
