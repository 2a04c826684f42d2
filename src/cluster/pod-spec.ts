import type { V1PodAffinityTerm, V1TopologySpreadConstraint } from '@kubernetes/client-node';
import {
  DEFAULT_SCHEDULER,
  type PodSpec,
  type PodTerm,
  type SpecSource,
  type SpreadConstraint,
  type Toleration,
} from './model/pod.js';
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

/** A DaemonSet's controller adds these, so that its pods run on nodes that other pods are kept from. */
export function daemonTolerations({ tolerations, hostNetwork }: SpecSource): Toleration[] {
  const states = ['unschedulable', 'disk-pressure', 'memory-pressure', 'pid-pressure'];
  const added = [...states, ...(hostNetwork ? ['network-unavailable'] : [])].map((state) => ({
    key: `node.kubernetes.io/${state}`,
    operator: 'Exists',
    effect: 'NoSchedule',
  }));
  return [...tolerations, ...added];
}

/** Pins a pod to a node in the way that a DaemonSet's controller does. */
export function pinnedTo({ source }: PodSpec, node: string): PodSpec {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return deriveSpec({ ...source, affinity: { ...source.affinity, nodeAffinity } });
}
