import type { KubernetesObject, V1Condition, V1NodeSelectorRequirement, V1Taint } from '@kubernetes/client-node';
import type { NodeClaim, NodePool, Stage } from '../model/karpenter.js';
import { parseResources } from '../quantity.js';
import { equalities, messageOf, nameOf, timeOf, toRequirements } from './common.js';
import { markedManager } from './manager.js';

interface RawNodePool extends KubernetesObject {
  spec?: {
    replicas?: number;
    limits?: Record<string, string>;
    template?: {
      metadata?: { labels?: Record<string, string> };
      spec?: {
        requirements?: V1NodeSelectorRequirement[];
        taints?: V1Taint[];
        nodeClassRef?: { kind?: string; name?: string };
      };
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

/** `Ready` comes last, since it only says which of the others failed. */
const READINESS = ['NodeClassReady', 'ValidationSucceeded', 'Ready'];

function whySkipped({ metadata, spec, status }: RawNodePool): NodePool['skipped'] {
  if (metadata?.deletionTimestamp) return { fault: { why: 'pool-deleting' } };
  const conditions = READINESS.flatMap((type) => status?.conditions?.find((one) => one.type === type) ?? []);
  const failed = conditions.find((one) => one.status === 'False') ?? conditions.find((one) => one.status !== 'True');
  if (!failed) return typeof spec?.replicas === 'number' ? { fault: { why: 'pool-static' } } : undefined;
  const message = `${failed.type}=${failed.status}: ${messageOf(failed.message) || failed.reason}`;
  const { kind = '', name } = spec?.template?.spec?.nodeClassRef ?? {};
  if (failed.type !== 'NodeClassReady' || !name || !/^\w+$/.test(kind))
    return { fault: { why: 'pool-not-ready' }, message };
  const why = failed.reason === 'NodeClassNotFound' ? 'class-missing' : 'class-not-ready';
  return { fault: { why, nodeClass: { kind, name } }, message };
}

export function pruneNodePool(raw: RawNodePool): NodePool {
  const { metadata, spec, status } = raw;
  const name = nameOf(metadata);
  return {
    name,
    limits: parseResources(spec?.limits),
    writtenLimits: spec?.limits ?? {},
    manager: markedManager('NodePool', metadata),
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
    skipped: whySkipped(raw),
  };
}

export function pruneNodeClaim({ metadata, status }: RawNodeClaim): NodeClaim {
  const [pending] = STAGES.flatMap(([stage, type]) => {
    const { status: state, reason = '', message } = status?.conditions?.find((one) => one.type === type) ?? {};
    return state === 'True' ? [] : { stage, reason, message: messageOf(message) ?? '' };
  });
  return { name: nameOf(metadata), createdAt: timeOf(metadata?.creationTimestamp) ?? 0, pending };
}
