import { changeKey } from '../../cluster/change.js';
import { formatSteps, stepsOf } from '../../cluster/node-change.js';
import type { Fix } from '../../remedies/remedy.js';
import type { FixOffer } from '../../store/offer.js';

type FixIdentity = Pick<FixOffer, 'fixKey' | 'change'>;

/** Where the approver picks the node, the steps alone name the fix, so that a decision on one node holds for all. */
export const fixKeyOf = ({ change, choices }: Fix): string =>
  choices ? formatSteps(stepsOf(change)) : changeKey(change);

/**
 * One fix can have several offers in a thread, since each new pod, risk or wording makes a new one. A decision on any
 * of them holds for the rest. The changes are compared too, because a fix can gain or lose its choice of nodes.
 */
export const isSameFix = (one: FixIdentity, other: FixIdentity): boolean =>
  one.fixKey === other.fixKey || changeKey(one.change) === changeKey(other.change);
