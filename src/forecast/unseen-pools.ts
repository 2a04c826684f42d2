import type { Cluster } from '../cluster/cluster.js';
import type { Pod } from '../cluster/model/pod.js';
import { poolNameOf } from '../cluster/pools.js';
import { uniqueBy } from '../common/collections.js';
import { wrongUnitsIn } from '../diagnosis/mistakes/wrong-units.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { COMPUTE_CLASS, isMissingDevice, obstaclesIn, poolVerdictsFor } from '../simulation/pools/answer.js';
import { needsOf } from '../simulation/pools/needs.js';
import { poolsOf } from '../simulation/pools/pools.js';
import { unplacedIn, type Doubt, type WorkloadForecast } from './forecast.js';

/** Only Autopilot has `gke-gmp-system`, even while it has no node. */
const showsAutoProvisioning = ({ namespaces, nodes }: Cluster): boolean =>
  namespaces.has('gke-gmp-system') ||
  [...namespaces.values()].some(({ labels }) => labels.has('cloud.google.com/default-compute-class')) ||
  [...nodes.values()].some((node) => node.labels.has(COMPUTE_CLASS) || poolNameOf(node)?.startsWith('nap-'));

/** A pool that has no node yet may take what every known pool refuses. One sure trouble leaves no doubt. */
export function unseenPoolDoubt(workloads: readonly WorkloadForecast[], cluster: Cluster): Doubt | undefined {
  if (workloads.some(({ troubles }) => troubles.some(({ kind }) => kind !== 'unplaced'))) return undefined;
  const [pools, createsPools] = [poolsOf(cluster), showsAutoProvisioning(cluster)];
  const doubtFor = (pod: Pod, { limitedBy }: WorkloadForecast): Phrase | undefined => {
    const refusals = poolVerdictsFor(pod, cluster, pools).map(obstaclesIn);
    if (refusals.flat().some(({ why }) => why === 'not-for-new-nodes')) return undefined;
    const asksForClass = needsOf(pod, cluster).some(({ labels }) => labels.some(({ key }) => key === COMPUTE_CLASS));
    const isRefused = limitedBy || refusals.every(({ length }) => length > 0);
    if (isRefused && (createsPools || asksForClass)) return phrase('forecast.doubt.auto-provisioning');
    // Without the autoscaler's status, a group that is scaled to zero leaves no trace.
    const isSlip = wrongUnitsIn(pod.spec.source, cluster).some(({ typed }) => !typed.endsWith('m'));
    const isNowhere = refusals.every((all) =>
      all.some((one) => 'unmet' in one || isMissingDevice(one) || (one.why === 'size' && !isSlip)),
    );
    const mayBeAtZero = isNowhere && pools.some(({ grower }) => grower === 'unseen');
    return mayBeAtZero ? phrase('forecast.doubt.group-at-zero') : undefined;
  };
  const kindOf = (pod: Pod): object => (pod.claims.length > 0 ? pod : pod.spec);
  const doubts = workloads.flatMap((one) => uniqueBy(unplacedIn([one]), kindOf).map((pod) => doubtFor(pod, one)));
  const says = doubts.every(Boolean) ? doubts[0] : undefined;
  return says && { says };
}
