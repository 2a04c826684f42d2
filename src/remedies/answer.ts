import type { Cluster } from '../cluster/cluster.js';
import { awaitsScheduler, type Pod } from '../cluster/model/pod.js';
import { isSuperseded } from '../cluster/rollouts.js';
import { managerOf, originOf, workloadOf } from '../cluster/subjects.js';
import { BUDGETS, within, type Work } from '../common/work.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import { preemptionNotes } from '../diagnosis/evidence/preempted.js';
import { badRevisionOf } from '../diagnosis/rollouts/revision.js';
import { currentPods } from '../diagnosis/rollouts/superseded.js';
import { apartOf } from '../diagnosis/start-up/apart.js';
import type { Stuck } from '../diagnosis/stuck.js';
import { mayMeetUnknownRules } from '../diagnosis/unscheduled/cross-check.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import type { PlanOptions, WorkloadContext } from './context.js';
import { remediesBehind } from './families/behind.js';
import { planRemedies, type Plan } from './plan.js';
import { suggest, type Explanation } from './remedy.js';

const OVER_BUDGET: Plan = {
  remedies: [{ ...suggest('next-step', phrase('advice.over-budget')), hazards: [] }],
  withheld: [],
};

function contextOf(diagnosis: Diagnosis, stuck: Stuck, cluster: Cluster, options: PlanOptions): WorkloadContext {
  const { pod, placement } = diagnosis;
  const { subject, createFailure } = stuck;
  const waitsAlike = (other: Pod): boolean => Boolean(pod?.nodeName) || awaitsScheduler(other);
  const origin = pod
    ? originOf(cluster, pod)
    : { subject, manager: managerOf(cluster, subject, createFailure?.workload), isUnseen: false };
  return {
    ...options,
    cluster,
    stuck,
    diagnosis,
    revision: badRevisionOf(diagnosis, cluster),
    apart: apartOf(diagnosis, cluster, options.now),
    origin,
    workload: workloadOf(cluster, origin.subject),
    replicas: pod
      ? [pod, ...currentPods(stuck, cluster).filter((other) => other.name !== pod.name && waitsAlike(other))]
      : [],
    isModelled: placement?.isModelled ?? Boolean(pod?.nodeName),
    unsureScheduler: pod && mayMeetUnknownRules(pod, cluster) ? pod.spec.schedulerName : undefined,
    earlier: [],
    objections: new Map(),
  };
}

/** Names the waiting pods of earlier templates, which the remedies leave out. */
function olderPodNotes({ stuck, cluster, diagnosis }: WorkloadContext): Phrase[] {
  if (diagnosis.superseded || currentPods(stuck, cluster).length === stuck.pods.length) return [];
  const pods = stuck.pods.filter((pod) => !pod.nodeName && isSuperseded(cluster, pod));
  return pods.length > 0 ? [phrase('note.older-pods', { pods, count: pods.length })] : [];
}

function unplanned(context: WorkloadContext): Explanation {
  const { diagnosis, cluster, revision, apart } = context;
  const { pod, placement, highlights, notes } = diagnosis;
  return {
    ...diagnosis,
    highlights: [
      ...highlights,
      ...(apart ? [phrase(`apart.${apart.by}`, apart.values)] : []),
      ...(revision ? [revision.says] : []),
      ...(pod && placement ? preemptionNotes(pod, cluster) : []),
    ],
    notes: [...notes, ...olderPodNotes(context)],
    remedies: [],
    withheld: [],
    advice: [],
  };
}

/** Looks into how the problem came about, and plans no remedy. Its headline is that of the whole explanation. */
export const explanationWithoutPlan = (...about: Parameters<typeof contextOf>): Explanation =>
  unplanned(contextOf(...about));

/** Also plans the remedies. That is dear, so it is only for an answer that someone will see. */
export function* explanationFor(
  diagnosis: Diagnosis,
  stuck: Stuck,
  cluster: Cluster,
  options: PlanOptions,
): Work<Explanation> {
  const context = contextOf(diagnosis, stuck, cluster, options);
  yield;
  const plan = (yield* within(options.budget ?? BUDGETS.terminal, planRemedies(context))) ?? OVER_BUDGET;
  const fault = diagnosis.behind?.fault;
  const own =
    fault &&
    'own' in fault &&
    (yield* explanationFor(fault.own, fault.stuck, cluster, { ...options, alongWith: undefined }));
  return {
    ...unplanned(context),
    ...(fault ? { remedies: remediesBehind(fault, own ? own.remedies : [], plan.remedies) } : plan),
  };
}
