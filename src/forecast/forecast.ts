import type { Cluster } from '../cluster/cluster.js';
import type { DisruptionBudget } from '../cluster/model/admission.js';
import type { Pod } from '../cluster/model/pod.js';
import type { Subject } from '../cluster/model/workload.js';
import type { NonEmpty } from '../common/collections.js';
import type { Phrase } from '../i18n/phrase.js';
import type { Addition } from '../simulation/node-plan.js';
import type { Pool, Unknown } from '../simulation/pools/pool.js';
import type { AdmissionRefusal } from './refusals.js';

/** `fits` and `stuck` are promises. */
export type ForecastOutcome = 'fits' | 'stuck' | 'unsure';

export type Trouble =
  /** `oldPods` of the workload would go on running. */
  | { kind: 'unplaced'; pods: NonEmpty<Pod>; oldPods: number }
  /** `missing` pods like `model` are still to be made. */
  | { kind: 'refused'; refusal: AdmissionRefusal; model: Pod; missing: number; old: Pod[] }
  /** Its controller does nothing more until this pod is ready or, if its node is down, gone. */
  | { kind: 'waits'; pod: Pod; downNode?: string }
  /** `needed` of their pods must stay ready, and `ready` are. */
  | { kind: 'held'; pods: NonEmpty<Pod>; budgets: NonEmpty<DisruptionBudget>; needed: number; ready: number };

export interface WorkloadForecast {
  subject: Subject;
  role: 'applied' | 'evicted' | 'preempted';
  wanted: number;
  /** Its pods of the newest template that end up on a node. */
  scheduled: number;
  /** The first is the root of the others. */
  troubles: Trouble[];
  /** It is not stuck in the worst order that was played, but it is in another. */
  mayStick?: boolean;
  /** The pools that would take its pods, but cannot grow far enough. */
  limitedBy?: Pool[];
}

export const isStuck = ({ troubles }: WorkloadForecast): boolean => troubles.length > 0;

export const troublesIn = (workloads: readonly WorkloadForecast[]): Trouble[] =>
  workloads.flatMap(({ troubles }) => troubles);

export const unplacedIn = (workloads: readonly WorkloadForecast[]): Pod[] =>
  troublesIn(workloads).flatMap((trouble) => (trouble.kind === 'unplaced' ? trouble.pods : []));

/** A reason why a promise cannot be made. */
export interface Doubt {
  says: Phrase;
  /** The outcome that it calls into question, if only one. */
  about?: 'fits' | 'stuck';
}

/** The new nodes with which the pods that find no place would. */
export interface Room {
  additions: Addition[];
  /** Nothing at all would be stuck then. */
  isEnough: boolean;
  /** The workloads that wait already, and may be first to the room on those nodes. */
  others: Subject[];
}

export const growsForCertain = ({ grower }: Pool): boolean => grower !== undefined && grower !== 'unseen';

/** The nodes that pools would add by themselves, with which nothing is stuck. */
export interface ScaleUpForecast {
  /** A count of zero stands for a number that is not known. */
  pools: { pool: Pool; count: number }[];
  /** Why it is not certain that they come. */
  why?: Unknown['why'] | 'placement';
  /** In some orders the change fits without them. */
  mayNotBeNeeded?: boolean;
  /** Why these pools get no new nodes at present. */
  failures?: Phrase[];
  /** The pool that would surely take the pod but for its limit, where the others are only a guess. */
  full?: { pool: Pool; pod: Pod };
}

/** Whether nothing is known to keep the nodes away, or to make them of no use. */
export const isOrdinaryScaleUp = ({ why, failures }: ScaleUpForecast): boolean =>
  !failures?.length && why !== 'backoff' && why !== 'labels' && why !== 'devices';

export interface Forecast {
  outcome: ForecastOutcome;
  workloads: WorkloadForecast[];
  /** Why the outcome is `unsure`, besides a scale-up. */
  doubts: Phrase[];
  scaleUp?: ScaleUpForecast;
  /** It is `unsure` only because it waits for new nodes. */
  needsScaleUp?: boolean;
  /** What would go wrong although nothing is stuck. */
  warnings: Phrase[];
  /** What the forecast rests on. */
  notes: Phrase[];
  room?: Room;
  /** The workloads whose lack of room would show only once no quota or disruption budget was in the way. */
  stuckNext: Subject[];
  /** As the change would leave it. */
  cluster: Cluster;
  /** For a drain: the nodes that are out of use in `cluster`. */
  drained?: readonly string[];
}
