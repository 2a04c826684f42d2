import { sees, type Cluster } from '../../cluster/cluster.js';
import { keyOf, type Pod } from '../../cluster/model/pod.js';
import type { QueuedWork } from '../../cluster/model/queues.js';
import type { Workload } from '../../cluster/model/workload.js';
import { podSubject } from '../../cluster/subjects.js';
import type { Hold, HoldReason } from './hold.js';
import { readKueueMessage } from './kueue-message.js';

const system = 'Kueue';

type Known = Pick<QueuedWork, 'namespace' | 'localQueue'> & Partial<QueuedWork>;

const MISSING_OR_STOPPED = /(Local|Cluster)Queue (\S*) (doesn't exist|not found|is (?:inactive|stopped|terminating))/;
/** By the wordings up to 0.18, and from then on. */
const REJECTED_BY =
  /Admission check\(s\): \[?([\w.-]+).* were rejected|AdmissionChecks? in Rejected state: "([\w.-]+)"/;

function missingLocalQueue({ namespace }: Known, name: string, message: string | undefined, cluster: Cluster): Hold {
  const prefix = `${namespace}/`;
  const queues = [...cluster.localQueues.keys()]
    .flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []))
    .filter((queue) => queue !== name)
    .sort();
  const inspect = ['get', 'localqueues.kueue.x-k8s.io'];
  return { system, name, inspect, message, state: name ? 'no-queue' : 'unqueued', queues };
}

/** Kueue gives a cause when it deactivates a Workload itself, and none when a person does. */
function whyInactive({ message = '', reason = '', check }: Known): HoldReason {
  const [, older, newer] = REJECTED_BY.exec(message) ?? [];
  const rejecting = older ?? newer ?? (check?.state === 'Rejected' ? check.name : undefined);
  if (rejecting) return { state: 'check-rejected', check: rejecting };
  return { state: reason.includes('DueTo') || /deactivated due to/.test(message) ? 'given-up' : 'deactivated' };
}

export function kueueHold(work: Known, cluster: Cluster): Hold {
  const { namespace, name, localQueue, check, isActive = true, message, reason } = work;
  const queue = cluster.localQueues.get(keyOf({ namespace, name: localQueue }));
  const common = {
    system,
    name: queue?.clusterQueue ?? localQueue,
    inspect: name ? ['describe', 'workloads.kueue.x-k8s.io', name] : ['get', 'workloads.kueue.x-k8s.io'],
    message,
  } as const;
  if (!isActive) return { ...common, ...whyInactive(work), message: message ?? check?.message };
  if (check) {
    const state = check.state === 'Rejected' ? 'check-rejected' : 'check';
    return { ...common, state, check: check.name, message: check.message };
  }
  const [, scope, named = '', trouble] = MISSING_OR_STOPPED.exec(message ?? '') ?? [];
  if (trouble?.startsWith('is')) return { ...common, name: named, state: 'stopped' };
  if (scope === 'Cluster')
    return { ...common, name: named, state: 'no-queue', inspect: ['get', 'clusterqueues.kueue.x-k8s.io'] };
  const isAbsent = !queue && cluster.localQueues.size > 0 && sees(cluster, 'LocalQueue', namespace);
  if (trouble || !localQueue || (isAbsent && !message))
    return missingLocalQueue(work, named || localQueue, message, cluster);
  return { ...common, ...readKueueMessage(message ?? '', reason) };
}

/** Where Workloads cannot be read, their events still can. */
function knownFromEvents(job: Workload, localQueue: string, { events }: Cluster): Known {
  const { namespace } = job;
  const created = events.about(job, job.uid).find(({ reason }) => reason === 'CreatedWorkload');
  const name = created?.message.split('/').at(-1);
  const [latest] = name ? events.about({ kind: 'Workload', namespace, name }, '') : [];
  return { namespace, name, localQueue, message: latest?.message, reason: latest?.reason };
}

export function holdOnJob(job: Workload, localQueue: string, cluster: Cluster): Hold | undefined {
  const work = cluster.queuedWork.of(job);
  // Without a Workload, only the label tells a Job that Kueue holds from one that a person has suspended.
  if (!work) return localQueue ? kueueHold(knownFromEvents(job, localQueue, cluster), cluster) : undefined;
  return work.isWaiting ? kueueHold(work, cluster) : undefined;
}

export function kueueHoldOnPod(pod: Pod, cluster: Cluster): Hold | undefined {
  if (!pod.spec.source.gates.includes('kueue.x-k8s.io/admission')) return undefined;
  const { namespace, labels } = pod;
  const name = pod.trouble?.queuedWork;
  const work = name ? cluster.queuedWork.get(keyOf({ namespace, name })) : cluster.queuedWork.of(podSubject(pod));
  if (work) return work.isWaiting ? kueueHold(work, cluster) : undefined;
  const incomplete = cluster.events.aboutPod(pod).find(({ reason }) => reason === 'ErrWorkloadCompose');
  const localQueue = labels.get('kueue.x-k8s.io/queue-name');
  if (incomplete) return { system, name, state: 'gang-waiting', message: incomplete.message };
  return localQueue ? kueueHold({ namespace, localQueue }, cluster) : undefined;
}
