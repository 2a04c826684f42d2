import { formatTaint } from '../cluster/model/node.js';
import type { Pod, PodSpec } from '../cluster/model/pod.js';
import { formatSelector, type Labels } from '../cluster/model/selectors.js';
import type { Blocker } from './blocker.js';

/** What a blocker is about, without the figures and pods that vary from node to node. */
function topicOf(blocker: Blocker): string {
  switch (blocker.cause) {
    case 'cordoned':
    case 'too-many-pods':
      return '';
    case 'taint':
    case 'node-unhealthy':
      return formatTaint(blocker.taint);
    case 'node-selector':
      return formatSelector(blocker.unmet);
    case 'host-port':
      return `${blocker.port.port}/${blocker.port.protocol}`;
    case 'insufficient-resource':
      return blocker.resource;
    case 'volume-in-use':
      return blocker.volume;
    case 'volume-limit':
      return blocker.driver;
    case 'pvc-missing':
      return blocker.claimName;
    case 'pvc-unbound':
      return `${blocker.claim.name} ${blocker.why}`;
    case 'volume-node-affinity':
    case 'volume-zone':
      return blocker.volume.name;
    case 'topology-spread':
      return `${blocker.constraint.topologyKey} ${blocker.skew ? 'skew' : 'label'}`;
    case 'pod-affinity':
    case 'pod-anti-affinity':
      return `${blocker.term.topologyKey} ${formatSelector(blocker.term.selector)}`;
  }
}

export const blockerKey = (blocker: Blocker): string => `${blocker.cause} ${topicOf(blocker)}`;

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
