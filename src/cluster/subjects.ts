import { groupBy, type NonEmpty } from '../common/collections.js';
import type { Cluster, WorkloadKind } from './cluster.js';
import { keyOf, type Namespaced, type Owner, type Pod } from './model/pod.js';
import type { Subject, Workload } from './model/workload.js';

export function workloadOf(cluster: Cluster, subject: Subject): Workload | undefined {
  if (!Object.hasOwn(cluster.workloads, subject.kind)) return undefined;
  return cluster.workloads[subject.kind as WorkloadKind].get(keyOf(subject));
}

/** One step up is enough: ReplicaSet to Deployment, Job to CronJob. An operator's object is not what people ask about. */
export function topOwner(workload: Workload): Subject {
  const { namespace, owner } = workload;
  const goesUp = workload.kind === 'ReplicaSet' || owner?.kind === 'CronJob';
  const { kind, name } = owner && goesUp ? owner : workload;
  return { namespace, kind, name };
}

/** Where ReplicaSets cannot be seen, the template hash in the name still gives the Deployment away. */
function guessOwner(pod: Pod, owner: Owner): Owner {
  const suffix = `-${pod.labels.get('pod-template-hash')}`;
  const ofDeployment = owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix);
  return ofDeployment ? { kind: 'Deployment', name: owner.name.slice(0, -suffix.length) } : owner;
}

export const podSubject = ({ namespace, name }: Namespaced): Subject => ({ namespace, kind: 'Pod', name });

export function subjectOf(cluster: Cluster, pod: Pod): Subject {
  const { namespace, owner } = pod;
  // A static pod's mirror is owned by its node.
  if (!owner || owner.kind === 'Node') return podSubject(pod);
  const workload = workloadOf(cluster, { namespace, ...owner });
  return workload ? topOwner(workload) : { namespace, ...guessOwner(pod, owner) };
}

/** Groups pods that have the same subject. Replicas share their owner as an object, so this looks nothing up. */
export const siblingsIn = (pods: Iterable<Pod>): NonEmpty<Pod>[] =>
  [...groupBy(pods, (pod) => (pod.owner && pod.owner.kind !== 'Node' ? pod.owner : pod)).values()].flatMap((alike) => [
    ...groupBy(alike, ({ namespace }) => namespace).values(),
  ]);

export function* allWorkloads(cluster: Cluster): Generator<Workload> {
  for (const workloads of Object.values(cluster.workloads)) yield* workloads.values();
}
