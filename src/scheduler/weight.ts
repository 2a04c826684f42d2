import type { Pod, PodSpec } from '../cluster/model/pod.js';

/** A rule about other pods has the filters count pods across the cluster, so it costs as much as this many plain ones. */
const RULE_ABOUT_PODS = 8;

/** How many conditions a spec puts to a node. */
export function ruleCountOf(spec: PodSpec): number {
  let count = spec.requests.size + spec.hostPorts.length + spec.tolerations.length + spec.nodeSelector.length;
  for (const { labels, fields } of spec.nodeAffinity ?? []) count += 1 + labels.length + fields.length;
  for (const rules of [spec.podAffinity, spec.podAntiAffinity, spec.spread])
    for (const { selector } of rules) count += RULE_ABOUT_PODS + (selector?.length ?? 0);
  return count + spec.source.disks.length;
}

/** What it costs to test a node for this pod, where a plain pod costs one. */
export const weightOf = ({ spec, claims }: Pod): number => 1 + ruleCountOf(spec) / 16 + claims.length;
