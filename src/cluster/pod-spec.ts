import type { V1PodAffinityTerm, V1TopologySpreadConstraint } from '@kubernetes/client-node';
import { DEFAULT_SCHEDULER, type PodSpec, type PodTerm, type SpecSource, type SpreadConstraint } from './model/pod.js';
import { equalities, NONE, toNodeTerms, toSelector } from './prune/common.js';
import { effectiveRequests } from './requests.js';

const toPodTerms = (terms: V1PodAffinityTerm[] | undefined, ownNamespace: string): readonly PodTerm[] =>
  terms?.map(({ labelSelector, namespaces, namespaceSelector, topologyKey }) => ({
    selector: toSelector(labelSelector),
    namespaces: namespaces?.length || namespaceSelector ? (namespaces ?? NONE) : [ownNamespace],
    namespaceSelector: toSelector(namespaceSelector),
    topologyKey,
  })) ?? NONE;

const toSpread = (constraint: V1TopologySpreadConstraint): SpreadConstraint => ({
  selector: toSelector(constraint.labelSelector),
  matchLabelKeys: constraint.matchLabelKeys ?? NONE,
  topologyKey: constraint.topologyKey,
  maxSkew: constraint.maxSkew,
  minDomains: constraint.minDomains ?? 1,
  honorAffinity: constraint.nodeAffinityPolicy !== 'Ignore',
  honorTaints: constraint.nodeTaintsPolicy === 'Honor',
});

/** The hard constraints of a spec, in the form that the filters read. */
export function deriveSpec(source: SpecSource): PodSpec {
  const { affinity, namespace } = source;
  return {
    source,
    schedulerName: source.schedulerName || DEFAULT_SCHEDULER,
    priority: source.priority ?? 0,
    requests: effectiveRequests(source),
    hostPorts: source.containers.flatMap(({ role, hostPorts }) => (role === 'init' ? [] : hostPorts)),
    tolerations: source.tolerations,
    nodeSelector: equalities(source.nodeSelector),
    nodeAffinity: toNodeTerms(affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
    podAffinity: toPodTerms(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution, namespace),
    podAntiAffinity: toPodTerms(affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution, namespace),
    spread:
      source.topologySpreadConstraints?.filter((rule) => rule.whenUnsatisfiable !== 'ScheduleAnyway').map(toSpread) ??
      NONE,
  };
}

/** The node for which a DaemonSet made a pod that still waits. */
export const pinnedNodeOf = ({ nodeAffinity }: PodSpec): string | undefined => nodeAffinity?.[0]?.fields[0]?.values[0];

/** As a DaemonSet's controller writes it. */
export function pinnedTo({ source }: PodSpec, node: string): PodSpec {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return deriveSpec({ ...source, affinity: { ...source.affinity, nodeAffinity } });
}
