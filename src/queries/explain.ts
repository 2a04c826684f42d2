import type { Pod } from '../cluster/model/pod.js';
import { servingOf, type Serving } from '../cluster/rollouts.js';
import { finish, runFor, type Work } from '../common/work.js';
import { waitingAlike } from '../diagnosis/burst.js';
import { diagnosing } from '../diagnosis/diagnose.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import type { Stuck } from '../diagnosis/stuck.js';
import type { Text } from '../i18n/text.js';
import { Translator, type Audience } from '../i18n/translator.js';
import { explanationFor, explanationWithoutPlan } from '../remedies/answer.js';
import type { Explanation } from '../remedies/remedy.js';
import type { Answer } from '../report/answer.js';
import { answerOf } from '../report/explanation.js';
import { headlineOf } from '../report/headline.js';
import { withRedaction } from './audience.js';
import type { Inquiry, PodGuard } from './inquiry.js';

/** The guard must not blame a pod for what runs during a pause, and telling it of every chance to pause would be dear. */
const GUARDED_MS = 3;

export function* guardedWork<T>(
  guard: PodGuard | undefined,
  stuck: Stuck,
  pod: Pod | undefined,
  work: Work<T>,
): Work<T> {
  if (!guard) return yield* work;
  for (;;) {
    const step = guard.handle(stuck, pod, () => runFor(work, GUARDED_MS));
    if (step.done) return step.value;
    yield;
  }
}

const diagnosisOf = ({ cluster, now, policy }: Inquiry, stuck: Stuck, pod: Pod | undefined): Work<Diagnosis> =>
  diagnosing(cluster, stuck, pod, now, policy.runbooks);

/** Why one pod of a workload waits. The cause is found at once; the remedies are dear, and wait until they are asked for. */
export class Examination {
  readonly diagnosis: Diagnosis;
  private planned?: Explanation;
  private unplanned?: Explanation;
  private alike?: Stuck;

  /** There is no pod when its creation is refused. */
  constructor(
    private readonly inquiry: Inquiry,
    private readonly stuck: Stuck,
    private readonly pod: Pod | undefined,
    diagnosis?: Diagnosis,
  ) {
    this.diagnosis = diagnosis ?? this.guarded(() => finish(diagnosisOf(inquiry, stuck, pod)));
  }

  /** For whoever shares the event loop. */
  static *of(inquiry: Inquiry, stuck: Stuck, pod: Pod | undefined): Work<Examination> {
    const work = diagnosisOf(inquiry, stuck, pod);
    return new Examination(inquiry, stuck, pod, yield* guardedWork(inquiry.guard, stuck, pod, work));
  }

  /** The workload with the pods that the answer is about. */
  *waiting(): Work<Stuck> {
    const { stuck, diagnosis, inquiry } = this;
    const comparing = waitingAlike(stuck, diagnosis, inquiry.cluster, (pod) => diagnosisOf(inquiry, stuck, pod));
    return (this.alike ??= yield* guardedWork(inquiry.guard, stuck, this.pod, comparing));
  }

  /** Whoever shares the event loop runs this before asking for the explanation or an answer. */
  *plan(): Work<Explanation> {
    const { cluster, guard, ...options } = this.inquiry;
    const planning = explanationFor(this.diagnosis, yield* this.waiting(), cluster, options);
    this.planned ??= yield* guardedWork(guard, this.stuck, this.pod, planning);
    yield;
    return this.planned;
  }

  explanation(): Explanation {
    return finish(this.plan());
  }

  serving(): Serving | undefined {
    return servingOf(this.inquiry.cluster, this.stuck.subject);
  }

  headlineFor(audience: Audience): Text {
    const quotes = this.diagnosis.quotes.map(({ text }) => text);
    return new Translator(withRedaction(audience, this.inquiry.cluster), quotes).paragraph(headlineOf(this.diagnosis));
  }

  answerFor(audience: Audience): Answer {
    return this.guarded(() => answerOf(this.explanation(), withRedaction(audience, this.inquiry.cluster)));
  }

  /** It has no remedies until they are planned, so that a first message need not wait for them. */
  answerSoFar(audience: Audience): Answer {
    const { diagnosis, inquiry } = this;
    const explanation =
      this.planned ??
      (this.unplanned ??= explanationWithoutPlan(diagnosis, finish(this.waiting()), inquiry.cluster, inquiry));
    return answerOf(explanation, withRedaction(audience, inquiry.cluster));
  }

  private guarded<T>(work: () => T): T {
    const { guard } = this.inquiry;
    return guard ? guard.handle(this.stuck, this.pod, work) : work();
  }
}
