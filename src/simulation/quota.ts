import type { Cluster } from '../cluster/cluster.js';
import type { ResourceQuota } from '../cluster/model/admission.js';
import { requestsOf, type Pod, type PodSpec, type SpecSource } from '../cluster/model/pod.js';
import { accepts, type Requirement } from '../cluster/model/selectors.js';
import type { Claim } from '../cluster/model/storage.js';
import { parseAmount, type Resources } from '../cluster/quantity.js';
import { effectiveRequests } from '../cluster/requests.js';
import { podsIn } from '../cluster/rollouts.js';
import { getOrCreate, groupBy, memoized } from '../common/collections.js';
import { spend } from '../common/work.js';

/** The resource that a quota's key counts, which decides its unit: `cpu` for `limits.cpu`. */
export const resourceOfQuotaKey = (key: string): string => key.replace(/^(.*\/)?(requests|limits)\./, '');

export const hardLimitOf = ({ hard }: ResourceQuota, key: string): bigint =>
  parseAmount(resourceOfQuotaKey(key), hard[key]!);

export const quotasIn = ({ quotas }: Cluster, namespace: string): ResourceQuota[] =>
  [...quotas.values()].filter((quota) => quota.namespace === namespace);

const isBestEffort = ({ containers, podRequests }: SpecSource): boolean =>
  [podRequests ?? {}, ...containers.map(requestsOf)].every((requests) =>
    ['cpu', 'memory'].every((resource) => parseAmount(resource, requests[resource] ?? 0) === 0n),
  );

function isInScope(scope: Requirement, source: SpecSource): boolean {
  switch (scope.key) {
    case 'Terminating':
    case 'NotTerminating':
      return Boolean(source.hasDeadline) === (scope.key === 'Terminating');
    case 'BestEffort':
    case 'NotBestEffort':
      return isBestEffort(source) === (scope.key === 'BestEffort');
    case 'PriorityClass':
      return accepts(scope, source.priorityClassName || undefined);
    case 'CrossNamespacePodAffinity':
      return [source.affinity?.podAffinity, source.affinity?.podAntiAffinity]
        .flatMap((rules) => rules?.requiredDuringSchedulingIgnoredDuringExecution ?? [])
        .some(({ namespaces, namespaceSelector }) => namespaces?.length || namespaceSelector);
    default:
      return false;
  }
}

export const countsPod = ({ scopes }: ResourceQuota, { source }: PodSpec): boolean =>
  scopes.every((scope) => isInScope(scope, source));

/** What one pod counts for, under every key that a quota may use. */
export function podUsage({ requests, source }: PodSpec): Resources {
  const containers = source.containers.map((one) => ({ ...one, requests: one.limits, granted: undefined }));
  const limits = effectiveRequests({ ...source, containers, podRequests: undefined, podGranted: undefined });
  return new Map([
    ...[...requests].flatMap(([resource, amount]) =>
      [resource, `requests.${resource}`].map((key) => [key, amount] as const),
    ),
    ...[...limits].map(([resource, amount]) => [`limits.${resource}`, amount] as const),
    ['pods', 1n],
    ['count/pods', 1n],
  ]);
}

function claimUsage({ className, size }: Claim): Resources {
  const ofClass = `${className}.storageclass.storage.k8s.io/`;
  return new Map([
    ...['', 'count/', ofClass].map((prefix) => [`${prefix}persistentvolumeclaims`, 1n] as const),
    ...['', ofClass].map((prefix) => [`${prefix}requests.storage`, size] as const),
  ]);
}

export interface Excess {
  quota: ResourceQuota;
  key: string;
  requested: bigint;
  used: bigint;
}

type Charged = Pod | Claim;

/** What each quota has left as pods and claims come and go, counted from the objects since its status may lag. */
export class QuotaLedger {
  private readonly used = new Map<ResourceQuota, Map<string, bigint>>();
  private readonly quotasIn = memoized((namespace: string) => quotasIn(this.cluster, namespace));
  private readonly podUsage = memoized(podUsage);

  /** With `base`, it starts from that one's counts, and changes without touching them. */
  constructor(
    private readonly cluster: Cluster,
    private readonly base?: QuotaLedger,
  ) {}

  /** Every limit that one more such object would pass. */
  excessesOf(object: Charged): Excess[] {
    return this.quotasIn(object.namespace).flatMap((quota) => {
      const usage = this.usageUnder(quota, object);
      return Object.keys(quota.hard).flatMap((key) => {
        const [requested, used] = [usage?.get(key), this.usedOf(quota).get(key) ?? 0n];
        return requested && used + requested > hardLimitOf(quota, key) ? { quota, key, requested, used } : [];
      });
    });
  }

  charge(object: Charged, sign: 1n | -1n): void {
    for (const quota of this.quotasIn(object.namespace)) this.add(this.usedOf(quota), quota, object, sign);
  }

  usedOf(quota: ResourceQuota): Map<string, bigint> {
    return getOrCreate(this.used, quota, () => {
      if (this.base) return new Map(this.base.usedOf(quota));
      const used = new Map<string, bigint>();
      for (const alike of groupBy(podsIn(this.cluster, quota.namespace), ({ spec }) => spec).values())
        this.add(used, quota, alike[0], BigInt(alike.length));
      for (const claim of this.cluster.claims.values())
        if (claim.namespace === quota.namespace) this.add(used, quota, claim, 1n);
      return used;
    });
  }

  private add(used: Map<string, bigint>, quota: ResourceQuota, object: Charged, times: bigint): void {
    const usage = this.usageUnder(quota, object);
    spend(2);
    for (const key in quota.hard) used.set(key, (used.get(key) ?? 0n) + times * (usage?.get(key) ?? 0n));
  }

  private usageUnder(quota: ResourceQuota, object: Charged): Resources | undefined {
    if ('spec' in object) return countsPod(quota, object.spec) ? this.podUsage(object.spec) : undefined;
    return quota.scopes.length === 0 ? claimUsage(object) : undefined;
  }
}
