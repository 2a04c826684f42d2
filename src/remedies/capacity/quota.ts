import type { Change } from '../../cluster/change.js';
import { sees, type Cluster } from '../../cluster/cluster.js';
import type { Manager, Pod } from '../../cluster/model/pod.js';
import type { Workload } from '../../cluster/model/workload.js';
import { deriveSpec } from '../../cluster/pod-spec.js';
import { formatAmount } from '../../cluster/quantity.js';
import { isOutdated, podsOf } from '../../cluster/rollouts.js';
import { subjectOf, workloadOf } from '../../cluster/subjects.js';
import { workloadTraits } from '../../cluster/workload-traits.js';
import type { Work } from '../../common/work.js';
import { phrase, type Phrase } from '../../i18n/phrase.js';
import { newPodsOf, withLearnedMutations } from '../../simulation/new-pod.js';
import { countsPod, hardLimitOf, podUsage, QuotaLedger, quotasIn, resourceOfQuotaKey } from '../../simulation/quota.js';
import type { WorkloadContext } from '../context.js';
import { raising } from '../instructions.js';
import { play } from '../play.js';
import type { Remedy } from '../remedy.js';

/** More than anyone raises a quota for in one go. */
const MOST_SIMULATED = 5_000;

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
export function quotaChanges(
  shortfall: Shortfall,
  cluster: Cluster,
): { change: Change; manager?: Manager; says: Phrase }[] {
  const { namespace, spec } = shortfall.model;
  const ledger = new QuotaLedger(cluster);
  // A blue-green or routed Rollout keeps its old pods meanwhile.
  const keepsOld = workloadOf(cluster, subjectOf(cluster, shortfall.model))?.rollout?.canary?.isRouted;
  const growth = keepsOld ? { ...shortfall, old: [] } : shortfall;
  return quotasIn(cluster, namespace).flatMap((quota) => {
    const edits = Object.entries(countsPod(quota, spec) ? quota.hard : {}).flatMap(([key, before]) => {
      const peak = peakOf(key, ledger.usedOf(quota).get(key) ?? 0n, growth);
      const after = formatAmount(resourceOfQuotaKey(key), peak);
      return peak > hardLimitOf(quota, key) ? { path: ['spec', 'hard', key], before, after } : [];
    });
    const change = { target: { kind: 'ResourceQuota', namespace, name: quota.name }, edits };
    const says = phrase('advice.raise-quota', { quota: quota.name, values: newValuesOf(change) });
    return edits.length > 0 ? { change, manager: quota.manager, says } : [];
  });
}

/** Such as `requests.cpu: 12`. */
export const newValuesOf = ({ edits }: Change): string[] =>
  edits.map(({ path, after }) => `${path.at(-1)}: ${String(after)}`);

/** `maker` is the workload whose pods are refused, such as a Deployment's ReplicaSet. */
export function* quotaRemedies(maker: Workload, context: WorkloadContext): Work<Remedy[]> {
  const { cluster, origin, now } = context;
  const workload = maker.template && !context.workload?.rollout ? maker : context.workload;
  if (!workload?.template || !sees(cluster, 'Pod', workload.namespace)) return [];
  const pods = podsOf(cluster, origin.subject);
  const old = pods.filter((pod) => isOutdated(cluster, pod, workload));
  const missing =
    workload.desired - (workloadTraits(workload).runsToCompletion ? workload.existing : pods.length - old.length);
  if (missing <= 0 || missing > MOST_SIMULATED) return [];
  const template = { ...workload.template, spec: deriveSpec(withLearnedMutations(workload, workload, cluster).source) };
  const [model] = newPodsOf({ ...workload, template }, [workload.name], cluster, now);
  const changes = quotaChanges({ model: model!, missing, old }, cluster);
  // A CronJob's pods are made by its Job, which is played by itself.
  const subject = { namespace: workload.namespace, kind: workload.kind, name: workload.name };
  const played = workload.kind === origin.subject.kind ? workload : { ...workload, desired: missing };
  const own = { ...context, workload: played, origin: { ...origin, subject } };
  const outcome = changes.length === 1 ? yield* play([{ change: changes[0]!.change }], own) : undefined;
  return changes.map(({ change, manager, says }) => ({
    ...raising('raise-quota', { says: [says] }, change, manager, context),
    outcome,
  }));
}
