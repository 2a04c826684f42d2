import type {
  V1LimitRange,
  V1PodDisruptionBudget,
  V1PriorityClass,
  V1ResourceQuota,
  V1RuntimeClass,
} from '@kubernetes/client-node';
import type { DisruptionBudget, LimitRange, PriorityClass, ResourceQuota, RuntimeClass } from '../model/admission.js';
import { parseResources } from '../quantity.js';
import { nameOf, NONE, placeOf, toSelector } from './common.js';
import { markedManager } from './manager.js';

export function pruneLimitRange({ metadata, spec }: V1LimitRange): LimitRange {
  const bounds = (spec?.limits ?? []).map(({ type, min, max, maxLimitRequestRatio }) => ({
    type,
    min,
    max,
    maxLimitRequestRatio,
  }));
  const range: LimitRange = { ...placeOf(metadata), requests: {}, limits: {}, min: {}, bounds };
  for (const item of spec?.limits ?? []) {
    if (item.type !== 'Container') continue;
    // The API server fills these in the same way, and a manifest has not been through it.
    const limits = { ...item.max, ...(item as { default?: Record<string, string> }).default };
    Object.assign(range.min, item.min);
    Object.assign(range.limits, limits);
    Object.assign(range.requests, item.min, limits, item.defaultRequest);
  }
  return range;
}

export function pruneResourceQuota({
  metadata,
  spec: { hard = {}, scopes = [], scopeSelector } = {},
}: V1ResourceQuota): ResourceQuota {
  // A wrong figure is refused here, and not when it is first used.
  parseResources(hard);
  return {
    ...placeOf(metadata),
    hard,
    scopes: [
      ...scopes.map((key) => ({ key, operator: 'Exists', values: NONE })),
      ...(scopeSelector?.matchExpressions ?? []).map(({ scopeName, operator, values = [] }) => ({
        key: scopeName,
        operator,
        values,
      })),
    ],
    manager: markedManager('ResourceQuota', metadata),
  };
}

export const pruneRuntimeClass = ({ metadata, overhead, scheduling }: V1RuntimeClass): RuntimeClass => ({
  name: nameOf(metadata),
  overhead: overhead?.podFixed,
  nodeSelector: scheduling?.nodeSelector,
  tolerations: scheduling?.tolerations ?? NONE,
});

export const prunePriorityClass = ({
  metadata,
  value,
  globalDefault,
  preemptionPolicy,
}: V1PriorityClass): PriorityClass => ({
  name: nameOf(metadata),
  value,
  isDefault: globalDefault ?? false,
  preemptionPolicy,
});

export const pruneDisruptionBudget = ({ metadata, spec, status }: V1PodDisruptionBudget): DisruptionBudget => ({
  ...placeOf(metadata),
  selector: toSelector(spec?.selector),
  minAvailable: spec?.minAvailable,
  maxUnavailable: spec?.maxUnavailable,
  allowed: status?.disruptionsAllowed ?? 0,
  disrupted: Object.keys(status?.disruptedPods ?? {}),
  releasesUnready: spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow',
});
