import type { Pod, PodSpec } from '../cluster/model/pod.js';
import type { Labels } from '../cluster/model/selectors.js';

const serials = new WeakMap<PodSpec | Labels, number>();
let lastSerial = 0;

/** Replicas share their spec and labels as objects, so identity stands in for a deep comparison. */
function serialOf(shared: PodSpec | Labels): number {
  if (!serials.has(shared)) serials.set(shared, ++lastSerial);
  return serials.get(shared)!;
}

const constraintsKeys = new WeakMap<Pod, string>();

/** Equal for pods on which every filter must give the same verdict. */
export function constraintsKey(pod: Pod): string {
  const known = constraintsKeys.get(pod);
  if (known) return known;
  const own = pod.trouble?.nominatedNode ? pod.name : '';
  const claims = [...pod.claims, ...(pod.trouble?.resourceClaims ?? [])].map(({ name }) => name);
  const key = [serialOf(pod.spec), serialOf(pod.labels), own, ...claims].join(' ');
  constraintsKeys.set(pod, key);
  return key;
}
