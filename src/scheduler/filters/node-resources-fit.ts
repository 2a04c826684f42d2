import type { Blocker } from '../blocker.js';
import { classServing } from '../devices/pod-claims.js';
import type { Filter } from '../filter.js';

export const nodeResourcesFit: Filter = (pod, cluster) => (node, nominees) => {
  const load = cluster.pods.on(node.name);
  const blockers: Blocker[] = [];

  const running = load.pods.size + nominees.length;
  const allowed = Number(node.allocatable.get('pods') ?? 0);
  if (running >= allowed) blockers.push({ cause: 'too-many-pods', running, allowed });

  for (const [resource, requested] of pod.spec.requests) {
    const allocatable = node.allocatable.get(resource) ?? 0n;
    if (allocatable === 0n && classServing(resource, cluster)) continue;
    let used = load.requested.get(resource) ?? 0n;
    for (const { spec } of nominees) used += spec.requests.get(resource) ?? 0n;
    if (requested > allocatable - used)
      blockers.push({ cause: 'insufficient-resource', resource, requested, used, allocatable });
  }
  return blockers;
};
