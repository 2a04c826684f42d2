import type { ObjectReference } from '../../cluster/api/events.js';
import type { Change } from '../../cluster/change.js';
import type { Cluster } from '../../cluster/cluster.js';
import type { Node } from '../../cluster/model/node.js';
import type { Pod } from '../../cluster/model/pod.js';
import type { Subject } from '../../cluster/model/workload.js';
import type { Growth } from '../../cluster/runbook-change.js';
import type { Rules } from '../../config/rules.js';
import type { Fix, Remedy } from '../../remedies/remedy.js';
import type { TargetState } from '../../store/audit-entry.js';
import type { RunbookArrival, FixOffer, Offer, OfferIn, SentOffer, Write, WritingOffer } from '../../store/offer.js';
import type { Bot } from '../bot.js';

/** What the paths that all offers share ask of a delivery. */
export interface Delivery {
  /** Says whether this is the way in which the remedy's change is made. */
  takes: (remedy: Remedy) => boolean;
  /** Lists who may press the button. Without it, the approvers for the offer's risk and namespaces may. */
  whoMayApprove?: (rules: Rules, offer: Offer, user: string) => string[];
}

/** What a fix is sent to, as it was just read. */
export interface WriteTarget {
  /** The Event that records the write is left on this object. */
  reference: ObjectReference;
  /** Gives the audit what the change touches, as it is once the change is made. */
  stateAfter(change: Change): TargetState;
  /** Says whether the change has been made. It is absent where a write cannot be read back. */
  shows?(change: Change): boolean;
}

/** The pods by which a fix is judged once it has been sent. */
export interface FixProgress {
  pods: Pod[];
  /** This many are to run in the end. */
  total: number;
  /** The first report waits a little for this many to get a node. */
  expected: number;
  arrival?: RunbookArrival;
  takenBy?: Subject[];
}

/** What a fix that has been sent does for the pods that still wait. */
export interface Effect {
  /** It has opened these nodes, which the cache may not know yet. */
  opened?: Node[];
  /** It has asked for these nodes, and they may yet come. */
  toCome?: Growth[];
  /** It replaces the pods: all of them, or some that its controller has yet to show. */
  replaces?: 'enough' | 'unsettled';
}

/** A delivery that makes the change itself, through `writeOnce`, as soon as it is approved. */
export interface FixDelivery<Target extends WriteTarget = WriteTarget> extends Delivery {
  /** The fix makes new pods, so it can also help a pod that already has a node. */
  replacesPods?: true;
  /** The scheduler acts on the fix within seconds, so pods that still wait after that need a new diagnosis. */
  actsAtOnce?: true;
  /** An offer records this, so that its approval does not pass to a later object of the same name. */
  cachedUid?(cluster: Cluster, change: Change): string | undefined;
  read(bot: Bot, change: Change): Promise<Target | undefined>;
  /** Runs before anyone is asked to approve, and throws if the change would be refused. */
  prepare(bot: Bot, change: Change, target: Target): Promise<void>;
  /** Says whether another offer has sent for the same thing, and that may yet come. */
  isAlreadyAsked?(bot: Bot, offer: FixOffer): Promise<boolean>;
  /** Says whether the cache or a controller has yet to catch up with the API server. */
  mustWait?(bot: Bot, offer: FixOffer, target: Target): Promise<boolean>;
  /** Puts the target into the cached cluster, so that the fix is planned again on what was just read. */
  withTarget?(cached: Cluster, target: Target): Cluster;
  /** Gives what is recorded before sending. `waiting` has the oldest pod first. */
  draftWrite(bot: Bot, fix: Fix, waiting: readonly Pod[], target: Target): Promise<Omit<Write, 'at'> | 'already-asked'>;
  /** Makes the change, or its inverse for an undo. Returns whatever that adds to the record. */
  send(bot: Bot, offer: WritingOffer, target: Target): Promise<Partial<Write> | void>;
  /** Words the write for its Event, which already names the target. */
  describe(offer: WritingOffer): string;
  progress(bot: Bot, offer: SentOffer): FixProgress;
  /** Says whether it is this fix that ended the wait of the workloads that now have these pods. */
  accountsFor(bot: Bot, fix: OfferIn<'applied'>, pods: readonly Pod[], stalled?: boolean): boolean | Promise<boolean>;
  /** Tells a later approval what this one has done. `waiting` holds that approval's pods. */
  effectOf(bot: Bot, offer: OfferIn<'applied'>, waiting: readonly Pod[]): Promise<Effect | undefined>;
  undo?: {
    /** Lists the running pods that the inverse change would stop. A second click must agree to those. */
    stops(cluster: Cluster, inverse: Change, target: Target): Pod[];
    refusal: 'would-evict' | 'would-stop';
  };
}
