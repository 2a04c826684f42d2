import type { Cluster } from '../../cluster/cluster.js';
import type { Taint } from '../../cluster/model/node.js';
import type { ContainerSource, SpecSource } from '../../cluster/model/pod.js';
import type { Requirement } from '../../cluster/model/selectors.js';
import type { Label } from '../../diagnosis/node-labels.js';
import { slipsIn } from '../../diagnosis/unit-slips.js';

/** A change to a pod spec: the patch for kubectl, the spec that results and, if that is less, what to show as YAML. */
export type Edit = (source: SpecSource) => {
  patch: Record<string, unknown>;
  source: SpecSource;
  shown?: Record<string, unknown>;
};

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

/** For fields that a merge patch replaces whole. */
const replacing =
  (change: (source: SpecSource) => Partial<SpecSource>): Edit =>
  (source) => ({ patch: change(source), source: { ...source, ...change(source) } });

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

export const honorTaints = (topologyKey: string): Edit =>
  replacing(({ topologySpreadConstraints: constraints = [] }) => ({
    topologySpreadConstraints: constraints.map((constraint) =>
      constraint.topologyKey === topologyKey ? { ...constraint, nodeTaintsPolicy: 'Honor' } : constraint,
    ),
  }));

export const addPullSecret =
  (name: string): Edit =>
  (source) => ({
    patch: { imagePullSecrets: [...source.pullSecrets, name].map((secret) => ({ name: secret })) },
    source,
  });

/** The narrowest toleration there is: this key, this value, this effect. */
export const tolerate =
  (taints: readonly Taint[]): Edit =>
  (source) => {
    const added = taints.map(({ key, value, effect }) => ({ key, operator: 'Equal', value, effect }));
    return {
      ...replacing(({ tolerations }) => ({ tolerations: [...tolerations, ...added] }))(source),
      shown: { tolerations: added },
    };
  };

type Amounts = Pick<ContainerSource, 'requests' | 'limits'>;

/** `amountsFor` gives the figures to change in a container, if any. */
export const setAmounts =
  (amountsFor: (container: ContainerSource) => Amounts | undefined): Edit =>
  (source) => {
    const patch: Record<string, object[]> = {};
    const containers = source.containers.map((container) => {
      const resources = amountsFor(container);
      if (!resources) return container;
      (patch[container.role === 'app' ? 'containers' : 'initContainers'] ??= []).push({
        name: container.name,
        resources,
      });
      return {
        ...container,
        requests: { ...container.requests, ...resources.requests },
        limits: { ...container.limits, ...resources.limits },
      };
    });
    return { patch, source: { ...source, containers } };
  };

export const setPodRequests =
  (requests: Record<string, string>): Edit =>
  (source) => ({
    patch: { resources: { requests } },
    source: { ...source, podRequests: { ...source.podRequests, ...requests } },
  });

/** Wherever each is written, so a slip in a limit that admission copied to the request corrects the limit. */
export const correctUnits =
  (cluster: Cluster): Edit =>
  (source) => {
    const slips = slipsIn(source, cluster);
    return setAmounts((container) => {
      const amounts: Amounts = {};
      for (const { field, resource, meant } of slips.filter((slip) => slip.container === container))
        amounts[field] = { ...amounts[field], [resource]: meant };
      return Object.keys(amounts).length > 0 ? amounts : undefined;
    })(source);
  };

export const correctSelector =
  (typed: Requirement, { key, value }: Label): Edit =>
  (source) => {
    const { [typed.key]: selected, ...others } = source.nodeSelector ?? {};
    if (selected !== undefined)
      return {
        patch: { nodeSelector: { [typed.key]: null, [key]: value } },
        source: { ...source, nodeSelector: { ...others, [key]: value } },
      };
    const { nodeAffinity } = source.affinity ?? {};
    const nodeSelectorTerms = (nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? []).map((term) => ({
      ...term,
      matchExpressions: term.matchExpressions?.map((one) =>
        one.key === typed.key
          ? { ...one, key, values: one.values?.map((old) => (old === typed.values[0] ? value : old)) }
          : one,
      ),
    }));
    const required = { [REQUIRED]: { nodeSelectorTerms } };
    return {
      patch: { affinity: { nodeAffinity: required } },
      source: { ...source, affinity: { ...source.affinity, nodeAffinity: { ...nodeAffinity, ...required } } },
    };
  };

/** Admission turns the class into a number, so the simulated spec does not change. */
export const setPriorityClass =
  (priorityClassName: string): Edit =>
  (source) => ({ patch: { priorityClassName }, source });
