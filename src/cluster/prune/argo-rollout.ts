import type { V1Deployment, V1ObjectMeta, V1PodTemplateSpec } from '@kubernetes/client-node';
import { keysWhere } from '../../common/collections.js';
import type { Canary, CanaryStep, Workload } from '../model/workload.js';
import { pruneReplicated } from './workload.js';

interface Strategy {
  steps?: {
    setWeight?: number;
    setCanaryScale?: CanaryStep['scale'] & { matchTrafficWeight?: boolean };
    experiment?: object;
  }[];
  maxSurge?: number | string;
  maxUnavailable?: number | string;
  trafficRouting?: { maxTrafficWeight?: number };
  dynamicStableScale?: boolean;
  minPodsPerReplicaSet?: number;
  previewReplicaCount?: number;
  antiAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: object };
  replicaProgressThreshold?: object;
}

interface ArgoRollout {
  metadata?: V1ObjectMeta;
  spec?: {
    template?: V1PodTemplateSpec;
    workloadRef?: { kind?: string; name?: string; scaleDown?: string };
    strategy?: { canary?: Strategy; blueGreen?: Strategy };
  };
  status?: { stableRS?: string; currentStepIndex?: number };
}

function canaryOf(strategy: Strategy, isBlueGreen: boolean): Canary {
  const { steps = [], trafficRouting, previewReplicaCount: replicas } = strategy;
  let last: CanaryStep = { weight: 0 };
  // A weight or a scale holds until a later step sets another.
  const held = steps.map(({ setWeight = last.weight, setCanaryScale: set }) => {
    const scale = set ? { replicas: set.replicas, weight: set.weight } : last.scale;
    return (last = { weight: setWeight, scale: set?.matchTrafficWeight ? undefined : scale });
  });
  const unplayed = {
    experiment: steps.some(({ experiment }) => experiment),
    antiAffinity: strategy.antiAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
    replicaProgressThreshold: strategy.replicaProgressThreshold,
  };
  return {
    steps: replicas === undefined ? held : [{ weight: 0, scale: { replicas } }],
    maxWeight: trafficRouting?.maxTrafficWeight || 100,
    isRouted: isBlueGreen || Boolean(trafficRouting),
    isDynamic: strategy.dynamicStableScale ?? false,
    minPods: strategy.minPodsPerReplicaSet ?? 0,
    unplayed: keysWhere(unplayed),
  };
}

/** Apart from its strategy and its `workloadRef`, it is written as a Deployment is. */
export function pruneArgoRollout({ metadata, spec = {}, status }: ArgoRollout): Workload {
  const { workloadRef, template, strategy: { canary, blueGreen } = {} } = spec;
  const own = { ...spec, template: workloadRef ? undefined : template };
  const workload = pruneReplicated('Rollout')({ metadata, spec: own, status } as V1Deployment);
  const strategy = canary ?? blueGreen ?? {};
  const pace = Object.entries(strategy).filter(([field]) => field === 'maxSurge' || field === 'maxUnavailable');
  const { kind = 'Deployment', name = '', scaleDown } = workloadRef ?? {};
  return {
    ...workload,
    templateFrom: workloadRef && { namespace: workload.namespace, kind, name, scaleDown },
    rollout: {
      ...workload.rollout!,
      // A pause holds back only the promotion of a blue-green Rollout, whose new pods are made all the same.
      isPaused: workload.rollout!.isPaused && !blueGreen,
      rollingUpdate: Object.fromEntries(pace),
      canary: canaryOf(strategy, strategy === blueGreen),
    },
    progress: { stableHash: status?.stableRS, step: status?.currentStepIndex ?? 0 },
  };
}
