import type { Taint } from '../../cluster/model/node.js';
import type { ContainerSource, SpecSource } from '../../cluster/model/pod.js';
import type { Label } from '../../diagnosis/node-labels.js';
import type { Edit } from './workload.js';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

/** For fields that a merge patch replaces whole. */
const replacing =
  (change: (source: SpecSource) => Partial<SpecSource>): Edit =>
  (source) => ({ patch: change(source), source: { ...source, ...change(source) } });

/** The narrowest toleration there is: this key, this value, this effect. */
export const tolerate = (taints: readonly Taint[]): Edit =>
  replacing(({ tolerations }) => ({
    tolerations: [
      ...tolerations,
      ...taints.map(({ key, value, effect }) => ({ key, operator: 'Equal', value, effect })),
    ],
  }));

export const setRequests =
  (container: ContainerSource | undefined, requests: Record<string, string>): Edit =>
  (source) => {
    if (!container)
      return {
        patch: { resources: { requests } },
        source: { ...source, podRequests: { ...source.podRequests, ...requests } },
      };
    const containers = source.containers.map((one) =>
      one.name === container.name ? { ...one, requests: { ...one.requests, ...requests } } : one,
    );
    const list = container.role === 'app' ? 'containers' : 'initContainers';
    return {
      patch: { [list]: [{ name: container.name, resources: { requests } }] },
      source: { ...source, containers },
    };
  };

export const correctSelector =
  (typedKey: string, { key, value }: Label): Edit =>
  (source) => {
    const { [typedKey]: _typed, ...others } = source.nodeSelector ?? {};
    return {
      patch: { nodeSelector: { [typedKey]: null, [key]: value } },
      source: { ...source, nodeSelector: { ...others, [key]: value } },
    };
  };

export const preferNodes: Edit = (source) => {
  const { [REQUIRED]: required, [PREFERRED]: preferred = [] } = source.affinity?.nodeAffinity ?? {};
  const selected = Object.entries(source.nodeSelector ?? {}).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  const terms = [
    ...(required?.nodeSelectorTerms ?? []),
    ...(selected.length > 0 ? [{ matchExpressions: selected }] : []),
  ];
  const nodeAffinity = { [PREFERRED]: [...preferred, ...terms.map((preference) => ({ weight: 100, preference }))] };
  return {
    patch: { nodeSelector: null, affinity: { nodeAffinity: { [REQUIRED]: null, ...nodeAffinity } } },
    source: { ...source, nodeSelector: undefined, affinity: { ...source.affinity, nodeAffinity } },
  };
};

export const preferPods =
  (rule: 'podAffinity' | 'podAntiAffinity'): Edit =>
  (source) => {
    const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = source.affinity?.[rule] ?? {};
    const soft = {
      [PREFERRED]: [...preferred, ...required.map((podAffinityTerm) => ({ weight: 100, podAffinityTerm }))],
    };
    return {
      patch: { affinity: { [rule]: { [REQUIRED]: null, ...soft } } },
      source: { ...source, affinity: { ...source.affinity, [rule]: soft } },
    };
  };

/** A spec may have only one soft constraint per key, so the hard one takes its place. */
export const softenSpread = (topologyKey: string): Edit =>
  replacing(({ topologySpreadConstraints: constraints = [] }) => ({
    topologySpreadConstraints: constraints.flatMap((constraint) => {
      if (constraint.topologyKey !== topologyKey) return [constraint];
      return constraint.whenUnsatisfiable === 'ScheduleAnyway'
        ? []
        : [{ ...constraint, whenUnsatisfiable: 'ScheduleAnyway', minDomains: undefined }];
    }),
  }));

export const addPullSecret =
  (name: string): Edit =>
  (source) => ({
    patch: { imagePullSecrets: [...source.pullSecrets, name].map((secret) => ({ name: secret })) },
    source,
  });
