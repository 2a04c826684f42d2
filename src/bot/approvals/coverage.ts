import { changeKey } from '../../cluster/change.js';
import { subjectKey, type Subject } from '../../cluster/model/workload.js';
import { formatSteps, opensNodeWider, stepsOf } from '../../cluster/node-change.js';
import { unique } from '../../common/collections.js';
import { approvalsNeeded, type Rules } from '../../config/rules.js';
import { hazardKeys } from '../../remedies/hazards.js';
import type { Fix } from '../../remedies/remedy.js';
import type { FixOffer, OfferIn } from '../../store/offer.js';

export const namespacesOf = (subject: Subject, { outcome }: Fix): string[] =>
  unique([subject, ...outcome.admits].map(({ namespace }) => namespace));

const hasNewHazard = ({ hazards: shown }: FixOffer, { hazards }: Fix): boolean =>
  hazardKeys(hazards).some((key) => !shown.includes(key));

/** An uncordon only restores what was there, so whom else it lets in is no new risk. */
const admitsNewNamespace = (offer: FixOffer, now: Fix): boolean =>
  opensNodeWider(offer.change) &&
  namespacesOf(offer.subject, now).some((namespace) => !offer.namespaces.includes(namespace));

/** An offer that was stored without its dips is judged by its restarts alone. */
const dipsFurther = ({ dips: shown }: FixOffer, { outcome }: Fix): boolean =>
  shown !== undefined &&
  outcome.dips.some(
    ({ subject, to }) => !shown.some((one) => subjectKey(one.subject) === subjectKey(subject) && one.to <= to),
  );

/** Why an approval does not cover the fix as it would be planned now, if it does not. */
export function whatApprovalLacks(
  offer: OfferIn<'approved'>,
  fix: Fix,
  rules: Rules,
): 'needs-cluster-approver' | 'more-than-shown' | 'now-high-risk' | undefined {
  if (namespacesOf(offer.subject, fix).length > 1 && !offer.clusterApproved) return 'needs-cluster-approver';
  if (hasNewHazard(offer, fix) || admitsNewNamespace(offer, fix) || fix.outcome.restarts > (offer.restarts ?? 0))
    return 'more-than-shown';
  if (dipsFurther(offer, fix)) return 'more-than-shown';
  const isEnough =
    fix.risk === 'low' || (offer.clusterApproved && offer.approvers.length >= approvalsNeeded(rules, 'high'));
  return isEnough ? undefined : 'now-high-risk';
}

/** Says whether a new draft would record just what the offer does. Less is no better than more: a warning could return unseen. */
export const isStillAsShown = (offer: FixOffer, draft: FixOffer): boolean =>
  changeKey(offer.change) === changeKey(draft.change) &&
  offer.targetUid === draft.targetUid &&
  (offer.restarts ?? 0) === draft.restarts &&
  offer.hazards.join() === draft.hazards.join() &&
  (!opensNodeWider(offer.change) || offer.namespaces.toSorted().join() === draft.namespaces.toSorted().join());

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
