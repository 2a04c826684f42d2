import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { isBurst } from '../cluster/workload-traits.js';
import type { Work } from '../common/work.js';
import { causeKey } from './cause-key.js';
import type { Diagnosis } from './diagnosis.js';
import { hasError, rankedSituations, type Stuck } from './stuck.js';

/** Comparing a group of pods costs a diagnosis, and each pod may be a group. Groups past these count as alike. */
const MOST_COMPARED = 10;

const stageOf = (pod: Pod): string => `${Boolean(pod.nodeName)} ${hasError(pod)}`;

/** A burst's pods are no replicas, so an answer counts and helps only those that wait for its cause. */
export function* waitingAlike(
  stuck: Stuck,
  diagnosis: Diagnosis,
  cluster: Cluster,
  diagnosisOf: (pod: Pod) => Work<Diagnosis>,
): Work<Stuck> {
  const { pod } = diagnosis;
  if (!pod || !isBurst(stuck.subject)) return stuck;
  const atSameStage = stuck.pods.filter((other) => stageOf(other) === stageOf(pod));
  const alike: Pod[][] = [];
  for (const [at, pods] of rankedSituations(atSameStage, cluster).entries())
    if (at >= MOST_COMPARED || pods.includes(pod) || causeKey(yield* diagnosisOf(pods[0])) === causeKey(diagnosis))
      alike.push(pods);
  const kept = new Set(alike.flat());
  return { subject: stuck.subject, pods: stuck.pods.filter((other) => kept.has(other)) };
}
