import type { Step } from '../cluster/node-change.js';
import { minBy } from '../common/collections.js';
import { ranked } from '../common/ranking.js';
import type { Hazard } from './hazards.js';
import { isMoveWithOutage, stopsAnother, type Remedy } from './remedy.js';

/** Every place in the order of remedies, narrowest first. */
const NARROWEST_FIRST = [
  // The cause is no node's.
  'next-step',
  // Correct a mistake in the workload.
  'correct-unit',
  'correct-selector',
  'correct',
  'widen-pool',
  // Restore a candidate.
  'wait',
  'finish-drain',
  'uncordon',
  'repair-node',
  'check-agent',
  'unblock-rollout',
  'undo-recent-cordon',
  'scale-up',
  'ordinary-node',
  // Let this workload in, then everyone.
  'toleration',
  'roll-back',
  'remove-taint',
  // Make room, or another candidate.
  'raise-quota',
  'move-pods',
  'priority',
  'make-room',
  'undo-lasting-cordon',
  'free-port',
  'label-node',
  'matching-node',
  'doubtful-label',
  // Ask for less.
  'lower-requests',
  'loosen',
  'recreate-volume',
] as const;

type Place = (typeof NARROWEST_FIRST)[number];

/** A fix with one of these hazards undoes what someone meant, so it comes just after the remedy that respects that. */
const DEMOTED_TO = {
  'recent-cordon': 'undo-recent-cordon',
  'pool-cordoned': 'undo-lasting-cordon',
  'cordoned-control-plane': 'undo-lasting-cordon',
  'own-pool-empty': 'doubtful-label',
  'no-gpu': 'doubtful-label',
  attestation: 'doubtful-label',
  relabel: 'doubtful-label',
} as const satisfies Partial<Record<Hazard['kind'], Place>>;

export type RemedyKind = Exclude<Place, (typeof DEMOTED_TO)[keyof typeof DEMOTED_TO]>;

export const positionOf = (place: Place): number => NARROWEST_FIRST.indexOf(place);

/** A change to a node is as wide as its widest step. */
export const kindOfSteps = (steps: readonly Step[]): RemedyKind =>
  minBy(steps, ({ action }) => [-positionOf(action)])!.action;

/** With `isLab`, there are only control-plane nodes, whose taint would stop every later workload too. */
export function rankRemedies(remedies: readonly Remedy[], isLab: boolean): Remedy[] {
  const demotions: Partial<Record<Hazard['kind'], Place>> = DEMOTED_TO;
  const canGoBack = remedies.some(({ kind, outcome }) => kind === 'roll-back' && outcome?.schedules);
  const placeOf = ({ kind, isNeededFirst }: Remedy): Place => {
    if (isNeededFirst) return 'correct';
    return isLab && kind === 'remove-taint' ? 'uncordon' : kind;
  };
  const placesOf = (remedy: Remedy): Place[] => [
    // Stopping someone else's service is worse than buying a node or asking for less.
    isMoveWithOutage(remedy) ? 'loosen' : placeOf(remedy),
    // On a single node, a person can choose what gives way.
    ...(remedy.kind === 'priority' && remedy.outcome?.waiting === 1 && stopsAnother(remedy) ? ['loosen' as const] : []),
    // Going back stops no pod.
    ...(remedy.kind === 'toleration' && remedy.needsOldPodStopped && canGoBack ? ['remove-taint' as const] : []),
    // A move helps on one node, and a priority on all of them.
    ...(remedy.kind === 'move-pods' && remedy.outcome!.schedules < remedy.outcome!.waiting
      ? ['priority' as const]
      : []),
    ...remedy.hazards.flatMap((hazard) => demotions[hazard.kind] ?? []),
  ];
  return ranked(remedies, {
    // A mistake is worth correcting even if something else waits behind it.
    enoughByItself: (remedy) => remedy.outcome?.schedules === 0 && positionOf(placeOf(remedy)) > positionOf('correct'),
    narrowest: (remedy) => Math.max(...placesOf(remedy).map(positionOf)),
    // Of the ways to make room, this one asks nothing of other workloads.
    addsNodes: ({ addsNodes }) => !addsNodes,
  });
}
