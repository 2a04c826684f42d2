import { waitingSince, type Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { workloadOf } from '../../cluster/subjects.js';
import { getOrCreate, unique } from '../../common/collections.js';
import { routeFor } from '../../config/rules.js';
import { rankedSituations, type Stuck } from '../../diagnosis/stuck.js';
import type { Cause } from '../../kube-messages/wordings.js';
import type { Bot } from '../bot.js';
import type { DiagnosisCache, DiagnosisSummary } from './diagnosis-cache.js';
import type { Problem } from './lifecycle.js';

/** Beyond these, a workload's other pods are counted with its first. A DaemonSet can have thousands, each different. */
const MOST_SITUATIONS = 10;

export interface FoundProblems {
  problems: (Omit<Problem, 'settled'> & Pick<DiagnosisSummary, 'blockersHash' | 'mayPass'>)[];
  stuckPods: Map<Cause, number>;
}

interface Situation {
  pod?: Pod;
  count: number;
  since: number;
}

function situationsToDiagnose({ pods, createFailure }: Stuck): Situation[] {
  // Pods of negative priority are placeholders, whose job is to be Pending.
  const ranked = rankedSituations(pods.filter((pod) => pod.spec.priority >= 0 && !pod.trouble?.optedOut));
  const rest = ranked.slice(MOST_SITUATIONS).flat().length;
  return [
    ...ranked.slice(0, MOST_SITUATIONS).map((alike, at) => ({
      pod: alike[0],
      count: alike.length + (at === 0 ? rest : 0),
      since: waitingSince(alike[0]),
    })),
    ...(createFailure
      ? [
          {
            count: Math.max(1, createFailure.workload.desired - createFailure.workload.existing),
            since: createFailure.since,
          },
        ]
      : []),
  ];
}

/** Finds what has waited long enough to be worth an alert, by channel and cause. */
export async function findProblems(
  { rules, live: { cluster } }: Bot,
  allStuck: ReadonlyMap<string, Stuck>,
  diagnoses: DiagnosisCache,
): Promise<FoundProblems> {
  const problems = new Map<string, FoundProblems['problems'][number]>();
  const stuckPods = new Map<Cause, number>();
  for (const [, stuck] of [...allStuck].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const { subject } = stuck;
    const namespace = cluster.namespaces.get(subject.namespace);
    const template = (workloadOf(cluster, subject) ?? stuck.createFailure?.workload)?.template;
    if (namespace?.optedOut || template?.optedOut) continue;
    for (const { pod, count, since } of situationsToDiagnose(stuck)) {
      const route = routeFor(rules, subject, (pod ?? template)?.labels ?? new Map());
      const waitedMs = Date.now() - since;
      if (waitedMs < (route?.afterMs ?? rules.alertAfterMs)) continue;
      const summary = await diagnoses.summaryOf(stuck, pod);
      if (!summary || (summary.expectedWait && waitedMs < rules.quietForMs[summary.expectedWait])) continue;

      const { cause, causeKey, blockersHash, mayPass } = summary;
      stuckPods.set(cause, (stuckPods.get(cause) ?? 0) + count);
      if (!route) continue;
      const { channel, language = rules.language } = route;
      const problem = getOrCreate(problems, `${channel} ${causeKey}`, () => ({
        channel,
        causeKey,
        language,
        since,
        blockersHash,
        mayPass,
        members: [],
        pods: 0,
        mention: [],
      }));
      const last = problem.members.at(-1);
      if (!last || subjectKey(last.subject) !== subjectKey(subject))
        problem.members.push({ subject, pod: pod?.name, cause });
      problem.pods += count;
      problem.since = Math.min(problem.since, since);
      problem.mention = unique([...problem.mention, ...route.mention]);
    }
  }
  return { problems: [...problems.values()], stuckPods };
}
