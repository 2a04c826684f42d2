import type { Cluster } from '../cluster/cluster.js';
import type { Namespaced, Pod } from '../cluster/model/pod.js';
import { subjectKey } from '../cluster/model/workload.js';
import { formatAmount, type Resources } from '../cluster/quantity.js';
import { subjectOf } from '../cluster/subjects.js';
import { sortBy, uniqueBy } from '../common/collections.js';
import { resourceName } from '../diagnosis/amounts.js';
import type { Diagnosis } from '../diagnosis/diagnosis.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { isInScope, type Limits } from './audience.js';

const MOST = { nodes: 5, sampled: 12, named: 3 };
/** A pod is idle if it uses less than a fifth, and worth naming if it leaves a twentieth of its node unused. */
const IDLE = { share: 5n, ofNode: 20n };

/** What a pod uses now. Nothing where the metrics API is not served, or has no sample. */
export type UsageReader = (pod: Namespaced) => Promise<Resources | undefined>;

const roundedUp = (resource: string, amount: bigint): bigint =>
  resource === 'memory' ? ((amount >> 20n) + 1n) << 20n : amount;

/** Names the workloads on the nearest nodes that request far more than they use. No remedy is ever built on this. */
export async function idleNote(
  { placement }: Diagnosis,
  cluster: Cluster,
  limits: Limits,
  usageOf: UsageReader,
): Promise<Phrase | undefined> {
  const short = placement?.candidates.nodes[0].blockers[0];
  if (short?.cause !== 'insufficient-resource' || short.requested > short.allocatable) return undefined;
  const { resource, allocatable } = short;
  if (resource !== 'cpu' && resource !== 'memory') return undefined;
  const requestOf = ({ spec }: Pod): bigint => spec.requests.get(resource) ?? 0n;
  const pods = placement!.candidates.nodes
    .slice(0, MOST.nodes)
    .flatMap(({ node }) => [...cluster.pods.on(node.name).pods])
    .filter((pod) => pod.isReady && isInScope(pod.namespace, limits) && requestOf(pod) * IDLE.ofNode >= allocatable);
  const largest = sortBy(pods, (pod) => [-requestOf(pod), pod.name]).slice(0, MOST.sampled);
  const samples = await Promise.all(
    largest.map(async (pod) => {
      const used = (await usageOf(pod))?.get(resource);
      return used === undefined ? [] : [{ pod, workload: subjectOf(cluster, pod), used }];
    }),
  );
  // A workload is idle only if its busiest sampled pod is.
  const busiestFirst = sortBy(samples.flat(), ({ used }) => [-used]);
  const idle = uniqueBy(busiestFirst, ({ workload }) => subjectKey(workload)).filter(
    ({ pod, used }) => used * IDLE.share < requestOf(pod),
  );
  const named = sortBy(idle, ({ pod }) => [-requestOf(pod)]).slice(0, MOST.named);
  const workloads = named.map(({ pod, workload, used }) =>
    phrase('note.idle.workload', {
      workload,
      used: formatAmount(resource, roundedUp(resource, used)),
      requested: formatAmount(resource, requestOf(pod)),
    }),
  );
  return workloads.length > 0 ? phrase('note.idle', { workloads, resource: resourceName(resource) }) : undefined;
}
