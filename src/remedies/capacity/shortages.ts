import type { BlockedNode } from '../../diagnosis/candidates/candidates.js';
import type { Placement } from '../../diagnosis/diagnosis.js';
import { explainsShortage, wrongUnitsIn } from '../../diagnosis/mistakes/wrong-units.js';
import type { BlockerOf } from '../../scheduler/blocker.js';
import type { PlanContext } from '../context.js';

export type Shortage = BlockerOf<'insufficient-resource'>;

export const shortagesOn = ({ blockers }: BlockedNode): Shortage[] =>
  blockers.filter((blocker) => blocker.cause === 'insufficient-resource');

export const isDueToWrongUnit = (shortages: readonly Shortage[], { replicas: [pod], cluster }: PlanContext): boolean =>
  wrongUnitsIn(pod.spec.source, cluster).some((wrongUnit) =>
    shortages.some((shortage) => explainsShortage(wrongUnit, shortage)),
  );

/** Finds a request that exceeds the whole size of every candidate. */
export const largerThanEveryNode = (shortages: readonly Shortage[], { candidates }: Placement): Shortage | undefined =>
  shortages.find(({ resource, requested }) =>
    candidates.nodes.every(({ node }) => requested > (node.allocatable.get(resource) ?? 0n)),
  );
