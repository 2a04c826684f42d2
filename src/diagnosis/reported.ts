import { reservesNode } from '../cluster/owned-keys.js';
import { sortBy, uniqueBy } from '../common/collections.js';
import type { Cause } from '../kube-messages/cause.js';
import type { Clause } from '../kube-messages/clauses.js';
import type { Finding } from './diagnosis.js';
import { picksItsNodes, selectsControlPlane, type PartialPod } from './partial-pod.js';

/** The scheduler names a node's first failing filter, so the later the filter, the closer that node came. */
const CLOSEST_FIRST: readonly Cause[] = [
  'no-nodes',
  'scheduling-gate',
  'pvc-missing',
  'resource-claim',
  'pod-anti-affinity',
  'pod-affinity',
  'topology-spread',
  'volume-zone',
  'volume-node-affinity',
  'pvc-unbound',
  'volume-limit',
  'volume-in-use',
  'insufficient-resource',
  'too-many-pods',
  'host-port',
  'node-selector',
  'node-unhealthy',
  'taint',
  'cordoned',
];

/** A missing Secret or a failed attach also shows as a failed mount, so the root comes first. */
const ROOT_FIRST: readonly Cause[] = [
  'config-missing',
  'attach-failed',
  'volume-in-use',
  'mount-failed',
  'sandbox-failed',
  'image-pull',
];

/** Lower for what the kubelet meets first. */
export const depthOf = ({ cause }: Finding): number =>
  ROOT_FIRST.includes(cause) ? ROOT_FIRST.indexOf(cause) : ROOT_FIRST.length;

/** Nearly every cluster has a tainted master, and a taint whose key is hidden is most often that one. */
export const isBackground = ({ cause, topic, variant }: Clause): boolean =>
  variant === 'other-nodes' || (cause === 'taint' && (!topic || reservesNode({ key: topic.split('=')[0]! })));

/** Findings from a scheduler's message alone. Counts play no part: the big one is usually the nodes that do not matter. */
export function reportedFindings(clauses: readonly Clause[], pod?: PartialPod): Finding[] {
  const wantsControlPlane = pod !== undefined && selectsControlPlane(pod);
  const isPinned = Boolean(pod?.ofDaemonSet) || wantsControlPlane;
  const picksNodes = pod !== undefined && picksItsNodes(pod);
  const ranked = sortBy(clauses, (clause) => [
    clause.variant === 'other-nodes' || (isPinned && clause.cause === 'node-selector'),
    isBackground(clause) && !wantsControlPlane,
    // The selector leads only if nothing else could be the picked node's reason.
    picksNodes && clause.cause === 'node-selector',
    CLOSEST_FIRST.indexOf(clause.cause),
  ]);
  return uniqueBy(ranked, ({ cause, topic, text }) => `${cause} ${cause === 'unknown' ? text : topic}`).map(
    (clause) => ({
      kind: 'reported',
      cause: clause.cause,
      clause,
    }),
  );
}
