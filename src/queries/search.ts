import type { Cluster } from '../cluster/cluster.js';
import { keyOf, type Namespaced } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import { podSubject } from '../cluster/subjects.js';
import type { Stuck } from '../diagnosis/stuck.js';
import { isInScope, type Extent } from './audience.js';
import { isStuckByName, resolveTarget, subjectsIn } from './resolve-target.js';
import type { Target } from './target.js';

/** How well one cluster knows a name. `isExact` is by its whole name, and not a beginning. */
export type Match = { isExact: boolean } & (
  { match: 'stuck'; choices: Stuck[] } | { match: 'healthy' | 'similar'; subjects: Subject[] }
);

export function searchFor(cluster: Cluster, readings: readonly Target[], extent: Extent): Match {
  const resolution = resolveTarget(cluster, readings, extent);
  if (resolution.kind === 'stuck' || resolution.kind === 'ambiguous') {
    const choices = resolution.kind === 'stuck' ? [resolution.stuck] : resolution.choices;
    return { match: 'stuck', isExact: isStuckByName(cluster, readings, extent), choices };
  }
  const subjects = subjectsIn(resolution);
  return {
    match: resolution.kind === 'healthy' || resolution.kind === 'several-healthy' ? 'healthy' : 'similar',
    isExact: subjects.some(({ name }) => name === readings[0]?.name),
    subjects,
  };
}

/** The workload of a pod that was pasted. A paste may not show the namespace. */
export function subjectOfPasted({ pods }: Cluster, pasted: Namespaced, extent: Extent): Subject | null {
  const pod = pasted.namespace
    ? pods.get(keyOf(pasted))
    : [...pods.pending].find(({ name, namespace }) => name === pasted.name && isInScope(namespace, extent));
  return pod && isInScope(pod.namespace, extent) ? podSubject(pod) : null;
}
