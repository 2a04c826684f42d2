import type { Cluster } from '../../cluster/cluster.js';
import { keyOf, type Pod } from '../../cluster/model/pod.js';
import type { QueuedWork } from '../../cluster/model/queues.js';
import type { Workload } from '../../cluster/model/workload.js';
import { podSubject } from '../../cluster/subjects.js';
import type { Hold } from './hold.js';

const system = 'Kueue';

type Known = Pick<QueuedWork, 'namespace' | 'localQueue'> & Partial<QueuedWork>;

/** The reasons differ between releases and the messages do not. If any flavor is only busy, waiting can help. */
function readMessage(message: string, common: Pick<Hold, 'system' | 'name' | 'inspect' | 'message'>): Hold {
  const [, queue, trouble] =
    /(?:Local|Cluster)Queue (\S+) (doesn't exist|is (?:inactive|stopped|terminating))/.exec(message) ?? [];
  if (trouble) return { ...common, name: queue, state: trouble === "doesn't exist" ? 'no-queue' : 'stopped' };
  const [, busy, short] = /insufficient unused quota for (\S+) in flavor \S+ (\S+) more needed/.exec(message) ?? [];
  if (busy && short) return { ...common, state: 'short', resource: busy, amount: short };
  const [, resource] = /insufficient quota for (\S+) in flavor/.exec(message) ?? [];
  const [, amount, most] =
    /podset request \((\S+)\) > maximum capacity \((\S+)\)/.exec(message) ??
    /maximum capacity \((\S+) > (\S+)\)/.exec(message) ??
    [];
  if (resource && amount && most) return { ...common, state: 'too-large', resource, amount, most };
  return { ...common, state: /couldn't assign flavors|namespace doesn't match/.test(message) ? 'unsuited' : 'waiting' };
}

export function kueueHold(work: Known, cluster: Cluster): Hold {
  const { namespace, name, localQueue, check, isActive = true, message } = work;
  const common = {
    system,
    name: cluster.localQueues.get(keyOf({ namespace, name: localQueue }))?.clusterQueue ?? localQueue,
    inspect: name ? ['describe', 'workloads.kueue.x-k8s.io', name] : ['get', 'workloads.kueue.x-k8s.io'],
    message: check?.message ?? message,
  } as const;
  if (check) return { ...common, state: check.state === 'Rejected' ? 'check-rejected' : 'check', check: check.name };
  return isActive ? readMessage(message ?? '', common) : { ...common, state: 'deactivated' };
}

/** Where Workloads cannot be read, their events still can. */
function knownFromEvents(job: Workload, localQueue: string, { events }: Cluster): Known {
  const { namespace } = job;
  const created = events.about(job, job.uid).find(({ reason }) => reason === 'CreatedWorkload');
  const name = created?.message.split('/').at(-1);
  const [latest] = name ? events.about({ kind: 'Workload', namespace, name }, '') : [];
  return { namespace, name, localQueue, message: latest?.message };
}

export function holdOnJob(job: Workload, localQueue: string, cluster: Cluster): Hold | undefined {
  const work = cluster.queuedWork.of(job);
  if (!work) return kueueHold(knownFromEvents(job, localQueue, cluster), cluster);
  return work.isWaiting ? kueueHold(work, cluster) : undefined;
}

export function kueueHoldOnPod(pod: Pod, cluster: Cluster): Hold | undefined {
  if (!pod.spec.source.gates.includes('kueue.x-k8s.io/admission')) return undefined;
  const { namespace, labels } = pod;
  const group = labels.get('kueue.x-k8s.io/pod-group-name');
  const name = labels.get('kueue.x-k8s.io/prebuilt-workload-name') ?? group;
  const work = name ? cluster.queuedWork.get(keyOf({ namespace, name })) : cluster.queuedWork.of(podSubject(pod));
  if (work) return work.isWaiting ? kueueHold(work, cluster) : undefined;
  const incomplete = cluster.events
    .about(podSubject(pod), pod.uid)
    .find(({ reason }) => reason === 'ErrWorkloadCompose');
  const localQueue = labels.get('kueue.x-k8s.io/queue-name');
  if (incomplete) return { system, name: group, state: 'gang-waiting', message: incomplete.message };
  return localQueue ? kueueHold({ namespace, localQueue }, cluster) : undefined;
}
