import type { KubernetesObject, V1Condition, V1NodeSelectorRequirement, V1Taint } from '@kubernetes/client-node';
import type { NodeClaim, NodePool, Stage } from '../model/karpenter.js';
import { parseResources } from '../quantity.js';
import { equalities, messageOf, nameOf, timeOf, toRequirements } from './common.js';

interface RawNodePool extends KubernetesObject {
  spec?: {
    limits?: Record<string, string>;
    template?: {
      metadata?: { labels?: Record<string, string> };
      spec?: { requirements?: V1NodeSelectorRequirement[]; taints?: V1Taint[] };
    };
  };
  status?: { resources?: Record<string, string>; conditions?: V1Condition[] };
}

interface RawNodeClaim extends KubernetesObject {
  status?: { conditions?: V1Condition[] };
}

const STAGES: [Stage, string][] = [
  ['launch', 'Launched'],
  ['register', 'Registered'],
  ['initialize', 'Initialized'],
];

export function pruneNodePool({ metadata, spec, status }: RawNodePool): NodePool {
  const name = nameOf(metadata);
  // `Ready` only says which of these failed.
  const failed = status?.conditions?.find(
    (condition) => ['NodeClassReady', 'ValidationSucceeded'].includes(condition.type) && condition.status === 'False',
  );
  return {
    name,
    limits: parseResources(spec?.limits),
    used: parseResources(status?.resources),
    requirements: [
      ...equalities({ ...spec?.template?.metadata?.labels, 'karpenter.sh/nodepool': name }),
      ...toRequirements(spec?.template?.spec?.requirements),
    ],
    taints: (spec?.template?.spec?.taints ?? []).map(({ key, value, effect }) => ({
      key,
      value: value || undefined,
      effect,
    })),
    notReady: failed && `${failed.type}=False: ${messageOf(failed.message) || failed.reason}`,
  };
}

export function pruneNodeClaim({ metadata, status }: RawNodeClaim): NodeClaim {
  const [pending] = STAGES.flatMap(([stage, type]) => {
    const { status: state, reason = '', message } = status?.conditions?.find((one) => one.type === type) ?? {};
    return state === 'True' ? [] : { stage, reason, message: messageOf(message) ?? '' };
  });
  return { name: nameOf(metadata), createdAt: timeOf(metadata?.creationTimestamp) ?? 0, pending };
}
