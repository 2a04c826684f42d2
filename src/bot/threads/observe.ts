import { sees } from '../../cluster/cluster.js';
import { done, type Work } from '../../common/work.js';
import { causeKey } from '../../diagnosis/cause-key.js';
import { mayBePassing } from '../../diagnosis/diagnosis.js';
import { noteOf } from '../../diagnosis/note.js';
import { findStuck, podCounts, situationsOf, type Stuck } from '../../diagnosis/stuck.js';
import { inEveryLanguage } from '../../i18n/language.js';
import { Examination } from '../../queries/explain.js';
import type { Inquiry } from '../../queries/inquiry.js';
import type { Explanation } from '../../remedies/remedy.js';
import type { Thread } from '../../store/thread.js';
import { audienceIn, seesNamespace, type Bot } from '../bot.js';
import { examinedMember, podOf } from '../members.js';
import type { Observation, Shown } from './next-thread.js';
import { servingAmong } from './serving.js';

export interface Planned extends Pick<Shown, 'answers'> {
  explanation: Explanation;
}

interface Observed extends Pick<Observation, 'isWaiting' | 'cause' | 'serving'> {
  /** For a cause that has been shown. A thread's first message is shown before this, and any other after it. */
  plan?: () => Work<Planned>;
}

/** Whether the channel has lost the right to see what was once asked about in it. Alerts follow their routes. */
export const isOutOfSight = (bot: Bot, { kind, channel, members, answers }: Thread): boolean =>
  kind === 'question' &&
  answers !== undefined &&
  members.some(({ subject }) => !seesNamespace(bot, channel, subject.namespace));

/** Diagnoses the first of a thread's workloads that still waits. */
export function* observeThread(bot: Bot, inquiry: Inquiry, thread: Thread): Work<Observed> {
  const { cluster } = inquiry;
  const { kind, members, onlyPod, counts, channel } = thread;
  const examined = examinedMember(findStuck(cluster), thread);
  if (!examined || isOutOfSight(bot, thread)) return { isWaiting: Boolean(examined) };
  const serving: Observed['serving'] = () => servingAmong(cluster, members);
  if (kind === 'digest') return { isWaiting: true, serving };

  const { member, stuck } = examined;
  const pod = podOf(stuck, member, thread, cluster);
  const examination = yield* Examination.of(
    { ...inquiry, alongWith: members.map(({ subject }) => subject) },
    stuck,
    pod,
  );
  const { diagnosis } = examination;
  if (kind === 'alert' && !sees(cluster, 'Namespace')) diagnosis.notes.push(noteOf('caveat', 'note.opt-out-unseen'));
  const word = (): Shown['answers'] =>
    inEveryLanguage((language) => examination.answerSoFar(audienceIn(bot, channel, language)));
  let planned: Planned | undefined;
  function* plan(): Work<Planned> {
    return (planned ??= { explanation: yield* examination.plan(), answers: bot.quarantine.handle(stuck, pod, word) });
  }
  const show = (waiting: Stuck): Shown => {
    const hasOtherPods = counts.workloads > 1 || (!onlyPod && situationsOf(stuck.pods, cluster).length > 1);
    const pods = onlyPod ? { waiting: 1, wanted: 1 } : podCounts(cluster, waiting);
    return {
      answers: planned?.answers ?? word(),
      examinedPod: hasOtherPods ? diagnosis.pod?.name : undefined,
      counts: counts.workloads === 1 ? { workloads: 1, ...pods } : counts,
    };
  };
  const { superseded } = diagnosis;
  const isCorrected = superseded !== undefined && !superseded.current && !superseded.ownVerdicts;
  const isStarting = diagnosis.pod?.nodeName !== undefined && diagnosis.expectedWait !== undefined;
  return {
    isWaiting: true,
    serving,
    cause: {
      causeKey: causeKey(diagnosis),
      isStarting,
      isCorrected,
      isExpected: diagnosis.expectedWait !== undefined || isCorrected,
      mayPass: mayBePassing(diagnosis),
      *show(): Work<Shown> {
        const waiting = yield* examination.waiting();
        yield* thread.posts['head'] ? plan() : done(undefined);
        return bot.quarantine.handle(stuck, pod, () => show(waiting));
      },
    },
    plan,
  };
}
