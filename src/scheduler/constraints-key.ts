import type { Cluster } from '../cluster/cluster.js';
import type { Pod, PodSpec } from '../cluster/model/pod.js';

const specKeys = new WeakMap<PodSpec, string>();

/** All of a spec that a filter reads. Not images or container names, in which CI's pods differ endlessly. */
function specKey(spec: PodSpec): string {
  let key = specKeys.get(spec);
  if (key === undefined) {
    const { source, requests, ...constraints } = spec;
    key = JSON.stringify([constraints, [...requests].join(), source.namespace, source.disks, source.gates]);
    specKeys.set(spec, key);
  }
  return key;
}

/** Equal for pods on which every filter must give the same verdict. A label counts only if some pod's rule reads it. */
export function constraintsKey(pod: Pod, { pods }: Cluster): string {
  const own = pod.trouble?.nominatedNode ? pod.name : '';
  const claims = [...pod.claims, ...(pod.trouble?.resourceClaims ?? [])].map(({ name = '?' }) => name);
  const labels = [...pod.labels].filter(([key]) => pods.selectedLabelKeys.has(key));
  return `${specKey(pod.spec)} ${own} ${claims.join()} ${labels.join()}`;
}
