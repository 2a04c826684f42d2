import type { Change } from '../../cluster/change.js';
import type { Cluster } from '../../cluster/cluster.js';
import type { ResourceQuota } from '../../cluster/model/admission.js';
import type { Pod } from '../../cluster/model/pod.js';
import { formatAmount } from '../../cluster/quantity.js';
import { countsPod, hardLimitOf, podUsage, QuotaLedger, quotasIn, resourceOfQuotaKey } from '../../simulation/quota.js';

export interface Shortfall {
  /** A pod like those that cannot be made. */
  model: Pod;
  missing: number;
  /** The pods that they replace. */
  old: readonly Pod[];
}

/** The most that is in use at once. In a rollout an old pod goes only after each new one has come. */
function peakOf(key: string, used: bigint, { model, missing, old }: Shortfall): bigint {
  const each = podUsage(model.spec).get(key) ?? 0n;
  let [peak, now] = [used, used];
  for (let made = 0; made < Math.max(1, missing); made++) {
    now += each;
    if (now > peak) peak = now;
    now -= (old[made] && podUsage(old[made]!.spec).get(key)) ?? 0n;
  }
  return each > 0n ? peak : 0n;
}

/** For each quota that is in the way, the smallest limits that let all the pods in. */
export function quotaChanges(shortfall: Shortfall, cluster: Cluster): { quota: ResourceQuota; change: Change }[] {
  const { namespace, spec } = shortfall.model;
  const ledger = new QuotaLedger(cluster);
  return quotasIn(cluster, namespace).flatMap((quota) => {
    const edits = Object.entries(countsPod(quota, spec) ? quota.hard : {}).flatMap(([key, before]) => {
      const peak = peakOf(key, ledger.usedOf(quota).get(key) ?? 0n, shortfall);
      const after = formatAmount(resourceOfQuotaKey(key), peak);
      return peak > hardLimitOf(quota, key) ? { path: ['spec', 'hard', key], before, after } : [];
    });
    return edits.length > 0
      ? { quota, change: { target: { kind: 'ResourceQuota', namespace, name: quota.name }, edits } }
      : [];
  });
}

/** Such as `requests.cpu: 12`. */
export const newValuesOf = ({ edits }: Change): string[] =>
  edits.map(({ path, after }) => `${path.at(-1)}: ${String(after)}`);
