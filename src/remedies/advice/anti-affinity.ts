import type { Cluster } from '../../cluster/cluster.js';
import type { Pod } from '../../cluster/model/pod.js';
import { subjectKey } from '../../cluster/model/workload.js';
import { deriveSpec } from '../../cluster/pod-spec.js';
import { subjectOf } from '../../cluster/subjects.js';
import type { Advice } from '../../diagnosis/diagnosis.js';
import { phrase } from '../../i18n/phrase.js';
import type { Blocker } from '../../scheduler/blocker.js';
import { runFilters } from '../../scheduler/verdicts.js';
import { preferPods } from './edits.js';
import { rolloutAdvice, simulated, workloadAdvice } from './workload.js';

/** Softening the rule is not enough by itself: placed replicas keep the required one, and repel their successors. */
export function antiAffinityAdvice(pod: Pod, cluster: Cluster): Advice {
  const subject = subjectOf(cluster, pod);
  const isSibling = (other: Pod): boolean => subjectKey(subjectOf(cluster, other)) === subjectKey(subject);
  const goesWithRollout = (blocker: Blocker): boolean =>
    blocker.cause === 'pod-anti-affinity' && isSibling(blocker.holder);
  const edit = preferPods('podAntiAffinity');
  const verdicts = runFilters({ ...pod, spec: deriveSpec(edit(pod.spec.source).source) }, cluster);
  const free = verdicts.find(({ blockers }) => blockers.length === 0);
  const freed = free ? undefined : verdicts.find(({ blockers }) => blockers.every(goesWithRollout));

  const { says, yaml, command } = workloadAdvice(phrase('advice.prefer-anti-affinity'), edit, pod, cluster);
  if (!freed) return { says: [...says, simulated(free?.node)], yaml, command };
  const [rollout] = rolloutAdvice(subject, [...cluster.pods.pending].filter(isSibling).length + 1);
  return {
    says: [
      ...says,
      phrase(rollout ? 'advice.old-replicas-rollout' : 'advice.old-replicas'),
      simulated(freed.node),
      // kube-scheduler 1.34 does not requeue a pod when the one whose rule repelled it is deleted.
      phrase('advice.slow-retry'),
    ],
    yaml,
    command: rollout ? `${rollout.command} && ${command}` : command,
  };
}
