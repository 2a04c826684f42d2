import type { Cluster } from '../cluster/cluster.js';
import type { Pod, PodSpec } from '../cluster/model/pod.js';
import type { Workload } from '../cluster/model/workload.js';
import { deriveSpec } from '../cluster/pod-spec.js';
import { isBelowPartition, isOutdated } from '../cluster/rollouts.js';
import { workloadOf } from '../cluster/subjects.js';
import { fitOf } from '../scheduler/verdicts.js';
import type { Stuck } from './stuck.js';

/** The pod as its controller would make it from this template. What admission added to the old one is kept. */
function successorOf(pod: Pod, { source: template }: PodSpec): Pod {
  const { source } = pod.spec;
  const injected = source.containers.filter(({ name }) => !template.containers.some((own) => own.name === name));
  const spec = deriveSpec({
    ...template,
    containers: [...template.containers, ...injected],
    priority: source.priority,
    overhead: source.overhead,
    // A DaemonSet's controller pins each pod to its node, and adds tolerations.
    ...(pod.owner?.kind === 'DaemonSet' && {
      affinity: source.affinity,
      tolerations: [...source.tolerations, ...template.tolerations],
    }),
  });
  return { ...pod, spec };
}

/** The pod's workload, if its template has been corrected since: all that waits is old, and a new pod would fit. */
export function correctedWorkload({ subject, pods }: Stuck, pod: Pod, cluster: Cluster): Workload | undefined {
  const workload = workloadOf(cluster, subject);
  if (!workload?.template || pod.nodeName || isBelowPartition(workload, pod)) return undefined;
  const areAllOld = workload.isUnobserved || pods.every((one) => one.nodeName || isOutdated(cluster, one, workload));
  if (!areAllOld) return undefined;
  const fits = fitOf(successorOf(pod, workload.template.spec), cluster);
  return [...cluster.nodes.values()].some((node) => fits(node)) ? workload : undefined;
}
