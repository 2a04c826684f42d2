import { isKnownReservation } from '../cluster/reservations.js';
import { sortBy, uniqueBy } from '../common/collections.js';
import type { Clause } from '../kube-messages/clauses.js';
import { traitsOf } from './causes.js';
import type { Finding } from './diagnosis.js';
import { picksItsNodes, selectsControlPlane, type PartialPod } from './partial-pod.js';

/** Nearly every cluster has a tainted master, and a taint whose key is hidden is most often that one. */
export const isBackground = ({ cause, topic, variant }: Clause): boolean =>
  variant === 'other-nodes' || (cause === 'taint' && (!topic || isKnownReservation({ key: topic.split('=')[0]! })));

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
    traitsOf(clause.cause).rank,
  ]);
  return uniqueBy(ranked, ({ cause, topic, text }) => `${cause} ${cause === 'unknown' ? text : topic}`).map(
    (clause) => ({
      kind: 'reported',
      cause: clause.cause,
      clause,
    }),
  );
}
