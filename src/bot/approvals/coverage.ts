import type { Subject } from '../../cluster/model/workload.js';
import { opensNodeWider } from '../../cluster/node-change.js';
import { unique } from '../../common/collections.js';
import { approvalsNeeded, type Rules } from '../../config/rules.js';
import { hazardKeys, type Hazard } from '../../remedies/hazards.js';
import type { Fix } from '../../remedies/remedy.js';
import type { Offer, OfferIn } from '../../store/offer.js';

/** Reasons for high risk that the first release did not give. They tell of no change in the cluster since its offer. */
const LATER_HAZARDS: readonly Hazard['kind'][] = ['unexplained-taint', 'label-in-use', 'other-volumes'];

export const namespacesOf = (subject: Subject, { outcome }: Fix): string[] =>
  unique([subject, ...outcome.admits].map(({ namespace }) => namespace));

/** An offer that did not record its hazards is judged by its risk, and never covers a drain. */
function hasNewHazard({ hazards: shown, risk }: Offer, { hazards }: Fix): boolean {
  if (shown) return hazardKeys(hazards).some((key) => !shown.includes(key));
  return hazards.some(({ kind }) => (risk === 'low' ? !LATER_HAZARDS.includes(kind) : kind === 'terminating-pods'));
}

/** An uncordon only restores what was there, so whom else it lets in is no new risk. */
const admitsNewNamespace = (offer: Offer, now: Fix): boolean =>
  opensNodeWider(offer.change) &&
  namespacesOf(offer.subject, now).some((namespace) => !offer.namespaces.includes(namespace));

/** Why an approval does not cover the fix as it would be planned now, if it does not. */
export function whatApprovalLacks(
  offer: OfferIn<'approved'>,
  fix: Fix,
  rules: Rules,
): 'needs-cluster-approver' | 'more-than-shown' | 'now-high-risk' | undefined {
  if (namespacesOf(offer.subject, fix).length > 1 && !offer.clusterApproved) return 'needs-cluster-approver';
  if (hasNewHazard(offer, fix) || admitsNewNamespace(offer, fix) || fix.outcome.restarts > (offer.restarts ?? 0))
    return 'more-than-shown';
  const isEnough =
    fix.risk === 'low' || (offer.clusterApproved && offer.approvers.length >= approvalsNeeded(rules, 'high'));
  return isEnough ? undefined : 'now-high-risk';
}

/** Whether the thread's text would say just what the offer records. Less is no better than more: a warning could return unseen. */
export function isStillAsShown(offer: Offer, now: Fix): boolean {
  if (!offer.hazards) return !hasNewHazard(offer, now) && !admitsNewNamespace(offer, now);
  const namespaces = opensNodeWider(offer.change) ? namespacesOf(offer.subject, now) : offer.namespaces;
  return (
    (offer.restarts ?? 0) === now.outcome.restarts &&
    offer.hazards.join() === hazardKeys(now.hazards).join() &&
    offer.namespaces.toSorted().join() === namespaces.toSorted().join()
  );
}
