import type { Subject } from '../cluster/model/workload.js';
import { formatAmount } from '../cluster/quantity.js';
import { troublesIn, type Forecast, type Trouble } from '../forecast/forecast.js';
import { phrase, type Phrase } from '../i18n/phrase.js';
import { quotaChanges } from '../remedies/capacity/quota.js';
import { resourceOfQuotaKey } from '../simulation/quota.js';

type TroubleOf<Kind> = Extract<Trouble, { kind: Kind }>;

/** Workloads that one quota or one Pod Security level refuses share a cause, though their figures and fields differ. */
export function likenessOf({ refusal, model: { namespace } }: TroubleOf<'refused'>): string | undefined {
  if (refusal.why === 'exceeded') return `quota ${namespace}/${refusal.excesses[0].quota.name}`;
  return refusal.cause === 'pod-security' ? `pod-security ${namespace}` : undefined;
}

/** The cause first, then what to do. */
export function refusalSentences(trouble: TroubleOf<'refused'>, { cluster, workloads }: Forecast): Phrase[] {
  const { refusal, old } = trouble;
  if (refusal.why === 'other') return [refusal.says];
  const [{ quota, key, requested, used }] = refusal.excesses;
  const figure = (amount: bigint): string => formatAmount(resourceOfQuotaKey(key), amount);
  const figures = { needs: figure(requested), used: figure(used), hard: String(quota.hard[key]) };
  const others = troublesIn(workloads).flatMap((other) =>
    other !== trouble && other.kind === 'refused' && other.refusal.cause === 'quota' ? other : [],
  );
  return [
    phrase('forecast.refused.quota', { quota: quota.name, key, ...figures }),
    ...(old.length > 0 ? [phrase('note.rollout-quota')] : []),
    ...quotaChanges(trouble, cluster, others).map(({ says }) => says),
  ];
}

export function holdSentences(
  { budgets, needed, ready }: TroubleOf<'held'>,
  workload: Subject,
  isWaitingToo: boolean,
): Phrase[] {
  const values = { budget: budgets[0], budgets, workload, needed, ready };
  if (budgets.length > 1) return [phrase('forecast.held.several', values), phrase('forecast.held.narrow')];
  if (needed === Infinity) return [phrase('forecast.held.uncountable', values), phrase('forecast.held.use-number')];
  if (isWaitingToo) return [phrase('forecast.held.until-placed', values)];
  return [
    phrase('forecast.held.none-spare', values),
    phrase(ready < needed ? 'forecast.held.mend' : 'forecast.held.loosen', values),
  ];
}

export const waitSentences = ({ pod, downNode: node }: TroubleOf<'waits'>): Phrase[] =>
  node
    ? [phrase('forecast.waits.node-down', { pod, node }), phrase('forecast.waits.mend-node', { node })]
    : [phrase(pod.nodeName ? 'forecast.waits.unready' : 'forecast.waits.pending', { pod })];
